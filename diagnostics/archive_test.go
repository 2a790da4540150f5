package diagnostics_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
)

// memoryArchive is a watcher as an archive, in which nothing lies dormant.
type memoryArchive struct {
	*watcher
	mu    sync.Mutex
	loads int
}

func (*memoryArchive) Dormant() (*diagnostics.Dormant, error) { return nil, nil } //nolint:nilnil // there is no index

func (s *memoryArchive) Each(_ bool, show func(diagnostics.Saved) error) error {
	for _, saved := range s.saved {
		require.NoError(s.t, show(saved))
	}
	return nil
}

func (s *memoryArchive) Load(source string) (diagnostics.Saved, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loads++
	return s.saved[source], nil
}

func (s *memoryArchive) resume(now time.Time) {
	s.settings.Now = now
	scan, err := diagnostics.ResumeWithin(100<<10, s.settings, s)
	require.NoError(s.t, err)
	_, err = scan.Fold(context.Background(), func(batches []diagnostics.Batch) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.commit(batches)
	})
	require.NoError(s.t, err)
	s.verdict = scan.Judge()
}

func TestLogsThatDoNotFitInMemoryKeepTheirTemplates(t *testing.T) {
	t.Parallel()
	const logs = 6
	root, now, random := t.TempDir(), time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC), rand.New(rand.NewPCG(1, 1))
	settings := diagnostics.Settings{Home: root, Paths: []string{filepath.Join(root, "*.log")}}
	held, evicted := newWatcher(t, settings), &memoryArchive{watcher: newWatcher(t, settings)}
	for cycle, lines := range []int{300, 1} {
		for i := range logs {
			var text strings.Builder
			for range lines {
				text.WriteString("2026-01-01T11:00:00Z ERROR")
				for syllable := range 60 {
					if syllable%4 == 0 {
						text.WriteByte(' ')
					}
					text.Write([]byte{"ghjklmnpqrstvwxz"[random.IntN(16)], "aeiou"[random.IntN(5)]})
				}
				text.WriteByte('\n')
			}
			appendTo(t, filepath.Join(root, fmt.Sprintf("app%c%c.log", 'a'+i/26, 'a'+i%26)), text.String(), now)
		}
		now = now.Add(time.Minute)
		held.cycle(now)
		evicted.resume(now)
		assert.True(t, reflect.DeepEqual(held.saved, evicted.saved), "the state after cycle %d", cycle)
	}
	assert.Positive(t, evicted.loads)
	assert.Len(t, evicted.findings(), logs*301)
}
