package fleet_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/cli"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// asProgram makes the test binary snagwatch itself. asHosts makes it run the cycles of the hosts in a list of folders,
// without end, since no schedule is shorter than a minute.
const asProgram, asHosts = "FLEET_AS_PROGRAM", "FLEET_AS_HOSTS"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main())
	}
	if folders := os.Getenv(asHosts); folders != "" {
		for _, dir := range filepath.SplitList(folders) {
			go cycleForever(dir)
		}
		_, _ = io.Copy(io.Discard, os.Stdin) // until the test is gone
		return
	}
	defer sharedServer.Stop()
	m.Run()
}

// sharedServer is for the tests that neither crash a server nor change its roles.
var sharedServer = pgtest.Shared{Settings: []string{"max_connections=220"}}

func optionsIn(dir string) agent.Options {
	return agent.Options{ConfigFile: filepath.Join(dir, "config.toml"), StateDir: filepath.Join(dir, "state"), ThisHost: true, Brief: true}
}

func cycleForever(dir string) {
	a, err := agent.Open(optionsIn(dir))
	for err == nil {
		var rep *report.Report
		began := time.Now()
		if rep, err = a.RunOnce(context.Background()); err == nil && rep.Fleet.Refused {
			err = errors.New(rep.Fleet.Error.String())
		}
		time.Sleep(time.Second + min(2*time.Since(began), 20*time.Second)) // so that a slow machine is not swamped
	}
	fmt.Println(filepath.Base(dir), "gave up:", err)
}

// world is a fleet's database, and a server that plays the model and takes notifications.
type world struct {
	t        testing.TB
	server   *pgtest.Server
	database string
	db       *sql.DB
	peer     string
	// said is the output of the processes that run hosts, which is empty while all is well.
	said *os.File
	// began is when the logs' first lines are dated.
	began time.Time

	mu sync.Mutex
	// asked holds the prompts for an explanation, askedForFix counts the others, and told holds the notifications.
	asked, told []string
	askedForFix int
	fix         string
	// dead holds the keys of the workers that were killed. hold, unless it is nil, is called before each answer.
	dead map[string]bool
	hold func()
}

func newWorld(t testing.TB, server *pgtest.Server) *world {
	w := &world{t: t, server: server, database: server.NewDatabase(), dead: map[string]bool{}, began: time.Now().UTC().Add(-20 * time.Hour)}
	w.db = server.Connect(pgtest.Admin, w.database)
	peer := httptest.NewServer(w)
	t.Cleanup(peer.Close)
	w.peer = peer.URL
	return w
}

var ownLine = regexp.MustCompile(`(?m)^e1( \(.*?\))?: (.*)$`)

func (w *world) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	answer, hold := w.take(r, body)
	if hold != nil {
		hold()
	}
	content, _ := json.Marshal(answer)
	_, _ = fmt.Fprintf(out, `{"choices":[{"message":{"content":%s}}]}`, content)
}

func (w *world) take(r *http.Request, body []byte) (answer string, hold func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	prompt := gjson.GetBytes(body, "messages.1.content").String()
	switch {
	case w.dead[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]:
		return "", nil
	case prompt == "":
		w.told = append(w.told, r.URL.Path+" "+r.Header.Get("Title")+" "+string(body))
		return "", nil
	case bytes.Contains(body, []byte("need_files")):
		w.askedForFix++
		return w.fix, w.hold
	}
	w.asked = append(w.asked, prompt)
	return fmt.Sprintf(`{"quotes":[{"evidence":"e1","text":%q}],"cause":"It broke.","next_step":"Mend it.","confidence":"low"}`,
		ownLine.FindStringSubmatch(prompt)[2]), w.hold
}

func (w *world) heard() (asked, told []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.asked), slices.Clone(w.told)
}

// duties turn on the model and a notifier.
func (w *world) duties() string {
	return fmt.Sprintf("model.name = 'm'\nmodel.url = %q\nmodel.more_rounds = 0\nmodel.daily_reviews = 0\nnotify = [{type = 'ntfy', url = '%[1]s/topic'}]", w.peer)
}

func (w *world) count(query string) (n int) {
	w.t.Helper()
	require.NoError(w.t, w.db.QueryRow(query).Scan(&n))
	return n
}

func (w *world) exec(statement string) {
	w.t.Helper()
	_, err := w.db.Exec(statement)
	require.NoError(w.t, err)
}

// everything returns all that the database holds, as text.
func (w *world) everything() (text string) {
	w.t.Helper()
	require.NoError(w.t, w.db.QueryRow(`SELECT schema_to_xml('public', false, false, '')::text`).Scan(&text))
	return text
}

// host is a machine: a home folder with a config, logs and a state folder.
type host struct {
	*world
	name, dir, url string
	env            []string
	lines          int
}

// host returns one that reads its *.log files. With no login it is in no fleet.
func (w *world) host(name, login string, settings ...string) *host {
	h := &host{world: w, name: name, dir: filepath.Join(w.t.TempDir(), name)}
	require.NoError(w.t, os.Mkdir(h.dir, 0o700))
	h.env = []string{"HOME=" + h.dir, "PATH=/usr/bin:/bin", "TZ=UTC", "SNAGWATCH_FLEET_PASSWORD=" + pgtest.Password, "GORACE=atexit_sleep_ms=0"}
	h.configure(login, settings...)
	return h
}

func (h *host) configure(login string, settings ...string) {
	lines := []string{`sources.paths = ["*.log"]`}
	if login != "" {
		h.url = h.server.URL(login, h.database)
		lines = append(lines, fmt.Sprintf("fleet.url = %q\nfleet.host = %q", h.url, h.name))
	}
	require.NoError(h.t, os.WriteFile(optionsIn(h.dir).ConfigFile, []byte(strings.Join(append(lines, settings...), "\n")), 0o600))
}

// log appends each message n times. Faults of different hours are different incidents.
func (h *host) log(file string, hour, n int, messages ...string) {
	var text strings.Builder
	for range n {
		for _, message := range messages {
			h.lines++
			at := h.began.Add(time.Duration(hour)*time.Hour + time.Duration(h.lines)*time.Microsecond)
			fmt.Fprintf(&text, "%s ERROR %s\n", at.Format("2006-01-02T15:04:05.000000Z"), message)
		}
	}
	f, err := os.OpenFile(filepath.Join(h.dir, file), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(h.t, err)
	_, err = f.WriteString(text.String())
	f.Close()
	require.NoError(h.t, err)
}

func self(t testing.TB) string {
	path, err := os.Executable()
	require.NoError(t, err)
	return path
}

func (h *host) command(args ...string) *exec.Cmd {
	o := optionsIn(h.dir)
	cmd := exec.Command(self(h.t), append(args, "--config", o.ConfigFile, "--state", o.StateDir)...)
	cmd.Dir, cmd.Env = h.dir, append(slices.Clone(h.env), asProgram+"=1")
	return cmd
}

// run requires this exit code of snagwatch, and returns its output, and its errors after that.
func (h *host) run(code int, args ...string) string {
	h.t.Helper()
	var out, errs strings.Builder
	cmd := h.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	_ = cmd.Run() // the exit code says it
	require.Equal(h.t, code, cmd.ProcessState.ExitCode(), "%s: %v\n%s%s", h.name, args, &out, &errs)
	if code == 0 {
		return out.String()
	}
	return out.String() + errs.String()
}

func decoded[T any](h *host, args ...string) *T {
	h.t.Helper()
	r, err := redact.New(redact.Options{})
	require.NoError(h.t, err)
	result := new(T)
	require.NoError(h.t, r.Unmarshal([]byte(h.run(0, append(args, "--format", "json")...)), result))
	return result
}

func (h *host) scan(args ...string) *report.Report {
	h.t.Helper()
	return decoded[report.Report](h, append([]string{"scan"}, args...)...)
}

func (h *host) report(args ...string) *report.Report {
	h.t.Helper()
	return decoded[report.Report](h, append([]string{"report"}, args...)...)
}

// counts returns a report's findings by title.
func counts(rep *report.Report) map[string]int {
	byTitle := map[string]int{}
	for _, f := range rep.Findings {
		byTitle[f.Title.String()] += int(f.Count)
	}
	return byTitle
}

func titled(t testing.TB, rep *report.Report, title string) report.Finding {
	t.Helper()
	at := slices.IndexFunc(rep.Findings, func(f report.Finding) bool { return f.Title.String() == title })
	require.NotEqual(t, -1, at, "%q is not in %v", title, counts(rep))
	return rep.Findings[at]
}
