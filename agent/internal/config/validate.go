package config

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

var variableName = lazy.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// mistake is one thing wrong with a config. Its key or its line may be unknown.
type mistake struct {
	key     string
	line    int
	problem string
}

func (m mistake) Error() string {
	if m.key == "" {
		return m.problem
	}
	return plainKey(m.key) + ": " + m.problem
}

// Validate checks the config as a whole. Call it after flags have overridden fields.
func (c Config) Validate() error {
	l := checklist(c.mistakes())
	// Load leaves these, because flags may yet supply what is missing.
	c.Model.checkWhole(&l, "model")
	if c.Fix.Model != (Choice{}) {
		c.FixModel().checkWhole(&l, "fix.model")
	}
	var errs []error
	for _, m := range l {
		errs = append(errs, m)
	}
	if len(errs) == 0 {
		return nil
	}
	return invalidError{errors.Join(errs...)}
}

// checklist gathers mistakes.
type checklist []mistake

func (l *checklist) require(holds bool, key, format string, args ...any) {
	if !holds {
		*l = append(*l, mistake{key: key, problem: fmt.Sprintf(format, args...)})
	}
}

func (l *checklist) atLeast(key string, value, least int64) {
	l.require(value >= least, key, "%d is too low; the least is %d", value, least)
}

func (l *checklist) oneOf(key, value string, choices []string) {
	l.require(slices.Contains(choices, value), key, "%q is not one of %s; did you mean %q?", value, strings.Join(choices, ", "), nearest(value, choices))
}

func (l *checklist) globs(key string, globs []string) {
	for _, glob := range globs {
		l.require(doublestar.ValidatePattern(filepath.ToSlash(glob)), key, "%q is not a valid glob; close each [ and {", glob)
	}
}

func (l *checklist) patterns(key string, patterns []string) (compiled []*regexp.Regexp) {
	for _, pattern := range patterns {
		re, err := regexp.Compile(pattern)
		compiled = append(compiled, re)
		l.require(err == nil, key, "%v; the syntax is RE2", err)
		l.require(err != nil || !re.MatchString(""), key, "%q matches the empty string; make it match at least one character", pattern)
	}
	return compiled
}

// mistakes checks each value by itself.
func (c Config) mistakes() []mistake {
	var l checklist
	_, err := ParseSchedule(c.Schedule)
	l.require(err == nil, "schedule", "%v", err)
	_, err = c.Digest.Parse()
	l.require(err == nil, "digest.schedule", "%v", err)
	eachKey(&c, l.checkTags)
	c.compile(&l)
	c.checkLanes(&l)
	c.Fleet.check(&l, "fleet.url", "fleet.host", "fleet.presence")
	c.checkNotifications(&l)
	c.Model.check(&l)
	c.Fix.Model.check(&l, "fix.model.")
	return l
}

func isWebURL(s string) bool {
	u, err := url.Parse(s)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}
