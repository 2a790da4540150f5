package cycle

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/sleep"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestSleepDoesNotStallASession(t *testing.T) {
	t.Parallel()
	dir, began := t.TempDir(), time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	path := filepath.Join(dir, "events.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(`{"type":"session.start","data":{"sessionId":"s1","producer":"copilot-agent"},"id":"1","parentId":null,"timestamp":"2026-03-01T09:00:00Z"}
{"type":"user.message","data":{"content":"Run the slow job"},"id":"2","parentId":"1","timestamp":"2026-03-01T09:00:00Z"}
`), 0o600))
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	// Each cycle opens the state anew, as one run from cron does.
	stateAfter := func(awake, asleep time.Duration) string {
		st, err := state.Open(t.Context(), filepath.Join(dir, "state"), r)
		require.NoError(t, err)
		defer st.Close()
		now := began.Add(awake + asleep)
		rep, err := Cycle{
			State: st, Timeout: time.Minute, Log: slog.New(slog.DiscardHandler),
			Settings: diagnostics.Settings{Redactor: r, Paths: []string{path}, All: true, Now: now},
			Clocks:   func() sleep.Clocks { return sleep.Clocks{Wall: now, Up: awake + asleep, Awake: awake} },
		}.Run(t.Context())
		require.NoError(t, err)
		require.Len(t, rep.Sessions, 1)
		return string(rep.Sessions[0].State)
	}
	assert.Equal(t, "working", stateAfter(5*time.Minute, 0))
	assert.Equal(t, "working", stateAfter(15*time.Minute, 8*time.Hour))
	assert.Equal(t, "working", stateAfter(25*time.Minute, 8*time.Hour))
	assert.Equal(t, "stalled", stateAfter(35*time.Minute, 8*time.Hour))
}
