// Package config reads the TOML config file, and names a mistake by its line.
package config

import (
	"errors"
	"fmt"
	"slices"
	"time"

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
	Schedule string `toml:"schedule"`
	// CycleTimeout is each cycle's deadline. What is unread by then carries over.
	CycleTimeout Duration  `toml:"cycle_timeout"`
	Sources      Sources   `toml:"sources"`
	Redact       Redact    `toml:"redact"`
	Model        Model     `toml:"model"`
	Reports      Reports   `toml:"reports"`
	Digest       Digest    `toml:"digest"`
	Findings     Findings  `toml:"findings"`
	Fix          Fix       `toml:"fix"`
	Heartbeat    Heartbeat `toml:"heartbeat"`
	Fleet        Fleet     `toml:"fleet"`

	Logs     []Log     `toml:"log"`
	Rules    []Rule    `toml:"rule"`
	Commands []Command `toml:"command"`
	Probes   []Probe   `toml:"probe"`
	Notify   []Notify  `toml:"notify"`
}

// Findings is about a finding's life.
type Findings struct {
	// QuietPeriod is how long after its last recorded occurrence a finding resolves by itself.
	QuietPeriod Duration `toml:"quiet_period"`
	// Retention is how long one is kept once it is over.
	Retention Duration `toml:"retention"`
}

// Sources says what is read. Load expands "~" and makes Paths absolute, from the config file's folder. A glob in
// Exclude or Private that is relative, and does not start with "./" or "../", gains a leading "**/".
type Sources struct {
	Paths []string `toml:"paths"`
	// Agents says whether the agents' data under the home folder is read. If unset, it is when nothing else is named.
	Agents  *bool    `toml:"agents"`
	Exclude []string `toml:"exclude"`
	Private []string `toml:"private"`
}

// Redact holds the user's own regular expressions: what else to mask, and what to leave.
type Redact struct {
	Patterns []string `toml:"patterns"`
	Keep     []string `toml:"keep"`
}

// Model says which model explains findings. It is off while Name is empty.
type Model struct {
	Name string `toml:"name"`
	// Provider, URL and KeyEnv may be empty. [Model.Server], [Model.BaseURL] and [Model.KeyVariable] give those in force.
	Provider Provider `toml:"provider"`
	URL      string   `toml:"url"`
	KeyEnv   string   `toml:"key_env"`
	// APIVersion selects one of Azure's dated APIs in place of its v1.
	APIVersion string   `toml:"api_version"`
	Timeout    Duration `toml:"timeout"`
	Retries    int      `toml:"retries"`
	// PromptTokens and AnswerTokens bound one request.
	PromptTokens int `toml:"prompt_tokens"`
	AnswerTokens int `toml:"answer_tokens"`
	// LimitField is the request field that carries AnswerTokens: auto, max_tokens or max_completion_tokens.
	LimitField string `toml:"limit_field"`
	// ResponseFormat is how the answer's shape is asked for: auto, json_schema, json_object or none.
	ResponseFormat string      `toml:"response_format"`
	Temperature    Temperature `toml:"temperature"`
	// ReasoningEffort is auto, unset, or a value to send as it is.
	ReasoningEffort string `toml:"reasoning_effort"`
	// ContextTokens is the size of the server's context, or 0 for the provider's usual one.
	ContextTokens int `toml:"context_tokens"`
	// InputPrice and OutputPrice are for a million tokens.
	InputPrice  float64 `toml:"input_price"`
	OutputPrice float64 `toml:"output_price"`
	// DailyCalls and DailyTokens bound one UTC day.
	DailyCalls  int   `toml:"daily_calls"`
	DailyTokens int64 `toml:"daily_tokens"`
	// MoreRounds is how often the model may ask for more evidence about one incident.
	MoreRounds int `toml:"more_rounds"`
	// DailyReviews is how many of a day's calls may go to reviews of what no rule covers.
	DailyReviews int `toml:"daily_reviews"`
	// Language is that of explanations and reworded checkpoints. If it is empty, none is asked for.
	Language string `toml:"language"`
}

// Reports is about the Markdown reports that watch saves.
type Reports struct {
	// Keep is how many dated reports stay.
	Keep int `toml:"keep"`
}

// Default returns the config that an empty file gives.
func Default() Config {
	return Config{
		Schedule:     "@every 10m",
		CycleTimeout: Duration{5 * time.Minute},
		Model: Model{
			Timeout:         Duration{2 * time.Minute},
			Retries:         2,
			PromptTokens:    4000,
			AnswerTokens:    2000,
			LimitField:      "auto",
			ResponseFormat:  "auto",
			Temperature:     "auto",
			ReasoningEffort: "auto",
			DailyCalls:      100,
			DailyTokens:     300_000,
			MoreRounds:      1,
			DailyReviews:    2,
		},
		Reports:  Reports{Keep: 100},
		Digest:   Digest{Schedule: "off"},
		Findings: Findings{QuietPeriod: Duration{7 * 24 * time.Hour}, Retention: Duration{30 * 24 * time.Hour}},
		Fix:      defaultFix(),
		Fleet:    Fleet{Presence: Always, Lease: Duration{time.Minute}},
	}
}

// Redactor returns the redactor for this config. Beside the built-in rules it masks the user's patterns, the models'
// keys, the forge's token, the notifiers' secrets, the fleet's password, the user's home folder and extraHomes.
func (c Config) Redactor(getenv func(string) string, extraHomes ...string) (*redact.Redactor, error) {
	empty := func(s string) bool { return s == "" }
	secrets := append(c.notifySecrets(getenv), getenv(c.Fix.Forge.TokenEnv), maskedPageToken(getenv))
	secrets = append(secrets, maskedFleetPasswords(getenv)...)
	for _, name := range c.keyVariables() {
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
