package tail

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCopyTruncateAndGrowPastTheCursor(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	s.gives(s.log("app.log", 4))
	rest := s.log("app.log", 2)
	s.write("app.log.1", s.content("app.log"))
	s.write("app.log", "")
	s.gives(rest, s.log("app.log", 20))
}

func TestAReadBetweenTheCopyAndTheTruncate(t *testing.T) {
	for _, after := range []int{0, 3} {
		s := newSite(t, t.TempDir(), ".")
		s.gives(s.log("app.log", 4))
		rest := s.log("app.log", 2)
		s.write("app.log.1", s.content("app.log"))
		s.gives(rest, s.log("app.log", after))
		s.write("app.log", "")
		s.gives(s.log("app.log", 2))
	}
}

func TestAHoleAfterTruncationIsNoLine(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	s.gives(s.log("app.log", 4))
	for _, hole := range []int{301, bufferSize + 5} {
		s.write("app.log", strings.Repeat("\x00", hole))
		s.gives(s.log("app.log", 2))
		s.gives(s.log("app.log", 2))
	}
}

func TestTruncationDuringARead(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	old := s.log("app.log", 10000)
	r := s.open("app.log")
	defer r.Close()
	require.True(t, r.Next())
	s.write("app.log.1", s.content("app.log"))
	s.write("app.log", "")
	fresh := s.log("app.log", 10000)
	got := append([]string{old[0]}, drain(r)...)
	next, err := Open(Source{Path: s.path("app.log")}, r.Cursor(), s.opt)
	require.NoError(t, err)
	defer next.Close()
	require.Equal(t, append(old, fresh...), append(got, drain(next)...))
}

func TestCopyToAnyName(t *testing.T) {
	for _, pattern := range []string{"app.log", "."} {
		s := newSite(t, t.TempDir(), pattern)
		s.gives(s.log("app.log", 40))
		rest := s.log("app.log", 2)
		s.write("aardvark.txt", s.content("app.log"))
		s.write("app.log", "")
		s.gives(rest, s.log("app.log", 3))
	}
}
