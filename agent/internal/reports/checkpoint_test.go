package reports

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestOnlyTheOldestCheckpointsArePruned(t *testing.T) {
	folder := Checkpoints(t.TempDir())
	mine := filepath.Join(string(folder), "mine.md")
	require.NoError(t, os.WriteFile(mine, nil, 0o600))
	session := func(i int) finding.Session {
		return finding.Session{Agent: "codex", ID: fmt.Sprint("a:", i), LastActive: time.Unix(1e9+int64(i), 0)}
	}
	for i := range maxCheckpoints + 2 {
		require.NoError(t, folder.Save(session(i), []byte("note")))
	}
	assert.NoFileExists(t, folder.Path(session(1)))
	assert.FileExists(t, folder.Path(session(2)))
	assert.FileExists(t, mine)
}
