package report

import (
	"iter"
	"maps"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Beyond stands for the findings that a report has no room for in memory.
type Beyond struct {
	Counts map[Class]int
	// Every yields all of the report's findings, held or not, the worst first. It reads them from the state, which must
	// still be open.
	Every iter.Seq2[Finding, error]
}

// Class is what findings are counted by.
type Class struct {
	Kind     finding.Kind
	Severity finding.Severity
	Status   Status
	History  bool
}

// Class returns the finding's class.
func (f Finding) Class() Class { return Class{f.Kind, f.Severity, f.Status, f.History} }

// Open reports whether its findings are neither muted nor resolved.
func (c Class) Open() bool { return c.Status != Muted && c.Status != Resolved }

// Count returns how many are of the classes that wanted picks, or of any if it is nil. A nil Beyond has none.
func (b *Beyond) Count(wanted func(Class) bool) (total int) {
	if b == nil {
		return 0
	}
	for class, n := range b.Counts {
		if wanted == nil || wanted(class) {
			total += n
		}
	}
	return total
}

// Census counts all of the report's findings, held or not.
func (r *Report) Census() map[Class]int {
	counts := map[Class]int{}
	if r.Beyond != nil {
		maps.Copy(counts, r.Beyond.Counts)
	}
	for _, f := range r.Findings {
		counts[f.Class()]++
	}
	return counts
}

// Count is like [Beyond.Count], for all of the report's findings.
func (r *Report) Count(wanted func(Class) bool) int {
	return (&Beyond{Counts: r.Census()}).Count(wanted)
}

// Every yields all of the report's findings, held or not, the worst first.
func (r *Report) Every() iter.Seq2[Finding, error] {
	if r.Beyond != nil {
		return r.Beyond.Every
	}
	return func(yield func(Finding, error) bool) {
		for _, f := range r.Findings {
			if !yield(f, nil) {
				return
			}
		}
	}
}
