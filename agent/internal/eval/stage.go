package eval

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/snagwatch/snagwatch/agent/internal/config"
)

// asOf is when the built-in cases are judged. Everything in them happens in the hour before.
var asOf = time.Date(2026, time.March, 9, 11, 0, 0, 0, time.UTC)

// The cycle's deadline is far off, so that only the model's own timeout ends a request.
const stageConfig = "cycle_timeout = '24h'\n[sources]\nagents = true\npaths = ['~/logs/**']\n"

// Stage is a temporary home folder that holds one case, with a config and a state folder of its own.
type Stage struct {
	ConfigFile, StateDir string
	// Now is the instant as of which it is to be judged. Times in it that name no zone are UTC.
	Now time.Time
	// Getenv has the stage's home folder and the model's key, and nothing else.
	Getenv    func(string) string
	dir, home string
}

// newStage leaves the model out of a fix's config: that set measures the fix, and explaining would only add time.
func newStage(c Case, cfg config.Config, getenv func(string) string) (Stage, error) {
	model := cfg.Model
	dir, err := os.MkdirTemp("", "snagwatch-eval-")
	if err != nil {
		return Stage{}, fmt.Errorf("make a temporary folder: %w", err)
	}
	s := Stage{ConfigFile: filepath.Join(dir, "config.toml"), StateDir: filepath.Join(dir, "state"), Now: asOf, dir: dir, home: filepath.Join(dir, "home")}
	if !c.Now.IsZero() {
		s.Now = c.Now.UTC()
	}
	env := map[string]string{model.KeyVariable(): getenv(model.KeyVariable()), "HOME": s.home, "USERPROFILE": s.home}
	s.Getenv = func(name string) string { return env[name] }

	// A review is of warnings that no rule covers, which is not what is measured.
	model.DailyReviews = 0
	var table []byte
	if c.Set != Fixes {
		table, err = modelTable(model)
	}
	masks, unencoded := toml.Marshal(map[string]config.Redact{"redact": cfg.Redact})
	err = errors.Join(err, unencoded, os.WriteFile(s.ConfigFile, slices.Concat([]byte(stageConfig), masks, table), 0o600))
	for _, file := range c.files {
		err = errors.Join(err, s.write(file.Name, file.Data))
	}
	if err != nil {
		return Stage{}, errors.Join(fmt.Errorf("lay out the case: %w", err), os.RemoveAll(dir))
	}
	return s, nil
}

// write dates a file before its own lines, so that neither today's date nor the file's time passes for activity.
func (s Stage) write(name string, data []byte) error {
	if err := txtar.Write(&txtar.Archive{Files: []txtar.File{{Name: name, Data: data}}}, s.home); err != nil {
		return err
	}
	written := s.Now.Add(-time.Hour)
	return os.Chtimes(filepath.Join(s.home, name), written, written)
}

// modelTable writes the settings as a config's [model] table, whatever keys that has.
func modelTable(model config.Model) ([]byte, error) {
	var keys map[string]any
	text, err := toml.Marshal(model)
	if err == nil {
		err = toml.Unmarshal(text, &keys)
	}
	if err != nil {
		return nil, err
	}
	keys["timeout"] = model.Timeout.String()
	return toml.Marshal(map[string]any{"model": keys})
}
