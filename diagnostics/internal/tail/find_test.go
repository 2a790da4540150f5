package tail

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRotatedNames(t *testing.T) {
	for _, name := range []string{
		"app.log.1", "app.log.12.gz", "app.log.gz", "app.log.old", "app.log-20261221", "app.log.2026-12-21.zst", "app.1.log",
		"app-2026-12-21T10-04-05.123.log.gz", "app.log.20261221-101010", "app.log-1797811200", "app.log.2026-12-21.3",
	} {
		r, ok := parseRotation(name)
		require.True(t, ok, name)
		require.Equal(t, "app.log", r.live, name)
	}
	for _, name := range []string{"app.log", "worker-1.log", "app.error.log", "syslog"} {
		_, ok := parseRotation(name)
		require.False(t, ok, name)
	}
}

func TestFindAndCoversAgree(t *testing.T) {
	s := newSite(t, t.TempDir(), ".")
	for _, name := range []string{
		"app.log", "app.log.1", "app.log.10.gz", "gone.log.1", "day-2026-12-21.txt", "[x].txt", "sub/deep/b.log", ".git/c.log", "state/d.log",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
		s.write(name, "x\n")
	}
	for pattern, want := range map[string]string{
		".":            "[x].txt app.log app.log.10.gz app.log.1 day-2026-12-21.txt gone.log gone.log.1 sub/deep/b.log",
		"**/*.log":     "app.log sub/deep/b.log",
		"*.log":        "app.log",
		"s*":           "sub/deep/b.log",
		"*/{deep,x}/*": "sub/deep/b.log",
		"[x].txt":      "[x].txt",
		"app.log.*":    "app.log.1 app.log.10.gz",
	} {
		var got []string
		patterns := []string{s.path(pattern), s.path(pattern)}
		for _, src := range Find(patterns, func(path string) bool { return path == s.path("state") }).Sources {
			for _, path := range append([]string{src.Path}, src.Older...) {
				require.True(t, Coverage(patterns)(path), path)
				got = append(got, filepath.ToSlash(path[len(s.dir)+1:]))
			}
		}
		require.Equal(t, want, strings.Join(got, " "), pattern)
		require.False(t, Coverage(patterns)(s.path(".git/c.log")), pattern)
		require.False(t, Coverage(patterns)(s.dir+"2/app.log"), pattern)
	}
}

func TestFindSaysWhatItLeft(t *testing.T) {
	s := newSite(t, t.TempDir(), ".")
	require.NoError(t, os.Mkdir(s.path("node_modules"), 0o700))
	left := Find([]string{s.path("gone.log"), s.path("[a"), s.dir, s.path("*.none")}, nil).Left
	require.Len(t, left, 4)
	require.ErrorIs(t, left[0].Err, fs.ErrNotExist)
	require.ErrorContains(t, left[1].Err, "not a valid glob")
	require.Equal(t, reasonVendored, left[2].Skip.Reason)
	require.Equal(t, Left{Path: s.path("*.none"), Skip: Skip{Reason: reasonNoMatch}}, left[3])
}

func BenchmarkTenThousandFiles(b *testing.B) {
	s := newSite(b, b.TempDir(), ".")
	for i := range 10000 {
		s.log("job-"+strconv.Itoa(i)+".log", 30)
	}
	for b.Loop() {
		for _, src := range Find(s.patterns, nil).Sources {
			r, err := Open(src, Cursor{}, s.opt)
			require.NoError(b, err)
			require.Len(b, drain(r), 30)
			require.NoError(b, r.Close())
		}
	}
}
