package render

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxFullErrors is how many log errors get an entry. The rest get a line each, and a terminal shows maxRareErrors of those.
	maxFullErrors, maxRareErrors = 6, 10
	// maxAssumptions bounds the distinct notes on how sources were read.
	maxAssumptions = 8
)

// faultOrder puts crashes first among faults that are equally bad, and log errors last: those that have taken a turn
// for the worse, and then the most frequent.
func faultOrder(a, b report.Finding) int {
	rank := func(f report.Finding) int {
		switch {
		case f.Kind == finding.Crash:
			return 0
		case f.Kind != finding.LogError:
			return 1
		case f.Status == report.Regressed || f.Status == report.Escalating:
			return 2
		}
		return 3
	}
	order := cmp.Or(worstFirst(a, b), cmp.Compare(rank(a), rank(b)))
	if order == 0 && a.Kind == finding.LogError {
		return cmp.Compare(b.Count, a.Count)
	}
	return order
}

// faultSections keeps a noisy log from burying the rest.
func (o outliner) faultSections() []section {
	var full, rare []report.Finding
	errors := 0
	for _, f := range slices.SortedStableFunc(slices.Values(o.faults), faultOrder) {
		if f.Kind == finding.LogError {
			errors++
		}
		if f.Kind == finding.LogError && errors > maxFullErrors && f.Severity < finding.Critical {
			rare = append(rare, f)
		} else {
			full = append(full, f)
		}
	}
	tail := o.section("Other errors", nil, rare)
	if len(rare) > maxRareErrors {
		var lines, most int64
		for _, f := range rare[maxRareErrors:] {
			lines, most = lines+f.Count, max(most, f.Count)
		}
		tail.limit, tail.rest = maxRareErrors, counted(lines, "line")+" in all, none seen more than "+counted(most, "time")
		if most == 1 {
			tail.rest = "each seen once"
		}
	}
	return []section{o.section("Fix once", full, nil), tail}
}

// briefPlace is where a fault that belongs to no session stands, without its folder.
func briefPlace(f report.Finding) string {
	if len(f.Sessions) > 0 || f.Location == nil && len(f.Evidence) == 0 {
		return ""
	}
	return path.Base(filepath.ToSlash(source(f)))
}

// briefText leads with the count of a fault that belongs to no session.
func briefText(f report.Finding) string {
	if len(f.Sessions) > 0 || f.Count < 2 {
		return flat(f.Title)
	}
	return humanize.Comma(f.Count) + "× " + flat(f.Title)
}

// assumed says once each thing that was assumed in reading, and of which sources, the most widespread first.
func assumed(sources []diagnostics.Reading) (notes []note) {
	paths := map[string][]redact.Text{}
	for _, s := range sources {
		for _, text := range s.Notes {
			paths[flat(text)] = append(paths[flat(text)], s.Path)
		}
	}
	texts := slices.SortedFunc(maps.Keys(paths), func(a, b string) int { return cmp.Or(cmp.Compare(len(paths[b]), len(paths[a])), cmp.Compare(a, b)) })
	for _, text := range texts[:min(len(texts), maxAssumptions)] {
		where := flat(paths[text][0])
		if n := len(paths[text]); n > 1 {
			where = counted(n, "log")
		}
		notes = append(notes, note{label: "NOTE", text: where + ": " + text})
	}
	if more := len(texts) - maxAssumptions; more > 0 {
		notes = append(notes, note{text: "And " + counted(more, "other note") + ", which --format json lists by source."})
	}
	return notes
}
