package faults

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// damagedSession writes a transcript of so many turns that ends in zero bytes, and returns its path.
func (s *site) damagedSession(turns int) string {
	s.append(transcript(1), strings.Repeat(s.turn(1, 1), turns)+"\x00\x00")
	s.append(strings.TrimSuffix(transcript(1), ".jsonl")+"/tool-results/1.txt", "output")
	return s.path(transcript(1))
}

func TestASessionRepairOnAFullDiskLeavesNothing(t *testing.T) {
	t.Parallel()
	onSmallDisk(t, func(d disk) {
		s := newSite(t)
		s.home = d.path("home")
		path := s.damagedSession(1000)
		for _, pages := range []int{0, 1, 100} {
			free := d.fill(t, pages)
			o := s.try("repair", path, "--yes")
			assert.Equal(t, 1, o.code)
			assert.Regexp(t, "no copy was made: .*no space left on device", o.stderr)
			free()
			left, err := os.ReadDir(filepath.Dir(path))
			require.NoError(t, err)
			assert.Len(t, left, 2)
		}
		s.run("repair", path, "--yes")
	})
}

func TestAKilledSessionRepairLeavesAWholeCopyOrNone(t *testing.T) {
	t.Parallel()
	const turns = 5000
	s, random := newSite(t), seeded(t)
	path := s.damagedSession(turns)
	_, whole := s.killAfter(time.Hour, 0, nil, "repair", path, "--yes")
	for range rounds(5, 20, 100) {
		all, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.jsonl"))
		for _, copied := range all {
			if copied != path {
				assert.Equal(t, 4*turns, strings.Count(read(t, copied), "}\n"))
				assert.FileExists(t, strings.TrimSuffix(copied, ".jsonl")+"/tool-results/1.txt")
				require.NoError(t, os.Remove(copied))
				require.NoError(t, os.RemoveAll(strings.TrimSuffix(copied, ".jsonl")))
			}
		}
		s.killAfter(time.Duration(float64(whole)*(0.6+random.Float64()/2)), 0, nil, "repair", path, "--yes")
	}
	s.run("repair", path, "--yes")
	left, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, left, 4, "two transcripts and their folders, and no drafts")
}
