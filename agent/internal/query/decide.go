package query

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxReasonBytes bounds the reason for a decision.
const maxReasonBytes = 500

// ErrRefused is the error for an order that cannot be carried out as it stands.
var ErrRefused = errors.New("nothing was changed")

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
		return fmt.Errorf("%w: give ids, or choose findings with --kind, --project, --source or --older-than", ErrRefused)
	case len(o.IDs) > 0 && selects:
		return fmt.Errorf("%w: give ids or selectors, not both", ErrRefused)
	case badKind != nil:
		return fmt.Errorf("%w: --kind %q is no kind or pattern; write it like log.error or 'session.*'", ErrRefused, o.Kind)
	case !doublestar.ValidatePathPattern(o.Source):
		return fmt.Errorf("%w: --source %q is no valid glob; close its brackets", ErrRefused, o.Source)
	case len(o.Reason) > maxReasonBytes:
		return fmt.Errorf("%w: the reason is over %d bytes; shorten it", ErrRefused, maxReasonBytes)
	}
	return nil
}

// standing reports whether an order is about a rule. An age describes findings as they are today, so it makes none.
func (o Order) standing() bool { return len(o.IDs) == 0 && o.OlderThan == 0 }

// choose returns the findings that an order is about. Selectors take resolved ones only if closed is set.
func (d *Reader) choose(ctx context.Context, o Order, closed bool) (*View, []Entry, error) {
	if err := o.check(); err != nil {
		return nil, nil, err
	}
	if err := d.authority(ctx); err != nil {
		return nil, nil, err
	}
	if !d.state.Lasting && !d.state.Shares() {
		return nil, nil, fmt.Errorf("%w: this state folder holds no findings; run `snagwatch scan` first, or name another with --state", ErrRefused)
	}
	view, err := d.newView(ctx, Query{Now: o.Now, Closed: true})
	if err != nil {
		return nil, nil, err
	}
	var chosen []Entry
	for _, prefix := range o.IDs {
		entry, err := view.named(ctx, prefix)
		if err != nil {
			return nil, nil, err
		}
		if !slices.ContainsFunc(chosen, func(e Entry) bool { return e.ID == entry.ID }) {
			chosen = append(chosen, entry)
		}
	}
	if len(o.IDs) > 0 {
		return view, chosen, nil
	}
	if err := view.loadSources(ctx); err != nil {
		return nil, nil, err
	}
	view.query.Hold, view.pick = Outlines, func(e Entry) bool { return view.chooses(o.Rule, e) }
	all, err := view.survey(ctx, true)
	if err != nil {
		return nil, nil, err
	}
	for e, err := range view.load(ctx, idsOf(all.refs)) {
		if err != nil {
			return nil, nil, err
		}
		if (closed || e.Status != report.Resolved) && (o.OlderThan == 0 || o.Now.Sub(e.LastSeen) >= o.OlderThan) {
			chosen = append(chosen, e)
		}
	}
	return view, chosen, nil
}

// authority fails if a decision would be recorded where it does not count.
func (d *Reader) authority(ctx context.Context) error {
	err := d.state.Authority(ctx)
	if errors.Is(err, state.ErrInFleet) {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return err
}

func (d *Reader) decision(o Order) report.Decision {
	r := d.state.Redactor
	return report.Decision{By: r.Text(o.By).OneLine(), Host: r.Text(d.state.Host()), At: o.Now, Reason: r.Text(strings.TrimSpace(o.Reason)).OneLine()}
}

// Mute hides findings. Selectors without an age make a standing rule, which also hides the findings still to come.
func (d *Reader) Mute(ctx context.Context, o Order) (out Outcome, err error) {
	o.Rule = d.state.Ledger.Portable(o.Rule)
	view, chosen, err := d.choose(ctx, o, false)
	if err != nil {
		return out, err
	}
	into, err := d.deciding(ctx, o, chosen)
	if err != nil {
		return out, err
	}
	mute := ledger.Mute{Decision: d.decision(o), Local: into != d.state.Ledger}
	if o.For > 0 {
		mute.Until = new(o.Now.Add(o.For))
	}
	var mutes []ledger.Mute
	for _, e := range chosen {
		mute.Target, mute.Covers = e.ID, e.Members.Covers(e.Finding.Finding, view.withheld[e.ID].Members)
		out.Changed, mutes = append(out.Changed, e.Finding), append(mutes, mute)
	}
	if o.standing() {
		mute.Target, mute.Rule, mute.Covers = o.Target(), o.Rule, nil
		out.Rule, mutes = view.spelled(o.Rule), []ledger.Mute{mute}
	}
	if o.DryRun {
		return out, nil
	}
	return out, into.Mute(ctx, mutes)
}

// Unmute ends the chosen findings' own mutes, and the rule that has exactly the order's selectors.
func (d *Reader) Unmute(ctx context.Context, o Order) (out Outcome, err error) {
	o.Rule = d.state.Ledger.Portable(o.Rule)
	view, chosen, err := d.choose(ctx, o, true)
	if err != nil {
		return out, err
	}
	var targets []string
	if i := slices.IndexFunc(view.rules, func(m ledger.Mute) bool { return m.Target == o.Target() }); i >= 0 && o.standing() {
		out.Rule, targets, view.rules = view.spelled(o.Rule), []string{o.Target()}, slices.Delete(view.rules, i, i+1)
	}
	for _, e := range chosen {
		wasMuted := e.Mute != nil
		targets = append(targets, e.ID)
		delete(view.mutes, e.ID)
		if e.Mute = view.muteOf(e); wasMuted && e.Mute == nil {
			out.Changed = append(out.Changed, e.Finding)
		} else if wasMuted || len(o.IDs) > 0 {
			out.Unchanged = append(out.Unchanged, e.Finding)
		}
	}
	from, err := d.unmuting(ctx, o, targets)
	if err != nil || o.DryRun {
		return out, err
	}
	return out, from.Unmute(ctx, targets)
}

// Resolve closes findings until they return.
func (d *Reader) Resolve(ctx context.Context, o Order) (out Outcome, err error) {
	_, chosen, err := d.choose(ctx, o, false)
	if err != nil {
		return out, err
	}
	var ids []string
	for _, e := range chosen {
		if e.Status == report.Resolved {
			out.Unchanged = append(out.Unchanged, e.Finding)
		} else {
			out.Changed, ids = append(out.Changed, e.Finding), append(ids, e.ID)
		}
	}
	into, err := d.deciding(ctx, o, chosen)
	if err != nil || o.DryRun {
		return out, err
	}
	if err = into.Resolve(ctx, ids, d.decision(o)); err == nil && into != d.state.Own { // some may be known only here
		err = d.state.Own.Resolve(ctx, ids, d.decision(o))
	}
	return out, err
}
