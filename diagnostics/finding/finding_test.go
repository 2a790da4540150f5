package finding

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var nine = time.Date(2026, 12, 21, 9, 0, 0, 0, time.UTC)

func occurrence(minutes int) Finding {
	at := nine.Add(time.Duration(minutes) * time.Minute)
	return Finding{Count: 1, FirstSeen: at, LastSeen: at, Title: redact.Sprintf("%d", minutes), Evidence: []Evidence{{Line: int64(minutes)}}}
}

func TestIDIsPinned(t *testing.T) {
	assert.Equal(t, "906ac6b42b3db92576c682ce26d17b8d", ID(LogError, "payment <*> was declined"))
	assert.NotEqual(t, ID(Crash, "ab", "c"), ID(Crash, "a", "bc"))
}

func TestMergeKeepsTheOldestAndNewestEvidenceAndCountsByHour(t *testing.T) {
	var f Finding
	for minutes := 10; minutes <= 120; minutes += 10 {
		f.Merge(occurrence(minutes))
	}
	f.Merge(occurrence(5))

	var lines []int64
	for _, evidence := range f.Evidence {
		lines = append(lines, evidence.Line)
	}
	assert.Equal(t, []int64{5, 10, 20, 30, 90, 100, 110, 120}, lines)
	assert.Equal(t, "120", f.Title.String())
	assert.Equal(t, []Hour{{nine, 6}, {nine.Add(time.Hour), 6}, {nine.Add(2 * time.Hour), 1}}, f.Hours)
	assert.EqualValues(t, 13, f.Count)
}

func TestMergeChangesNeitherOriginal(t *testing.T) {
	a := occurrence(0)
	a.CountAt(nine, 2)
	var sum Finding
	sum.Merge(a)
	sum.Merge(a)
	assert.Equal(t, []Hour{{nine, 6}}, sum.Hours)
	assert.Equal(t, []Hour{{nine, 3}}, a.Hours)
}

func TestHoursAreBounded(t *testing.T) {
	var f Finding
	for hour := range 2 * maxHours {
		f.CountAt(nine.Add(time.Duration(hour)*time.Hour), 1)
	}
	assert.Len(t, f.Hours, maxHours)
	assert.Equal(t, f.LastSeen, f.Hours[maxHours-1].Start)
	assert.EqualValues(t, 2*maxHours, f.Count)
}
