package detect

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestWaste(t *testing.T) {
	requests := func(n int, pause time.Duration, read, written int64) script {
		load := transcript.Load{Context: read + written, CacheRead: read, CacheWrite: written}
		request := event{Type: transcript.Usage, Usage: transcript.Tokens{Input: load.Context, Cached: read}, Load: load}
		return script{startsIn("/src/shop"), repeat(n, func(string) script { return script{pause, request} })}
	}
	large, small := requests(20, 0, 299_000, 1000), requests(60, 0, 99_000, 1000)
	for name, c := range map[string]struct {
		sessions []script
		after    time.Duration
		title    string
		tokens   int64
	}{
		"large contexts": {[]script{large, small}, 6 * day, "This week shop spent 50% of its tokens on contexts over 200,000", 6_000_000},
		"pauses": {
			[]script{requests(10, 6*time.Minute, 0, 100_000)}, 0, "This week shop spent 90% of its uncached input on caches that had expired", 900_000,
		},
		"a small share":     {sessions: []script{large, small, small, small, small, small}},
		"a few":             {sessions: []script{requests(3, time.Hour, 0, 210_000)}},
		"last week":         {sessions: []script{large}, after: 8 * day},
		"a cache that held": {sessions: []script{requests(10, 30*time.Minute, 99_000, 1000)}},
	} {
		t.Run(name, func(t *testing.T) {
			found := append(across(t, c.after, c.sessions...), finding.Finding{Severity: finding.Info})[0]
			assert.Equal(t, c.title, found.Title.String())
			assert.Equal(t, c.tokens, found.Cost.Tokens)
			assert.Equal(t, finding.Info, found.Severity)
		})
	}
}
