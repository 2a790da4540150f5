package diagnostics_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
)

var morning = time.Date(2026, 3, 2, 8, 0, 0, 0, time.UTC)

// init lets the test binary stand in for another program, which acts out the lines of the file that STAND_IN names,
// or of its input if that is "-".
func init() {
	script := os.Stdin
	switch path := os.Getenv("STAND_IN"); path {
	case "":
		return
	case "-":
	default:
		script, _ = os.Open(path)
	}
	var held []any
	for lines := bufio.NewScanner(script); lines.Scan(); {
		switch verb, rest, _ := strings.Cut(lines.Text(), " "); verb {
		case "out":
			fmt.Println(rest)
		case "err":
			fmt.Fprintln(os.Stderr, rest)
		case "fail":
			os.Exit(3)
		case "hang":
			time.Sleep(time.Minute)
		case "spawn":
			child := exec.Command(os.Args[0])
			child.Env, child.Stdin, child.Stdout = []string{"STAND_IN=-"}, strings.NewReader("hang\n"), os.Stdout
			_ = child.Start()
			_ = os.WriteFile(rest, []byte(strconv.Itoa(child.Process.Pid)), 0o600)
			time.Sleep(50 * time.Millisecond) // for its script to reach it
		case "leak":
			held = append(held, bytes.Repeat([]byte("x"), 2<<20))
			for range 4 {
				file, _ := os.Open(os.DevNull)
				held = append(held, file)
			}
			fmt.Println(len(held))
		}
	}
	os.Exit(0)
}

// commander watches one command, named shop.
type commander struct {
	*watcher
	script string
}

func newCommander(t *testing.T) commander {
	script := filepath.Join(t.TempDir(), "script")
	shop := diagnostics.Command{Name: "shop", Args: []string{os.Args[0]}, Env: []string{"STAND_IN=" + script, "GORACE=atexit_sleep_ms=0"}}
	return commander{newWatcher(t, diagnostics.Settings{Commands: []diagnostics.Command{shop}, Complete: true}), script}
}

func (c commander) run(lines ...string) diagnostics.Reading {
	require.NoError(c.t, os.WriteFile(c.script, []byte(strings.Join(lines, "\n")), 0o600))
	require.Len(c.t, c.cycle(morning).readings, 1)
	return c.readings[0]
}

func diskFull(i int) string {
	return morning.Add(time.Duration(i-1000)*time.Second).Format(time.RFC3339) + " ERROR disk full"
}

func printed(from, to int) (lines []string) {
	for i := from; i < to; i++ {
		lines = append(lines, "out "+diskFull(i))
	}
	return lines
}

func TestCommandOverlapCountsOnce(t *testing.T) {
	c := newCommander(t)
	assert.Zero(t, c.run("out -- No entries --").BytesRead)
	first := c.run(append([]string{"out -- Logs begin at 1 --"}, printed(0, 5)...)...)
	assert.Empty(t, first.Skipped)
	second := c.run(append([]string{"out -- Logs begin at 2 --"}, printed(3, 7)...)...)
	assert.Empty(t, second.Skipped)
	assert.EqualValues(t, 2*len(diskFull(0)+"\n"), second.BytesRead)
	found := c.only(finding.LogError)
	assert.EqualValues(t, 7, found.Count)
	assert.Equal(t, "command:shop", found.Evidence[0].Path.String())

	gap := c.run(printed(20, 22)...)
	require.Len(t, gap.Skipped, 1)
	assert.Contains(t, gap.Skipped[0].Reason.String(), "may have been missed")
	assert.EqualValues(t, 9, c.only(finding.LogError).Count)
}

func TestCommandStreamsMayMixDifferentlyEachTime(t *testing.T) {
	c := newCommander(t)
	c.run("out INFO ok", "err ERROR disk full", "out INFO ok", "err ERROR disk full")
	assert.Zero(t, c.run("err ERROR disk full", "err ERROR disk full", "out INFO ok", "out INFO ok").BytesRead)
	c.run("out INFO ok", "out INFO ok", "err ERROR disk full", "err ERROR disk full", "err ERROR disk full")
	assert.EqualValues(t, 3, c.only(finding.LogError).Count)
}

func TestCommandOutputBeyondTheLimitIsCountedUnlessItWasRead(t *testing.T) {
	c, size := newCommander(t), len(diskFull(0))+1
	c.settings.Commands[0].OutputLimit = 10*size + 3
	for _, to := range []int{8, 15, 22} {
		assert.Empty(t, c.run(printed(0, to)...).Skipped)
	}
	assert.EqualValues(t, 22, c.only(finding.LogError).Count)
	skipped := c.run(printed(0, 100)...).Skipped
	require.Len(t, skipped, 1)
	assert.EqualValues(t, 90*size, skipped[0].Bytes)
	assert.EqualValues(t, 32, c.only(finding.LogError).Count)
}

func TestAFailedCommandIsAnUnreadableSource(t *testing.T) {
	c, token := newCommander(t), "ghp_"+strings.Repeat("aB3x9Q", 6)
	failure := c.run("out "+diskFull(0), "err ERROR no such container, using "+token, "fail").Error.String()
	assert.Contains(t, failure, "exit status 3); its last words: ERROR no such container")
	assert.NotContains(t, failure, token)
	assert.Empty(t, c.findings())
	assert.Empty(t, c.verdict.Settled)

	c.run(printed(0, 2)...)
	assert.EqualValues(t, 2, c.only(finding.LogError).Count)
	c.settings.Commands[0].Args = []string{filepath.Join(t.TempDir(), "absent")}
	assert.Contains(t, c.run().Error.String(), "could not start")
}

func TestACommandLeavesNothingRunning(t *testing.T) {
	for last, want := range map[string]string{"hang": "did not end within 1.5s", "out done": "^$"} {
		t.Run(last, func(t *testing.T) {
			t.Parallel()
			c, pidFile := newCommander(t), filepath.Join(t.TempDir(), "pid")
			c.settings.Commands[0].Timeout = 1500 * time.Millisecond
			assert.Regexp(t, want, c.run("spawn "+pidFile, last).Error.String())
			text, err := os.ReadFile(pidFile)
			require.NoError(t, err)
			pid, err := strconv.Atoi(string(text))
			require.NoError(t, err)
			assert.Eventually(t, func() bool { return probe.Process(pid, "diagnostics") == probe.Gone }, 5*time.Second, 10*time.Millisecond)
		})
	}
}

func TestTheDeadlineIsNoFailureOfACommand(t *testing.T) {
	c := newCommander(t)
	require.NoError(t, os.WriteFile(c.script, []byte("hang"), 0o600))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	reading := c.cycleUntil(ctx, morning).readings[0]
	assert.Zero(t, reading.Error)
	assert.Contains(t, reading.Skipped[0].Reason.String(), "cycle_timeout")
}

func TestGlobsMatchACommandsName(t *testing.T) {
	c := newCommander(t)
	c.settings.Private, c.settings.Logs = []string{"**/sh*"}, []diagnostics.Log{{Match: "**/shop"}}
	c.run(printed(0, 1)...)
	assert.True(t, c.verdict.Private["command:shop"])

	c.settings.Logs = []diagnostics.Log{{Match: "shpo"}}
	assert.Contains(t, c.cycle(morning).readings[1].Notes[0].String(), "shpo, which matches no source")

	commands := c.settings.Commands
	t.Chdir(t.TempDir())
	c.settings.Logs, c.settings.Commands, c.settings.Complete, c.settings.Paths = nil, nil, false, []string{"."}
	assert.Empty(t, c.cycle(morning).verdict.Covered, "a path does not take in a command")

	c.settings.Commands, c.settings.Exclude = commands, []string{"shop"}
	assert.Empty(t, c.cycle(morning).readings)
	assert.Empty(t, c.saved)
}
