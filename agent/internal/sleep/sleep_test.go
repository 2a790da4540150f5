package sleep

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics"
)

func at(minute int) time.Time { return time.Date(2026, 3, 1, 0, minute, 0, 0, time.UTC) }

func clocks(wall, up, awake int) Clocks {
	return Clocks{at(wall), time.Duration(up) * time.Minute, time.Duration(awake) * time.Minute}
}

func TestAdvance(t *testing.T) {
	before := Record{}.Advance(clocks(0, 100, 40))
	assert.Empty(t, before.Spans, "nothing is known of the time before the first look")
	for name, test := range map[string]struct {
		now  Clocks
		want []diagnostics.Span
	}{
		"awake":                  {clocks(10, 110, 50), nil},
		"asleep":                 {clocks(70, 170, 50), []diagnostics.Span{{From: at(10), To: at(70)}}},
		"reboot":                 {clocks(600, 5, 5), nil},
		"reboot and long up":     {clocks(600, 300, 300), nil},
		"reboot and then asleep": {clocks(600, 300, 270), []diagnostics.Span{{From: at(570), To: at(600)}}},
		"wall clock set forward": {clocks(60, 110, 50), nil},
		"wall clock set back":    {clocks(-60, 110, 50), nil},
		"unreadable":             {Clocks{}, nil},
	} {
		assert.Equal(t, test.want, before.Advance(test.now).Spans, name)
	}
}

func TestNewestSpansStay(t *testing.T) {
	var r Record
	for i := range 2 * maxSpans {
		r = r.Advance(clocks(10*i, 100+10*i, i))
	}
	assert.Len(t, r.Spans, maxSpans)
	assert.Equal(t, r.Last.Wall, r.Spans[maxSpans-1].To)
}

func TestRealClocks(t *testing.T) {
	if !slices.Contains([]string{"linux", "darwin", "windows"}, runtime.GOOS) {
		t.Skip("this system's clocks are not known")
	}
	first := Read()
	assert.Positive(t, first.Awake)
	assert.Empty(t, Record{Last: first}.Advance(Read()).Spans)
}
