package agent_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/agenttest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// stored waits until the state has a session that fits, and returns all its findings, also those that have ended.
func (f *fixture) stored(fits func(finding.Session) bool) (findings []report.Finding) {
	r, err := redact.New(redact.Options{})
	require.NoError(f.t, err)
	reader, err := query.Open(f.t.Context(), f.StateDir, r)
	require.NoError(f.t, err)
	defer reader.Close()
	require.EventuallyWithT(f.t, func(c *assert.CollectT) {
		rep, err := reader.Report(f.t.Context(), query.Query{Now: time.Now(), Closed: true})
		require.NoError(c, err)
		findings = rep.Findings
		assert.True(c, slices.ContainsFunc(rep.Sessions, fits), "%+v", rep.Sessions)
	}, agenttest.Patience, 20*time.Millisecond)
	return findings
}

// TestRealAgentsBetweenCycles has no hooks, and a first cycle that finds no agent's folder of sessions.
func TestRealAgentsBetweenCycles(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			coder, f := agenttest.New(t, name), newFixture(t)
			f.Home = coder.Home
			_, next := f.following()
			coder.Model.Play(coder.Shell("ls"), agenttest.Turn{Text: "All is there."})
			coder.Ask("Look around")
			assert.Empty(t, f.stored(func(s finding.Session) bool { return s.Health.Calls == 1 && s.State != finding.Working }))

			coder.Model.Play(coder.Shell("sleep 600"))
			terminal := coder.Open()
			terminal.Prompt("Take a rest")
			f.stored(func(s finding.Session) bool { return !s.Activity.IsZero() })
			terminal.Kill()
			killed := time.Now()
			f.stored(func(s finding.Session) bool { return s.State == finding.Died })
			shown := time.Since(killed)
			assert.Contains(t, next()[0], "Process gone")
			t.Logf("stored after %s, told after %s", shown, time.Since(killed))
		})
	}
}
