package cli

import (
	"database/sql"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

// site is a machine whose model and notifier are one server, which keeps what it is sent.
type site struct {
	machine
	mu   sync.Mutex
	sent map[string][]string // by the path's first part
}

func newSite(t *testing.T, settings string) *site {
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	s := &site{machine: machine{t, home, []string{"--config", filepath.Join(home, "c.toml")}}, sent: map[string][]string{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	putFile(t, filepath.Join(home, "c.toml"), strings.ReplaceAll(settings+`
		sources.agents = true
		notify = [{type = "ntfy", url = "SERVER/notifier", events = ["findings", "waiting", "digest"]}]`, "SERVER", server.URL))
	return s
}

func (s *site) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	outlet := strings.Split(r.URL.Path, "/")[1]
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sent[outlet] = append(s.sent[outlet], fmt.Sprint(r.Header, string(body)))
	_, _ = io.WriteString(out, `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":"{}"}}]}`)
}

// take returns what an outlet has been sent since the last call.
func (s *site) take(outlet string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.sent, outlet)
	return strings.Join(s.sent[outlet], "\n")
}

var (
	recordedTime   = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)
	recordedMillis = regexp.MustCompile(`\b17\d{11}\b`)
	recordedID     = regexp.MustCompile(`\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

// place copies a recorded home into the site's, as sessions of a project there that last moved at the given time.
func (s *site) place(recording, project string, last time.Time) {
	const layout = "2006-01-02T15:04:05"
	root := filepath.Join("..", "..", "testdata", "homes", recording, "home")
	files, end := map[string]string{}, ""
	require.NoError(s.t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(root, name))
		files[name] = string(data)
		for _, stamp := range recordedTime.FindAllString(files[name], -1) {
			end = max(end, stamp)
		}
		return err
	}))
	recorded, _ := time.Parse(layout, end)
	folder := filepath.ToSlash(filepath.Join(s.home, project))
	rename := func(text string) string {
		return recordedID.ReplaceAllStringFunc(text, func(id string) string { return fmt.Sprintf("%x", project)[:8] + id[8:] })
	}
	for name, text := range files {
		path := filepath.Join(s.home, rename(name))
		if filepath.Ext(name) != ".db" {
			text = recordedTime.ReplaceAllStringFunc(strings.ReplaceAll(rename(text), "/home/dev/project", folder), func(stamp string) string {
				at, _ := time.Parse(layout, stamp)
				return last.Add(at.Sub(recorded)).UTC().Format(layout)
			})
		}
		putFile(s.t, path, text)
		if filepath.Base(name) == "opencode.db" {
			s.moveDatabase(path, folder, last)
		}
	}
}

func (s *site) moveDatabase(path, folder string, last time.Time) {
	db, err := sql.Open("sqlite", path)
	require.NoError(s.t, err)
	defer db.Close()
	var shift int64
	require.NoError(s.t, db.QueryRow(`SELECT $1 - max(time_updated) FROM session`, last.UnixMilli()).Scan(&shift))
	for _, table := range []string{"session", "message", "part"} {
		_, err = db.Exec(`UPDATE `+table+` SET time_created = time_created + $1, time_updated = time_updated + $1`, shift)
		require.NoError(s.t, err)
	}
	_, err = db.Exec(`UPDATE session SET directory = $1`, folder)
	require.NoError(s.t, err)
	for _, table := range []string{"message", "part"} {
		var all string
		require.NoError(s.t, db.QueryRow(`SELECT group_concat(data) FROM `+table).Scan(&all))
		for _, stamp := range recordedMillis.FindAllString(all, -1) {
			at, _ := strconv.ParseInt(stamp, 10, 64)
			_, err = db.Exec(`UPDATE `+table+` SET data = replace(data, $1, $2)`, stamp, fmt.Sprint(at+shift))
			require.NoError(s.t, err)
		}
	}
}

// overMCP returns all that the tools say to an agent that works in a folder.
func (s *site) overMCP(folder string) string {
	require.NoError(s.t, os.MkdirAll(folder, 0o700))
	cmd := exec.CommandContext(s.t.Context(), "snagwatch", append([]string{"mcp"}, s.flags...)...)
	cmd.Dir, cmd.Env = folder, []string{"HOME=" + s.home, "SNAGWATCH_FLEET_PASSWORD=" + pgtest.Password, noExitDelay}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(s.t.Context(), &sdk.CommandTransport{Command: cmd}, nil)
	require.NoError(s.t, err)
	defer session.Close()
	var said strings.Builder
	for tool, err := range session.Tools(s.t.Context(), nil) {
		require.NoError(s.t, err)
		result, err := session.CallTool(s.t.Context(), &sdk.CallToolParams{Name: tool.Name, Arguments: toolArguments{}})
		require.NoError(s.t, err)
		said.WriteString(result.Content[0].(*sdk.TextContent).Text)
	}
	return strings.ReplaceAll(said.String(), "~/"+filepath.Base(folder), "") // the agent knows its own folder
}

func TestEverySessionWithAFaultIsToldOfByName(t *testing.T) {
	t.Parallel()
	for _, recording := range []string{"claude-api-errors", "codex-loop"} {
		s := newSite(t, "")
		for _, projects := range [][]string{{"billing"}, {"storefront"}, {"search", "mailer"}, nil} {
			for _, project := range projects {
				s.place(recording, project, time.Now().Add(-time.Minute))
			}
			s.exits(0, "scan")
			assert.ElementsMatch(t, projects, regexp.MustCompile(`(?m)\b(billing|storefront|search|mailer)\b`).FindAllString(
				regexp.MustCompile(`(?m)^map\[.*?\]\] `).ReplaceAllString(s.take("notifier"), ""), -1), recording)
		}
	}
}

func TestAFaultThatWasHistoryIsToldWhenItReturns(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.place("claude-rejected-history-wedged", "billing", time.Now().Add(-96*time.Hour))
	s.exits(0, "scan", "--now", time.Now().Add(-48*time.Hour).Format(time.RFC3339))
	s.exits(0, "scan")
	assert.Empty(t, s.take("notifier"))
	s.place("claude-rejected-history-wedged", "billing", time.Now().Add(-time.Minute))
	s.exits(0, "scan")
	assert.Contains(t, s.take("notifier"), "billing")
}

// Each source holds the marker. It must reach an outlet while the source is public, which shows that the test could see
// it, and none once the source is private.
func TestNothingPrivateReachesAnyOutlet(t *testing.T) {
	t.Parallel()
	const marker = "merger"
	recent, stamp := time.Now().Add(-45*time.Minute), time.Now().UTC().Format(time.RFC3339)
	agent := func(recording string) func(*site) { return func(s *site) { s.place(recording, marker, recent) } }
	file := func(name, text string) func(*site) {
		return func(s *site) { putFile(s.t, filepath.Join(s.home, name), text) }
	}
	hosted := func(name, text string) func(*site) {
		return func(s *site) {
			s.place("healthy-copilot-permission-pending", "work", recent)
			sessions, err := os.ReadDir(filepath.Join(s.home, ".copilot", "session-state"))
			require.NoError(s.t, err)
			fill := strings.NewReplacer("SESSION", sessions[0].Name(), "FOLDER", filepath.ToSlash(filepath.Join(s.home, "work")))
			file(".polypilot/active-sessions.json", fill.Replace(`[{"SessionId": "SESSION", "DisplayName": "plain", "WorkingDirectory": "FOLDER"}]`))(s)
			file(".polypilot/"+name, fill.Replace(text))(s)
		}
	}
	const logs = `sources.paths = ["~/work"]`
	sources := map[string]struct {
		settings, private string
		plant             func(*site)
	}{
		"log":      {logs, "~/work/a.log", file("work/a.log", stamp+" ERROR the merger failed\n")},
		"crash":    {logs, "~/work/a.log", file("work/a.log", "Traceback (most recent call last):\n  File \"/srv/a.py\", line 1, in merger\n    f()\nKeyError: 1\n")},
		"claude":   {"", "~/merger", agent("claude-loop")},
		"codex":    {"", "~/merger", agent("codex-loop")},
		"copilot":  {"", "~/merger", agent("copilot-killed-mid-tool")},
		"gemini":   {"", "~/merger", agent("gemini-loop")},
		"opencode": {"", "~/merger", agent("opencode-loop")},
		"a wait":   {"", "~/merger", agent("healthy-copilot-permission-pending")},
		"roster": {"", "~/.polypilot/**",
			hosted("active-sessions.json", `[{"SessionId": "SESSION", "DisplayName": "the merger", "WorkingDirectory": "FOLDER"}]`)},
		"host log": {"", "~/.polypilot/**",
			hosted("event-diagnostics.log", time.Now().UTC().Format("2006-01-02 15:04:05.000")+" [ERROR] 'plain' the merger failed\n")},
		"a value of a shared finding": {logs, "~/work/a.log", func(s *site) {
			file("work/a.log", stamp+" ERROR merger.service: Failed to start\n")(s)
			file("work/b.log", stamp+" ERROR motd.service: Failed to start\n")(s)
		}},
		"command": {`command = [{name = "deal", args = ["/bin/echo", "ERROR the merger failed"]}]`, "deal", func(*site) {}},
		"probe":   {`probe = [{name = "merger", pid_file = "absent.pid"}]`, "merger", func(*site) {}},
	}
	const model = "\nmodel = {name = 'm', url = 'SERVER/model/v1'}\ndigest.schedule = 'nightly'\n"
	outlets := func(s *site, plant func(*site)) map[string]string {
		putFile(s.t, filepath.Join(s.home, "work", "quiet.log"), "")
		s.exits(0, "scan", "--now", time.Now().Add(-48*time.Hour).Format(time.RFC3339)) // so that a digest is due
		plant(s)
		s.exits(0, "scan")
		tools := s.overMCP(filepath.Join(s.home, "work")) + s.overMCP(filepath.Join(s.home, marker))
		return map[string]string{"model": s.take("model"), "notifier": s.take("notifier"), "MCP": tools}
	}
	for name, source := range sources {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name != "log" && name != "claude" {
				testenv.Costly(t, "each source takes eight runs of the program")
			}
			public := newSite(t, source.settings+model)
			sent := outlets(public, source.plant)
			assert.Contains(t, fmt.Sprint(sent), marker)
			assert.Contains(t, sent["notifier"], "DIGEST")

			private := newSite(t, fmt.Sprintf("%s%ssources.private = [%q]", source.settings, model, source.private))
			for outlet, sent := range outlets(private, source.plant) {
				assert.NotContains(t, sent, marker, outlet)
				assert.NotContains(t, sent, fmt.Sprintf("%x", marker)[:8], "%s names the session's id", outlet)
			}
		})
	}
	t.Run("fleet", func(t *testing.T) {
		testenv.Costly(t, "each source joins a fleet")
		server := pgtest.Start(t)
		share := func(name, private string) string {
			s := newSite(t, fmt.Sprintf("%s\nsources.private = [%q]\nfleet.url = %q", sources[name].settings, private, server.URL(pgtest.Hub, "snagwatch")))
			sources[name].plant(s)
			s.exits(0, "scan", "--host", "one")
			visitor := newMachine(t, "--fleet", server.URL(pgtest.Hub, "snagwatch"))
			defer visitor.exits(0, "fleet", "forget", "one")
			return visitor.exits(0, "report", "--format", "json") + s.take("notifier")
		}
		for name, source := range sources {
			assert.NotContains(t, share(name, source.private), marker, name)
		}
		assert.Contains(t, share("log", "~/none"), marker)
	})
}
