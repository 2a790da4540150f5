// Package desk answers every question about the state. It takes no cycle lock, so it works while watch runs.
package desk

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state"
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

// Desk reads one state folder.
type Desk struct{ state *state.State }

// Query says what a report covers.
type Query struct {
	// Now is the instant as of which statuses and history are judged.
	Now time.Time
	// Closed also takes muted and resolved findings.
	Closed bool
	// Sources, unless it is nil, limits findings, counts and sessions to the sources with these keys.
	Sources map[string]bool
}

// Open opens a state folder. A missing one reads as empty, and is not created.
func Open(ctx context.Context, stateDir string, r *redact.Redactor) (*Desk, error) {
	s, err := state.OpenExisting(ctx, stateDir, r)
	if err != nil {
		return nil, err
	}
	return &Desk{state: s}, nil
}

// Close closes the state.
func (d *Desk) Close() error { return d.state.Close() }

// Report returns what is stored, and scans nothing.
func (d *Desk) Report(ctx context.Context, q Query) (*report.Report, error) {
	sessions, err := d.state.Store.Sessions(ctx)
	if err != nil {
		return nil, err
	}
	view, err := Look(ctx, d.state.Ledger, sessions, q)
	if err != nil {
		return nil, err
	}
	last, err := d.state.Store.LastCycle(ctx)
	if err != nil {
		return nil, err
	}
	return view.Report(ctx, last)
}

// Finding returns the one finding, open or not, whose id starts with idPrefix.
func (d *Desk) Finding(ctx context.Context, now time.Time, idPrefix string) (report.Finding, error) {
	sessions, err := d.state.Store.Sessions(ctx)
	if err != nil {
		return report.Finding{}, err
	}
	prefix := strings.ToLower(strings.TrimSpace(idPrefix))
	view, err := look(ctx, d.state.Ledger, sessions, Query{Now: now}, ledger.Filter{Prefix: prefix, Closed: true})
	if err != nil {
		return report.Finding{}, err
	}
	found, err := view.findings(ctx)
	switch {
	case err != nil:
		return report.Finding{}, err
	case len(found) == 0 || prefix == "":
		return report.Finding{}, fmt.Errorf("%w %q: `snagwatch report` lists them", ErrNotFound, idPrefix)
	case len(found) > 1:
		return report.Finding{}, fmt.Errorf("%w %q; give more of it:%s", ErrAmbiguous, idPrefix, candidates(found))
	}
	return found[0], nil
}

func candidates(found []report.Finding) string {
	var list strings.Builder
	for _, f := range found[:min(len(found), maxCandidates)] {
		fmt.Fprintf(&list, "\n  %s  %s  %s", f.ID, f.Kind, f.Title.OneLine())
	}
	if len(found) > maxCandidates {
		fmt.Fprintf(&list, "\n  and %d more", len(found)-maxCandidates)
	}
	return list.String()
}
