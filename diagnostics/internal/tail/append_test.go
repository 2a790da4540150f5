package tail

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAppendsAreReadOnce(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	s.gives(s.log("app.log", 40))
	size := int64(len(s.content("app.log")))
	more := s.log("app.log", 3)
	s.gives(more)
	require.EqualValues(t, len(joined(more)), s.bytesRead)
	require.Equal(t, []int64{size, 41}, []int64{s.lines[0].Offset, s.lines[0].Number})
	require.NotContains(t, string(s.saved[s.path("app.log")]), "xxx")
}

func TestUnchangedUntilAHeldLineSettles(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	s.add("app.log", "one\ntwo\nthr")
	s.age("app.log", time.Minute)
	src := Find(s.patterns, nil).Sources[0]
	s.readUpTo(1)
	require.False(t, s.cursor(src.Path).Unchanged(src, s.opt), "a backlog is left")
	s.gives([]string{"two"})
	require.True(t, s.cursor(src.Path).Unchanged(src, s.opt))
	s.opt.Now = s.opt.Now.Add(settleTime)
	s.gives([]string{"thr"})
	require.True(t, s.cursor(src.Path).Unchanged(src, s.opt))
}

func TestHalfALineWaitsForItsRest(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	s.add("app.log", "one\ntw")
	s.gives([]string{"one"})
	s.add("app.log", "o\n\n")
	s.gives([]string{"two", ""})
}

func TestALineCountedEarlyIsNotCountedAgain(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	s.opt.Whole = func(last []byte) bool { return bytes.HasSuffix(last, []byte("}")) }
	s.add("app.log", "{1}")
	s.gives([]string{"{1}"})
	s.add("app.log", "\r\n{2}")
	s.gives([]string{"{2}"})
	require.EqualValues(t, 2, s.lines[0].Number)
	s.add("app.log", "{3}\n")
	s.gives([]string{"{3}"})
}

func TestAReadStopsAtTheSizeItFirstSaw(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	want := s.log("app.log", 3)
	r := s.open("app.log")
	defer r.Close()
	s.log("app.log", 3)
	require.Equal(t, want, drain(r))
}
