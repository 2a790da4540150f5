package ledger

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestOpenIndexesAnOlderLedger(t *testing.T) {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	path, at := filepath.Join(t.TempDir(), "ledger.db"), time.Date(2026, 1, 10, 0, 0, 0, 0, time.UTC)
	l, err := Open(t.Context(), path, r)
	require.NoError(t, err)
	sighting := func(id string, source SourceID, state State, last time.Time) Sighting {
		return Sighting{Finding: finding.Finding{ID: id, Kind: finding.Crash, Count: 1, LastSeen: last}, Source: source, State: state}
	}
	require.NoError(t, l.Publish(t.Context(), at, []Sighting{
		sighting("aa", "s1", Occurred, at), sighting("aa", "s2", Occurred, at.Add(-time.Hour)), sighting("bb", "s1", Live, at),
	}))
	_, err = l.db.ExecContext(t.Context(), `UPDATE findings SET kind = '', last_seen = 0, seen_in = ''`)
	require.NoError(t, err)
	require.NoError(t, l.Close())

	l, err = Open(t.Context(), path, r)
	require.NoError(t, err)
	defer l.Close()
	var heads []Head
	require.NoError(t, l.Heads(t.Context(), at, Span{}, func(h Head) bool {
		heads = append(heads, h)
		return true
	}))
	assert.Equal(t, []Head{{Class: Class{Places: "s1 s2", Kind: finding.Crash, Status: "new"}, ID: "aa", LastSeen: at, Count: 2}}, heads)
	others, err := l.IDsIn(t.Context(), Span{}, "")
	require.NoError(t, err)
	assert.Equal(t, []string{"bb"}, others, "a condition is not plain")
}
