package tail

import (
	"path/filepath"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func pieces(t *rapid.T, label string, of ...string) (joined string) {
	for _, piece := range rapid.SliceOfN(rapid.SampledFrom(of), 1, 6).Draw(t, label) {
		joined += piece
	}
	return joined
}

func TestShortCutsAgreeWithTheirPatterns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 100 {
			name := "a" + pieces(t, "name", "a", ".", "-", "_", "1", "20", "20261221", "2026-12-21", "1797811200", "T10", "Z", ".log", ".old")
			if tagAfter.MatchString(name) || tagInside.MatchString(name) {
				require.True(t, mayHaveTag(name), name)
			}

			g := glob{base: filepath.FromSlash("/base"), pattern: "a" + pieces(t, "pattern", "a", "/*", "/**/b", "/b", "/*.x", "{,/b}", "{/*.x,a}", "[/a]")}
			rel := "a" + pieces(t, "path", "a", "/a", "/b", "/b.x", ".x")
			path, matches := filepath.Join(g.base, rel), doublestar.MatchUnvalidated(g.pattern, rel)
			require.Equal(t, matches, g.matches(path), "%s on %s", g.pattern, rel)
			if ending := g.endingIn(filepath.Dir(path)); ending != "" && filepath.Ext(rel) == ending {
				require.True(t, matches, "%s on %s", g.pattern, rel)
			}
		}
	})
}
