package tail

import (
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// Root is a folder, which need not exist, with the globs that start from it.
type Root struct {
	Path  string
	globs []glob
}

// Roots groups globs by the folder that they start from. It touches no file.
func Roots(patterns []string) (roots []*Root) {
	for _, pattern := range patterns {
		base, rest := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
		base, err := filepath.Abs(filepath.FromSlash(base))
		if err != nil {
			continue // a search for the pattern reports that
		}
		at := slices.IndexFunc(roots, func(r *Root) bool { return r.Path == base })
		if at < 0 {
			at = len(roots)
			roots = append(roots, &Root{Path: base})
		}
		roots[at].globs = append(roots[at].globs, glob{base, rest})
	}
	return roots
}

// Matches reports whether one of the globs matches a file.
func (r *Root) Matches(path string) bool {
	return slices.ContainsFunc(r.globs, func(g glob) bool { return g.matches(path) })
}

// Enters reports whether a folder lies below the root, and may have a match somewhere in it.
func (r *Root) Enters(dir string) bool {
	return slices.ContainsFunc(r.globs, func(g glob) bool {
		_, below := g.below(dir)
		return below && g.mayMatchUnder(dir) && !g.shuns(filepath.Base(dir))
	})
}
