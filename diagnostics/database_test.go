package diagnostics_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const openCodeFile = ".local/share/opencode/opencode.db"

// alter changes the home's OpenCode database.
func (w *watcher) alter(statements string) *watcher {
	db, err := sql.Open("sqlite", filepath.Join(w.settings.Home, openCodeFile))
	require.NoError(w.t, err)
	defer db.Close()
	_, err = db.Exec(statements)
	require.NoError(w.t, err)
	return w
}

func TestAnUpgradeOfOpenCodeCountsNothingTwice(t *testing.T) {
	t.Parallel()
	before, after := loadHome(t, "opencode2-before-upgrade"), loadHome(t, "opencode2-upgraded")
	for _, then := range []string{"SELECT 1", "DROP TABLE part; DROP TABLE message; DROP TABLE session"} {
		w := before.laidOut(t).cycle(before.Now)
		require.NoError(t, os.WriteFile(filepath.Join(w.settings.Home, openCodeFile), []byte(after.files[openCodeFile]), 0o600))
		w.alter(then).cycle(after.Now)
		assert.Len(t, w.verdict.Sessions, 3, then)
		assert.Equal(t, *after.Tokens, w.tokens(), then)
		assert.Empty(t, w.counts(), then)
	}
}

func TestOpenCodeContentInRowsOfItsOwnOrWithNoTableForIt(t *testing.T) {
	t.Parallel()
	h := loadHome(t, "opencode2-loop")
	for _, change := range []string{
		"DROP TABLE session_part",
		`INSERT INTO session_part SELECT m.id, session_id, key, value ->> 'type', NULL, 0, 0, value FROM session_message m, json_each(data, '$.content');
		UPDATE session_message SET data = json_replace(data, '$.content', json('[]'))`,
	} {
		assert.Contains(t, h.laidOut(t).alter(change).cycle(h.Now).only(finding.SessionLoop).Title.String(), "ran 6 times")
	}
}

func TestOpenCodeRetriesReuseOneRow(t *testing.T) {
	t.Parallel()
	h := loadHome(t, "opencode2-retrying")
	w := h.laidOut(t).cycle(h.Now)
	w.alter(`UPDATE session_message SET time_created = time_created + 660000, time_updated = time_updated + 660000,
		data = json_set(data, '$.retry.attempt', 20) WHERE data -> 'retry' IS NOT NULL`)
	assert.Contains(t, w.cycle(h.Now.Add(11*time.Minute)).only(finding.SessionAPIFailure).Title.String(), "529 Overloaded")
}

func TestWhatADatabaseHoldsBesideIsNotRead(t *testing.T) {
	t.Parallel()
	const preview = "INSERT INTO session_message (id, session_id, type, seq, time_created, time_updated, data) VALUES ('m', 's', 'user', 1, 1, 1, '{}')"
	for _, c := range []struct{ home, change, reason string }{
		{"opencode2-healthy", `CREATE TABLE "turn ""3" (data); INSERT INTO "turn ""3" VALUES (1)`, `(turn "3)`},
		{"opencode2-healthy", "UPDATE session_message SET type = 'exchange' WHERE type = 'user'", "unknown type"},
		{"opencode2-healthy", "UPDATE session_message SET data = json_replace(data, '$.content[0].type', 'action')", "unknown type"},
		{"opencode-healthy", "UPDATE part SET data = json_set(data, '$.type', 'action') WHERE data ->> 'type' = 'tool'", "unknown type"},
		{"opencode-healthy", preview, "(session_message)"},
		{"opencode2-healthy", "CREATE TABLE unused (data)", ""},
	} {
		h := loadHome(t, c.home)
		w := h.laidOut(t).alter(c.change)
		for range 2 {
			skipped := w.cycle(h.Now).readings[0].Skipped
			assert.Equal(t, c.reason == "", len(skipped) == 0, c.change)
			assert.Contains(t, fmt.Sprint(skipped), c.reason, c.change)
			assert.NotEmpty(t, w.verdict.Sessions, "the rest is read")
		}
	}
}
