package diagnostics_test

import (
	"bytes"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

var corpus = flag.String("corpus", "", "a folder of transcripts for TestReplay to measure, in place of the healthy fixtures")

const (
	cycleEvery = 10 * time.Minute
	// smallState is what a transcript's summary must stay under on the way, in bytes.
	smallState = 64 << 10
)

// TestReplay writes each transcript as its agent did, by its own clock, with a cycle every 10 minutes. A finished file
// hides the alarms that were raised on the way.
func TestReplay(t *testing.T) {
	t.Parallel()
	root, alarmed, total, largest := homesFolder, 0, 0, 0
	if *corpus != "" {
		root = *corpus
	}
	require.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		healthy := strings.Contains(path, "healthy") && !strings.Contains(path, "subagent") // a parent needs its child's file
		if err != nil || filepath.Ext(path) != ".jsonl" || *corpus == "" && !healthy {
			return err
		}
		alarms, state := replay(t, path)
		largest = max(largest, state)
		if total++; len(alarms) > 0 {
			alarmed++
		}
		for _, alarm := range alarms {
			t.Logf("%s\t%s\t%s\t%s", filepath.Base(path), alarm.LastSeen.Format(time.DateTime), alarm.Kind, alarm.Title)
		}
		return nil
	}))
	t.Logf("%d of %d transcripts raised an alarm on the way; the largest summary had %d bytes", alarmed, total, largest)
	assert.Less(t, largest, smallState)
	assert.Positive(t, total)
	if *corpus == "" {
		assert.Zero(t, alarmed)
	}
}

// replay returns each warning that a cycle raised, once for each time that it began, and the size of the largest summary.
func replay(t *testing.T, path string) (alarms []finding.Finding, state int) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	live := filepath.Join(t.TempDir(), filepath.Base(path))
	w, raised := newWatcher(t, diagnostics.Settings{Paths: []string{live}}), map[string]finding.Finding{}
	var next time.Time
	var pending []byte
	cycle := func() {
		if len(pending) > 0 {
			appendTo(t, live, string(pending), next)
		}
		now := w.cycle(next).findings()
		state = max(state, len(w.saved[live].Summary))
		for id, f := range now {
			if _, known := raised[id]; !known && f.Severity > finding.Info {
				alarms = append(alarms, f)
			}
		}
		raised, pending, next = now, nil, next.Add(cycleEvery)
	}
	for line := range bytes.Lines(content) {
		at := gjson.GetBytes(line, "timestamp").Time()
		if next.IsZero() && !at.IsZero() {
			next = at.Add(cycleEvery)
		}
		for quiet := 0; at.After(next); quiet++ {
			if cycle(); quiet > 6 { // nothing more can begin until the next line
				next = next.Add(at.Sub(next).Truncate(cycleEvery))
			}
		}
		pending = append(pending, line...)
	}
	cycle()
	return alarms, state
}
