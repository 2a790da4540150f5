package query

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Search picks and orders findings. The zero Search picks the open ones, worst first.
type Search struct {
	// Words must all stand in a finding's id, kind, title, evidence, explanation or sessions, in any case.
	Words string
	// Status is one status, "all", or else open.
	Status string
	// Kind is a kind, or a pattern like session.*.
	Kind  string
	Least finding.Severity
	// Order is "recent", "count", or else the report's own.
	Order string
	// Host is as in a [Query].
	Host string
}

// fits applies the search's kind and severity, and takes its status.
func (s Search) fits(c report.Class) bool {
	fits, _ := path.Match(cmp.Or(s.Kind, "*"), string(c.Kind))
	return fits && c.Severity >= s.Least
}

func (s Search) takes(c report.Class) bool {
	return s.Status == "all" || s.Status == string(c.Status) || cmp.Or(s.Status, "open") == "open" && c.Open()
}

// wordsIn returns the test of the search's words for the findings of a report, or nil if it has none.
func (s Search) wordsIn(rep *report.Report) func(report.Finding) bool {
	words, about := strings.Fields(strings.ToLower(s.Words)), map[string]string{}
	if len(words) == 0 {
		return nil
	}
	for _, session := range rep.Sessions {
		about[session.ID] = strings.Join([]string{session.Agent, session.Project.String(), session.Branch.String(), session.Title.String()}, "\n")
	}
	return func(f report.Finding) bool { return holdsAll(searchable(f, about), words) }
}

func holdsAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func searchable(f report.Finding, sessions map[string]string) string {
	parts := []string{f.ID, string(f.Kind), f.Title.String(), f.Trace.Text().String()}
	for _, e := range f.Evidence {
		parts = append(parts, e.Path.String(), e.Text.String())
	}
	for _, id := range f.Sessions {
		parts = append(parts, id, sessions[id])
	}
	if f.Analysis != nil {
		parts = append(parts, f.Analysis.Cause.String())
	}
	return strings.ToLower(strings.Join(parts, "\n"))
}

// Found is one page of a search.
type Found struct {
	// Report is the one that was searched, with its closed findings.
	Report *report.Report
	Page   []report.Finding
	// counts holds all that the search would pick if it took every status.
	counts map[report.Class]int
}

// Count returns how many findings the search would pick with this [Search.Status].
func (f Found) Count(status string) int {
	return report.Counts(f.counts).Sum(Search{Status: status}.takes)
}

// Search returns up to limit of the findings that s picks, from offset on.
func (d *Reader) Search(ctx context.Context, now time.Time, s Search, offset, limit int) (Found, error) {
	view, rep, err := d.report(ctx, Query{Now: now, Closed: true, Host: s.Host})
	if err != nil {
		return Found{}, err
	}
	found, holdsWords := Found{Report: rep, Page: []report.Finding{}, counts: map[report.Class]int{}}, s.wordsIn(rep)
	if holdsWords == nil {
		found.counts = rep.Counts()
		maps.DeleteFunc(found.counts, func(c report.Class, _ int) bool { return !s.fits(c) })
	}
	held := rep.Findings
	if rep.Omitted != nil {
		held = held[:min(view.leading, len(held))]
	}
	held = slices.DeleteFunc(slices.Clone(held), func(f report.Finding) bool { return !s.fits(f.Class()) || holdsWords != nil && !holdsWords(f) })
	if rep.Omitted == nil && holdsWords != nil {
		found.counts = (&report.Report{Findings: held}).Counts()
	}
	held = slices.DeleteFunc(held, func(f report.Finding) bool { return !s.takes(f.Class()) })
	worstFirst := s.Order != "recent" && s.Order != "count"
	if rep.Omitted != nil && (holdsWords != nil || !worstFirst || len(held) < min(offset+limit, found.Count(s.Status))) {
		err := view.searchBeyond(ctx, s, &found, offset, limit)
		return found, err
	}
	switch s.Order {
	case "recent":
		slices.SortStableFunc(held, func(a, b report.Finding) int { return b.LastSeen.Compare(a.LastSeen) })
	case "count":
		slices.SortStableFunc(held, func(a, b report.Finding) int { return cmp.Compare(b.Count, a.Count) })
	}
	found.Page = append(found.Page, window(held, offset, limit)...)
	return found, nil
}

// searchBeyond fills a page that the findings in memory cannot.
func (v *View) searchBeyond(ctx context.Context, s Search, found *Found, offset, limit int) error {
	all, err := v.survey(ctx, true)
	if err != nil {
		return err
	}
	refs := slices.DeleteFunc(all.refs, func(r ref) bool { return !s.fits(*r.Class) })
	if holdsWords := s.wordsIn(found.Report); holdsWords != nil {
		if refs, err = v.candidates(ctx, s.Words, refs); err != nil {
			return err
		}
		matches := map[string]bool{}
		for f, err := range v.completed(ctx, refs) {
			if err != nil {
				return err
			}
			if holdsWords(f) {
				matches[f.ID] = true
				found.counts[f.Class()]++
			}
		}
		refs = slices.DeleteFunc(refs, func(r ref) bool { return !matches[r.id] })
	}
	refs = slices.DeleteFunc(refs, func(r ref) bool { return !s.takes(*r.Class) })
	switch s.Order {
	case "recent":
		slices.SortStableFunc(refs, func(a, b ref) int { return cmp.Compare(b.lastSeen, a.lastSeen) })
	case "count":
		slices.SortStableFunc(refs, func(a, b ref) int { return cmp.Compare(b.count, a.count) })
	}
	for f, err := range v.completed(ctx, window(refs, offset, limit)) {
		if err != nil {
			return err
		}
		found.Page = append(found.Page, f)
	}
	return nil
}

// candidates drops the findings that cannot hold the words, without decoding them, which makes a search for a rare word
// several times quicker. All that is searched of a plain finding is in its source totals, but for its explanation.
func (v *View) candidates(ctx context.Context, words string, refs []ref) ([]ref, error) {
	pieces := strings.FieldsFunc(strings.ToLower(words), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	if len(pieces) == 0 {
		return refs, nil
	}
	longest := slices.MaxFunc(pieces, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	ids, err := v.state.Ledger.Mentioning(ctx, longest)
	if err != nil {
		return nil, err
	}
	slices.Sort(ids)
	analyses, err := v.state.Ledger.Analyses(ctx)
	return slices.DeleteFunc(refs, func(r ref) bool {
		_, mentions := slices.BinarySearch(ids, r.id)
		return r.indexed && !mentions && analyses[r.id] == nil && !strings.Contains(r.id, longest)
	}), err
}

func window[T any](all []T, offset, limit int) []T {
	return all[min(offset, len(all)):min(offset+limit, len(all))]
}
