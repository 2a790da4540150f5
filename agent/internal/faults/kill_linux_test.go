package faults

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

// killAfter runs a command and does steps of other work meanwhile. It reports whether the command was still running at
// the instant of SIGKILL, and how long it ran.
func (s *site) killAfter(life time.Duration, steps int, step func(), args ...string) (killed bool, ran time.Duration) {
	var stderr bytes.Buffer
	cmd := s.command(args...)
	cmd.Stderr = &stderr
	require.NoError(s.t, cmd.Start())
	began, ended := time.Now(), make(chan struct{})
	defer time.AfterFunc(life, func() { _ = cmd.Process.Kill() }).Stop()
	go func() {
		defer close(ended)
		_ = cmd.Wait() // the code says it
		ran = time.Since(began)
	}()
	for range steps {
		select {
		case <-ended:
		case <-time.After(life / time.Duration(steps+1)):
		}
		step()
	}
	<-ended
	require.Contains(s.t, []int{-1, 0}, cmd.ProcessState.ExitCode(), stderr.String())
	return cmd.ProcessState.ExitCode() == -1, ran
}

func TestKillsLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	s, random := newSite(t), seeded(t)
	w := newWriter(s, random)
	scan := []string{"scan", "--all", "--now", "2026-12-25T07:00:00Z"}
	// The instants are spread over the time that a whole scan takes, which grows until one gets through.
	span, kills, runs := 20*time.Millisecond, 0, 0
	for ; kills < rounds(15, 40, 200); runs++ {
		if killed, ran := s.killAfter(time.Duration(random.Int64N(int64(span))), 5, w.step, scan...); killed {
			span, kills = span*5/4, kills+1
		} else {
			span = ran
		}
	}
	w.finish()
	disturbed := s.findings(scan...)
	undisturbed := s.withState(filepath.Join(t.TempDir(), "state")).findings(scan...)
	t.Logf("%d kills in %d runs; %d lines and records, rotations %v, %d findings", kills, runs, s.lines, w.rotations, len(undisturbed))

	s.requireCounted(undisturbed)
	s.requireCounted(disturbed)
	assert.Greater(t, len(undisturbed), len(messages)+3, "the transcripts have findings too")
	assert.Equal(t, undisturbed.counts(), disturbed.counts())
	assert.Empty(t, s.run("state", "check").stderr, "no kill passed for damage")
}

// Every line comes after a long silence, so each condition that it could raise is raised.
func TestCountsDoNotDependOnWhenCyclesLook(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it scans once for each line")
	s := newSite(t)
	scan, unwritten := []string{"scan", "--all", "--now", "2026-12-25T09:00:00Z"}, s.recordings()
	for more := true; more; s.run(scan...) {
		more = false
		for i, file := range unwritten {
			if line, rest, ok := strings.Cut(file.text, "\n"); ok {
				s.append(file.name, line+"\n")
				unwritten[i].text, more = rest, true
			}
		}
	}
	want := s.withState(filepath.Join(t.TempDir(), "state")).findings(scan...)
	require.NotEmpty(t, want)
	assert.Equal(t, want.counts(), s.findings(scan...).counts())
}
