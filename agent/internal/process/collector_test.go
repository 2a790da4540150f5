package process

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheUsersCollectorSettingsStand(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(77))
	for _, set := range []string{"GOGC", "GOMEMLIMIT"} {
		TuneCollector(func(name string) string { return map[string]string{set: "50"}[name] })
		require.Equal(t, 77, debug.SetGCPercent(77))
	}
}

func TestALargeHeapGrowsByLittle(t *testing.T) {
	require.Equal(t, []int{225, 225, 56, 25}, []int{percentFor(0), percentFor(1 << 20), percentFor(8 << 20), percentFor(800 << 20)})
}
