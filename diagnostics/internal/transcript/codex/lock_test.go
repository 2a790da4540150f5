//go:build linux || darwin

package codex

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
)

func TestWriter(t *testing.T) {
	home := t.TempDir()
	rollout := filepath.Join(home, liveFolder, "2026", "03", "01", "rollout-x-"+thread+".jsonl")
	assert.Equal(t, probe.Unknown, writer(rollout, thread).Life, "no lock file")

	path := filepath.Join(home, "thread-writer-locks", thread+".lock")
	require.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
	lock := flock.New(path)
	require.NoError(t, lock.Lock())
	assert.Equal(t, probe.Alive, writer(rollout, thread).Life)

	require.NoError(t, lock.Unlock())
	copied := time.Now().Add(-time.Hour)
	require.NoError(t, os.Chtimes(path, copied, copied))
	assert.Equal(t, probe.Gone, writer(rollout, thread).Life, "a copy with an old date may have the inode of a file that was just locked")
	assert.Equal(t, path, writer(rollout, thread).Path)
}
