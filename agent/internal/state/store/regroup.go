package store

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// mayRegroup reports whether a stored finding is the crash that now has another id. Where one finding has become
// several, the first to occur takes it over: its id is then an alias, which has no tallies.
func (w *writer) mayRegroup(r finding.Rename) bool {
	stored := w.tallies(`finding = $1`, r.From)
	isOther := func(t tally) bool { return t.Trace != nil && !t.Trace.SameRoot(r.Regrouped) }
	return len(stored) > 0 && !slices.ContainsFunc(stored, isOther)
}
