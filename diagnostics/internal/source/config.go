package source

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// Config is a cycle's settings with their globs prepared.
type Config struct {
	Settings
	Policy Policy
	// logGlobs holds the Match of each of Logs.
	logGlobs []Selection
}

// NewConfig prepares the settings. It follows the links in their globs.
func NewConfig(settings Settings) *Config {
	c := &Config{Settings: settings, Policy: newPolicy(settings), logGlobs: make([]Selection, len(settings.Logs))}
	for i, log := range settings.Logs {
		if log.Match != "" {
			c.logGlobs[i] = newSelection(settings.Redactor, []string{log.Match})
		}
	}
	return c
}

// LogApplies reports whether Logs[i] applies to the source with this key.
func (c *Config) LogApplies(i int, key string) bool {
	return c.Logs[i].Match == "" || c.logGlobs[i].HasPath(key)
}

// LimitsSilence reports whether the settings say how long the log with this key may be silent.
func (c *Config) LimitsSilence(key string) bool {
	for i := range c.Logs {
		if c.Logs[i].SilentAfter != 0 && c.LogApplies(i, key) {
			return true
		}
	}
	return false
}

// LogOptions merges the Logs that apply to the source with this key.
func (c *Config) LogOptions(key string) logs.Options {
	r := c.Redactor
	options := logs.Options{Name: r.Text(filepath.Base(key)), Source: key}
	options.App.Holds = c.AppHolds
	for i, log := range c.Logs {
		if !c.LogApplies(i, key) {
			continue
		}
		options.Zone = cmp.Or(log.Zone, options.Zone)
		options.DayFirst = log.DayFirst || options.DayFirst
		options.Pattern = cmp.Or(log.Pattern, options.Pattern)
		options.SilentAfter = cmp.Or(log.SilentAfter, options.SilentAfter)
		options.Ignore = slices.Concat(options.Ignore, log.Ignore)
		options.App.Names = slices.Concat(options.App.Names, log.AppCode)
		for _, rule := range log.Rules {
			options.Rules = append(options.Rules, logs.Rule{
				Name: r.Text(rule.Name), Remedy: r.Text(rule.Remedy), Match: rule.Match, Severity: rule.Severity,
			})
		}
	}
	return options
}

// DatabaseFormat returns the agent whose database lies at path, or nil.
func (c *Config) DatabaseFormat(path string) *transcript.Format {
	return agents.WithDatabase(path, c.Home, c.Getenv)
}

// Build returns a text that tells this build of the program from another, whose rules may differ.
var Build = sync.OnceValue(func() string {
	path, _ := os.Executable() // if it is unknown, the version must do
	if info, ok := debug.ReadBuildInfo(); ok {
		return tail.FileStamp(path) + info.Main.Version
	}
	return tail.FileStamp(path)
})
