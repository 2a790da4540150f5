// Package query answers every question about the state, and records every decision. It takes no cycle lock, so it works while watch runs.
package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxCandidates bounds the findings that the error for an ambiguous prefix lists.
const maxCandidates = 10

// ErrNotFound and ErrAmbiguous are the errors for an id prefix that fits no finding, or several.
var (
	ErrNotFound  = errors.New("no finding has an id that starts with")
	ErrAmbiguous = errors.New("several findings have an id that starts with")
)

// Reader reads one state folder.
type Reader struct{ state *state.State }

// Query says what a report covers.
type Query struct {
	// Now is the instant as of which statuses and history are judged.
	Now time.Time
	// Closed also takes muted and resolved findings.
	Closed bool
	// Sources, unless it is nil, limits findings, counts and sessions to the sources with these keys.
	Sources map[string]bool
	// Host, unless it is empty, does the same for the hosts of a fleet that have this name.
	Host string
	// Filter is applied by [Reader.Report] and [View.Narrow] alone, so it changes nothing but what is shown.
	Filter report.Filter
	Hold   Hold
}

// Open opens a state folder. A missing one reads as empty, and is not created.
func Open(ctx context.Context, stateDir string, r *redact.Redactor) (*Reader, error) {
	s, err := state.OpenExisting(ctx, stateDir, r)
	if err != nil {
		return nil, err
	}
	return &Reader{state: s}, nil
}

// State returns the open state, which package fix reads and decides in.
func (d *Reader) State() *state.State { return d.state }

// Close closes the state.
func (d *Reader) Close() error { return d.state.Close() }

// Report returns what is stored, and scans nothing.
func (d *Reader) Report(ctx context.Context, q Query) (*report.Report, error) {
	_, rep, err := d.report(ctx, q)
	return rep, err
}

func (d *Reader) report(ctx context.Context, q Query) (*View, *report.Report, error) {
	view, err := d.look(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	last, err := view.lastCycle(ctx)
	if err != nil {
		return nil, nil, err
	}
	rep, err := view.Report(ctx, last)
	if err != nil {
		return nil, nil, err
	}
	return view, rep, view.Narrow(ctx, rep)
}

func (d *Reader) look(ctx context.Context, q Query) (*View, error) {
	view, err := d.newView(ctx, q)
	if err != nil {
		return nil, err
	}
	return view, view.fill(ctx)
}

func (d *Reader) newView(ctx context.Context, q Query) (*View, error) {
	sessions, err := d.state.Store.Sessions(ctx)
	if err != nil {
		return nil, err
	}
	return newView(ctx, d.state, sessions, q)
}

// FindingOn returns the one finding, open or not, whose present or former id starts with idPrefix. It has only the share of
// the fleet's host of this name, unless that is empty.
func (d *Reader) FindingOn(ctx context.Context, now time.Time, host, idPrefix string) (report.Finding, error) {
	view, _, err := d.one(ctx, Query{Now: now, Host: host}, idPrefix)
	if err != nil {
		return report.Finding{}, err
	}
	found, err := view.findings(ctx)
	if err != nil {
		return report.Finding{}, err
	}
	return found[0], nil
}

// one returns a view that holds exactly one finding, and that finding.
func (d *Reader) one(ctx context.Context, q Query, idPrefix string) (*View, Entry, error) {
	q.Closed = true
	view, err := d.newView(ctx, q)
	if err != nil {
		return nil, Entry{}, err
	}
	entry, err := view.named(ctx, idPrefix)
	view.entries = []Entry{entry}
	return view, entry, err
}

// named reads the one finding, open or not, whose present or former id starts with idPrefix.
func (v *View) named(ctx context.Context, idPrefix string) (Entry, error) {
	var found []Entry
	if prefix := strings.ToLower(strings.TrimSpace(idPrefix)); prefix != "" {
		records, err := v.records(ctx, ledger.Filter{Prefix: prefix, Closed: true})
		if err != nil {
			return Entry{}, err
		}
		for _, record := range records {
			found = append(found, v.recorded(record))
		}
	}
	switch slices.SortFunc(found, worstFirst); len(found) {
	case 0:
		return Entry{}, v.notFound(idPrefix)
	case 1:
		return found[0], nil
	}
	return Entry{}, fmt.Errorf("%w %q; give more of it:%s", ErrAmbiguous, idPrefix, candidates(found))
}

func (v *View) notFound(idPrefix string) error {
	switch {
	case v.fleet != nil && !v.state.Shares():
		return fmt.Errorf("this host has no finding %q of its own, and the fleet cannot be asked: %w", idPrefix, v.state.Fleet.Err)
	case v.query.Host != "":
		return fmt.Errorf("%w %q on host %s: `snagwatch report --host %[3]s` lists those that it has", ErrNotFound, idPrefix, v.query.Host)
	}
	return fmt.Errorf("%w %q: `snagwatch report` lists them", ErrNotFound, idPrefix)
}

func candidates(found []Entry) string {
	var list strings.Builder
	for _, f := range found[:min(len(found), maxCandidates)] {
		fmt.Fprintf(&list, "\n  %s  %s  %s", f.ID, f.Kind, f.Title.OneLine())
	}
	if len(found) > maxCandidates {
		fmt.Fprintf(&list, "\n  and %d more", len(found)-maxCandidates)
	}
	return list.String()
}
