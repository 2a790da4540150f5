//go:build unix

package hook

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// fired is when each scene's hook ran.
var fired = time.Date(2026, 12, 21, 9, 0, 0, 0, time.UTC)

// busy returns a session with an open turn, which last moved some time after the hook.
func busy(moved time.Duration, calls ...session.Call) *session.Summary {
	return &session.Summary{
		Identity: session.Identity{ID: "s"}, Open: true, LastActive: fired.Add(moved), Calls: calls, Prompts: []time.Time{fired.Add(-time.Hour)},
	}
}

// judge returns a tree's state and the text of its wait, an hour after the hook.
func judge(t *testing.T, record Record, lock transcript.Writer, summaries ...*session.Summary) (string, *detect.Case) {
	f, r, format := Folder(t.TempDir()), newRedactor(t), &transcript.Format{Agent: "gemini"}
	record.At = fired
	require.NoError(t, f.Write(format.Agent, "s", record))
	c := &detect.Case{Root: session.Forest(summaries)[0], Format: format, Redactor: r, Now: fired.Add(time.Hour)}
	c.Writer = f.Writer(r, format, c.Root, "s.jsonl", lock)
	return fmt.Sprintf("%s %s", c.State(c.Root), c.Writer.Wait.Text), c
}

func TestARecordCountsUntilTheTranscriptSaysOtherwise(t *testing.T) {
	call := func(command string, started time.Duration) session.Call {
		return session.Call{Label: newRedactor(t).Text(command), Start: finding.Evidence{Time: fired.Add(started)}}
	}
	live := func(kind transcript.HookType) Record {
		return Record{Type: kind, Text: redact.Const("deploy"), Process: probe.Self(), IsAgent: true}
	}
	dead := func(kind transcript.HookType) Record {
		record := live(kind)
		record.Process.Started-- // its pid has gone to another process
		return record
	}
	wrapped, abroad := dead(transcript.HookApproval), dead(transcript.HookApproval)
	wrapped.IsAgent, abroad.Process.Domain = false, "another machine"
	prompted, finished := busy(10*time.Minute), busy(0)
	prompted.Prompts, finished.Open = []time.Time{prompted.LastActive}, false
	asks, deploy := live(transcript.HookApproval), call("deploy", -time.Second)

	for name, c := range map[string]struct {
		record  Record
		session *session.Summary
		lock    transcript.Writer
		want    string
	}{
		"a wait":                            {record: asks, session: busy(-time.Second, deploy), want: "waiting deploy"},
		"a call that is not recorded yet":   {record: asks, session: busy(-time.Second), want: "waiting deploy"},
		"a call recorded just after":        {record: asks, session: busy(time.Second, call("edit a", time.Second)), want: "waiting deploy"},
		"another call that ends meanwhile":  {record: asks, session: busy(time.Minute, deploy), want: "waiting deploy"},
		"a wrapper that has left":           {record: wrapped, session: busy(0, deploy), want: "waiting deploy"},
		"a process that cannot be seen":     {record: abroad, session: busy(0, deploy), want: "waiting deploy"},
		"a new process beside an old lock":  {record: asks, session: busy(0), lock: transcript.Writer{Life: probe.Gone}, want: "waiting deploy"},
		"a quick answer":                    {record: asks, session: busy(time.Second), want: "stalled "},
		"the next call":                     {record: asks, session: busy(time.Minute, call("ls", time.Minute)), want: "stalled "},
		"the same command again":            {record: asks, session: busy(time.Minute, call("deploy", time.Minute)), want: "stalled "},
		"a process that says it works":      {record: asks, session: busy(0, deploy), lock: transcript.Writer{Life: probe.Alive, HasStatus: true}, want: "stalled "},
		"a turn that has ended":             {record: live(transcript.HookWorking), session: finished, want: "idle "},
		"a turn whose end left no record":   {record: live(transcript.HookStopped), session: busy(0), want: "idle "},
		"a resume after a kill":             {record: live(transcript.HookOpened), session: busy(-time.Hour, deploy), want: "idle "},
		"work after a turn's end":           {record: live(transcript.HookStopped), session: busy(time.Minute), want: "stalled "},
		"a kill during a wait":              {record: dead(transcript.HookApproval), session: busy(0, deploy), want: "died "},
		"a kill late in a turn":             {record: dead(transcript.HookWorking), session: busy(20 * time.Minute), want: "died "},
		"a kill after a turn":               {record: dead(transcript.HookStopped), session: finished, want: "ended "},
		"an exit during a call":             {record: live(transcript.HookClosed), session: busy(0, deploy), want: "died "},
		"an exit with no call":              {record: live(transcript.HookClosed), session: busy(0), want: "ended "},
		"a later process without hooks":     {record: dead(transcript.HookWorking), session: prompted, want: "stalled "},
		"a later process that holds a lock": {record: dead(transcript.HookApproval), session: busy(0), lock: transcript.Writer{Life: probe.Alive}, want: "stalled "},
	} {
		got, _ := judge(t, c.record, c.lock, c.session)
		assert.Equal(t, c.want, got, name)
	}
}

func TestACommandThatRunsHasBeenApproved(t *testing.T) {
	if _, err := exec.LookPath("sleep"); err != nil && os.Getenv("CI") == "" {
		t.Skip("it needs the program sleep")
	}
	self := probe.Self()
	child := exec.Command("sleep", "600")
	require.NoError(t, child.Start())
	defer func() { _ = child.Process.Kill(); _ = child.Wait() }()
	state := func(command string, hookStarted time.Duration) (string, *detect.Case) {
		text := newRedactor(t).Text(command)
		record := Record{Type: transcript.HookApproval, Text: text, Process: self, Fired: hookStarted}
		return judge(t, record, transcript.Writer{}, busy(0, session.Call{Label: text}))
	}

	require.Eventually(t, func() bool {
		_, running := self.Runs([]string{"sleep 600"}, self.Started-time.Minute)
		return running
	}, 30*time.Second, time.Millisecond, "a process shows its arguments only a moment after it has started")
	got, c := state("cd shop && /bin/sleep 600", self.Started-45*time.Minute)
	assert.Equal(t, "working ", got, "its silence counts from the approval")
	assert.True(t, c.Writer.TellsApprovals)
	got, _ = state("make", self.Started-time.Minute)
	assert.Equal(t, "waiting make", got, "it is another command")
	got, _ = state("sleep 600", self.Started+time.Hour)
	assert.Equal(t, "waiting sleep 600", got, "it ran before the hook")
}
