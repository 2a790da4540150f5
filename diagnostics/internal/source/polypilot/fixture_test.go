package polypilot

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var (
	start       = time.Date(2026, 5, 4, 9, 0, 0, 0, time.UTC)
	now         = start.Add(20 * time.Hour)
	redactor, _ = redact.New(redact.Options{}) // No options, so no pattern can be wrong.
)

func newEnv() *fold.Env { return &fold.Env{Redactor: redactor, Now: now, Modified: now} }

func idOf(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// restored returns a value as the next cycle would see it.
func restored[T any](t *testing.T, v T) *T {
	t.Helper()
	data, err := json.Marshal(v)
	require.NoError(t, err)
	var back T
	require.NoError(t, redactor.Unmarshal(data, &back))
	return &back
}

// rosterOf lists sessions created at start. The nth has idOf(n) and the folder /src/n.
func rosterOf(t *testing.T, names ...string) *Roster {
	t.Helper()
	listings := []listing{}
	for i, name := range names {
		listings = append(listings, listing{
			SessionID: idOf(i), DisplayName: name, WorkingDirectory: fmt.Sprintf("/src/%d", i), CreatedAt: "2026-05-04T11:00:00.0000000+02:00",
		})
	}
	data, err := json.MarshalIndent(listings, "", "  ")
	require.NoError(t, err)
	roster, err := ReadRoster(newEnv(), write(t, "active-sessions.json", string(data)))
	require.NoError(t, err)
	return restored(t, roster)
}

// feed reads a script into a Log. A line "+90s text" is a record that long after start, and "| text" stands as it is.
// With cut, every line is a cycle of its own and ends in a carriage return.
func feed(t *testing.T, roster *Roster, script string, cut bool) (*Log, []finding.Finding) {
	t.Helper()
	log, env, total := &Log{}, newEnv(), fold.Tally{}
	for i, line := range strings.Split(strings.TrimSpace(script), "\n") {
		when, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		if when != "|" {
			after, err := time.ParseDuration(when)
			require.NoError(t, err)
			text = start.Add(after).Format("2006-01-02 15:04:05.000 ") + text
		}
		if cut {
			log, text = restored(t, *log), text+"\r"
		}
		log.Line(env, roster, tail.Line{Text: []byte(text), Path: "event-diagnostics.log", Number: int64(i + 1)})
		for _, o := range env.Take() {
			total.Add(o.Finding)
		}
	}
	var findings []finding.Finding
	for _, o := range total.Take() {
		findings = append(findings, o.Finding)
	}
	return log, findings
}

const chatTable = `CREATE TABLE ChatMessageEntity (Id integer primary key autoincrement, SessionId varchar, MessageType varchar, Content varchar, Timestamp bigint)`

type row struct {
	kind string
	at   time.Time
}

func historyOf(t *testing.T, rows []row) *History {
	t.Helper()
	path := filepath.Join(t.TempDir(), "chat_history.db")
	db, err := sql.Open("sqlite", path+"?_pragma=synchronous(0)")
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec(chatTable)
	require.NoError(t, err)
	for _, r := range rows {
		_, err = db.Exec(`INSERT INTO ChatMessageEntity VALUES (NULL, ?, ?, 'private', ?)`, idOf(0), r.kind, r.at.UnixNano()/100+unixEpochTicks)
		require.NoError(t, err)
	}
	history, err := ReadHistory(t.Context(), newEnv(), path)
	require.NoError(t, err)
	return restored(t, history)
}
