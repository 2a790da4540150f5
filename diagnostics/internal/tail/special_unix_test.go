//go:build unix

package tail

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPipesAndLinks(t *testing.T) {
	s := newSite(t, t.TempDir(), ".")
	s.log("app.log", 1)
	require.NoError(t, syscall.Mkfifo(s.path("pipe"), 0o600))
	for link, target := range map[string]string{"alias": "app.log", "up": ".", "self": "self", "void": "nothing"} {
		require.NoError(t, os.Symlink(target, s.path(link)))
	}
	found := Find(s.patterns, nil)
	require.Len(t, found.Sources, 1)
	require.Equal(t, s.path("app.log"), found.Sources[0].Path)
	require.Equal(t, []Left{
		{Path: s.path("pipe"), Skip: Skip{Reason: reasonPipe}},
		{Path: s.path("self"), Skip: Skip{Reason: reasonLoop}},
		{Path: s.path("up"), Skip: Skip{Reason: reasonLoop}},
		{Path: s.path("void"), Skip: Skip{Reason: reasonDangling}},
	}, found.Left)

	s.rename("pipe", "app.log")
	_, err := Open(found.Sources[0], Cursor{}, s.opt)
	require.ErrorContains(t, err, "no longer a regular file")
}

func TestALinkIsRotatedBesideItsTarget(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	require.NoError(t, os.Mkdir(s.path("pod"), 0o700))
	require.NoError(t, os.Symlink("pod/0.log", s.path("app.log")))
	s.gives(s.log("pod/0.log", 2))
	rest := s.log("pod/0.log", 2)
	s.rename("pod/0.log", "pod/0.log.20261221-101010")
	s.gives(rest, s.log("pod/0.log", 1))
}
