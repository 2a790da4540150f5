package tail

import (
	"path/filepath"
	"slices"
	"sync"
)

// Patterns tells which of the user's files, folders and globs a path falls under. A nil Patterns has none.
type Patterns struct {
	each []pattern
}

type pattern struct {
	absolute string
	covers   func() func(path string) bool
	empty    func() bool
}

// NewPatterns takes the patterns with what [Find] made of them. It does no work until it is asked.
func NewPatterns(patterns []string, found Found) *Patterns {
	p := &Patterns{}
	for _, typed := range patterns {
		absolute, _ := filepath.Abs(typed) // Find reports a failure
		covers := sync.OnceValue(func() func(string) bool { return Coverage([]string{typed}) })
		empty := sync.OnceValue(func() bool {
			return !slices.ContainsFunc(found.Sources, func(src Source) bool {
				return src.Info != nil && covers()(src.Path) || slices.ContainsFunc(src.Older, covers())
			})
		})
		p.each = append(p.each, pattern{absolute, covers, empty})
	}
	return p
}

// Cover returns the first pattern that would take a path in, made absolute, or "".
func (p *Patterns) Cover(path string) string {
	for i := 0; p != nil && i < len(p.each); i++ {
		if p.each[i].covers()(path) {
			return p.each[i].absolute
		}
	}
	return ""
}

// IsEmpty reports whether a pattern that Cover returned took in no file.
func (p *Patterns) IsEmpty(absolute string) bool {
	return slices.ContainsFunc(p.each, func(each pattern) bool { return each.absolute == absolute && each.empty() })
}

// Base returns the folder or file that a pattern starts from.
func Base(pattern string) string { return literalPart(pattern) }
