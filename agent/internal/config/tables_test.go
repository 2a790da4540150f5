package config

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMistakesInTablesAreNamedByLine(t *testing.T) {
	const command, rule, probe = "[[command]]\nname = 'a'\n", "[[rule]]\nname = 'a'\n", "[[probe]]\nname = 'a'\n"
	for text, want := range map[string]string{
		"[log]":                          `:1: unknown section "log"; did you mean [[log]]?`,
		"[[probes]]":                     `did you mean [[probe]]?`,
		"log = 'a.log'":                  `:1: log: this is a section; write [[log]]`,
		"log.match = 'a'":                `did you mean "match" under [[log]]?`,
		"[[log]]\n[[log]]\ntime_zone=''": `:3: unknown key "time_zone"; did you mean "timezone"?`,
		"log = [{},\n{dayfirst = true}]": `:2: unknown key "dayfirst"; did you mean "day_first"?`,
		"[[log]]\ntimezone = 'new york'\n[[log]]\ntimezone = 'UTC'":                 `:2: log.timezone: "new york" is not a time zone; did you mean "America/New_York"?`,
		"[[log]]\ntimezone = '+02:00'":                                              `give its IANA name`,
		"[[log]]\nday_first = 'yes'":                                                `:2: log.day_first: must be true or false`,
		"[[log]]\nmatch = 'a['":                                                     `is not a valid glob`,
		"[[log]]\nignore = ['.*']":                                                  `:2: log.ignore: ".*" matches the empty string`,
		"[[log]]\npattern = '.*'":                                                   `:2: log.pattern: the pattern has no group named message`,
		"[[log]]\ntime_layout = '2006'":                                             `:2: log.time_layout: needs a pattern`,
		"[[log]]\npattern = '(?P<time>.) (?P<message>.)'\ntime_layout = '%Y-%m-%d'": `:3: log.time_layout: the time layout`,
		"\n" + rule:                             `:2: rule.match: is missing`,
		rule + "match = '('":                    `:3: rule.match: error parsing regexp`,
		rule + "match = 'x'\nseverity = 'Warn'": `:4: rule.severity: "Warn" is not one of info, warning, critical; did you mean "warning"?`,
		command:                                 `:1: command.args: must list the program`,
		command + "args = 'docker logs a'":      `:3: command.args: must be a list`,
		command + "args = ['cat /var/log/a']":   `:3: command.args: no shell splits this`,
		command + "args = ['a', '|', 'b']":      `:3: command.args: no shell reads this`,
		command + "timeout = '0s'":              `:3: command.timeout: must be above zero`,
		command + "output_limit = '1GB'":        `:3: command.output_limit: "1GB" is not a size`,
		"[[command]]\nname = 'a/b'":             `:2: command.name: must be 1 to 64`,
		probe + probe:                           `:4: probe.name: another [[probe]] is named "a"`,
		probe + "url = 'x'":                     `:3: unknown key "url"; did you mean "http"?`,
		probe + "tcp = 'a:1'\nprocess = 'a'":    `:1: probe: set one of`,
		probe + "tcp = '5432'":                  `:3: probe.tcp: must be a host and a port`,
		probe + "http = 'ada:sesame@localhost'": `:3: probe.http: must start with http://`,
		"[findings]\nretention = '-1h'":         `:2: findings.retention: must be above zero`,
	} {
		_, _, err := load(t, text)
		require.ErrorIs(t, err, ErrInvalid, want)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "sesame")
	}
}

func TestTablesResolvePathsAndWithholdSecrets(t *testing.T) {
	cfg, dir, err := load(t, "model.key_env = 'MINE'\nlog = [{match = 'shop'}]\nprobe = [{name = 'a', pid_file = 'a.pid'}]\n"+
		"command = [{name = 'a', args = ['~/bin/logs', 'x/y']}, {name = 'b', args = ['docker']}]")
	require.NoError(t, err)
	tables := cfg.Tables(dir, []string{"PATH=/bin", "MINE=open-sesame", "COPY=Bearer open-sesame", "OPENAI_API_KEY=b", "SNAGWATCH_TOKEN=t"})
	assert.Equal(t, []string{"PATH=/bin"}, tables.Commands[0].Env)
	assert.Equal(t, []string{filepath.Join(testHome, "bin", "logs"), "x/y"}, tables.Commands[0].Args)
	assert.Equal(t, []string{"docker"}, tables.Commands[1].Args)
	assert.Equal(t, filepath.Join(dir, "a.pid"), tables.Probes[0].PIDFile)
	assert.Equal(t, filepath.Join("**", "shop"), tables.Logs[0].Match)
}
