package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
)

// takeDecisions records what was decided or asked for on the pull request and on the approval issue.
func (rc *Reconciler) takeDecisions(ctx context.Context, m *syncState) error {
	if !rc.hasForge() {
		return nil
	}
	err := rc.readPull(ctx, m)
	if blocksRequests(err) {
		return err
	}
	return errors.Join(err, rc.readIssue(ctx, m))
}

func (rc *Reconciler) readPull(ctx context.Context, m *syncState) error {
	if m.Number == 0 {
		return nil
	}
	all, err := rc.o.Ledger.Proposals(ctx)
	if err != nil {
		return err
	}
	client, err := rc.client()
	if err != nil {
		return err
	}
	decisions, err := client.PullDecisions(ctx, m.Number, all)
	if err != nil {
		return err
	}
	return rc.recordAll(ctx, decisions)
}

// readIssue also keeps the approval issue current.
func (rc *Reconciler) readIssue(ctx context.Context, m *syncState) error {
	if !rc.o.Config.Forge.ApprovalIssue {
		return nil
	}
	all, err := rc.o.Ledger.Proposals(ctx)
	pending := slices.ContainsFunc(all, func(p proposal.Proposal) bool { return p.State == proposal.Pending })
	if err != nil || !pending && !m.Listing && !slices.ContainsFunc(all, proposal.Proposal.Offered) {
		return err
	}
	client, err := rc.client()
	if err != nil {
		return err
	}
	m.Listing = true
	if err := rc.o.Ledger.SaveFixStatus(ctx, m); err != nil {
		return err
	}
	client.Issue = m.Issue
	decisions, err := client.Decisions(ctx, all)
	m.Issue = client.Issue
	if err != nil {
		return err
	}
	rc.o.Log.Debug("read the approval issue", "decisions", len(decisions))
	m.Listing = slices.ContainsFunc(all, func(p proposal.Proposal) bool {
		decides := func(d forge.Decision) bool { return d.Proposal == p.ID && d.State != forge.Revise }
		return p.State == proposal.Pending && !slices.ContainsFunc(decisions, decides)
	})
	return rc.recordAll(ctx, decisions)
}

// recordAll records the requests for revisions first, since a decision on the same fix may outdate them.
func (rc *Reconciler) recordAll(ctx context.Context, decisions []forge.Decision) error {
	for _, d := range decisions {
		if d.State != forge.Revise {
			continue
		}
		err := rc.o.Ledger.Amend(ctx, d.Proposal, func(p *proposal.Proposal) {
			p.Revision = proposal.Revision{By: d.By, Words: d.Reason, Thread: d.Thread, Comment: d.Comment}
			noteComment(p, d)
		})
		if err != nil {
			return err
		}
		rc.o.Log.Info("a revision was asked for on the forge", "proposal", d.Proposal, "by", d.By)
	}
	for _, d := range decisions {
		if d.State == forge.Revise {
			continue
		}
		if err := rc.record(ctx, d); err != nil {
			return err
		}
	}
	return nil
}

func (rc *Reconciler) record(ctx context.Context, d forge.Decision) error {
	p, err := rc.o.Ledger.Move(ctx, d.Move, func(p *proposal.Proposal) error {
		noteComment(p, d)
		// The forge returns the approval of an unverified proposal only if the comment had the flag.
		return proposal.Decide(d.Move, true)(p)
	})
	switch {
	case err == nil:
		rc.o.Log.Info("decided on the forge", "proposal", p.ID, "state", p.State, "by", d.By)
	case p.ID == "" || proposal.MayBecome(p.State, d.State): // otherwise someone has just decided it here
		return err
	}
	return nil
}

// noteComment keeps a command from being carried out twice.
func noteComment(p *proposal.Proposal, d forge.Decision) {
	comments := map[report.FixState]int64{}
	maps.Copy(comments, p.Comments)
	comments[d.State] = max(comments[d.State], d.Comment)
	p.Comments = comments
}

// tell writes on the forge what it has not been told: new troubles, and the outcomes of revisions.
func (rc *Reconciler) tell(ctx context.Context, m *syncState) error {
	if !rc.hasForge() {
		return nil
	}
	if err := rc.tellTroubles(ctx, m); err != nil {
		return err
	}
	all, err := rc.o.Ledger.Proposals(ctx)
	if err != nil {
		return err
	}
	for _, p := range all {
		if !p.Revision.Done() {
			continue
		}
		var revised proposal.Proposal
		if i := slices.IndexFunc(all, func(other proposal.Proposal) bool { return other.ID == p.Revision.Result }); i >= 0 {
			revised = all[i]
		}
		if err := rc.write(ctx, func(client *forge.Client) error { return client.TellRevision(ctx, p, revised) }); err != nil {
			return err
		}
		if err := rc.o.Ledger.Amend(ctx, p.ID, func(p *proposal.Proposal) { p.Revision = proposal.Revision{} }); err != nil {
			return err
		}
	}
	return nil
}

// tellTroubles comments on the pull request, even one that has just closed, or else on the approval issue. With neither,
// the troubles count as told.
func (rc *Reconciler) tellTroubles(ctx context.Context, m *syncState) error {
	untold := slices.DeleteFunc(slices.Clone(m.Troubles), func(t report.Trouble) bool { return slices.Contains(m.Told, t.ID) })
	thread := m.LastPull
	if thread == 0 && rc.o.Config.Forge.ApprovalIssue {
		thread = m.Issue
	}
	if len(untold) > 0 && thread != 0 {
		if err := rc.write(ctx, func(client *forge.Client) error { return client.TellTroubles(ctx, thread, untold) }); err != nil {
			return err
		}
	}
	m.LastPull, m.Told = m.Number, nil
	for _, t := range m.Troubles {
		m.Told = append(m.Told, t.ID)
	}
	return nil
}

// write hands work a client, unless the branch has passed to another host of a fleet.
func (rc *Reconciler) write(ctx context.Context, work func(*forge.Client) error) error {
	if err := rc.o.Ledger.ConfirmBranch(ctx); err != nil {
		return err
	}
	client, err := rc.client()
	if err != nil {
		return err
	}
	return work(client)
}
