package tail

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOtherContentUnderTheSameInode(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	banner := s.log("app.log", 40)
	s.gives(banner, s.log("app.log", 5))
	s.write("app.log", joined(banner))
	s.gives(banner, s.log("app.log", 9))
	require.Equal(t, []Skip{{0, reasonLost}}, s.skips)
}

func TestDeleteAndRecreateCountsTheLostBacklog(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	lines := s.log("app.log", 4)
	s.readUpTo(1)
	s.remove("app.log")
	s.gives(s.log("app.log", 4))
	require.Equal(t, []Skip{{int64(len(joined(lines[1:]))), reasonLost}}, s.skips)
}

func TestTheSameContentDownloadedAgain(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	s.gives(s.log("app.log", 4))
	s.write("part", s.content("app.log"))
	s.rename("part", "app.log")
	s.gives(s.log("app.log", 2))
}

func TestTheHeadTrimmedOff(t *testing.T) {
	for _, keep := range []int{1, 7, 150} {
		s := newSite(t, t.TempDir(), "app.log")
		lines := s.log("app.log", 200)
		s.gives(lines)
		s.write("app.log", joined(lines[200-keep:]))
		s.gives(s.log("app.log", 3))
		require.EqualValues(t, keep+1, s.lines[0].Number)
	}
}

func TestATranscriptStartsAgain(t *testing.T) {
	s := newSite(t, t.TempDir(), "events.jsonl")
	s.opt.Rewrites = true
	s.gives(s.log("events.jsonl", 3))
	s.gives(s.log("events.jsonl", 1))
	require.False(t, s.restarted)
	s.write("events.jsonl.1", s.content("events.jsonl")+"unread\n")
	s.write("events.jsonl", "history\nline 1\n")
	s.gives([]string{"history", "line 1"})
	require.True(t, s.restarted)
}

func TestTheSameContentWrittenAgain(t *testing.T) {
	for line, again := range map[string]bool{"backup failed": true, "2026-12-21 02:00:00 backup failed": false} {
		s := logsSite(t, "app.log")
		for night := range 3 {
			s.write("app.log", line+"\n")
			s.age("app.log", time.Duration(3-night)*24*time.Hour)
			if again || night == 0 {
				s.gives([]string{line})
			} else {
				s.gives()
			}
			require.Empty(t, s.skips)
		}
	}
}

func TestAnotherRunThatEndsAlikeIsNoTrim(t *testing.T) {
	for _, headers := range [][2]string{{"run of 21 December", "run of 22 December"}, {"Wednesday 02:00:01", "Friday 02:00:01"}} {
		s := logsSite(t, "app.log")
		trace := s.log("trace", 60)
		for _, header := range headers {
			s.write("app.log", header+"\n"+joined(trace))
			s.gives([]string{header}, trace)
		}
	}
}
