// Package config reads the TOML config file, and names a mistake by its line.
//
// A key is a struct field. Its tags give its name, its default and its simple checks, as tags.go describes, and any other
// check is in the same file. Its entry in starter.toml is its only text for users: init writes that file, and
// docs/reference/config.md is generated from it.
package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// ErrInvalid matches every error that is mended by changing the config, a flag or the environment.
var ErrInvalid = errors.New("invalid config")

// invalidError keeps the words of ErrInvalid out of messages that already say what is wrong.
type invalidError struct{ error }

func (invalidError) Is(target error) bool { return target == ErrInvalid }
func (e invalidError) Unwrap() error      { return e.error }

func invalid(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

// Config is the whole config. docs/reference/config.md describes each key.
type Config struct {
	// Schedule is a cron expression or "@every DURATION".
	Schedule string `toml:"schedule" default:"@every 10m"`
	// CycleTimeout is each cycle's deadline. What is unread by then carries over.
	CycleTimeout Duration  `toml:"cycle_timeout" default:"5m"`
	Sources      Sources   `toml:"sources"`
	Redact       Redact    `toml:"redact"`
	Model        Model     `toml:"model"`
	Reports      Reports   `toml:"reports"`
	Digest       Digest    `toml:"digest"`
	Findings     Findings  `toml:"findings"`
	Fix          Fix       `toml:"fix"`
	Heartbeat    Heartbeat `toml:"heartbeat"`
	Fleet        Fleet     `toml:"fleet"`

	Repositories []Repository `toml:"repository"`

	Logs     []Log     `toml:"log"`
	Rules    []Rule    `toml:"rule"`
	Commands []Command `toml:"command"`
	Probes   []Probe   `toml:"probe"`
	Notify   []Notify  `toml:"notify"`
}

// Findings is about a finding's life.
type Findings struct {
	// QuietPeriod is how long after its last recorded occurrence a finding resolves by itself.
	QuietPeriod Duration `toml:"quiet_period" default:"7d"`
	// Retention is how long one is kept once it is over.
	Retention Duration `toml:"retention" default:"30d"`
}

// Sources says what is read.
type Sources struct {
	Paths []string `toml:"paths" path:"file"`
	// Agents says whether the agents' data under the home folder is read. If unset, it is when nothing else is named.
	Agents  *bool    `toml:"agents"`
	Exclude []string `toml:"exclude" path:"anywhere" syntax:"glob"`
	Private []string `toml:"private" path:"anywhere" syntax:"glob"`
}

// Redact holds the user's own regular expressions: what else to mask, and what to leave.
type Redact struct {
	Patterns []string `toml:"patterns" syntax:"regexp"`
	Keep     []string `toml:"keep" syntax:"regexp"`
}

// Reports is about the Markdown reports that watch saves.
type Reports struct {
	// Keep is how many dated reports stay.
	Keep int `toml:"keep" default:"100" min:"1"`
}

// Redactor returns the redactor for this config. Beside the built-in rules it masks the user's patterns, the models'
// keys, the forge's token, the notifiers' secrets, the fleet's password, the user's home folder and extraHomes.
func (c Config) Redactor(getenv func(string) string, extraHomes ...string) (*redact.Redactor, error) {
	empty := func(s string) bool { return s == "" }
	secrets := append(c.notifySecrets(getenv), maskedPageToken(getenv))
	secrets = append(secrets, maskedFleetPasswords(getenv)...)
	for _, name := range append(c.keyVariables(), c.tokenVariables()...) {
		secrets = append(secrets, getenv(name))
	}
	r, err := redact.New(redact.Options{
		Homes:    slices.DeleteFunc(append([]string{Home(getenv)}, extraHomes...), empty),
		Values:   slices.DeleteFunc(secrets, empty),
		Patterns: c.Redact.Patterns,
		Keep:     c.Redact.Keep,
	})
	if err != nil {
		return nil, invalid("the [redact] section of the config: %w", err)
	}
	return r, nil
}
