package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxCandidates bounds what the error for an ambiguous prefix lists.
const maxCandidates = 10

var (
	// ErrNotFound is the error for an id prefix that fits no finding.
	ErrNotFound = errors.New("no finding has an id that starts with")
	// ErrAmbiguous is the error for an id prefix that fits several.
	ErrAmbiguous = errors.New("several findings have an id that starts with")
	// ErrRefused is the error for a request that cannot be carried out as it stands.
	ErrRefused = errors.New("nothing was changed")
)

// Reader answers questions about one state folder between cycles. Make one with [Open].
type Reader struct{ state *state.State }

// Open opens a state folder. A missing one reads as empty, and is not created.
func Open(ctx context.Context, stateDir string, r *redact.Redactor) (*Reader, error) {
	s, err := state.OpenExisting(ctx, stateDir, r)
	if err != nil {
		return nil, err
	}
	return &Reader{state: s}, nil
}

// State returns the open state, in which packages decide and fix record decisions.
func (d *Reader) State() *state.State { return d.state }

// Close closes the state.
func (d *Reader) Close() error { return d.state.Close() }

// Authority fails unless the ledger in use is the one that holds this folder's decisions and fixes.
func (d *Reader) Authority(ctx context.Context) error {
	err := d.state.Authority(ctx)
	if errors.Is(err, state.ErrInFleet) {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return err
}

// Find is [Find] with the stored sessions.
func (d *Reader) Find(ctx context.Context, q Query) (*Page, error) {
	sessions, err := d.state.Store.Sessions(ctx)
	if err != nil {
		return nil, err
	}
	return Find(ctx, d.state, sessions, q)
}

// Report returns what is stored, and scans nothing. It counts what the query's Filter leaves out.
func (d *Reader) Report(ctx context.Context, q Query) (*report.Report, error) {
	filter := q.Filter
	q.Filter = report.Filter{}
	page, rep, err := d.report(ctx, q)
	if err != nil {
		return nil, err
	}
	return rep, page.Narrow(ctx, rep, filter)
}

func (d *Reader) report(ctx context.Context, q Query) (*Page, *report.Report, error) {
	page, err := d.Find(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	last, err := page.lastCycle(ctx)
	if err != nil {
		return nil, nil, err
	}
	rep, err := page.Report(ctx, last)
	return page, rep, err
}

// FindingOn returns the one finding, open or not, whose present or former id starts with idPrefix. It has only the share of
// the fleet's host of this name, unless that is empty.
func (d *Reader) FindingOn(ctx context.Context, now time.Time, host, idPrefix string) (report.Finding, error) {
	page, err := d.Find(ctx, Query{Now: now, Host: host, IDs: []string{idPrefix}})
	if err != nil {
		return report.Finding{}, err
	}
	found, err := page.reportFindings(ctx)
	if err != nil {
		return report.Finding{}, err
	}
	return found[0], nil
}

// Found is one page of a search.
type Found struct {
	// Report is of all that was searched, with its closed findings.
	Report *report.Report
	Page   []report.Finding
	Rules  []Rule
	counts report.Counts
}

// Count returns how many findings the search would take with this [Query.Status].
func (f Found) Count(status string) int { return f.counts.Sum(Query{Status: status}.Shows) }

// Search returns the page that q asks for, with the report that it is a part of. An empty Status means "open".
func (d *Reader) Search(ctx context.Context, q Query) (Found, error) {
	all, rep, err := d.report(ctx, Query{Now: q.Now, Closed: true, Host: q.Host})
	if err != nil {
		return Found{}, err
	}
	q.Closed = true
	q.Status = cmp.Or(q.Status, "open")
	page, err := all.find(ctx, q)
	if err != nil {
		return Found{}, err
	}
	findings, err := page.reportFindings(ctx)
	return Found{Report: rep, Page: findings, Rules: page.Rules(), counts: page.Counts}, err
}
