// Package decide records what a person decides: to mute, unmute or resolve findings, and to forget or assign a fleet's
// host. It takes no cycle lock, so it works while watch runs. Decisions on fixes are in package fix.
package decide

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxReasonBytes bounds the reason for a decision.
const maxReasonBytes = 500

// Order is a person's decision about the findings with these ids, or else those that the selectors choose.
type Order struct {
	// IDs are prefixes of present or former ids.
	IDs []string
	ledger.Rule
	// OlderThan, unless it is 0, chooses the findings that were last seen at least that long ago.
	OlderThan time.Duration
	// For is how long a mute lasts. With 0 it has no end.
	For        time.Duration
	By, Reason string
	Now        time.Time
	DryRun     bool
}

// Outcome is what an order did, or in a dry run would do.
type Outcome struct {
	// Changed holds the findings that it acted on, as they were before. Those that selectors chose lack their evidence.
	Changed []report.Finding
	// Unchanged holds those that it chose but left as they were: already resolved, not muted, or muted by another rule.
	Unchanged []report.Finding
	// Rule is the standing rule that it made or ended, if any.
	Rule redact.Text
}

func (o Order) check() error {
	selects := o.Rule != ledger.Rule{} || o.OlderThan > 0
	_, badKind := path.Match(o.Kind, "")
	switch {
	case len(o.IDs) == 0 && !selects:
		return fmt.Errorf("%w: give ids, or choose findings with --kind, --project, --source or --older-than", query.ErrRefused)
	case len(o.IDs) > 0 && selects:
		return fmt.Errorf("%w: give ids or selectors, not both", query.ErrRefused)
	case badKind != nil:
		return fmt.Errorf("%w: --kind %q is no kind or pattern; write it like log.error or 'session.*'", query.ErrRefused, o.Kind)
	case !doublestar.ValidatePathPattern(o.Source):
		return fmt.Errorf("%w: --source %q is no valid glob; close its brackets", query.ErrRefused, o.Source)
	case len(o.Reason) > maxReasonBytes:
		return fmt.Errorf("%w: the reason is over %d bytes; shorten it", query.ErrRefused, maxReasonBytes)
	}
	return nil
}

// standing reports whether an order is about a rule. An age describes findings as they are today, so it makes none.
func (o Order) standing() bool { return len(o.IDs) == 0 && o.OlderThan == 0 }

// choose returns the findings that an order is about. Selectors take resolved ones only if closed is set.
func choose(ctx context.Context, reader *query.Reader, o Order, closed bool) (*query.Page, []ledger.Record, error) {
	if err := o.check(); err != nil {
		return nil, nil, err
	}
	if err := reader.Authority(ctx); err != nil {
		return nil, nil, err
	}
	if !reader.State().Lasting {
		return nil, nil, fmt.Errorf("%w: this state folder holds no findings; run `snagwatch scan` first, or name another with --state", query.ErrRefused)
	}
	page, err := reader.Find(ctx, query.Query{Now: o.Now, Closed: true, IDs: o.IDs, Rule: o.Rule, Limit: 1}) // Every reads the rest
	if err != nil {
		return nil, nil, err
	}
	if len(o.IDs) > 0 {
		return page, page.Findings, nil
	}
	var chosen []ledger.Record
	for r, err := range page.Every(ctx) {
		if err != nil {
			return nil, nil, err
		}
		if (closed || r.Status != report.Resolved) && (o.OlderThan == 0 || o.Now.Sub(r.LastSeen) >= o.OlderThan) {
			chosen = append(chosen, withoutEvidence(r))
		}
	}
	return page, chosen, nil
}

// withoutEvidence drops the bulk of a finding, since selectors may choose very many.
func withoutEvidence(r ledger.Record) ledger.Record {
	totals := slices.Clone(r.SourceTotals)
	for i := range totals {
		f := &totals[i].Finding
		f.Evidence, f.Trace, f.Hours = nil, nil, nil
		f.Remedy, f.Command = redact.Text{}, redact.Text{}
	}
	return r.With(totals)
}

// decision returns who gave the order, where, when and why, as that is stored.
func (o Order) decision(st *state.State) report.Decision {
	r := st.Redactor
	return report.Decision{By: r.Text(o.By).OneLine(), Host: r.Text(st.Host()), At: o.Now, Reason: r.Text(strings.TrimSpace(o.Reason)).OneLine()}
}

// Mute hides findings. Selectors without an age make a standing rule, which also hides the findings still to come.
func Mute(ctx context.Context, reader *query.Reader, o Order) (out Outcome, err error) {
	st := reader.State()
	o.Rule = st.Ledger.Portable(o.Rule)
	page, chosen, err := choose(ctx, reader, o, false)
	if err != nil {
		return out, err
	}
	into, err := ledgerFor(ctx, st, o, chosen)
	if err != nil {
		return out, err
	}
	template := ledger.Mute{Decision: o.decision(st), Local: into != st.Ledger}
	if o.For > 0 {
		template.Until = new(o.Now.Add(o.For))
	}
	var mutes []ledger.Mute
	for _, r := range chosen {
		mute := template
		mute.Target = r.ID
		mute.Covers = page.MembersOf(r)
		mutes = append(mutes, mute)
		out.Changed = append(out.Changed, r.Finding)
	}
	if o.standing() {
		template.Target = o.Target()
		template.Rule = o.Rule
		mutes = []ledger.Mute{template}
		out.Rule = st.Redactor.Text(o.Flags())
	}
	if o.DryRun {
		return out, nil
	}
	return out, into.Mute(ctx, mutes)
}

// Unmute ends the chosen findings' own mutes, and the rule that has exactly the order's selectors.
func Unmute(ctx context.Context, reader *query.Reader, o Order) (out Outcome, err error) {
	st := reader.State()
	o.Rule = st.Ledger.Portable(o.Rule)
	page, chosen, err := choose(ctx, reader, o, true)
	if err != nil {
		return out, err
	}
	var targets []string
	endedRule := ""
	if o.standing() && page.HasRule(o.Rule) {
		endedRule = o.Target()
		targets = append(targets, endedRule)
		out.Rule = st.Redactor.Text(o.Flags())
	}
	for _, r := range chosen {
		targets = append(targets, r.ID)
		wasMuted := r.Mute != nil
		r.Mute = page.MuteOf(r, r.ID, endedRule)
		if wasMuted && r.Mute == nil {
			out.Changed = append(out.Changed, r.Finding)
		} else if wasMuted || len(o.IDs) > 0 {
			out.Unchanged = append(out.Unchanged, r.Finding)
		}
	}
	from, err := ledgerOfMutes(ctx, st, o, targets)
	if err != nil || o.DryRun {
		return out, err
	}
	return out, from.Unmute(ctx, targets)
}

// Resolve closes findings until they return.
func Resolve(ctx context.Context, reader *query.Reader, o Order) (out Outcome, err error) {
	st := reader.State()
	_, chosen, err := choose(ctx, reader, o, false)
	if err != nil {
		return out, err
	}
	var ids []string
	for _, r := range chosen {
		if r.Status == report.Resolved {
			out.Unchanged = append(out.Unchanged, r.Finding)
			continue
		}
		out.Changed = append(out.Changed, r.Finding)
		ids = append(ids, r.ID)
	}
	into, err := ledgerFor(ctx, st, o, chosen)
	if err != nil || o.DryRun {
		return out, err
	}
	err = into.Resolve(ctx, ids, o.decision(st))
	if err == nil && into != st.Own { // some may be known only on this host
		err = st.Own.Resolve(ctx, ids, o.decision(st))
	}
	return out, err
}
