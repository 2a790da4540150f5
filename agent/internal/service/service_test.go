//go:build unix

package service

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

const awkward = `a b%h $HOME ${X} "q" 'r' \n <&> é;`

// fake stands in for systemctl and launchctl.
type fake struct {
	calls []string
	// fails is a verb that fails.
	fails string
	// loaded is whether launchd has the agent, and lingers how often it still says so after a bootout.
	loaded  bool
	lingers int
}

func (f *fake) control(_ context.Context, command ...string) error {
	line := strings.Join(command, " ")
	f.calls = append(f.calls, line)
	switch verb := command[1]; {
	case f.fails != "" && strings.Contains(line, " "+f.fails+" "):
		return errors.New("no bus")
	case verb == "print" && !f.loaded && f.lingers > 0:
		f.lingers--
	case verb == "print" && !f.loaded, verb == "bootstrap" && (f.loaded || f.lingers > 0):
		return errors.New("exit status 113")
	case verb == "bootstrap":
		f.loaded = true
	case verb == "bootout":
		f.loaded, f.lingers = false, 1
	}
	return nil
}

func open(t *testing.T, goos string) (Service, *fake) {
	env, f := map[string]string{"HOME": t.TempDir()}, new(fake)
	s, err := New(goos, func(name string) string { return env[name] }, f.control)
	require.NoError(t, err)
	return s, f
}

var plain = Definition{Command: []string{"/usr/bin/snagwatch", "watch"}}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("systemd is Linux's")
	}
	analyze := testenv.Program(t, "systemd-analyze")
	s, _ := open(t, "linux")
	program := filepath.Join(t.TempDir(), "my 100%h $bin", "snagwatch")
	require.NoError(t, os.Mkdir(filepath.Dir(program), 0o700))
	require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\n"), 0o700))
	require.NoError(t, s.Install(t.Context(), Definition{[]string{program, "watch", `/a b/%h/$HOME/"q"/\n`}, []Variable{{"CODEX_HOME", awkward}}}))
	verify := func(level string) (string, error) {
		cmd := exec.Command(analyze, "--user", "--man=no", "verify", s.File)
		cmd.Env = []string{"HOME=" + t.TempDir(), "XDG_RUNTIME_DIR=" + t.TempDir(), "SYSTEMD_LOG_LEVEL=" + level}
		said, err := cmd.CombinedOutput()
		return string(said), err
	}
	said, err := verify("notice")
	require.NoError(t, err, said)
	require.NotContains(t, said, unitName, "a setting that systemd ignores is only a warning")

	parsed, err := verify("debug")
	require.NoError(t, err)
	require.Contains(t, parsed, "Environment: CODEX_HOME="+awkward+"\n")
	// The dump quotes for a shell, and comes before $$ is turned into $.
	require.Contains(t, parsed, ` watch "/a b/%h/\$\$HOME/\"q\"/\\n"`)
	require.Contains(t, parsed, "Nice: 10")

	require.NoError(t, os.Remove(program))
	_, err = verify("notice")
	require.Error(t, err, "verify must have been looking for this very program")
}

func TestPropertyListKeepsEveryWord(t *testing.T) {
	s, _ := open(t, "darwin")
	d := Definition{[]string{"/my bin/snagwatch", "watch", awkward}, []Variable{{"CODEX_HOME", awkward}}}
	text, err := s.Render(d)
	require.NoError(t, err)
	var list struct {
		Command []string `xml:"dict>array>string"`
		Keys    []string `xml:"dict>dict>key"`
		Values  []string `xml:"dict>dict>string"`
	}
	require.NoError(t, xml.Unmarshal([]byte(text), &list))
	require.Equal(t, d.Command, list.Command)
	require.Equal(t, []string{"CODEX_HOME", "SuccessfulExit"}, list.Keys)
	require.Equal(t, []string{awkward}, list.Values)
}

func TestSystemdInstallAndRemove(t *testing.T) {
	s, f := open(t, "linux")
	require.NoError(t, s.Install(t.Context(), plain))
	require.FileExists(t, s.File)
	for _, want := range []bool{true, false} {
		removed, err := s.Remove(t.Context())
		require.NoError(t, err)
		require.Equal(t, want, removed)
	}
	require.NoFileExists(t, s.File)
	require.Equal(t, []string{
		"systemctl --user enable " + s.File, "systemctl --user daemon-reload", "systemctl --user restart snagwatch.service",
		"systemctl --user disable --now snagwatch.service", "systemctl --user daemon-reload",
	}, f.calls)
}

func TestLaunchdWaitsForTheOldAgent(t *testing.T) {
	s, f := open(t, "darwin")
	for range 2 {
		require.NoError(t, s.Install(t.Context(), plain))
		require.Equal(t, fmt.Sprintf("launchctl bootstrap gui/%d %s", os.Getuid(), s.File), f.calls[len(f.calls)-1])
	}
	_, err := s.Remove(t.Context())
	require.NoError(t, err)
	require.False(t, f.loaded)
	require.NoFileExists(t, s.File)
}

func TestFailuresLoseNothing(t *testing.T) {
	s, f := open(t, "linux")
	f.fails = "enable"
	require.ErrorContains(t, s.Install(t.Context(), plain), "did not start: no bus")
	f.fails = "disable"
	_, err := s.Remove(t.Context())
	require.ErrorContains(t, err, "no bus")
	require.FileExists(t, s.File)

	f.calls = nil
	require.NoError(t, os.WriteFile(s.File, []byte("mine"), 0o600))
	require.ErrorContains(t, s.Install(t.Context(), plain), "did not write")
	_, err = s.Remove(t.Context())
	require.ErrorContains(t, err, "did not write")
	text, _ := os.ReadFile(s.File)
	require.Equal(t, "mine", string(text))
	require.Empty(t, f.calls)
}

func TestRefusals(t *testing.T) {
	s, _ := open(t, "linux")
	for _, d := range []Definition{
		{Command: []string{"/bin/snagwatch", "a\nExecStartPre=/bin/false"}},
		{Command: []string{"/bin/snagwatch"}, Env: []Variable{{"PATH", "/\xff"}}},
		{Command: []string{"/o'brien/snagwatch"}},
	} {
		_, err := s.Render(d)
		require.Error(t, err, d)
	}
	_, err := New("windows", func(string) string { return "/home" }, nil)
	require.ErrorContains(t, err, "snagwatch scan")
	_, err = New("linux", func(string) string { return "" }, nil)
	require.ErrorContains(t, err, "set HOME")
}

func TestLocations(t *testing.T) {
	here, err := os.Getwd()
	require.NoError(t, err)
	env := map[string]string{
		"PATH": "/a:.::bin:/b", "CODEX_HOME": "codex", "CLAUDE_CONFIG_DIR": "/c", "COPILOT_HOME": "/p", "GEMINI_CLI_HOME": "/g",
		"OPENCODE_DB": "my.db", "XDG_DATA_HOME": "/d", "OPENAI_API_KEY": "key", "HTTPS_PROXY": "proxy",
	}
	require.ElementsMatch(t, []Variable{
		{"PATH", "/a:/b"}, {"CODEX_HOME", here + "/codex"}, {"CLAUDE_CONFIG_DIR", "/c"}, {"COPILOT_HOME", "/p"}, {"GEMINI_CLI_HOME", "/g"},
		{"OPENCODE_DB", "my.db"}, {"XDG_DATA_HOME", "/d"},
	}, Locations(func(name string) string { return env[name] }))
}
