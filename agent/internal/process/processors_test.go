package process

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheUsersNumberOfProcessorsStands(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(77))
	StartOnOneProcessor(func(name string) string { return map[string]string{"GOMAXPROCS": "77"}[name] })
	require.Equal(t, 77, runtime.GOMAXPROCS(0))
}

func TestARunThatGoesOnGetsEveryProcessorBack(t *testing.T) {
	runtime.SetDefaultGOMAXPROCS()
	all := runtime.GOMAXPROCS(0)
	start := time.Now()
	StartOnOneProcessor(func(string) string { return "" })
	require.True(t, runtime.GOMAXPROCS(0) == 1 || time.Since(start) >= aloneFor)
	require.Eventually(t, func() bool { return runtime.GOMAXPROCS(0) == all }, time.Minute, 10*time.Millisecond)
}
