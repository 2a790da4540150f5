package tail

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// glob is a pattern, with forward slashes, under an absolute path. With no pattern it matches everything.
type glob struct{ base, pattern string }

func (g glob) String() string { return filepath.Join(g.base, g.pattern) }

// parsePattern takes a path that exists literally, whatever characters it has.
func parsePattern(pattern string) (glob, error) {
	g := glob{base: pattern}
	if _, err := os.Lstat(pattern); err != nil && strings.ContainsAny(pattern, "*?[{") {
		g.base, g.pattern = doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	}
	base, err := filepath.Abs(filepath.FromSlash(g.base))
	if err != nil {
		return g, fmt.Errorf("resolve %s: %w", pattern, err)
	}
	if g.base = base; !doublestar.ValidatePattern(g.pattern) {
		return g, fmt.Errorf("no such file, and not a valid glob (close each [ and {): %w", doublestar.ErrBadPattern)
	}
	return g, nil
}

// below returns path relative to the base, with forward slashes.
func (g glob) below(path string) (string, bool) {
	const separator = string(filepath.Separator)
	rel, under := strings.CutPrefix(path, strings.TrimSuffix(g.base, separator))
	rel, ok := strings.CutPrefix(rel, separator)
	return filepath.ToSlash(rel), under && ok
}

func (g glob) matches(path string) bool {
	if g.pattern == "" {
		return true
	}
	rel, ok := g.below(path)
	return ok && !g.deeperThan(rel) && doublestar.MatchUnvalidated(g.pattern, rel)
}

// deeperThan reports whether the pattern surely has more steps than a path, which is ten times cheaper than a match.
func (g glob) deeperThan(rel string) bool {
	return strings.Count(g.pattern, "/")-strings.Count(g.pattern, "**") > strings.Count(rel, "/") && !strings.ContainsAny(g.pattern, "{[")
}

// endingIn returns an ending with which any name in a folder matches, or "". Comparing it in place of a match saves a
// tenth of a quiet cycle.
func (g glob) endingIn(dir string) string {
	above, ending, ok := strings.Cut(g.pattern, "/*.")
	if rel, under := g.below(dir); !ok || !under || strings.ContainsAny(ending, `/*?[]{}\`) || !doublestar.MatchUnvalidated(above, rel) {
		return ""
	}
	return "." + ending
}

// mayMatchUnder reports whether a folder is worth searching.
func (g glob) mayMatchUnder(dir string) bool {
	rel, _ := g.below(dir)
	steps := strings.Split(g.pattern, "/")
	for i, name := range strings.Split(rel, "/") {
		if steps[i] == "**" || strings.Count(steps[i], "{") != strings.Count(steps[i], "}") {
			return true
		}
		if i == len(steps)-1 || !doublestar.MatchUnvalidated(steps[i], name) {
			return false
		}
	}
	return true
}

// shuns reports whether a folder of this name is left out, which it is not if the pattern spells it.
func (g glob) shuns(name string) bool {
	return (name == ".git" || name == "node_modules") && !slices.Contains(strings.Split(g.pattern, "/"), name)
}

// literalPart returns the folder or file that a pattern starts from, without touching it.
func literalPart(pattern string) string {
	if strings.ContainsAny(pattern, "*?[{") {
		pattern, _ = doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	}
	path, _ := filepath.Abs(filepath.FromSlash(pattern)) // parsePattern reports a failure
	return path
}

// Coverage returns the test of whether Find would take a path in, if it were there. It does not follow links.
func Coverage(patterns []string) func(path string) bool {
	literals := map[string]bool{}
	var globs []glob
	for _, pattern := range patterns {
		if literal, err := filepath.Abs(pattern); err == nil {
			literals[literal] = true
		}
		if start := literalPart(pattern); IsStuck(start) {
			literals[start], globs = true, append(globs, glob{base: start})
		} else if g, err := parsePattern(pattern); err == nil {
			globs = append(globs, g)
		}
	}
	return func(path string) bool {
		path, err := filepath.Abs(path)
		return err == nil && (literals[path] || slices.ContainsFunc(globs, func(g glob) bool { return g.covers(path) }))
	}
}

func (g glob) covers(path string) bool {
	rel, ok := g.below(path)
	if !ok {
		return false
	}
	names := strings.Split(rel, "/")
	at, matched := g.base, false
	for i, name := range names {
		if i < len(names)-1 && g.shuns(name) {
			return false
		}
		at = filepath.Join(at, name)
		matched = matched || g.matches(at)
	}
	return matched
}
