// Package demo lays out a home folder of recorded sessions and logs, or a program with a bug, and a scripted model, for
// the real pipeline to run on.
//
// The recordings' dates, project names and some prompts were changed so that they make up one morning on one machine.
package demo

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
)

// A folder named dot-x stands for .x, which tools that copy source trees tend to leave out.
//
//go:embed recordings
var recordings embed.FS

const (
	sourcesConfig = "[sources]\nagents = true\npaths = ['~/logs']\n"
	// scriptedConfig keeps every finding but the incident that the script can answer from reaching the model.
	scriptedConfig = "private = ['~/.claude', '~/.codex', '~/.copilot', '~/.polypilot']\n[model]\nname = %q\nurl = %q\n"
)

// Stage is a temporary home folder with a config of its own.
type Stage struct {
	Home, ConfigFile, StateDir string
	// Now is the instant as of which the recordings are to be judged. Times in them that name no zone are UTC.
	Now   time.Time
	model *http.Server
}

// Open sets the stage. If scripted, its config names a model on loopback that knows one answer.
func Open(scripted bool) (*Stage, error) {
	home, err := os.MkdirTemp("", "snagwatch-demo-")
	if err != nil {
		return nil, fmt.Errorf("make the demo's temporary folder: %w", err)
	}
	s := &Stage{
		Home:       home,
		ConfigFile: filepath.Join(home, "config.toml"),
		StateDir:   filepath.Join(home, "state"),
		Now:        time.Date(2026, time.December, 18, 10, 5, 12, 0, time.UTC),
	}
	if err := s.set(scripted); err != nil {
		return nil, errors.Join(fmt.Errorf("set up the demo: %w", err), s.Close())
	}
	return s, nil
}

func (s *Stage) set(scripted bool) error {
	if err := fs.WalkDir(recordings, "recordings", s.unpack); err != nil {
		return err
	}
	settings := sourcesConfig
	if scripted {
		server, url, err := serveScript(scriptedAnswer)
		if err != nil {
			return err
		}
		s.model = server
		settings += fmt.Sprintf(scriptedConfig, scriptedName, url)
	}
	return os.WriteFile(s.ConfigFile, []byte(settings), 0o600)
}

func (s *Stage) unpack(name string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	path := filepath.Join(s.Home, strings.ReplaceAll(strings.TrimPrefix(name, "recordings"), "/dot-", "/."))
	if entry.IsDir() {
		return os.MkdirAll(path, 0o700)
	}
	content, err := recordings.ReadFile(name)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return err
	}
	// Before every recorded event, so that neither today's date nor a file's own time passes for activity.
	written := s.Now.Add(-3 * time.Hour)
	return os.Chtimes(path, written, written)
}

// Environment returns one that holds only the stage's home folder and, if a real model is chosen, its key.
func (s *Stage) Environment(model config.Choice, getenv func(string) string) func(string) string {
	env := map[string]string{"HOME": s.Home}
	if model != (config.Choice{}) {
		cfg := config.Default()
		cfg.Choose(model)
		env[cfg.Model.KeyVariable()] = getenv(cfg.Model.KeyVariable())
	}
	return func(name string) string { return env[name] }
}

// Remark returns what a report on the recordings says of itself. With scripted, the script wrote its explanation.
func Remark(scripted bool) string {
	remark := "This is a demo on recorded sessions, so its commands and paths do not apply to this machine. "
	if scripted {
		remark += "The explanation is scripted: no real model was asked. "
	}
	return remark + "For your own sessions, run `snagwatch scan`."
}

// Close stops the scripted model and removes the folder.
func (s *Stage) Close() error {
	var err error
	if s.model != nil {
		err = s.model.Close()
	}
	return errors.Join(err, os.RemoveAll(s.Home))
}
