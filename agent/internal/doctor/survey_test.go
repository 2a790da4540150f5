//go:build unix

package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func touch(t *testing.T, dir string, age time.Duration, names ...string) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, nil, 0o600))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	}
}

func TestSurveyBecomesAConfig(t *testing.T) {
	dir := t.TempDir()
	touch(t, dir, 0, ".claude/projects/p/1.jsonl", ".claude/projects/p/2.jsonl", ".claude/settings.json", ".polypilot/crash.log", "moved/session-state/1/events.jsonl",
		"log/app.log", "log/dpkg.log", "log/syslog", "log/notes.txt", "log/new\nline.log", `log/a "b" [$1]/web.log`, "log/too/deep/x.log")
	touch(t, dir, 2*liveFor, "log/old.log", `log/a "b" [$1]/idle.log`)
	getenv := func(name string) string { return map[string]string{"COPILOT_HOME": dir + "/moved"}[name] }
	found := Survey{Home: dir, Getenv: getenv, LogFolders: []string{dir + "/log", dir + "/none"}, Now: time.Now()}.Find()
	require.Equal(t, Found{
		Agents: []diagnostics.Place{
			{Agent: "copilot", Path: dir + "/moved", Files: 1}, {Agent: "claude", Path: dir + "/.claude", Files: 2}, {Agent: "polypilot", Path: dir + "/.polypilot", Files: 1},
		},
		Logs:    []string{dir + "/log/app.log", dir + "/log/syslog", dir + `/log/a "b" [[]$1]/*.log`},
		LeftOut: map[string]int{installer: 1, stale: 1, unnamable: 1},
	}, found)

	require.NoError(t, os.WriteFile(dir+"/c.toml", []byte(found.Config()), 0o600))
	got, err := config.Load(dir+"/c.toml", getenv)
	require.NoError(t, err)
	want := config.Default()
	want.Sources = config.Sources{Paths: found.Logs, Agents: new(true)}
	require.Equal(t, want, got)
	require.Contains(t, found.Config(), "#   claude     2 files in ")
	require.Equal(t, config.Starter, Found{}.Config())
}

func TestSurveyCountsWhatIsOverTheLimit(t *testing.T) {
	dir := t.TempDir()
	for i := range maxLogPaths + 2 {
		touch(t, dir, 0, fmt.Sprintf("%d/app.log", i))
	}
	found := Survey{LogFolders: []string{dir}, Now: time.Now()}.Find()
	require.Len(t, found.Logs, maxLogPaths)
	require.Equal(t, map[string]int{overflow: 2}, found.LeftOut)
}

func TestAFileThatMayNotBeRead(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root may read anything")
	}
	dir := t.TempDir()
	touch(t, dir, 0, "app.log", "auth.log")
	require.NoError(t, os.Chmod(dir+"/auth.log", 0))
	require.Equal(t, Found{Logs: []string{dir + "/app.log"}, LeftOut: map[string]int{denied: 1}}, Survey{LogFolders: []string{dir}, Now: time.Now()}.Find())

	unopened := func(context.Context) (*report.Report, error) {
		return &report.Report{Sources: []diagnostics.Reading{{Path: redact.Const("~/auth.log"), Format: "text"}}}, nil
	}
	examine(t, Exam{Home: dir, DryRun: unopened}, "", nil).require(t, Source, Failed, "permission denied")
}

func TestAnAcceptedOfferTurnsTheModelOn(t *testing.T) {
	for _, offer := range config.Subscriptions() {
		path := filepath.Join(t.TempDir(), "config.toml")
		require.NoError(t, Found{Model: offer}.WriteConfig(path, false))
		cfg, err := config.Load(path, func(string) string { return "" })
		require.NoError(t, err)
		require.NoError(t, cfg.Validate())
		require.Equal(t, offer.Name, cfg.Model.Name)
		require.Equal(t, offer.Provider, cfg.Model.Provider)
	}
}
