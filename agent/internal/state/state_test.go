package state

import (
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSecondCycleWaitsThenNamesTheHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logged strings.Builder
		log := slog.New(slog.NewTextHandler(&logged, nil))
		s := &State{dir: t.TempDir()}
		unlock, err := s.Lock(t.Context(), log)
		require.NoError(t, err)
		assert.Empty(t, logged.String())

		start := time.Now()
		holder := fmt.Sprintf("pid %d since %s", os.Getpid(), start.Format(time.RFC3339))
		_, err = s.Lock(t.Context(), log)
		require.ErrorContains(t, err, "is held by "+holder)
		assert.Contains(t, logged.String(), holder)
		assert.Equal(t, lockWait, time.Since(start))

		time.AfterFunc(lockWait/2, unlock)
		unlockAgain, err := s.Lock(t.Context(), log)
		require.NoError(t, err)
		unlockAgain()
	})
}

func TestNewerLedgerLeavesTheWholeFolderAlone(t *testing.T) {
	dir := t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(dir, ledgerFile))
	require.NoError(t, err)
	_, err = db.Exec(`PRAGMA user_version = 999`)
	require.NoError(t, errors.Join(err, db.Close()))

	_, err = Open(t.Context(), dir, nil)
	require.ErrorContains(t, err, "newer snagwatch")
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestCopyIsDeletedOnClosing(t *testing.T) {
	dir := t.TempDir()
	original, err := Open(t.Context(), dir, nil)
	require.NoError(t, err)
	require.NoError(t, original.Close())
	copied, err := OpenCopy(t.Context(), dir, nil)
	require.NoError(t, err)
	assert.FileExists(t, filepath.Join(copied.scratch, ledgerFile))
	require.NoError(t, copied.Close())
	assert.NoDirExists(t, copied.scratch)
}
