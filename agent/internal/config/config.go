// Package config reads the TOML config file, and names a mistake by its line.
package config

import "time"

// Config is the whole config. docs/config.md describes each key.
type Config struct {
	// Schedule is a cron expression or "@every DURATION".
	Schedule string `toml:"schedule"`
	// CycleTimeout is each cycle's deadline. What is unread by then carries over.
	CycleTimeout Duration `toml:"cycle_timeout"`
	Sources      Sources  `toml:"sources"`
	Redact       Redact   `toml:"redact"`
	Model        Model    `toml:"model"`
	Reports      Reports  `toml:"reports"`
}

// Sources says what is read. Load expands "~" and makes paths absolute, from the config file's folder.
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
	URL  string `toml:"url"`
	// KeyEnv names the environment variable that holds the key.
	KeyEnv  string   `toml:"key_env"`
	Timeout Duration `toml:"timeout"`
	Retries int      `toml:"retries"`
	// PromptTokens and AnswerTokens bound one request.
	PromptTokens int `toml:"prompt_tokens"`
	AnswerTokens int `toml:"answer_tokens"`
	// LimitField is the request field that carries AnswerTokens: auto, max_tokens or max_completion_tokens.
	LimitField string `toml:"limit_field"`
	// DailyCalls and DailyTokens bound one UTC day.
	DailyCalls  int   `toml:"daily_calls"`
	DailyTokens int64 `toml:"daily_tokens"`
}

// Reports is about the Markdown reports that watch saves.
type Reports struct {
	// Keep is how many dated reports stay.
	Keep int `toml:"keep"`
}

// Duration is written like "90s", "10m" or "7d".
type Duration struct{ time.Duration }
