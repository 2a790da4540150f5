package polypilot

import (
	"database/sql"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestRosterKeepsNoPrompt(t *testing.T) {
	roster, err := ReadRoster(newEnv(), write(t, "roster", "\xef\xbb\xbf"+
		`[{"SessionId":"`+idOf(0)+`","DisplayName":"a \u2014 b","LastPrompt":"confidential","CreatedAt":null},{"SessionId":"../up"},null]`))
	require.NoError(t, err)
	require.Len(t, roster.Entries, 1)
	assert.EqualValues(t, 4, roster.Entries[0].Offset)
	saved, err := json.Marshal(roster)
	require.NoError(t, err)
	assert.Contains(t, string(saved), "a — b")
	assert.NotContains(t, string(saved), "confidential")
}

func TestBadFilesAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"": "not a JSON array", "{}": "not a JSON array", "[\n{\"SessionId\":": "at line 2", "[{}": "roster",
		strings.Repeat(" ", maxRosterBytes+1):                                "over the limit",
		"[" + strings.Repeat(`{"SessionId":"a"},`, maxRosterEntries) + "{}]": "over the limit",
	} {
		_, err := ReadRoster(newEnv(), write(t, "roster", content))
		require.ErrorContains(t, err, want)
	}
	for _, content := range []string{"", "pid", "12\n70000", "-1\n80", "1\n2\n3"} {
		_, err := ReadServer(t.Context(), newEnv(), write(t, "server.pid", content), Server{}, false)
		require.ErrorContains(t, err, "expected a process id and a port", content)
	}
	_, err := ReadHistory(t.Context(), newEnv(), write(t, "db", strings.Repeat("text", 200)))
	require.ErrorContains(t, err, "not a database")
	history, err := ReadHistory(t.Context(), newEnv(), write(t, "db", ""))
	require.NoError(t, err)
	assert.Empty(t, history.Chats)
}

func TestServerPortHasADefault(t *testing.T) {
	server, ok := parseServer("12")
	assert.True(t, ok)
	assert.Equal(t, Server{PID: 12, Port: 4321}, server)
}

func TestHistoryIsBoundedAndLetsTheAppWrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "chat_history.db")
	app, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(1000)&_pragma=synchronous(0)")
	require.NoError(t, err)
	defer app.Close()
	_, err = app.Exec(chatTable + `;
		WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i+1 FROM n WHERE i < 5999)
		INSERT INTO ChatMessageEntity SELECT NULL, 's' || (i/10), 'User', 'text', 639000000000000000 + i FROM n`)
	require.NoError(t, err)

	var writer errgroup.Group
	writer.Go(func() (err error) {
		for i := 0; i < 50 && err == nil; i++ {
			_, err = app.Exec(`INSERT INTO ChatMessageEntity (Content) VALUES ('a row with no session')`)
		}
		return err
	})
	history, err := ReadHistory(t.Context(), newEnv(), path)
	require.NoError(t, writer.Wait())
	require.NoError(t, err)
	assert.Len(t, history.Chats, maxChats)
	assert.True(t, history.Partial)
	assert.EqualValues(t, 10, history.Chats["s599"].Rows)
}
