package command

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// TestMain lets the test binary stand in for a program that prints its variable without end, after each pause.
func TestMain(m *testing.M) {
	if piece := os.Getenv("PRINTS"); piece != "" {
		pause, _ := time.ParseDuration(os.Getenv("PAUSE"))
		for ; ; time.Sleep(pause) {
			fmt.Print(piece)
		}
	}
	m.Run()
}

func TestACommandThatNeverEndsMeetsItsLimits(t *testing.T) {
	const limit = 64 << 10
	for name, env := range map[string][]string{
		"hangs":        {"PRINTS=x", "PAUSE=1h"},
		"drips":        {"PRINTS=x", "PAUSE=5ms"},
		"floods":       {"PRINTS=" + strings.Repeat("a line\n", 2000)},
		"one long one": {"PRINTS=" + strings.Repeat("x", 14000)},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := Run(t.Context(), source.Command{Args: []string{os.Args[0]}, Env: env, Timeout: 400 * time.Millisecond, OutputLimit: limit})
			require.ErrorContains(t, err, "did not end within 400ms")
			s := out.streams[stdout]
			require.Less(t, cap(s.kept), 4*limit)
			require.LessOrEqual(t, len(s.turns), 1)
			if skips := new(State).Advance(out, "shop", func(tail.Line) {}); out.Size() > limit {
				require.Equal(t, []tail.Skip{{Bytes: out.Size() - int64(len(s.kept)), Reason: reasonLimit}}, skips)
			}
		})
	}
}
