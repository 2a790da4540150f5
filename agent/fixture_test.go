package agent_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/report"
)

// childVariable makes the test binary scan the fixture in that folder once, as a process of its own.
const childVariable = "AGENT_TEST_CHILD"

func TestMain(m *testing.M) {
	root := os.Getenv(childVariable)
	if root == "" {
		goleak.VerifyTestMain(m)
		return
	}
	a, err := agent.Open(optionsUnder(root))
	if err == nil {
		_, err = a.RunOnce(context.Background())
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// fixture is a scratch folder with a home, a config that names app.log, and a state folder that is yet to be made.
type fixture struct {
	agent.Options
	t      *testing.T
	root   string
	lines  int
	mu     sync.Mutex
	logged strings.Builder
}

func optionsUnder(root string) agent.Options {
	home := filepath.Join(root, "home")
	env := map[string]string{"HOME": home, "USERPROFILE": home}
	return agent.Options{
		ConfigFile: filepath.Join(root, "config.toml"), StateDir: filepath.Join(root, "state"),
		Getenv: func(name string) string { return env[name] },
	}
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, root: t.TempDir()}
	f.Options = optionsUnder(f.root)
	f.Log = slog.New(slog.NewTextHandler(f, nil))
	f.configure(`sources.paths = ["app.log"]`)
	return f
}

// Write receives the agent's log.
func (f *fixture) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.logged.Write(line)
}

func (f *fixture) log() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.logged.String()
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

func (f *fixture) configure(lines ...string) {
	require.NoError(f.t, os.WriteFile(f.ConfigFile, []byte(strings.Join(lines, "\n")), 0o600))
}

func (f *fixture) append(name, text string) {
	require.NoError(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	file, err := os.OpenFile(f.path(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(f.t, err)
	_, err = file.WriteString(text)
	require.NoError(f.t, err)
	require.NoError(f.t, file.Close())
}

// fail appends n error lines to a log. No two have the same time, so no log is taken for a copy of another.
func (f *fixture) fail(name, message string, n int) {
	var text strings.Builder
	for range n {
		f.lines++
		fmt.Fprintf(&text, "2026-01-01T10:00:00.%06dZ ERROR %s\n", f.lines, message)
	}
	f.append(name, text.String())
}

func (f *fixture) open() *agent.Agent {
	a, err := agent.Open(f.Options)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { assert.NoError(f.t, a.Close()) })
	return a
}

func (f *fixture) scan() *report.Report {
	f.t.Helper()
	rep, err := f.open().RunOnce(f.t.Context())
	require.NoError(f.t, err)
	return rep
}

// saved returns the contents of the state folder, by relative path.
func (f *fixture) saved() map[string]string {
	files := map[string]string{}
	require.NoError(f.t, fs.WalkDir(os.DirFS(f.StateDir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(f.StateDir, name))
		if errors.Is(err, fs.ErrNotExist) { // a running cycle has closed its database
			return nil
		}
		files[name] = string(data)
		return err
	}))
	return files
}

func total(rep *report.Report) (n int) {
	for _, f := range rep.Findings {
		n += int(f.Count)
	}
	return n
}
