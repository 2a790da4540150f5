package faults

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent"
)

// site is a scratch home folder, with logs under logs/, and the way to run snagwatch on it.
type site struct {
	t           *testing.T
	home, state string
	// program is the command up to snagwatch's own arguments, and env is what it gets beside HOME and PATH.
	program, env []string
	// date is the machine's, unless it is zero.
	date time.Time
	// logged counts the errors written to the logs, by message.
	logged map[string]int64
	lines  int
}

func newSite(t *testing.T, config ...string) *site {
	s := &site{t: t, home: t.TempDir(), state: filepath.Join(t.TempDir(), "state"), program: []string{self(t)}, logged: map[string]int64{}}
	s.configure(config...)
	require.NoError(t, os.Mkdir(s.path("logs"), 0o700))
	return s
}

const configFile = ".config/snagwatch/config.toml"

func (s *site) configure(lines ...string) {
	require.NoError(s.t, os.RemoveAll(s.path(configFile)))
	s.append(configFile, "sources.paths = ['~/logs']\nsources.agents = true\n"+strings.Join(lines, "\n")+"\n")
}

// withState is the same site with another state folder.
func (s *site) withState(dir string) *site {
	other := *s
	other.state = dir
	return &other
}

// under is the same site with snagwatch run by another command.
func (s *site) under(command ...string) *site {
	other := *s
	other.program = slices.Concat(command, s.program)
	return &other
}

func (s *site) path(name string) string { return filepath.Join(s.home, name) }

func (s *site) now() time.Time {
	if s.date.IsZero() {
		return time.Now().UTC()
	}
	return s.date
}

func (s *site) append(name, text string) {
	require.NoError(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	file, err := os.OpenFile(s.path(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(s.t, err)
	_, err = file.WriteString(text)
	require.NoError(s.t, err)
	require.NoError(s.t, file.Close())
	if !s.date.IsZero() {
		require.NoError(s.t, os.Chtimes(s.path(name), s.date, s.date))
	}
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.program[0], slices.Concat(s.program[1:], args, []string{"--state", s.state})...)
	cmd.Env = append([]string{asProgram + "=1", "HOME=" + s.home, "PATH=" + os.Getenv("PATH"), "TZ=UTC", "GORACE=atexit_sleep_ms=0"}, s.env...)
	cmd.Env = append(cmd.Env, "GOCOVERDIR="+os.Getenv("GOCOVERDIR")) // without it, go test -cover has the program warn
	if !s.date.IsZero() {
		cmd.Env = append(cmd.Env, dateVariable+"="+s.date.Format(time.RFC3339))
	}
	return cmd
}

// outcome is how a command ended.
type outcome struct {
	stdout, stderr string
	code           int
}

func (s *site) try(args ...string) outcome {
	var stdout, stderr bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(s.t, cmd.Start())
	_ = cmd.Wait() // the code says it
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (s *site) run(args ...string) outcome {
	s.t.Helper()
	o := s.try(args...)
	require.Zero(s.t, o.code, "snagwatch %v: %s%s", args, o.stderr, o.stdout)
	return o
}

// finding is the part of a report's finding that these tests look at.
type finding struct {
	ID, Kind, Title, Status string
	Count                   int64
}

type findings []finding

func (s *site) findings(args ...string) findings {
	s.t.Helper()
	var report struct{ Findings findings }
	require.NoError(s.t, json.Unmarshal([]byte(s.run(append(args, "--format", "json")...).stdout), &report))
	return report.Findings
}

// counts are by kind and id.
func (all findings) counts() map[string]int64 {
	counts := map[string]int64{}
	for _, f := range all {
		counts[f.Kind+" "+f.ID] = f.Count
	}
	return counts
}

// requireCounted checks that each error that was logged is counted once.
func (s *site) requireCounted(all findings) {
	s.t.Helper()
	counted := map[string]int64{}
	for _, f := range all {
		if f.Kind == "log.error" {
			counted[f.Title] += f.Count
		}
	}
	require.NotEmpty(s.t, s.logged)
	require.Equal(s.t, s.logged, counted)
}

// journal is the log of a watch.
type journal struct {
	mu   sync.Mutex
	text strings.Builder
}

func (j *journal) Write(line []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(line)
}

// take returns what was logged since it was last called.
func (j *journal) take() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer j.text.Reset()
	return j.text.String()
}

// watch starts the schedule in this process, until the test ends.
func (s *site) watch() (*agent.Agent, *journal) {
	log, env := &journal{}, map[string]string{"HOME": s.home}
	a, err := agent.Open(agent.Options{
		// No pass comes at a cycle's instant, where either could wait for the other on a clock that an open connection holds still.
		PollEvery: 4*time.Minute + time.Microsecond,
		StateDir:  s.state, Getenv: func(name string) string { return env[name] }, Log: slog.New(slog.NewTextHandler(log, nil)),
	})
	require.NoError(s.t, err)
	require.NoError(s.t, a.Start(s.t.Context()))
	s.t.Cleanup(func() { assert.NoError(s.t, a.Close()) })
	return a, log
}

// pass moves a fake clock on, and returns when the cycles that came due have finished.
func (s *site) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
	s.date = time.Now().UTC()
}
