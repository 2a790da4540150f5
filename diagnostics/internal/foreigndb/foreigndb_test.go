package foreigndb

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func TestOpenAppliesTheLogAndChangesNothing(t *testing.T) {
	live := filepath.Join(t.TempDir(), "live.db")
	owner, err := sql.Open("sqlite", live)
	require.NoError(t, err)
	defer owner.Close()
	_, err = owner.Exec(`PRAGMA journal_mode=WAL; CREATE TABLE t(n); INSERT INTO t VALUES (7)`)
	require.NoError(t, err)

	// The copy is what a killed owner leaves, and what a last connection would checkpoint.
	path := filepath.Join(t.TempDir(), "odd #100% name.db")
	for _, suffix := range []string{"", "-wal"} {
		require.NoError(t, os.WriteFile(path+suffix, read(t, live+suffix), 0o600))
	}
	db, err := Open(path)
	require.NoError(t, err)
	var n int
	require.NoError(t, db.QueryRow(`SELECT n FROM t`).Scan(&n))
	assert.Equal(t, 7, n)
	_, err = db.Exec(`DELETE FROM t`)
	require.ErrorContains(t, err, "readonly")
	require.NoError(t, db.Close())
	assert.Equal(t, read(t, live), read(t, path))
	assert.Equal(t, read(t, live+"-wal"), read(t, path+"-wal"))
}

func TestOpenLeavesTheLogOfAnEmptyDatabase(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new.db")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.WriteFile(path+"-wal", []byte("frames"), 0o600))
	db, err := Open(path)
	require.NoError(t, err)
	var n int
	require.NoError(t, db.QueryRow(`SELECT count(*) FROM sqlite_master`).Scan(&n))
	require.NoError(t, db.Close())
	assert.Equal(t, "frames", string(read(t, path+"-wal")))
}

func TestOpenRefusesWhatIsNoFile(t *testing.T) {
	folder := t.TempDir()
	_, err := Open(folder)
	require.ErrorContains(t, err, "not a regular file")
	_, err = Open(filepath.Join(folder, "absent.db"))
	require.ErrorIs(t, err, os.ErrNotExist)
	assert.NoFileExists(t, filepath.Join(folder, "absent.db"))
}
