package command

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzOutput checks that, however a stream arrives, what is kept is its end from a line's start, and the rest is counted.
func FuzzOutput(f *testing.F) {
	f.Add("one\ntwo\nthree\nfour", uint8(3), uint8(8))
	f.Fuzz(func(t *testing.T, printed string, piece, limit uint8) {
		s := newOutput(int(limit) + 1).streams[stdout]
		for part := range slices.Chunk([]byte(printed), int(piece)+1) {
			_, _ = s.Write(part)
		}
		s.trim()
		require.LessOrEqual(t, len(s.kept), int(limit)+1)
		dropped := printed[:s.droppedBytes]
		require.Equal(t, printed, dropped+string(s.kept))
		require.Equal(t, strings.Count(dropped, "\n"), s.droppedLines)
		require.True(t, dropped == "" || len(s.kept) == 0 || strings.HasSuffix(strings.TrimSuffix(dropped, "\x00"), "\n"))
	})
}
