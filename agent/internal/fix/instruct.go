package fix

import (
	"context"
	"errors"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fix/instruct"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fix/propose"
	"github.com/snagwatch/snagwatch/agent/internal/fix/reconcile"
	"github.com/snagwatch/snagwatch/agent/internal/fix/verify"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
)

// askForInstruction is askForFix for a finding that has a lesson. It needs no model for a plain case.
func (l *Lane) askForInstruction(ctx context.Context, base reconcile.Snapshot, request propose.Request) (proposal.Proposal, error) {
	if request.Model.IsZero() {
		request.Ask = nil
	}
	return instruct.Propose(ctx, request, func(ctx context.Context, claim verify.Claim) (report.Proof, error) {
		v, err := l.verifier()
		if err != nil {
			return report.Proof{}, err
		}
		return v.ProveClaim(ctx, base.Commit, base.Files, claim)
	})
}

// mergedLines returns the proposals that have put a line of instructions in the base.
func mergedLines(all []proposal.Proposal) []proposal.Proposal {
	return slices.DeleteFunc(slices.Clone(all), func(p proposal.Proposal) bool { return p.Lesson == nil || !p.InBase() })
}

// measure counts this host's sessions for each line that has been merged lately. A count never falls, since agents
// delete old transcripts.
func (l *Lane) measure(ctx context.Context) error {
	all, err := l.ledger.Proposals(ctx)
	if err != nil {
		return err
	}
	for _, p := range mergedLines(all) {
		lesson := *p.Lesson
		if lesson.Merged.IsZero() {
			lesson.Merged = p.Changed
		} else if l.now().Sub(lesson.Merged) > 2*instruct.Window {
			continue
		}
		sessions, err := l.sessions(ctx, lesson.Merged.Add(-instruct.Window))
		if err != nil {
			return err
		}
		counted := p
		counted.Lesson = &lesson
		was, is := lesson.Tallies[l.host], instruct.Count(counted, sessions, l.cfg.HasProject)
		is = report.Tally{
			MetBefore: max(was.MetBefore, is.MetBefore), Before: max(was.Before, is.Before),
			MetSince: max(was.MetSince, is.MetSince), Since: max(was.Since, is.Since),
		}
		if is == was && !p.Lesson.Merged.IsZero() {
			continue
		}
		err = l.ledger.Amend(ctx, p.ID, func(p *proposal.Proposal) {
			if p.Lesson.Tallies == nil {
				p.Lesson.Tallies = map[string]report.Tally{}
			}
			p.Lesson.Merged, p.Lesson.Tallies[l.host] = lesson.Merged, is
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ProposeDrops adds to a result the proposals to take lines out again.
func (l *Lane) ProposeDrops(ctx context.Context, result *report.Proposals) error {
	return l.ledger.Holding(ctx, ledger.Proposing, func(ctx context.Context) error {
		if err := l.measure(ctx); err != nil {
			return err
		}
		drops, err := l.offerDrops(ctx, false)
		for _, p := range drops {
			detail, detailErr := detailOf(ctx, l.ledger, p)
			result.Fixes, err = append(result.Fixes, detail), errors.Join(err, detailErr)
		}
		return err
	})
}

// offerDrops proposes to take out the merged lines that have not helped or are no longer true, each once. The schedule
// looks at a line once a day.
func (l *Lane) offerDrops(ctx context.Context, scheduled bool) (offered []proposal.Proposal, err error) {
	all, err := l.ledger.Proposals(ctx)
	if err != nil {
		return nil, err
	}
	delayed, err := l.ledger.DelayedFixes(ctx, l.now())
	lines := slices.DeleteFunc(mergedLines(all), func(line proposal.Proposal) bool {
		drops := func(p proposal.Proposal) bool { return p.State != proposal.Stale && p.Drops(line) }
		return scheduled && delayed[line.ID] || slices.ContainsFunc(all, drops)
	})
	if err != nil || len(lines) == 0 {
		return nil, err
	}
	for _, line := range lines {
		if err := l.ledger.DelayFix(ctx, l.now(), afterUnmapped, line.ID); err != nil {
			return nil, err
		}
	}
	ctx, finish := l.withDeadline(ctx)
	defer finish(&err)
	base, err := l.reconciler.FetchBase(ctx, true)
	if err != nil {
		return nil, err
	}
	defer base.Close()
	for _, line := range lines {
		p, err := instruct.Drop(propose.Request{Commit: base.Commit, Base: base.Files, Config: l.cfg, Redactor: l.redactor, Now: l.now()}, line)
		if _, declined := errors.AsType[*propose.Declined](err); declined || err == nil && p.ID == "" {
			continue
		} else if err != nil {
			return offered, err
		}
		err = l.ledger.Record(ctx, func(ctx context.Context) (err error) {
			p, err = l.offer(ctx, p, true)
			return err
		})
		if err != nil {
			return offered, err
		}
		offered = append(offered, p)
	}
	return offered, nil
}
