package config

import (
	"cmp"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// A command's output is held in memory, so its limit has one too.
const (
	minOutputLimit = 1 << 10
	maxOutputLimit = 256 << 20
)

var (
	severities = finding.SeverityNames()
	sourceName = lazy.MustCompile(`^[\pL\pN][\pL\pN._@-]{0,63}$`)
)

// Log says how to read the logs that Match selects.
type Log struct {
	Match       string   `toml:"match" path:"anywhere"`
	Timezone    string   `toml:"timezone"`
	DayFirst    bool     `toml:"day_first"`
	Pattern     string   `toml:"pattern"`
	TimeLayout  string   `toml:"time_layout"`
	SilentAfter Duration `toml:"silent_after"`
	Ignore      []string `toml:"ignore"`
	AppCode     []string `toml:"app_code"`
}

// Rule makes a finding of the lines that the regular expression Match matches, in the logs that Source selects.
type Rule struct {
	Name     string `toml:"name"`
	Match    string `toml:"match"`
	Severity string `toml:"severity"`
	Remedy   string `toml:"remedy"`
	Source   string `toml:"source" path:"anywhere"`
}

// Command is a program whose output is a log.
type Command struct {
	Name        string   `toml:"name"`
	Args        []string `toml:"args"`
	Timeout     Duration `toml:"timeout"`
	OutputLimit string   `toml:"output_limit"`
}

// Probe names something that should be up.
type Probe struct {
	Name    string `toml:"name"`
	PIDFile string `toml:"pid_file" path:"file"`
	Process string `toml:"process"`
	TCP     string `toml:"tcp"`
	HTTP    string `toml:"http"`
}

// Tables holds the arrays of tables in the form that a cycle takes.
type Tables struct {
	Logs     []diagnostics.Log
	Commands []diagnostics.Command
	Probes   []diagnostics.Probe
}

// Tables compiles a valid config's arrays of tables. Commands run in dir, with environ less snagwatch's own secrets.
func (c Config) Tables(dir string, environ []string) Tables {
	tables := c.compile(new(checklist))
	for i := range tables.Commands {
		tables.Commands[i].Env, tables.Commands[i].Dir = c.withoutSecrets(environ), dir
	}
	return tables
}

// withoutSecrets drops the variables that hold snagwatch's keys, and any other that holds a copy of one.
func (c Config) withoutSecrets(environ []string) []string {
	const minKeyLength = 8 // a shorter one is a local server's placeholder, and may well be another variable's value
	var keys []string
	kept := slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		isKey := c.namesKey(name) || c.namesNotifySecret(name)
		isPassword := c.Fleet.namesPassword(name)
		if isKey && len(value) >= minKeyLength || isPassword && len(value) >= MinMaskedPassword {
			keys = append(keys, value)
		}
		return isKey || isPassword || strings.HasPrefix(strings.ToUpper(name), "SNAGWATCH_")
	})
	return slices.DeleteFunc(kept, func(variable string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(variable, key) })
	})
}

// namesKey reports whether a variable is that of the model's key or the forge's token, by default or by this config.
func (c Config) namesKey(variable string) bool {
	names := slices.Concat(c.keyVariables(), c.tokenVariables(), Default().tokenVariables())
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, variable) })
}

// compile is both the check and the conversion, so that the two cannot differ.
func (c Config) compile(l *checklist) (tables Tables) {
	taken := map[string]bool{}
	named := func(table string, i int, name string) string {
		at := entry(table, i)
		if table == "rule" {
			l.require(strings.TrimSpace(name) != "", at+"name", `is missing; it is the finding's title, like "Payment declined"`)
		} else {
			l.require(sourceName.MatchString(name), at+"name", `must be 1 to 64 letters, digits and . _ @ -, like "shop"`)
		}
		l.require(name == "" || !taken[table+":"+name], at+"name", "another [[%s]] is named %q; give each its own name", table, name)
		taken[table+":"+name] = true
		return at
	}
	for i, log := range c.Logs {
		tables.Logs = append(tables.Logs, log.compile(l, entry("log", i)))
	}
	for i, rule := range c.Rules {
		tables.Logs = append(tables.Logs, rule.compile(l, named("rule", i, rule.Name)))
	}
	for i, command := range c.Commands {
		tables.Commands = append(tables.Commands, command.compile(l, named("command", i, command.Name)))
	}
	for i, probe := range c.Probes {
		probe.check(l, named("probe", i, probe.Name))
		tables.Probes = append(tables.Probes, diagnostics.Probe(probe))
	}
	return tables
}

// entry returns the prefix of the keys in one table of an array.
func entry(table string, i int) string { return fmt.Sprintf("%s[%d].", table, i) }

func (log Log) compile(l *checklist, at string) diagnostics.Log {
	l.globs(at+"match", []string{log.Match})
	compiled := diagnostics.Log{
		Match: log.Match, DayFirst: log.DayFirst, SilentAfter: log.SilentAfter.Duration, Ignore: l.patterns(at+"ignore", log.Ignore),
		AppCode: log.AppCode,
	}
	for _, name := range log.AppCode {
		l.require(strings.Trim(name, `/\.: `) != "" && !strings.ContainsAny(name, "*?"), at+"app_code",
			`%q is not the name of a package, namespace or folder, such as "shop" or "com.acme"; it takes no wildcards`, name)
	}
	var err error
	if log.Timezone != "" {
		compiled.Zone, err = time.LoadLocation(log.Timezone)
		l.require(err == nil, at+"timezone", `%q is not a time zone; %s`, log.Timezone, zoneHint(log.Timezone))
	}
	if log.Pattern == "" {
		l.require(log.TimeLayout == "", at+"time_layout", "needs a pattern with a group named time, in the same [[log]]")
		return compiled
	}
	key := at + "pattern"
	if _, err = diagnostics.CompileLogPattern(log.Pattern, ""); err == nil {
		key = at + "time_layout"
		compiled.Pattern, err = diagnostics.CompileLogPattern(log.Pattern, log.TimeLayout)
	}
	l.require(err == nil, key, "%v", err)
	return compiled
}

// zoneHint finds the zone that was meant, if only its letter case, spaces or region are wrong.
func zoneHint(typed string) string {
	city := strings.FieldsFunc(strings.ToLower(typed[strings.LastIndex(typed, "/")+1:]), func(r rune) bool { return r == ' ' || r == '_' })
	for i, word := range city {
		city[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	guesses := []string{strings.ToUpper(typed)}
	for _, region := range []string{"Europe", "America", "Asia", "Africa", "Australia", "Pacific", "Atlantic", "Indian"} {
		guesses = append(guesses, region+"/"+strings.Join(city, "_"))
	}
	for _, guess := range guesses {
		if _, err := time.LoadLocation(guess); err == nil {
			return fmt.Sprintf("did you mean %q?", guess)
		}
	}
	return `give its IANA name, like "Europe/Oslo" or "UTC"`
}

func (rule Rule) compile(l *checklist, at string) diagnostics.Log {
	l.globs(at+"source", []string{rule.Source})
	compiled := diagnostics.Rule{Name: rule.Name, Remedy: rule.Remedy}
	l.require(rule.Match != "", at+"match", "is missing; give a regular expression for the lines, like 'payment declined'")
	if rule.Match != "" {
		compiled.Match = l.patterns(at+"match", []string{rule.Match})[0]
	}
	severity := cmp.Or(rule.Severity, finding.Warning.String())
	l.require(compiled.Severity.UnmarshalText([]byte(severity)) == nil, at+"severity", "%q is not one of %s; did you mean %q?",
		severity, strings.Join(severities, ", "), nearest(severity, severities))
	return diagnostics.Log{Match: rule.Source, Rules: []diagnostics.Rule{compiled}}
}

// compile quotes no argument back, as one may hold a password.
func (c Command) compile(l *checklist, at string) diagnostics.Command {
	const example = `["journalctl", "-u", "shop", "-n", "1000"]`
	l.require(len(c.Args) > 0 && c.Args[0] != "", at+"args", "must list the program and its arguments, like %s", example)
	l.require(len(c.Args) != 1 || filepath.IsAbs(c.Args[0]) || !strings.Contains(c.Args[0], " "), at+"args",
		"no shell splits this; make each word an item of its own, like %s", example)
	l.require(!slices.ContainsFunc(c.Args, func(arg string) bool { return arg == "|" || arg == "2>&1" || arg == "&&" }), at+"args",
		"no shell reads this, so a pipe or redirection would be a plain argument; remove it, as both output streams are read")
	compiled := diagnostics.Command{Name: c.Name, Args: c.Args, Timeout: c.Timeout.Duration}
	if c.OutputLimit != "" {
		limit, err := humanize.ParseBytes(c.OutputLimit)
		l.require(err == nil && minOutputLimit <= limit && limit <= maxOutputLimit, at+"output_limit", `%q is not a size from "1KiB" to "256MiB"`, c.OutputLimit)
		compiled.OutputLimit = int(limit)
	}
	return compiled
}

// check quotes no address back, as one may hold a password.
func (p Probe) check(l *checklist, at string) {
	targets := slices.DeleteFunc([]string{p.PIDFile + p.Process, p.TCP, p.HTTP}, func(target string) bool { return target == "" })
	l.require(len(targets) == 1, strings.TrimSuffix(at, "."), "set one of pid_file, process, tcp and http; only the first two go together")
	l.require(!strings.ContainsAny(p.Process, `/\`), at+"process", `must be a program's name with no folder, like "nginx"`)
	l.require(p.HTTP == "" || isWebURL(p.HTTP), at+"http", "must start with http:// or https:// and name a host, like http://localhost:8080/health")
	if p.TCP != "" {
		host, port, _ := net.SplitHostPort(p.TCP)
		number, err := strconv.ParseUint(port, 10, 16)
		l.require(host != "" && !strings.ContainsAny(host, "@/ ") && err == nil && number > 0, at+"tcp", `must be a host and a port, like "localhost:5432"`)
	}
}
