package reconcile

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestARateLimitDoesNotOutlastAClockThatWasPutBack(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	var m syncState
	m.NotBefore = now.Add(time.Hour)
	assert.True(t, m.rateLimited(now))
	assert.False(t, m.rateLimited(now.AddDate(-1, 0, 0)))
}
