package query

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Page is the result of a query. Its methods need the state to be still open.
type Page struct {
	// Findings is in the query's order.
	Findings []ledger.Record
	// Counts counts all that the query selects, on the page or not, whatever its Status.
	Counts report.Counts
	// Omitted counts those that the query shows and the page has no room for. It is nil if there are none.
	Omitted report.Counts

	query Query
	*snapshot
	// analyses and newestFix are by finding. They are nil until loadAnswers has run.
	analyses  map[string]*report.Analysis
	newestFix map[string]string
}

// Find returns the page of findings that q asks for. sessions holds all that are known on this machine.
func Find(ctx context.Context, st *state.State, sessions []finding.Session, q Query) (*Page, error) {
	s, err := newSnapshot(ctx, st, sessions, q)
	if err != nil {
		return nil, err
	}
	return s.find(ctx, q)
}

// find runs a query that has the snapshot's Now, Closed, Sources and Host.
func (s *snapshot) find(ctx context.Context, q Query) (*Page, error) {
	if len(q.IDs) > 0 {
		return s.findByID(ctx, q)
	}
	rows, counts, err := s.rank(ctx, q)
	if err != nil {
		return nil, err
	}
	rows = q.cut(rows)
	page := &Page{Findings: make([]ledger.Record, 0, len(rows)), Counts: counts, query: q, snapshot: s}
	for r, err := range s.loadRows(ctx, q, rows) {
		if err != nil {
			return nil, err
		}
		page.Findings = append(page.Findings, r)
	}
	omitted := maps.Clone(counts)
	for _, row := range rows {
		omitted[row.Class]--
	}
	maps.DeleteFunc(omitted, func(c report.Class, n int) bool { return n <= 0 || !q.Shows(c) })
	if len(omitted) > 0 && q.Limit != NoLimit {
		page.Omitted = omitted
	}
	return page, nil
}

// Every yields all the findings that the page's query shows, the omitted ones too, in order. It holds few at a time.
func (p *Page) Every(ctx context.Context) iter.Seq2[ledger.Record, error] {
	return func(yield func(ledger.Record, error) bool) {
		if p.Omitted == nil {
			for _, r := range p.Findings {
				if !yield(r, nil) {
					return
				}
			}
			return
		}
		q := p.query
		q.Limit = NoLimit
		rows, _, err := p.rank(ctx, q)
		if err != nil {
			yield(ledger.Record{}, err)
			return
		}
		p.loadRows(ctx, q, rows)(yield)
	}
}

// loadRows yields the findings of some rows, but for any that have since changed so that q no longer takes them.
func (s *snapshot) loadRows(ctx context.Context, q Query, rows []ledger.Row) iter.Seq2[ledger.Record, error] {
	return func(yield func(ledger.Record, error) bool) {
		for r, err := range s.load(ctx, idsOf(rows)) {
			wanted := err != nil || q.Shows(r.Class()) && s.selectsRecord(q, r)
			if wanted && !yield(r, err) {
				return
			}
		}
	}
}

func idsOf(rows []ledger.Row) []string {
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	return ids
}

// findByID returns the findings that q.IDs name, once each.
func (s *snapshot) findByID(ctx context.Context, q Query) (*Page, error) {
	page := &Page{Counts: report.Counts{}, query: q, snapshot: s}
	for _, prefix := range q.IDs {
		r, err := s.named(ctx, prefix)
		if err != nil {
			return nil, err
		}
		if !page.has(r.ID) {
			page.Findings = append(page.Findings, r)
			page.Counts[r.Class()]++
		}
	}
	return page, nil
}

func (p *Page) has(id string) bool {
	return slices.ContainsFunc(p.Findings, func(r ledger.Record) bool { return r.ID == id })
}

// named reads the one finding, open or not, whose present or former id starts with what was typed.
func (s *snapshot) named(ctx context.Context, typed string) (ledger.Record, error) {
	prefix := strings.ToLower(strings.TrimSpace(typed))
	if prefix == "" {
		return ledger.Record{}, s.notFound(typed)
	}
	found, err := s.records(ctx, ledger.Filter{Prefix: prefix, Closed: true})
	switch {
	case err != nil:
		return ledger.Record{}, err
	case len(found) == 0:
		return ledger.Record{}, s.notFound(typed)
	case len(found) == 1:
		return found[0], nil
	}
	slices.SortFunc(found, ledger.WorstFirst)
	list := candidates(found, func(r ledger.Record) string { return fmt.Sprintf("%s  %s  %s", r.ID, r.Kind, r.Title.OneLine()) })
	return ledger.Record{}, fmt.Errorf("%w %q; give more of it:%s", ErrAmbiguous, typed, list)
}

func (s *snapshot) notFound(typed string) error {
	switch {
	case s.state.Fleet.Err() != nil:
		return fmt.Errorf("this host has no finding %q of its own, and the fleet cannot be asked: %w", typed, s.state.Fleet.Err())
	case s.base.Host != "":
		return fmt.Errorf("%w %q on host %s: `snagwatch report --host %[3]s` lists those that it has", ErrNotFound, typed, s.base.Host)
	}
	return fmt.Errorf("%w %q: `snagwatch report` lists them", ErrNotFound, typed)
}

// candidates lists, one to a line, the first of the things that an ambiguous prefix fits.
func candidates[T any](found []T, line func(T) string) string {
	var list strings.Builder
	for _, item := range found[:min(len(found), maxCandidates)] {
		list.WriteString("\n  " + line(item))
	}
	if len(found) > maxCandidates {
		fmt.Fprintf(&list, "\n  and %d more", len(found)-maxCandidates)
	}
	return list.String()
}
