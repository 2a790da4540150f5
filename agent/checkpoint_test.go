package agent_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const savedNote = "checkpoints/copilot-s1.checkpoint.md"

// work appends a finished turn of many edits to a session, which is then due to hand over.
func (f *fixture) work(request string) {
	var text strings.Builder
	event := func(kind, data string) {
		f.lines++
		fmt.Fprintf(&text, `{"type":%q,"data":{%s},"id":"e%d","parentId":null,"timestamp":%q}`+"\n", kind, data, f.lines, time.Now().Format(time.RFC3339))
	}
	if f.Paths == nil {
		event("session.start", `"sessionId":"s1","producer":"copilot-agent"`)
	}
	event("user.message", fmt.Sprintf(`"content":%q`, request))
	for range 150 {
		id := fmt.Sprintf(`"toolCallId":"c%d"`, f.lines)
		event("tool.execution_start", fmt.Sprintf(`%s,"toolName":"edit","arguments":{"path":"f%d.go"}`, id, f.lines))
		event("tool.execution_complete", id+`,"success":true`)
	}
	event("assistant.message", `"content":"It is finished.","toolRequests":[]`)
	event("assistant.turn_end", "")
	f.append("events.jsonl", text.String())
	f.Paths, f.All = []string{f.path("events.jsonl")}, true
}

func (f *fixture) handOverRemedy() string {
	for _, found := range f.scan().Findings {
		if found.Kind == finding.SessionCheckpointDue {
			return found.Remedy.String()
		}
	}
	require.FailNow(f.t, "no checkpoint is due")
	return ""
}

func TestWatchSavesACheckpointWhenTheSessionHasMoved(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.work("Rename the package")
		assert.NotContains(t, f.handOverRemedy(), "saved")
		assert.NotContains(t, f.saved(), savedNote, "a scan saves none")

		a, path := f.start(), filepath.Join(f.StateDir, savedNote)
		assert.Contains(t, f.saved()[savedNote], "First request: Rename the package")
		assert.Contains(t, f.handOverRemedy(), filepath.FromSlash(savedNote))
		first, err := os.Stat(path)
		require.NoError(t, err)
		assert.True(t, runtime.GOOS == "windows" || first.Mode().Perm() == 0o600)

		pass(interval)
		again, err := os.Stat(path)
		require.NoError(t, err)
		assert.True(t, os.SameFile(first, again), "nothing moved, so nothing is written")

		f.work("Now the tests")
		assert.Contains(t, f.handOverRemedy(), "An earlier one is saved")
		pass(interval)
		assert.Contains(t, f.saved()[savedNote], "Latest request: Now the tests")

		a.Stop()
		require.NoError(t, os.Remove(path))
		assert.NotContains(t, f.handOverRemedy(), "saved")
	})
}

func TestDryWatchSavesNoCheckpoint(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.work("Rename the package")
		f.DryRun = true
		f.start()
		assert.Contains(t, f.log(), "Time to hand over")
		assert.NoDirExists(t, f.StateDir)
	})
}

func TestCheckpointThatCannotBeSavedCostsNothingElse(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.work("Rename the package")
		f.append("state/checkpoints", "a file in the folder's place")
		f.start()
		assert.Contains(t, f.log(), "checkpoint not saved")
		assert.NotContains(t, f.log(), "cycle failed")
		assert.NotEmpty(t, f.latest())
	})
}
