package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// rank counts the findings that q selects, and returns in order at least the rows that can be on its page. Indexed
// findings are selected a group at a time, from their columns. Only the others are decoded.
func (s *snapshot) rank(ctx context.Context, q Query) ([]ledger.Row, report.Counts, error) {
	if q.Filter.Source != "" || q.Rule.Source != "" {
		if err := s.loadSources(ctx); err != nil {
			return nil, nil, err
		}
	}
	counts, unindexed, err := s.countIndexed(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	ids, err := s.state.Ledger.IDsIn(ctx, q.indexFilter(), s.fleet.Host, unindexed...)
	if err != nil {
		return nil, nil, err
	}
	var rows []ledger.Row
	if q.Words == "" {
		rows, err = s.indexedRows(ctx, q, counts)
	} else { // no column holds the words, so even indexed findings are counted as they are decoded
		ids, err = s.appendMentioning(ctx, ids, q, counts)
		clear(counts)
	}
	if err != nil {
		return nil, nil, err
	}
	decoded, err := s.decodedRows(ctx, q, ids, counts)
	rows = append(rows, decoded...)
	q.sort(rows)
	if err == nil && q.worstFirst() {
		err = s.addUrgency(ctx, q, rows)
	}
	return rows, counts, err
}

// countIndexed counts the indexed findings that q selects. It also returns the source lists whose findings it has left to
// be decoded: those that are not indexed, or only partly in the snapshot's sources, or all if there are few.
func (s *snapshot) countIndexed(ctx context.Context, q Query) (report.Counts, []ledger.SourceList, error) {
	groups, err := s.countGroups(ctx, q.indexFilter())
	if err != nil {
		return nil, nil, err
	}
	counts := report.Counts{}
	partly := map[ledger.SourceList]bool{ledger.NotIndexed: true}
	wholly := map[ledger.SourceList]bool{}
	total := 0
	for group, n := range groups {
		totals := group.Sources.Totals()
		if !slices.ContainsFunc(totals, s.outOfScope) {
			wholly[group.Sources] = true
			total += n
		} else if !every(totals, s.outOfScope) {
			partly[group.Sources] = true
		}
		if selected := s.selectGroup(q, group); selected != nil {
			counts[selected.Class] += n
		}
	}
	if total <= ReportLimit { // a few are quicker to look up than to pick out of the ranks of all
		clear(counts)
		maps.Copy(partly, wholly)
	}
	return counts, slices.Collect(maps.Keys(partly)), nil
}

// countGroups is [ledger.Ledger.Groups] with the mutes of single findings applied. It asks once for each filter.
func (s *snapshot) countGroups(ctx context.Context, filter ledger.IndexFilter) (map[ledger.Group]int, error) {
	if groups, ok := s.groups[filter]; ok {
		return groups, nil
	}
	groups, err := s.state.Ledger.Groups(ctx, s.base.Now, filter)
	if err == nil && len(groups) > 0 && len(s.mutes) > 0 {
		err = s.state.Ledger.MutedRows(ctx, s.base.Now, filter, func(row ledger.Row) bool {
			groups[*row.Group]--
			groups[s.groupOf(row)]++
			return true
		})
	}
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(groups, func(_ ledger.Group, n int) bool { return n <= 0 })
	s.groups[filter] = groups
	return groups, nil
}

// groupOf returns a row's group, with the finding's own mute applied.
func (s *snapshot) groupOf(row ledger.Row) ledger.Group {
	group := *row.Group
	if _, ok := s.mutes[row.ID]; ok && group.Status != report.Resolved {
		group.Status = report.Muted
	}
	return group
}

// selectGroup returns a group with the mute rules applied, or nil unless q selects its findings whole.
func (s *snapshot) selectGroup(q Query, group ledger.Group) *ledger.Group {
	totals := group.Sources.Totals()
	if slices.ContainsFunc(totals, s.outOfScope) || !s.selects(q, group.Class, nil, totals) {
		return nil
	}
	mutedByRule := slices.ContainsFunc(s.rules, func(m ledger.Mute) bool { return s.covers(m.Rule, group.Kind, nil, totals) })
	if mutedByRule && group.Status != report.Resolved {
		group.Status = report.Muted
	}
	return &group
}

// indexedRows reads the rows of the indexed findings that can be on q's page. counts is from countIndexed, and tells it
// when it has met all that it needs.
func (s *snapshot) indexedRows(ctx context.Context, q Query, counts report.Counts) ([]ledger.Row, error) {
	// wanted counts them by kind and rank. With no limit, all are read in one pass, under the empty kind.
	wanted := map[finding.Kind]*[ledger.Ranks]int{}
	for class, n := range counts {
		if q.depth() == NoLimit {
			class.Kind = ""
		}
		if q.Shows(class) {
			wanted[class.Kind] = cmp.Or(wanted[class.Kind], new([ledger.Ranks]int))
			wanted[class.Kind][ledger.Rank(class)] += n
		}
	}
	var rows []ledger.Row
	selected := map[ledger.Group]*ledger.Group{}
	for kind, byRank := range wanted {
		left := 0
		for rank := range byRank {
			byRank[rank] = min(byRank[rank], q.depth()-left)
			left += byRank[rank]
		}
		rows = slices.Grow(rows, left)
		err := s.state.Ledger.Rows(ctx, q.Now, q.indexFilter(), kind, func(row ledger.Row) bool {
			group := s.groupOf(row)
			if _, ok := selected[group]; !ok {
				selected[group] = s.selectGroup(q, group)
			}
			row.Group = selected[group]
			switch {
			case row.Group == nil || !q.Shows(row.Class):
			case kind == "": // also any that a running cycle has added since the count
				rows = append(rows, row)
			case byRank[ledger.Rank(row.Class)] > 0:
				rows = append(rows, row)
				byRank[ledger.Rank(row.Class)]--
				left--
			}
			return left > 0
		})
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// decodedRows decodes findings, adds those that q selects to counts, and returns the rows of those that it shows.
func (s *snapshot) decodedRows(ctx context.Context, q Query, ids []string, counts report.Counts) ([]ledger.Row, error) {
	hasWords, err := s.wordTest(ctx, q.Words)
	if err != nil {
		return nil, err
	}
	ids = slices.AppendSeq(ids, maps.Keys(s.withheld))
	slices.Sort(ids)
	var rows []ledger.Row
	for r, err := range s.load(ctx, slices.Compact(ids)) {
		if err != nil {
			return nil, err
		}
		s.keep(r)
		if !s.selectsRecord(q, r) || !hasWords(r) {
			continue
		}
		counts[r.Class()]++
		if q.Shows(r.Class()) {
			rows = append(rows, r.Row())
		}
	}
	return rows, nil
}

// every reports whether test is true of all the items.
func every[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}
