package opencode

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/snagwatch/snagwatch/diagnostics/internal/foreigndb"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

const schema = `
	CREATE TABLE session (id text PRIMARY KEY, project_id, parent_id, directory, title, version, time_created, time_updated);
	CREATE TABLE message (id text PRIMARY KEY, session_id, time_created, time_updated, data);
	CREATE TABLE part (id text PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
	CREATE INDEX by_session ON message (session_id, time_created, id);
	CREATE INDEX by_message ON part (message_id, id);
	INSERT INTO session VALUES ('s', 'p', NULL, '/src/shop', 'Title', '1', 0, 0)`

// agent writes session s as OpenCode does, one row and one millisecond at a time.
type agent struct {
	t     require.TestingT
	db    *sql.DB
	now   int
	wrote func()

	cursor  json.RawMessage
	records []string
}

func newAgent(t require.TestingT) *agent {
	db, err := sql.Open("sqlite", ":memory:")
	require.NoError(t, err)
	db.SetMaxOpenConns(1)
	a := &agent{t: t, db: db, now: 1, wrote: func() {}}
	a.exec(schema)
	return a
}

func (a *agent) exec(statement string, arguments ...any) {
	_, err := a.db.Exec(statement, arguments...)
	require.NoError(a.t, err)
}

// put writes a row, which is new if id is empty, and is a message if its parent is. NOW in data is the time.
func (a *agent) put(parent, id, data string) string {
	a.now++
	if id == "" {
		id = fmt.Sprintf("%06d", a.now)
	}
	const update = " ON CONFLICT DO UPDATE SET time_updated = ?2, data = json_patch(data, ?3)"
	if data = strings.ReplaceAll(data, "NOW", fmt.Sprint(a.now)); parent == "" {
		a.exec("INSERT INTO message VALUES (?1, 's', ?2, ?2, ?3)"+update, id, a.now, data)
	} else {
		a.exec("INSERT INTO part VALUES (?1, ?4, 's', ?2, ?2, ?3)"+update, id, a.now, data, parent)
	}
	a.wrote()
	return id
}

func (a *agent) prompt() {
	a.put(a.put("", "", `{"role":"user"}`), "", `{"type":"text","text":"go"}`)
}

// round begins a round, and returns it with its running calls.
func (a *agent) round(calls int) (id string, running []string) {
	id = a.put("", "", `{"role":"assistant","modelID":"m"}`)
	text := a.put(id, "", `{"type":"text","text":"","time":{"start":NOW}}`)
	for range calls {
		call := a.put(id, "", `{"type":"tool","tool":"bash","callID":"cNOW","state":{"status":"pending","input":{}}}`)
		running = append(running, a.put(id, call, `{"state":{"status":"running","input":{"command":"ls"},"time":{"start":NOW}}}`))
	}
	a.put(id, text, `{"text":"hm","time":{"end":NOW}}`)
	return id, running
}

func (a *agent) finish(round string, running []string) {
	for _, call := range running {
		a.put(round, call, `{"state":{"metadata":{"output":"a"}}}`)
		a.put(round, call, `{"state":{"status":"completed","output":"a","time":{"end":NOW}}}`)
	}
	a.put(round, "", `{"type":"step-finish","tokens":{"input":7}}`)
	a.put("", round, `{"finish":"stop","tokens":{"input":7}}`)
	a.put("", round, `{"time":{"completed":NOW}}`)
}

// read returns the records that are new.
func (a *agent) read() (records []string) {
	var err error
	a.cursor, err = databaseRecords(context.Background(), a.db, "s", a.cursor, func(record string) { records = append(records, record) }, func(int64) {})
	require.NoError(a.t, err)
	a.records = append(a.records, records...)
	return records
}

func (a *agent) stamp() string {
	stored, err := sessions(context.Background(), a.db)
	require.NoError(a.t, err)
	return stored[0].Stamp
}

func TestAnyTimingEqualsOnePass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := newAgent(t)
		defer a.db.Close()
		var stamp string
		cycle := func() {
			if now := a.stamp(); now != stamp {
				stamp = now
				a.read()
			}
		}
		a.wrote = func() {
			if rapid.IntRange(0, 2).Draw(t, "read") == 0 {
				cycle()
			}
		}
		a.prompt()
		for range rapid.IntRange(1, 4).Draw(t, "rounds") {
			round, running := a.round(rapid.IntRange(0, 3).Draw(t, "calls"))
			running = rapid.Permutation(running).Draw(t, "order")
			switch rapid.SampledFrom([]string{"plain", "queued prompt", "killed", "second process"}).Draw(t, "fate") {
			case "queued prompt":
				a.prompt()
			case "killed":
				a.prompt()
				continue
			case "second process":
				a.prompt()
				a.finish(a.round(1))
			}
			a.finish(round, running)
		}
		cycle()
		require.Empty(t, a.read(), "nothing is new")
		inPieces := a.records
		a.cursor = nil
		require.Equal(t, events(t, a.read()), events(t, inPieces))
	})
}

func TestKilledCallsDoNotHoldTheCursor(t *testing.T) {
	a := newAgent(t)
	defer a.db.Close()
	for range 2 * pageRows {
		a.round(1)
	}
	assert.Equal(t, 2*pageRows, strings.Count(story(events(t, a.read())), "start"))
	assert.Less(t, len(a.cursor), 1000)
	a.finish(a.round(pageRows + 1))
	assert.Equal(t, "request reply"+strings.Repeat(" start", pageRows+1)+" reply"+strings.Repeat(" end", pageRows+1)+" usage done", story(events(t, a.read())))
}

func TestRewritesOfOldRowsAndAnUndoYieldNothing(t *testing.T) {
	a := newAgent(t)
	defer a.db.Close()
	round, calls := a.round(1)
	a.finish(round, calls)
	undone, _ := a.round(1)
	a.read()
	a.put(round, calls[0], `{"state":{"time":{"compacted":NOW}}}`)
	a.exec("DELETE FROM message WHERE id = ?", undone)
	assert.Empty(t, a.read())
	assert.NotContains(t, string(a.cursor), "open")

	stamp := a.stamp()
	a.exec("UPDATE session SET title = 'Renamed'")
	assert.NotEqual(t, stamp, a.stamp())
	assert.Equal(t, "Renamed", events(t, a.read())[0].Info.Title)
}

func TestAReadThatIsStoppedLosesNothing(t *testing.T) {
	a := newAgent(t)
	defer a.db.Close()
	for range 3 {
		a.prompt()
		a.finish(a.round(2))
	}
	whole := a.read()
	for stopAt := 1; stopAt < 10; stopAt++ {
		ctx, stop := context.WithCancel(t.Context())
		var records []string
		var err error
		a.cursor, err = databaseRecords(ctx, a.db, "s", nil, func(record string) {
			if records = append(records, record); len(records) == stopAt {
				stop()
			}
		}, func(int64) {})
		require.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, whole, append(records, a.read()...))
		stop()
	}
}

func TestLargeAndBrokenRows(t *testing.T) {
	a := newAgent(t)
	defer a.db.Close()
	large := strings.Repeat("x", maxRowBytes)
	round, calls := a.round(1)
	a.put(round, calls[0], `{"state":{"status":"completed","output":"`+large+`","attachments":["`+large+`"],"metadata":{"exit":1}}}`)
	a.put(round, "", `{"type":"text","other":"`+large+`"}`)
	a.put(round, "", `{"type":"te`)
	records := a.read()
	all := strings.Join(records, "\n")
	assert.Less(t, len(all), 2*maxCutChars)
	assert.Equal(t, 2, strings.Count(all, stepUnreadable))
	assert.Contains(t, story(events(t, records)), "end:failed")
}

func TestAForkCountsWhereItWasFirstWritten(t *testing.T) {
	a := newAgent(t)
	defer a.db.Close()
	a.finish(a.round(0))
	a.exec("UPDATE session SET time_created = ?, directory = '/worktrees/cart'", a.now)
	a.finish(a.round(0))
	copied := func() (marks []bool) {
		a.cursor = nil
		for _, e := range events(t, a.read()) {
			if e.Type == transcript.Usage {
				marks = append(marks, e.Copied)
			}
		}
		return marks
	}
	assert.Equal(t, []bool{false, false}, copied(), "the original is gone")

	a.exec(`INSERT INTO session VALUES ('original', 'p', NULL, '/src/shop', '', '1', 0, 0);
		INSERT INTO message SELECT 'first', 'original', min(time_created), 0, '{}' FROM message`)
	assert.Equal(t, []bool{true, false}, copied())
	a.cursor = nil
	assert.Equal(t, "/src/shop", events(t, a.read())[0].Info.Repository)
}

func TestSessionsArePaged(t *testing.T) {
	a := newAgent(t)
	defer a.db.Close()
	for i := range 2 * pageRows {
		a.exec("INSERT INTO session VALUES (?, 'p', NULL, '', '', '1', 0, 0)", fmt.Sprint("other", i))
	}
	a.prompt()
	stored, err := sessions(t.Context(), a.db)
	require.NoError(t, err)
	require.Len(t, stored, 2*pageRows+1)
	assert.EqualValues(t, a.now, stored[2*pageRows].Updated.UnixMilli())
}

// TestOnlySessionTablesAreRead drops every other table of a recorded database, so that a query of one would fail.
func TestOnlySessionTablesAreRead(t *testing.T) {
	recorded, err := os.ReadFile("../../../../testdata/homes/opencode-subagent/home/" + folder + "/opencode.db")
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "opencode.db")
	require.NoError(t, os.WriteFile(path, recorded, 0o600))
	readAll := func() (records []string) {
		db, err := foreigndb.Open(path)
		require.NoError(t, err)
		defer db.Close()
		stored, err := sessions(t.Context(), db)
		require.NoError(t, err)
		for _, session := range stored {
			_, err := databaseRecords(t.Context(), db, session.ID, nil, func(record string) { records = append(records, record) }, func(int64) {})
			require.NoError(t, err)
		}
		return records
	}
	before := readAll()
	require.NotEmpty(t, before)

	db, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	var tables string
	require.NoError(t, db.QueryRow("SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('session', 'message', 'part')").Scan(&tables))
	require.True(t, slices.Contains(strings.Fields(tables), "credential"))
	for table := range strings.FieldsSeq(tables) {
		_, err = db.Exec("DROP TABLE " + table)
		require.NoError(t, err)
	}
	require.NoError(t, db.Close())
	assert.Equal(t, before, readAll())
}

func sessions(ctx context.Context, db *sql.DB) (all []transcript.Stored, err error) {
	err = eachSession(ctx, db, time.Time{}, func(stored transcript.Stored) { all = append(all, stored) })
	return all, err
}
