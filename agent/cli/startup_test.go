package cli

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

func TestEveryLazyExpressionCompiles(t *testing.T) {
	require.NoError(t, lazy.Check())
}

func TestTheUsersCollectorSettingsStand(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	for _, c := range []struct {
		percent, limit string
		floor          int
	}{{"50", "", 0}, {"", "30MiB", 0}, {"", "", heapFloor}} {
		t.Setenv("GOGC", c.percent)
		t.Setenv("GOMEMLIMIT", c.limit)
		ballast = nil
		tuneCollector()
		require.Len(t, ballast, c.floor)
	}
}
