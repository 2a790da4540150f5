package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
)

// maxCandidates is how many proposals the error for an ambiguous prefix lists.
const maxCandidates = 10

var (
	// ErrNotFound is the error for a prefix that fits no proposal.
	ErrNotFound = errors.New("no fix has a hash that starts with")
	// ErrAmbiguous is the error for a prefix that fits several.
	ErrAmbiguous = errors.New("several fixes have a hash that starts with")
	// ErrRefused is the error for a request that cannot be carried out as it stands.
	ErrRefused = errors.New("nothing was changed")
)

// List returns every proposal, and the branch as the last sync left it.
func List(ctx context.Context, st *state.State, now time.Time) (*report.FixList, error) {
	all, err := allProposals(ctx, st)
	if err != nil {
		return nil, err
	}
	list := &report.FixList{Schema: report.Schema, Now: now, Fixes: []report.Fix{}}
	for _, p := range all {
		list.Fixes = append(list.Fixes, p.Summary())
	}
	list.Branch, err = st.Ledger.FixBranch(ctx)
	return list, err
}

// Show returns in full the one proposal whose hash starts with prefix.
func Show(ctx context.Context, st *state.State, now time.Time, prefix string) (*report.FixReport, error) {
	p, err := find(ctx, st, prefix)
	if err != nil {
		return nil, err
	}
	detail, err := detailOf(ctx, st.Ledger, p)
	if err != nil {
		return nil, err
	}
	branch, err := st.Ledger.FixBranch(ctx)
	return &report.FixReport{Schema: report.Schema, Now: now, Fix: detail, Branch: branch.Of(p.Change.Repository)}, err
}

func detailOf(ctx context.Context, l *ledger.Ledger, p proposal.Proposal) (report.FixDetail, error) {
	audit, err := l.Audit(ctx, p.ID)
	return p.Detail(audit), err
}

// Approvable reports whether an approval of the fix would be accepted, so that nobody is asked to read it in vain.
func Approvable(f report.Fix, unverified bool) bool {
	return proposal.MayBecome(report.FixState(f.State), proposal.Approved) && (f.Verified || unverified)
}

// Order is a person's request to move one proposal to another state.
type Order struct {
	// Hash is a prefix of the proposal's.
	Hash string
	// Revision, unless it is 0, is the length of the audit log that the person saw. Any move since then refuses the order.
	Revision int
	// State is Approved, Rejected, Withdrawing or Deployed.
	State report.FixState
	// Unverified allows approving a fix that has no proof.
	Unverified      bool
	By, Via, Reason string
	Now             time.Time
}

// Decide records an order with its audit line, and returns the proposal's full hash. It needs no lock, and does not touch
// the repository: the next sync carries it out.
func Decide(ctx context.Context, st *state.State, o Order) (string, error) {
	p, err := find(ctx, st, o.Hash)
	if err != nil {
		return "", err
	}
	if utf8.RuneCountInString(o.Reason) > report.MaxReason {
		return "", fmt.Errorf("%w: the reason is over %d characters; shorten it", ErrRefused, report.MaxReason)
	}
	if err := p.Allows(o.State, o.Unverified); err != nil {
		return "", markRefusal(err)
	}
	if o.State == proposal.Approved && len(strings.TrimSpace(o.Hash)) < proposal.BindingDigits {
		return "", fmt.Errorf("%w: an approval is bound to the change by its hash, so give at least %d digits, as `snagwatch fix show` prints them",
			ErrRefused, proposal.BindingDigits)
	}
	text := st.Redactor.Text
	move := report.Move{Proposal: p.ID, State: o.State, Via: text(o.Via), Decision: report.Decision{
		By: text(o.By).OneLine(), Host: text(st.Host()), At: o.Now, Reason: text(strings.TrimSpace(o.Reason)).OneLine(),
	}}
	if _, err := st.Ledger.MoveFrom(ctx, o.Revision, move, proposal.Decide(move, o.Unverified)); err != nil {
		return "", markRefusal(err)
	}
	return p.ID, nil
}

// markRefusal wraps ErrRefused around an error that is the request's fault, and returns any other as it is.
func markRefusal(err error) error {
	_, refused := errors.AsType[*proposal.Refusal](err)
	if refused || errors.Is(err, state.ErrInFleet) || errors.Is(err, ledger.ErrMoved) {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return err
}

// allProposals never returns a host's own proposals in place of its fleet's, as they stopped changing when it joined.
func allProposals(ctx context.Context, st *state.State) ([]proposal.Proposal, error) {
	if err := st.Authority(ctx); err != nil {
		return nil, markRefusal(err)
	}
	return st.Ledger.Proposals(ctx)
}

// find returns the one proposal whose hash starts with what was typed.
func find(ctx context.Context, st *state.State, typed string) (proposal.Proposal, error) {
	all, err := allProposals(ctx, st)
	if err != nil {
		return proposal.Proposal{}, err
	}
	prefix := strings.ToLower(strings.TrimSpace(typed))
	found := slices.DeleteFunc(all, func(p proposal.Proposal) bool { return prefix == "" || !strings.HasPrefix(p.ID, prefix) })
	switch len(found) {
	case 0:
		return proposal.Proposal{}, fmt.Errorf("%w %q: `snagwatch fix list` lists them", ErrNotFound, typed)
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
	return proposal.Proposal{}, fmt.Errorf("%w %q; give more of it:%s", ErrAmbiguous, typed, &list)
}
