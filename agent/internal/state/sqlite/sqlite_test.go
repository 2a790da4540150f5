package sqlite_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
)

const (
	first  = `CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1)`
	second = `INSERT INTO t VALUES (10)`
)

func release(scripts ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for i, script := range scripts {
		files[fmt.Sprintf("migrations/%04d.sql", i+1)] = &fstest.MapFile{Data: []byte(script)}
	}
	return files
}

func open(t *testing.T, path string, scripts ...string) *sql.DB {
	t.Helper()
	db, err := sqlite.Open(t.Context(), path, release(scripts...))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func sum(t *testing.T, db *sql.DB) (n int) {
	t.Helper()
	require.NoError(t, db.QueryRow(`SELECT sum(n) FROM t`).Scan(&n))
	return n
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = string(data)
	}
	return files
}

func TestEachMigrationRunsOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "50% of #1.db")
	assert.Equal(t, 1, sum(t, open(t, path, first)))
	assert.Equal(t, 11, sum(t, open(t, path, first, second)))
	assert.Equal(t, 11, sum(t, open(t, path, first, second)))
	assert.FileExists(t, path+"-wal")
}

func TestFailedMigrationAppliesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	open(t, path, first)
	_, err := sqlite.Open(t.Context(), path, release(first, second, `NONSENSE`))
	require.ErrorContains(t, err, "0003.sql")
	assert.Equal(t, 1, sum(t, open(t, path, first)))
}

func TestFirstRunsAtOnce(t *testing.T) {
	for range 5 {
		path := filepath.Join(t.TempDir(), "a.db")
		var runs errgroup.Group
		for range 6 {
			runs.Go(func() error {
				db, err := sqlite.Open(t.Context(), path, release(first, second))
				if err != nil {
					return err
				}
				return db.Close()
			})
		}
		require.NoError(t, runs.Wait())
		assert.Equal(t, 11, sum(t, open(t, path, first, second)))
	}
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no mode bits")
	}
	path := filepath.Join(t.TempDir(), "a.db")
	open(t, path, first)
	for _, suffix := range []string{"", "-wal", "-shm"} {
		info, err := os.Stat(path + suffix)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode(), suffix)
	}
}

func TestNewerIsRefusedUntouched(t *testing.T) {
	live := t.TempDir()
	db := open(t, filepath.Join(live, "a.db"), first, second)
	killed := t.TempDir() // as a killed process leaves it: the version is only in the log
	require.NoError(t, os.CopyFS(killed, os.DirFS(live)))
	require.NoError(t, db.Close())

	for _, dir := range []string{live, killed} {
		before := contents(t, dir)
		err := sqlite.Check(t.Context(), filepath.Join(dir, "a.db"), release(first))
		require.ErrorContains(t, err, "newer snagwatch (version 2, and this one knows 1)")
		after := contents(t, dir)
		if dir == killed { // the index of the log is scratch memory, which any reader rebuilds
			after["a.db-shm"] = before["a.db-shm"]
		}
		assert.Equal(t, before, after)
	}
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "text.db"), []byte("this is long enough to be no database at all"), 0o600))
	for name, version := range map[string]string{"foreign.db": "0", "versioned.db": "1"} {
		foreign, err := sql.Open("sqlite", filepath.Join(dir, name))
		require.NoError(t, err)
		_, err = foreign.Exec(`CREATE TABLE theirs (n); PRAGMA user_version = ` + version)
		require.NoError(t, errors.Join(err, foreign.Close()))
	}

	before := contents(t, dir)
	for name, want := range map[string]string{"text.db": "not a database", "foreign.db": "another program's", "versioned.db": "another program's"} {
		err := sqlite.Check(t.Context(), filepath.Join(dir, name), release(first))
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, name)
	}
	assert.Equal(t, before, contents(t, dir))
}

func TestCopyOfDatabaseInUse(t *testing.T) {
	from, to := filepath.Join(t.TempDir(), "a.db"), filepath.Join(t.TempDir(), "b.db")
	open(t, from, first, second)
	require.NoError(t, sqlite.Copy(t.Context(), from, to))
	assert.Equal(t, 11, sum(t, open(t, to, first, second)))
}

func TestMemoryOutlivesAnInterruptedStatement(t *testing.T) {
	db := open(t, "", first)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	require.Error(t, sqldb.Write(ctx, db, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, second+`; WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n FROM c) SELECT count(*) FROM c`)
		return err
	}))
	assert.Equal(t, 1, sum(t, db))
	assert.Equal(t, 11, sum(t, open(t, "", first, second)), "each is a database of its own")
}

func TestAFileThatCannotBeOpenedIsNotTakenForDamaged(t *testing.T) {
	_, err := sqlite.Open(t.Context(), t.TempDir(), release(first))
	assert.True(t, sqlite.Denied(err), err)
	assert.False(t, sqlite.Damaged(err))
}
