package diagnostics_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
)

func TestProgressRisesWithinAFileAndSkipsUnchangedOnes(t *testing.T) {
	t.Parallel()
	dir, log := t.TempDir(), strings.Repeat("INFO all is well\n", 1000)
	for _, name := range []string{"a.log", "b.log"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(log), 0o600))
		require.NoError(t, os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Now().Add(-time.Hour)))
	}
	var steps, totals []int64
	w := newWatcher(t, diagnostics.Settings{Paths: []string{dir}, Progress: func(done, total int64) {
		steps, totals = append(steps, done), append(totals, total)
	}})
	later := time.Now().Add(time.Hour)
	w.cycle(later)
	assert.IsIncreasing(t, steps)
	assert.Greater(t, len(steps), 4)
	assert.EqualValues(t, 2*len(log), totals[0])
	assert.Equal(t, totals[0], steps[len(steps)-1])

	totals = nil
	w.cycle(later)
	assert.Equal(t, []int64{0}, totals)
}
