package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestAMuteFromBeforeThereWereMembersCoversWhatTheEvidenceHeld(t *testing.T) {
	t.Parallel()
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	l, err := ledger.Open(t.Context(), "", r)
	require.NoError(t, err)
	defer l.Close()
	f := finding.Finding{ID: finding.ID(finding.LogError, "failed"), Kind: finding.LogError, Severity: finding.Warning}
	fails := func(at time.Time, unit string, keep bool) {
		f.CountAt(at, 1)
		f.Evidence = append(f.Evidence, finding.Evidence{Time: at, Text: r.Text(unit + " failed")})
		if keep {
			f.AddWords(finding.Word{Slot: finding.SourceSlot, Text: r.Text("app.log")}, finding.Word{Slot: r.Text("subject"), Text: r.Text(unit)})
		}
		require.NoError(t, l.Publish(t.Context(), at, []ledger.SourceTotal{{Finding: f, Source: ledger.IDOf("app.log"), State: ledger.Occurred}}))
	}
	muted := func() bool {
		mutes, err := l.Mutes(t.Context(), t0)
		require.NoError(t, err)
		return len(mutes) == 1
	}
	fails(t0, "motd.service", false)
	fails(t0.Add(time.Hour), "fwupd.service", false)
	_, err = l.DB.ExecContext(t.Context(), `UPDATE findings SET members = ''`)
	require.NoError(t, err)
	require.NoError(t, l.Mute(t.Context(), []ledger.Mute{{Target: f.ID}}))

	fails(t0.Add(2*time.Hour), "motd.service", true)
	fails(t0.Add(3*time.Hour), "fwupd.service", true)
	assert.True(t, muted())
	fails(t0.Add(4*time.Hour), "redis.service", true)
	assert.False(t, muted())
}

func TestCountResolved(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, _ opener) {
		publish(t, l, t0, saw("aa", "s", 1), saw("bb", "s", 1), saw("cc", "s", 1))
		require.NoError(t, l.Resolve(ctx, []string{"aa", "cc"}, byHand(t0)))
		resolved, err := l.CountResolved(ctx, []string{"aa", "bb", "dd"})
		require.NoError(t, err)
		assert.Equal(t, 1, resolved)
	})
}
