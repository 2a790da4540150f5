package diagnostics

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
)

// Log says how to read the logs that it matches. The zero value of a field leaves it as an earlier Log set it.
type Log struct {
	// Match is a glob, read like those of Settings.Exclude. If it is empty, the Log applies to all.
	Match string
	// Zone is that of times which name none. If it is nil, they are local.
	Zone *time.Location
	// DayFirst reads 01/02/2026 as the first of February.
	DayFirst bool
	// Pattern reads a home-made format.
	Pattern *LogPattern
	// SilentAfter is how long the log may say nothing.
	SilentAfter time.Duration
	// Rules and Ignore add to those of earlier Logs. An ignored line is no finding of any kind.
	Rules  []Rule
	Ignore []*regexp.Regexp
	// AppCode adds packages, namespaces and folders whose frames are the program's own, wherever they are installed.
	AppCode []string
}

// Rule makes a finding of the lines that it matches.
type Rule struct {
	Name, Remedy string
	Match        *regexp.Regexp
	Severity     finding.Severity
}

// LogPattern is a log format of the user's own.
type LogPattern struct{ compiled *record.Pattern }

// CompileLogPattern takes a regular expression with the named group message, and perhaps time, level and program.
// TimeLayout is a layout of package time, or empty for the usual spellings.
func CompileLogPattern(expression, timeLayout string) (*LogPattern, error) {
	compiled, err := record.Compile(expression, timeLayout)
	if err != nil {
		return nil, err
	}
	return &LogPattern{compiled}, nil
}

// logOptions gathers the settings for one source.
func (s *Scan) logOptions(key string) logs.Options {
	r := s.settings.Redactor
	options := logs.Options{Name: r.Text(filepath.Base(key)), Source: key}
	options.App.Holds = s.settings.AppHolds
	for _, log := range s.settings.Logs {
		if log.Match != "" && !newSelection(r, []string{log.Match}).hasPath(key) {
			continue
		}
		options.Zone, options.DayFirst = cmp.Or(log.Zone, options.Zone), log.DayFirst || options.DayFirst
		options.SilentAfter, options.Ignore = cmp.Or(log.SilentAfter, options.SilentAfter), slices.Concat(options.Ignore, log.Ignore)
		options.App.Names = slices.Concat(options.App.Names, log.AppCode)
		if log.Pattern != nil {
			options.Pattern = log.Pattern.compiled
		}
		for _, rule := range log.Rules {
			options.Rules = append(options.Rules, logs.Rule{Name: r.Text(rule.Name), Remedy: r.Text(rule.Remedy), Match: rule.Match, Severity: rule.Severity})
		}
	}
	return options
}
