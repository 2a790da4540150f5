package diagnostics_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const tenMinutes = 10 * time.Minute

// service writes a log by its own clock, which starts at midnight.
type service struct {
	*watcher
	path  string
	clock time.Time
}

func newService(t *testing.T, settings ...diagnostics.Log) *service {
	path := filepath.Join(t.TempDir(), "shop.log")
	return &service{newWatcher(t, diagnostics.Settings{Paths: []string{path}, Logs: settings}), path, noon.Add(-12 * time.Hour)}
}

// runs writes, for each ten minutes of a span, so many ordinary and error lines.
func (s *service) runs(span time.Duration, ordinary, errors int) *service {
	return s.writes(span, ordinary, errors, "served")
}

func (s *service) writes(span time.Duration, ordinary, errors int, message string) *service {
	var log strings.Builder
	for end := s.clock.Add(span); s.clock.Before(end); s.clock = s.clock.Add(tenMinutes) {
		for i := range ordinary + errors {
			at, level := s.clock.Add(tenMinutes/time.Duration(ordinary+errors)*time.Duration(i)), " INFO "
			if i >= ordinary {
				level = " ERROR "
			}
			log.WriteString(at.Format(time.RFC3339) + level + message + "\n")
		}
	}
	appendTo(s.t, s.path, log.String(), s.clock)
	return s
}

func (s *service) rests(span time.Duration) *service {
	s.clock = s.clock.Add(span)
	return s
}

func (s *service) scanned() *service {
	s.cycle(s.clock)
	return s
}

// day is a quiet night with a noisy job at 03:00, then a busy working day.
func (s *service) day() *service {
	return s.runs(3*time.Hour, 5, 0).runs(tenMinutes, 5, 90).runs(350*time.Minute, 5, 0).runs(9*time.Hour, 200, 4).runs(6*time.Hour, 5, 0)
}

func TestSpike(t *testing.T) {
	t.Parallel()
	calm := func(s *service) *service { return s.runs(6*time.Hour, 100, 1).scanned() }
	for name, c := range map[string]struct {
		story func(*service) *service
		want  int64
	}{
		"a burst":                    {func(s *service) *service { return calm(s).runs(tenMinutes, 100, 60) }, 1},
		"a long one, cycle by cycle": {func(s *service) *service { return calm(s).runs(time.Hour, 9, 60).scanned().runs(4*time.Hour, 9, 60) }, 1},
		"two, within one backlog": {func(s *service) *service {
			return calm(s).runs(tenMinutes, 9, 60).runs(time.Hour, 100, 1).runs(tenMinutes, 9, 60)
		}, 2},
		"a burst at an unusual hour": {func(s *service) *service {
			return s.day().scanned().day().runs(12*time.Hour, 5, 0).runs(tenMinutes, 5, 90)
		}, 1},
		"a first sight":               {func(s *service) *service { return s.runs(6*time.Hour, 100, 1).runs(tenMinutes, 100, 60) }, 0},
		"a backlog":                   {func(s *service) *service { return calm(s).runs(48*time.Hour, 100, 1) }, 0},
		"a sleeping laptop":           {func(s *service) *service { return calm(s).rests(9*time.Hour).runs(time.Hour, 100, 1) }, 0},
		"a few more errors":           {func(s *service) *service { return calm(s).runs(tenMinutes, 100, 15) }, 0},
		"too short a past":            {func(s *service) *service { return s.runs(time.Hour, 100, 1).scanned().runs(tenMinutes, 100, 60) }, 0},
		"the first morning's traffic": {func(s *service) *service { return calm(s).runs(time.Hour, 5000, 50) }, 0},
		"a daily rhythm":              {func(s *service) *service { return s.day().scanned().day().scanned().day() }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, c.story(newService(t)).scanned().counts()[finding.LogSpike])
		})
	}
}

func TestFlood(t *testing.T) {
	t.Parallel()
	bulk := strings.Repeat("retrying ", 1200)
	flooded := newService(t).day().runs(2*time.Hour, 5, 0).scanned().writes(tenMinutes, 2000, 0, bulk).scanned()
	assert.Contains(t, flooded.only(finding.LogFlood).Title.String(), "shop.log grew by 21 MB in 10 minutes")

	daily := newService(t).writes(tenMinutes, 2000, 0, bulk).runs(24*time.Hour-tenMinutes, 5, 0).scanned().writes(tenMinutes, 2000, 0, bulk).scanned()
	assert.Empty(t, daily.findings(), "it did the same yesterday")

	young := newService(t).runs(5*time.Hour, 5, 0).scanned().writes(tenMinutes, 2000, 0, bulk).scanned()
	assert.Empty(t, young.findings(), "its day is not known yet")
}

func TestSilent(t *testing.T) {
	t.Parallel()
	steady := func(s *service) *service {
		return s.runs(50*time.Hour, 10, 0).scanned().runs(tenMinutes, 10, 0).scanned()
	}
	for name, c := range map[string]struct {
		story   func(*service) *service
		allowed time.Duration
		want    int64
	}{
		"a steady log stops":     {story: func(s *service) *service { return steady(s).rests(31 * time.Minute) }, want: 1},
		"the config expects it":  {story: func(s *service) *service { return s.runs(tenMinutes, 1, 0).rests(16 * time.Minute) }, allowed: 15 * time.Minute, want: 1},
		"the config allows more": {story: func(s *service) *service { return steady(s).rests(time.Hour) }, allowed: 2 * time.Hour},
		"a short pause":          {story: func(s *service) *service { return steady(s).rests(20 * time.Minute) }},
		"it came back":           {story: func(s *service) *service { return steady(s).rests(time.Hour).scanned().runs(tenMinutes, 1, 0) }},
		"an old file":            {story: func(s *service) *service { return s.runs(50*time.Hour, 10, 0).rests(72 * time.Hour).scanned() }},
		"it rests at night": {story: func(s *service) *service {
			return steady(s.runs(time.Hour, 10, 0).rests(8 * time.Hour)).rests(9 * time.Hour)
		}},
		"the machine slept": {story: func(s *service) *service {
			s.settings.Sleeps = []diagnostics.Span{{From: steady(s).clock, To: s.clock.Add(8 * time.Hour)}}
			return s.rests(8*time.Hour + tenMinutes)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, c.story(newService(t, diagnostics.Log{SilentAfter: c.allowed})).scanned().counts()[finding.LogSilent])
		})
	}
}
