// Package decide records what a person decides: to mute, unmute, resolve or reopen findings, and to forget or assign a fleet's
// host. It takes no cycle lock, so it works while watch runs. Decisions on fixes are in package fix.
package decide

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Order is a person's decision about the findings with these ids, or else those that the selectors choose.
type Order struct {
	// IDs are prefixes of present or former ids.
	IDs []string
	ledger.Rule
	// Search, unless it is nil, stands in for the selectors. If it takes more than Expected findings, the order is refused.
	Search   *query.Query
	Expected int
	// Except holds the whole ids of findings that selectors or a search must not choose.
	Except []string
	// OlderThan, unless it is 0, chooses the findings that were last seen at least that long ago.
	OlderThan time.Duration
	// For is how long a mute lasts. With 0 it has no end.
	For time.Duration
	// KeepMutes has a mute leave the findings that have one of their own.
	KeepMutes  bool
	By, Reason string
	Now        time.Time
	DryRun     bool
}

// Outcome is what an order did, or in a dry run would do.
type Outcome struct {
	// Changed holds the findings that it acted on, as they were before. Those that selectors chose lack their evidence.
	Changed []report.Finding
	// Unchanged holds those that it chose but left as they were: already resolved or muted, not muted, or muted by another rule.
	Unchanged []report.Finding
	// Rule is the standing rule that it made or ended, if any.
	Rule redact.Text
	// Undo is nil after a dry run, and after a Reopen.
	Undo Undo
}

// Undo takes a decision back. It counts the findings and rules that it leaves, because they have changed since.
type Undo func(context.Context, *state.State) (left int, err error)

func (o Order) check() error {
	selects := o.Rule != ledger.Rule{} || o.OlderThan > 0 || o.Search != nil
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
	case utf8.RuneCountInString(o.Reason) > report.MaxReason:
		return fmt.Errorf("%w: the reason is over %d characters; shorten it", query.ErrRefused, report.MaxReason)
	}
	return nil
}

// standing reports whether an order is about a rule. An age describes findings as they are today, so it makes none.
func (o Order) standing() bool { return len(o.IDs) == 0 && o.OlderThan == 0 && o.Search == nil }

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
	q := query.Query{IDs: o.IDs, Rule: o.Rule}
	if o.Search != nil {
		q = *o.Search
	}
	q.Now, q.Closed = o.Now, true
	q.Offset, q.Limit = 0, 1 // Every reads the rest
	page, err := reader.Find(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	if len(o.IDs) > 0 {
		return page, page.Findings, nil
	}
	if n := page.Counts.Sum(q.Shows); o.Search != nil && n > o.Expected {
		return nil, nil, fmt.Errorf("%w: %d findings match now, and only %d did when you chose them", query.ErrRefused, n, o.Expected)
	}
	var chosen []ledger.Record
	for r, err := range page.Every(ctx) {
		if err != nil {
			return nil, nil, err
		}
		if slices.Contains(o.Except, r.ID) {
			continue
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
