package report

import (
	"iter"
	"maps"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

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

// Counts holds the number of findings in each class.
type Counts map[Class]int

// Sum adds up the classes that wanted picks, or all of them if it is nil.
func (c Counts) Sum(wanted func(Class) bool) int {
	total := 0
	for class, n := range c {
		if wanted == nil || wanted(class) {
			total += n
		}
	}
	return total
}

// Counts counts all of the report's findings, the omitted ones too.
func (r *Report) Counts() Counts {
	counts := Counts{}
	maps.Copy(counts, r.Omitted)
	for _, f := range r.Findings {
		counts[f.Class()]++
	}
	return counts
}

// Count returns how many of the report's findings wanted picks, the omitted ones too. A nil wanted picks all.
func (r *Report) Count(wanted func(Class) bool) int { return r.Counts().Sum(wanted) }

// Every yields all of the report's findings, the omitted ones too, the worst first.
func (r *Report) Every() iter.Seq2[Finding, error] {
	if r.Stream != nil {
		return r.Stream
	}
	return func(yield func(Finding, error) bool) {
		for _, f := range r.Findings {
			if !yield(f, nil) {
				return
			}
		}
	}
}
