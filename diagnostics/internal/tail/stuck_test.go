package tail

import (
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASearchGoesOnPastFoldersThatHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, t.TempDir(), ".")
		for _, name := range []string{"a", "b", "c", "d"} {
			require.NoError(t, os.Mkdir(s.path(name), 0o700))
			s.write(name+"/app.log", "x\n")
		}
		answer := make(chan struct{})
		var waiting atomic.Int64
		prune := func(path string) bool { // stands in for the system call that follows it
			if path == s.path("a") || path == s.path("c/app.log") {
				waiting.Add(1)
				<-answer
			}
			return false
		}
		for _, longest := range []time.Duration{2*patience + 2*shortPatience, 0} {
			start := time.Now()
			found := Find([]string{s.dir}, prune)
			assert.LessOrEqual(t, time.Since(start), longest, "on the test's own clock")
			assert.Equal(t, []Left{{Path: s.path("a"), Err: ErrStuck}, {Path: s.path("c"), Err: ErrStuck}}, found.Left)
			assert.Len(t, found.Sources, 2)
			assert.EqualValues(t, 2, waiting.Load(), "one goroutine for each")
		}
		assert.False(t, IsAbsent(s.path("a/none")), "nothing is known of it")

		close(answer)
		synctest.Wait()
		assert.Len(t, Find([]string{s.dir}, prune).Sources, 4)
		assert.True(t, IsAbsent(s.path("a/none")))
	})
}

func TestTryGivesUpOnceAndTriesAgainAfterAnAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answer := make(chan struct{})
		var calls atomic.Int64
		look := func() (int64, error) {
			n := calls.Add(1)
			<-answer
			return n, nil
		}
		for range 2 {
			_, err := Try("mount", look)
			require.ErrorIs(t, err, ErrStuck)
		}
		close(answer)
		synctest.Wait()
		n, err := Try("mount", look)
		require.NoError(t, err)
		assert.EqualValues(t, 2, n)
	})
}
