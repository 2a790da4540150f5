package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/verifytest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const fixBranch = "fix/session-analyzer-findings"

// shop is a buggy program on a forge, its crash in a log, and a model on loopback that knows the fix.
type shop struct {
	*forgetest.Forge
	t    *testing.T
	home string
	// files holds the program, and settings the config by dotted key.
	files, settings map[string]string
	env             []string

	mu sync.Mutex
	// answer is the model's to any request for a fix, and asked holds those requests.
	answer string
	asked  []string
}

func newShop(t *testing.T, language string, forge func(testing.TB) *forgetest.Forge) *shop {
	verifytest.Config(t) // skips on a machine with no sandbox
	path := "../internal/demo/programs/" + language + ".txtar"
	if language == "node" {
		path = "testdata/fix/node.txtar"
	}
	archive, err := txtar.ParseFile(path)
	require.NoError(t, err)
	command := strings.Fields(string(archive.Comment))
	testenv.Program(t, command[0])

	s := &shop{Forge: forge(t), t: t, home: t.TempDir(), files: map[string]string{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.env = []string{"HOME=" + s.home, "TMPDIR=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "GITHUB_TOKEN=" + s.Token, noExitDelay}
	s.settings = map[string]string{
		"sources.paths": `["shop.log"]`, "model.name": `"mock"`, "model.url": `"` + server.URL + `/v1"`,
		"fix.repository": `"` + s.CloneURL + `"`, "fix.forge.project": `"` + s.Project + `"`, "fix.forge.url": `"` + s.URL + `"`,
	}
	for _, file := range archive.Files {
		if name, ok := strings.CutPrefix(file.Name, "shop/"); ok {
			s.files[name] = string(file.Data)
		} else if file.Name == "answer.json" {
			s.answer = string(file.Data)
		} else {
			for line := range strings.Lines(string(file.Data)) {
				key, value, _ := strings.Cut(line, " = ")
				s.settings["fix.sandbox."+key] = strings.TrimSpace(value)
			}
		}
	}
	require.NoError(t, txtar.Write(archive, s.home))
	s.Push(forgetest.Base, "Add the shop", s.files)
	s.set(nil)

	crash := exec.Command(command[0], command[1:]...)
	crash.Dir, crash.Env = filepath.Join(s.home, "shop"), s.env
	if language == "go" { // the machine's build cache saves compiling the runtime once more
		cache, err := exec.Command("go", "env", "GOCACHE").Output()
		require.NoError(t, err)
		crash.Env = append(crash.Env, "GOCACHE="+strings.TrimSpace(string(cache)), "XDG_CONFIG_HOME="+os.DevNull)
	}
	printed, err := crash.CombinedOutput()
	require.Error(t, err, "the program must crash")
	s.write("shop.log", string(printed))
	return s
}

func (s *shop) write(name, content string) {
	require.NoError(s.t, os.MkdirAll(filepath.Dir(filepath.Join(s.home, name)), 0o700))
	require.NoError(s.t, os.WriteFile(filepath.Join(s.home, name), []byte(content), 0o700))
}

// set changes the config. Once the repository has a name, its keys go in a [[repository]], where its own come first.
func (s *shop) set(changes map[string]string) {
	maps.Copy(s.settings, changes)
	var text, table strings.Builder
	for key, value := range s.settings {
		own := repositoryKey(key)
		if strings.HasPrefix(key, "repository.") {
			own = key
		}
		if own == "" || s.settings["repository.name"] == "" {
			fmt.Fprintln(&text, key, "=", value)
		} else if own == key || s.settings[own] == "" {
			fmt.Fprintln(&table, strings.TrimPrefix(own, "repository."), "=", value)
		}
	}
	if table.Len() > 0 {
		text.WriteString("[[repository]]\n" + table.String())
	}
	s.write("c.toml", text.String())
}

func (s *shop) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	content := "no explanation"
	if strings.Contains(string(body), "need_files") {
		content, s.asked = s.answer, append(s.asked, string(body))
	}
	quoted, _ := json.Marshal(content)
	_, _ = fmt.Fprintf(out, `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":%s}}]}`, quoted)
}

// changeAnswer replaces text in the model's answer.
func (s *shop) changeAnswer(old, with string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	require.Contains(s.t, s.answer, old)
	s.answer = strings.Replace(s.answer, old, with, 1)
}

func (s *shop) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asked
}

func (s *shop) command(args ...string) *exec.Cmd {
	cmd := exec.Command("snagwatch", append(args, "--config", filepath.Join(s.home, "c.toml"), "--state", filepath.Join(s.home, "state"))...)
	cmd.Env = s.env
	return cmd
}

// try returns both streams, and the exit code.
func (s *shop) try(args ...string) (string, int) {
	cmd := s.command(args...)
	out, _ := cmd.CombinedOutput()
	s.t.Logf("$ snagwatch %s\n%s", strings.Join(args, " "), out)
	require.NotContains(s.t, string(out), s.Token)
	return string(out), cmd.ProcessState.ExitCode()
}

func (s *shop) exits(want int, args ...string) string {
	s.t.Helper()
	out, code := s.try(args...)
	require.Equal(s.t, want, code)
	return out
}

func (s *shop) run(args ...string) string {
	s.t.Helper()
	return s.exits(0, args...)
}

func decoded[T any](s *shop, args ...string) (result T) {
	s.t.Helper()
	out, err := s.command(append(args, "--format", "json")...).Output()
	require.NoError(s.t, err)
	r, err := redact.New(redact.Options{})
	require.NoError(s.t, err)
	require.NoError(s.t, r.Unmarshal(out, &result))
	return result
}

// fix returns the newest.
func (s *shop) fix() report.Fix {
	s.t.Helper()
	fixes := decoded[report.FixList](s, "fix", "list").Fixes
	require.NotEmpty(s.t, fixes)
	return fixes[len(fixes)-1]
}

// proposed scans and proposes.
func (s *shop) proposed() report.Fix {
	s.t.Helper()
	s.run("scan")
	s.run("fix", "propose")
	return s.fix()
}

func (s *shop) requireNothingPushed() {
	s.t.Helper()
	require.Equal(s.t, []string{forgetest.Base}, s.Branches())
	require.Len(s.t, s.Log(forgetest.Base), 1)
	require.Empty(s.t, s.Pulls())
}
