package ledger

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestOpenIndexesAnOlderLedger(t *testing.T) {
	path, at := filepath.Join(t.TempDir(), "ledger.db"), t0
	l := openFile(t, path)
	earlier := saw("aa", "s2", 1).with(func(f *finding.Finding) { f.LastSeen = at.Add(-time.Hour) })
	publish(t, l, at, saw("aa", "s1", 1), earlier, saw("bb", "s1", 1).in(Live))
	exec(t, l.db, `UPDATE findings SET kind = '', last_seen = 0, seen_in = ''`)

	l = openFile(t, path)
	var heads []Head
	require.NoError(t, l.Heads(t.Context(), at, Span{}, func(h Head) bool {
		heads = append(heads, h)
		return true
	}))
	assert.Equal(t, []Head{{Class: Class{Places: "s1 s2", Kind: finding.LogError, Severity: finding.Warning, Status: "new"}, ID: "aa", LastSeen: at, Count: 2}}, heads)
	others, err := l.IDsIn(t.Context(), Span{}, "")
	require.NoError(t, err)
	assert.Equal(t, []string{"bb"}, others, "a condition is not plain")
}
