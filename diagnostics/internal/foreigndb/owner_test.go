package foreigndb_test

import (
	"bufio"
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/foreigndb"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/opencode"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// TestMain lets the test binary stand in for a database's owner.
func TestMain(m *testing.M) {
	if path := os.Getenv("OWNED_DATABASE"); path != "" {
		own(path, os.Getenv("OWNER_WRITES"))
		return
	}
	m.Run()
}

// own writes until its input ends. It prints each write's error and how long it took, and never tries one again.
func own(path, insert string) {
	db, _ := sql.Open("sqlite", path+"?_pragma=busy_timeout(1000)&_pragma=synchronous(0)") // the driver is there
	defer db.Close()
	ended := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		close(ended)
	}()
	for i := 0; ; i++ {
		start := time.Now()
		_, err := db.Exec(insert, i)
		fmt.Println(int64(time.Since(start)), err)
		select {
		case <-ended:
			return
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// besideOwner runs read while another process writes, and checks that every one of its writes is there.
func besideOwner(t *testing.T, journal, fill, insert, count string, read func(path string)) {
	path := filepath.Join(t.TempDir(), "owned.db")
	db, err := sql.Open("sqlite", path+"?_pragma=synchronous(0)")
	require.NoError(t, err)
	_, err = db.Exec(fill + "; PRAGMA journal_mode=" + journal)
	require.NoError(t, err)
	require.NoError(t, db.Close())

	owner := exec.CommandContext(t.Context(), os.Args[0])
	owner.Env = []string{"OWNED_DATABASE=" + path, "OWNER_WRITES=" + insert}
	stop, err := owner.StdinPipe()
	require.NoError(t, err)
	said, err := owner.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, owner.Start())
	writes, longest, begun, ended := 0, time.Duration(0), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for lines := bufio.NewScanner(said); lines.Scan(); {
			var took time.Duration
			_, err := fmt.Sscanf(lines.Text(), "%d <nil>", &took)
			assert.NoError(t, err, "a write was lost: %s", lines.Text())
			if writes, longest = writes+1, max(longest, took); writes == 1 {
				close(begun)
			}
		}
	}()
	select {
	case <-begun:
		read(path)
	case <-ended:
	}
	require.NoError(t, stop.Close())
	<-ended
	require.NoError(t, owner.Wait())

	db, err = foreigndb.Open(path)
	require.NoError(t, err)
	defer db.Close()
	var stored int
	require.NoError(t, db.QueryRow(count).Scan(&stored))
	assert.Equal(t, writes, stored)
	assert.Greater(t, writes, 1)
	t.Logf("%d writes, of which the longest took %s", writes, longest)
}

// sized picks a size for the quick or the long form of a test.
func sized(quick, long int) int {
	if os.Getenv("SNAGWATCH_LONG") == "1" {
		return long
	}
	return quick
}

func numbers(n int) string {
	return fmt.Sprintf("WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i+1 FROM n WHERE i+1 < %d)", n)
}

func TestPolyPilotLosesNoWrite(t *testing.T) {
	rows := sized(20_000, 500_000)
	fill := `CREATE TABLE ChatMessageEntity (Id integer primary key autoincrement, SessionId, MessageType, Content, Timestamp);` + numbers(rows) +
		`INSERT INTO ChatMessageEntity SELECT NULL, 'old', 'User', hex(zeroblob(200)), 639000000000000000 + i FROM n`
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	for _, journal := range []string{"delete", "wal"} {
		t.Run(journal, func(t *testing.T) {
			besideOwner(t, journal, fill, `INSERT INTO ChatMessageEntity VALUES (NULL, 'new', 'User', ?, 639100000000000000)`,
				`SELECT count(*) FROM ChatMessageEntity WHERE SessionId = 'new'`, func(path string) {
					history, err := polypilot.ReadHistory(t.Context(), &fold.Env{Redactor: r}, path)
					require.NoError(t, err)
					assert.EqualValues(t, rows, history.Chats["old"].Rows)
				})
		})
	}
}

func TestOpenCodeLosesNoWrite(t *testing.T) {
	// The first message has a page of huge parts, which SQLite must parse in order to cut them.
	const hugeParts = 33
	messages, hugeBytes, hugestBytes := sized(1000, 30_000), sized(1<<20, 3<<20), sized(5<<20, 28<<20)
	fill := `CREATE TABLE session (id text PRIMARY KEY, project_id, parent_id, directory, title, version, time_created, time_updated);
		CREATE TABLE message (id text PRIMARY KEY, session_id, time_created, time_updated, data);
		CREATE TABLE part (id text PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
		CREATE INDEX by_session ON message (session_id, time_created, id);
		CREATE INDEX by_message ON part (message_id, id);
		INSERT INTO session VALUES ('old', 'p', NULL, '/src/shop', 'Title', '1', 0, 0);` +
		numbers(messages) + `INSERT INTO message SELECT 'm' || i, 'old', i+1, i+1, '{"role":"user"}' FROM n;` +
		numbers(messages) + `INSERT INTO part SELECT 'p' || i, 'm' || i, 'old', i+1, i+1, '{"type":"text","text":"go"}' FROM n;` +
		numbers(hugeParts) + fmt.Sprintf(`INSERT INTO part SELECT 'huge' || i, 'm0', 'old', 1, 1,
			'{"type":"text","text":"' || hex(zeroblob(iif(i %% 8, %d, %d))) || '"}' FROM n`, hugeBytes/2, hugestBytes/2)
	for _, journal := range []string{"delete", "wal"} {
		t.Run(journal, func(t *testing.T) {
			besideOwner(t, journal, fill, `INSERT INTO message VALUES ('new' || ?1, 'new', ?1, ?1, '{"role":"user"}')`,
				`SELECT count(*) FROM message WHERE session_id = 'new'`, func(path string) {
					db, err := foreigndb.Open(path)
					require.NoError(t, err)
					defer db.Close()
					sessions := 0
					require.NoError(t, opencode.Format.Database.Sessions(t.Context(), db, time.Time{}, func(transcript.Stored) { sessions++ }))
					require.Equal(t, 1, sessions)
					records, cut := 0, 0
					_, err = opencode.Format.Database.Records(t.Context(), db, "old", nil, func(string) { records++ }, func(bytes int64) { cut += int(min(bytes, 1)) })
					require.NoError(t, err)
					assert.GreaterOrEqual(t, records, messages)
					assert.Equal(t, hugeParts, cut)
				})
		})
	}
}
