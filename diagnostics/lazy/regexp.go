// Package lazy compiles a package-level regular expression when it is first used. A run uses few of the project's
// hundreds, and compiling them all would cost more than the rest of start-up together.
//
// It is a building block of snagwatch's packages and has no other purpose. It is exported only because they lie in
// several trees.
package lazy

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"sync"
)

// Regexp has those methods of [regexp.Regexp] that the project uses.
type Regexp struct {
	expression string
	once       sync.Once
	compiled   *regexp.Regexp
	needleOnce sync.Once
	needle     string
}

var declared []*Regexp

// MustCompile is for the initialisers of package-level variables only. A bad expression panics on first use.
func MustCompile(expression string) *Regexp {
	r := &Regexp{expression: expression}
	declared = append(declared, r)
	return r
}

// Check returns the errors of all the program's expressions, so that a test finds a bad one that it never uses.
func Check() (err error) {
	for _, r := range declared {
		_, bad := regexp.Compile(r.expression)
		err = errors.Join(err, bad)
	}
	return err
}

// Compiled returns the expression, compiled.
func (r *Regexp) Compiled() *regexp.Regexp {
	r.once.Do(func() { r.compiled = regexp.MustCompile(r.expression) })
	return r.compiled
}

// Needle returns a text that every match contains, which may be empty. A search for it is far quicker than a match.
func (r *Regexp) Needle() string {
	r.needleOnce.Do(func() {
		if tree, err := syntax.Parse(r.expression, syntax.Perl); err == nil {
			r.needle = needleOf(tree)
		}
	})
	return r.needle
}

func needleOf(tree *syntax.Regexp) (longest string) {
	if tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0 {
		return string(tree.Rune)
	}
	if tree.Op == syntax.OpConcat || tree.Op == syntax.OpCapture || tree.Op == syntax.OpPlus {
		for _, part := range tree.Sub {
			if needle := needleOf(part); len(needle) > len(longest) {
				longest = needle
			}
		}
	}
	return longest
}

// String returns the expression's text.
func (r *Regexp) String() string { return r.expression }

// FindAllString is [regexp.Regexp.FindAllString].
func (r *Regexp) FindAllString(s string, n int) []string { return r.Compiled().FindAllString(s, n) }

// FindAllStringSubmatch is [regexp.Regexp.FindAllStringSubmatch].
func (r *Regexp) FindAllStringSubmatch(s string, n int) [][]string {
	return r.Compiled().FindAllStringSubmatch(s, n)
}

// FindAllStringSubmatchIndex is [regexp.Regexp.FindAllStringSubmatchIndex].
func (r *Regexp) FindAllStringSubmatchIndex(s string, n int) [][]int {
	return r.Compiled().FindAllStringSubmatchIndex(s, n)
}

// FindIndex is [regexp.Regexp.FindIndex].
func (r *Regexp) FindIndex(b []byte) []int { return r.Compiled().FindIndex(b) }

// FindString is [regexp.Regexp.FindString].
func (r *Regexp) FindString(s string) string { return r.Compiled().FindString(s) }

// FindStringIndex is [regexp.Regexp.FindStringIndex].
func (r *Regexp) FindStringIndex(s string) []int { return r.Compiled().FindStringIndex(s) }

// FindStringSubmatch is [regexp.Regexp.FindStringSubmatch].
func (r *Regexp) FindStringSubmatch(s string) []string { return r.Compiled().FindStringSubmatch(s) }

// FindStringSubmatchIndex is [regexp.Regexp.FindStringSubmatchIndex].
func (r *Regexp) FindStringSubmatchIndex(s string) []int {
	return r.Compiled().FindStringSubmatchIndex(s)
}

// FindSubmatch is [regexp.Regexp.FindSubmatch].
func (r *Regexp) FindSubmatch(b []byte) [][]byte { return r.Compiled().FindSubmatch(b) }

// Match is [regexp.Regexp.Match].
func (r *Regexp) Match(b []byte) bool { return r.Compiled().Match(b) }

// MatchString is [regexp.Regexp.MatchString].
func (r *Regexp) MatchString(s string) bool { return r.Compiled().MatchString(s) }

// ReplaceAllLiteralString is [regexp.Regexp.ReplaceAllLiteralString].
func (r *Regexp) ReplaceAllLiteralString(s, with string) string {
	return r.Compiled().ReplaceAllLiteralString(s, with)
}

// ReplaceAllString is [regexp.Regexp.ReplaceAllString].
func (r *Regexp) ReplaceAllString(s, with string) string {
	return r.Compiled().ReplaceAllString(s, with)
}

// ReplaceAllStringFunc is [regexp.Regexp.ReplaceAllStringFunc].
func (r *Regexp) ReplaceAllStringFunc(s string, with func(string) string) string {
	return r.Compiled().ReplaceAllStringFunc(s, with)
}

// Split is [regexp.Regexp.Split].
func (r *Regexp) Split(s string, n int) []string { return r.Compiled().Split(s, n) }

// SubexpIndex is [regexp.Regexp.SubexpIndex].
func (r *Regexp) SubexpIndex(name string) int { return r.Compiled().SubexpIndex(name) }
