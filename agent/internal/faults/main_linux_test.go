package faults

import (
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/cli"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

const (
	// asProgram makes the test binary snagwatch itself, and dateVariable then sets its clock, in RFC 3339.
	asProgram    = "FAULTS_AS_PROGRAM"
	dateVariable = "FAULTS_DATE"

	day = 24 * time.Hour
)

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) == "" {
		os.Exit(m.Run())
	}
	if date, err := time.Parse(time.RFC3339, os.Getenv(dateVariable)); err == nil {
		runOn(date)
	}
	os.Exit(cli.Main())
}

// runOn runs the program on a fake clock. Unlike --now, that leaves it no way to know that the date is made up.
func runOn(date time.Time) {
	// The runtime's signal goroutine must start outside the fake clock's bubble.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGUSR1)
	args := os.Args
	os.Args = args[:1]
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: "program", F: func(t *testing.T) {
		synctest.Test(t, func(*testing.T) {
			time.Sleep(time.Until(date))
			os.Args = args
			os.Exit(cli.Main())
		})
	}}}, nil, nil)
}

// rounds chooses between a plain run, CI's full run and one with SNAGWATCH_LONG.
func rounds(quick, ci, long int) int {
	switch {
	case testenv.Long():
		return long
	case testenv.Thorough():
		return ci
	}
	return quick
}

func seeded(t *testing.T) *rand.Rand {
	seed, set := testenv.Seed()
	if !set {
		seed = uint64(rounds(1, 1, rand.IntN(1e9)))
	}
	t.Logf("SNAGWATCH_SEED=%d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}

// bubblewrap returns the start of a command that sees this machine with other mounts.
func bubblewrap(t *testing.T, mounts ...string) []string {
	start := []string{"bwrap", "--die-with-parent", "--unshare-user", "--dev-bind", "/", "/"}
	testenv.Works(t, start[0], append(start[1:], "true")...)
	return append(start, mounts...)
}

func self(t *testing.T) string {
	path, err := os.Executable()
	require.NoError(t, err)
	return path
}
