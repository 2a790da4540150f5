package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// BindingDigits is how much of its hash an approval must name, so that it cannot fit a change that nobody read.
const BindingDigits = 12

// ErrNoFix and ErrManyFixes are the errors for a prefix that fits no proposal, or several.
var (
	ErrNoFix     = errors.New("no fix has a hash that starts with")
	ErrManyFixes = errors.New("several fixes have a hash that starts with")
)

// underway holds the states in which a fix still waits for something.
var underway = []proposal.State{proposal.Pending, proposal.Approved, proposal.Pushed, proposal.Withdrawing, proposal.Merged}

// FixOrder is a person's decision about one proposal.
type FixOrder struct {
	// Hash is a prefix of the proposal's.
	Hash string
	// State is Approved, Rejected, Withdrawing or Deployed.
	State proposal.State
	// Unverified allows approving a fix that has no proof.
	Unverified      bool
	By, Via, Reason string
	Now             time.Time
}

// Fixes returns every proposal, and the branch as the last sync left it. It needs no network.
func (d *Reader) Fixes(ctx context.Context, now time.Time) (*report.FixList, error) {
	all, err := d.proposals(ctx)
	if err != nil {
		return nil, err
	}
	list := &report.FixList{Schema: report.Schema, Now: now, Fixes: []report.Fix{}}
	for _, p := range all {
		list.Fixes = append(list.Fixes, briefly(p))
	}
	list.Branch, err = branchOf(ctx, d.state.Ledger)
	return list, err
}

// Fix returns in full the one proposal whose hash starts with prefix.
func (d *Reader) Fix(ctx context.Context, now time.Time, prefix string) (*report.FixReport, error) {
	p, err := d.proposal(ctx, prefix)
	if err != nil {
		return nil, err
	}
	detail, err := Detail(ctx, d.state.Ledger, p)
	if err != nil {
		return nil, err
	}
	branch, err := branchOf(ctx, d.state.Ledger)
	return &report.FixReport{Schema: report.Schema, Now: now, Fix: detail, Branch: branch}, err
}

// Detail returns a proposal as it is printed, with its audit log.
func Detail(ctx context.Context, l *ledger.Ledger, p proposal.Proposal) (report.FixDetail, error) {
	audit, err := l.Audit(ctx, p.ID)
	detail := report.FixDetail{
		Fix: briefly(p), Evidence: p.Evidence, Why: p.Why, Model: p.Model, Base: p.Base, Diff: p.Diff, Proof: ProofOf(p.Proof), Audit: []report.Move{},
	}
	for _, line := range audit {
		detail.Audit = append(detail.Audit, report.Move{
			Decision: report.Decision{By: line.Who, Host: line.Host, At: line.At, Reason: line.Reason}, State: string(line.State), Via: line.Via,
		})
	}
	return detail, err
}

// Approvable reports whether an approval of the fix would be taken, so that nobody is asked to read it in vain.
func Approvable(f report.Fix, unverified bool) bool {
	return fix.MayBecome(proposal.State(f.State), proposal.Approved) && (f.Verified || unverified)
}

// DecideFix records a decision with its audit line, and returns the proposal's full hash. The next sync carries it out.
func (d *Reader) DecideFix(ctx context.Context, o FixOrder) (string, error) {
	p, err := d.proposal(ctx, o.Hash)
	switch {
	case err != nil:
		return "", err
	case len(o.Reason) > maxReasonBytes:
		return "", fmt.Errorf("%w: the reason is over %d bytes; shorten it", ErrRefused, maxReasonBytes)
	}
	switch err := fix.Allowed(p, o.State, o.Unverified); {
	case err != nil:
		return "", asRefused(err)
	case o.State == proposal.Approved && len(strings.TrimSpace(o.Hash)) < BindingDigits:
		return "", fmt.Errorf("%w: an approval is bound to the change by its hash, so give at least %d digits, as `snagwatch fix show` prints them",
			ErrRefused, BindingDigits)
	}
	said := d.decision(Order{By: o.By, Reason: o.Reason, Now: o.Now})
	decision := proposal.Decision{Proposal: p.ID, State: o.State, Who: said.By, Host: said.Host, Via: d.state.Redactor.Text(o.Via), Reason: said.Reason, At: o.Now}
	if _, err := fix.Decide(ctx, d.state.Ledger, decision, o.Unverified); err != nil {
		return "", asRefused(err)
	}
	return p.ID, nil
}

func asRefused(err error) error {
	if _, refused := errors.AsType[*fix.Refusal](err); refused {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return err
}

// proposals never offers a host's own in place of its fleet's, as they stopped changing when it joined.
func (d *Reader) proposals(ctx context.Context) ([]proposal.Proposal, error) {
	if err := d.authority(ctx); err != nil {
		return nil, err
	}
	return d.state.Ledger.Proposals(ctx)
}

func (d *Reader) proposal(ctx context.Context, typed string) (proposal.Proposal, error) {
	all, err := d.proposals(ctx)
	if err != nil {
		return proposal.Proposal{}, err
	}
	prefix := strings.ToLower(strings.TrimSpace(typed))
	found := slices.DeleteFunc(all, func(p proposal.Proposal) bool { return prefix == "" || !strings.HasPrefix(p.ID, prefix) })
	switch len(found) {
	case 0:
		return proposal.Proposal{}, fmt.Errorf("%w %q: `snagwatch fix list` lists them", ErrNoFix, typed)
	case 1:
		return found[0], nil
	}
	var list strings.Builder
	for _, p := range found[:min(len(found), maxCandidates)] {
		fmt.Fprintf(&list, "\n  %.16s  %s  %s", p.ID, p.State, p.Title.OneLine())
	}
	if len(found) > maxCandidates {
		fmt.Fprintf(&list, "\n  and %d more", len(found)-maxCandidates)
	}
	return proposal.Proposal{}, fmt.Errorf("%w %q; give more of it:%s", ErrManyFixes, typed, &list)
}

func briefly(p proposal.Proposal) report.Fix {
	return report.Fix{
		ID: p.ID, Finding: p.Finding, Fault: p.Fault, Title: p.Title, State: string(p.State), Reason: p.Reason,
		Verified: p.Proof.Verified, Created: p.Created, Changed: p.Changed,
	}
}

// ProofOf returns a proof as it is printed. No list in it is nil.
func ProofOf(p proposal.Proof) report.Proof {
	proof := report.Proof{
		Problem: p.Problem, Sandbox: p.Sandbox, Steps: []report.Step{},
		AlreadyFailing: append([]redact.Text{}, p.AlreadyFailing...), Flaky: append([]redact.Text{}, p.Flaky...),
	}
	for _, s := range p.Steps {
		proof.Steps = append(proof.Steps, report.Step{Name: s.Name, Passed: s.Passed, Seconds: s.Took.Round(time.Millisecond).Seconds(), Output: s.Output})
	}
	return proof
}

func branchOf(ctx context.Context, l *ledger.Ledger) (report.Branch, error) {
	s, err := fix.LastStatus(ctx, l)
	branch := report.Branch{Name: s.Branch, PullRequest: s.PullRequest, Checks: s.Checks, Patch: s.Patch, Fetch: s.Fetch, Problem: s.Problem}
	if !s.SyncedAt.IsZero() {
		branch.SyncedAt = &s.SyncedAt
	}
	return branch, err
}

// fixes returns the proposals that are under way, oldest first. A view of some sources or hosts has only those of its findings.
func (v *View) fixes(ctx context.Context) ([]report.Fix, error) {
	fixes := []report.Fix{}
	if v.fleet != nil && !v.state.Shares() {
		return fixes, nil
	}
	all, err := v.state.Ledger.Proposals(ctx)
	for _, p := range all {
		its := func(e Entry) bool { return e.ID == p.Finding }
		if slices.Contains(underway, p.State) && (v.query.Sources == nil && v.query.Host == "" || slices.ContainsFunc(v.entries, its)) {
			fixes = append(fixes, briefly(p))
		}
	}
	return fixes, err
}
