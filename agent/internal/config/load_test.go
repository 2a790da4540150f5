package config

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

var testHome = filepath.Join(os.TempDir(), "ada")

func load(t *testing.T, text string) (cfg Config, dir string, err error) {
	t.Helper()
	dir = t.TempDir()
	path := filepath.Join(dir, "c.toml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	cfg, err = Load(path, env{"HOME": testHome}.get)
	return cfg, dir, err
}

func TestMistakesAreNamedByLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nshedule = '@hourly'":                    `:2: unknown key "shedule"; did you mean "schedule"?`,
		"Schedule = '@hourly'":                     `:1: unknown key "Schedule"; did you mean "schedule"?`,
		"```toml\n[model]\n```":                    `:1: this line is a Markdown code fence`,
		"[modell]\nname = 'x'":                     `:1: unknown section "modell"; did you mean [model]?`,
		"[[sources]]\npaths = []":                  `:1: unknown section "sources"; did you mean [sources]?`,
		"[model]\n\nretrys = 1":                    `:3: unknown key "retrys"; did you mean "retries"?`,
		"[model]\napi_key = 'x'":                   `:2: unknown key "api_key"; did you mean "key_env"?`,
		"[model]\nbase_url = 'x'":                  `:2: unknown key "base_url"; did you mean "url"?`,
		"model = {nam = 'x'}":                      `:1: unknown key "nam"; did you mean "name"?`,
		"paths = ['a']":                            `did you mean "paths" under [sources]?`,
		"[model]\nschedule = '@hourly'":            `:2: unknown key "schedule"; did you mean "schedule", above the first section?`,
		"model = 'gpt'":                            `:1: model: this is a section`,
		"[sources]\npaths = 'a.log'":               `:2: sources.paths: must be a list`,
		"[sources]\npaths = [1]":                   `:2: sources.paths: must be a list`,
		"[sources]\npaths = ['']":                  `:2: sources.paths: "" is not a file`,
		"[sources]\nagents = 'yes'":                `:2: sources.agents: must be true or false`,
		"[sources]\nprivate = ['a[']":              `is not a valid glob`,
		"[sources]\npaths = [\"C:\\Users\"]":       `'single quotes'`,
		"[redact]\n\npatterns = ['(']":             `:3: redact.patterns: error parsing regexp`,
		"[redact]\nkeep = ['.*']":                  `:2: redact.keep: ".*" matches the empty string`,
		"cycle_timeout = 30":                       `:1: cycle_timeout: must be a duration with its unit`,
		"cycle_timeout = '5 minutes'":              `:1: cycle_timeout: "5 minutes" is not a duration`,
		"cycle_timeout = '0s'":                     `:1: cycle_timeout: must be above zero`,
		"\n\ncycle_timeout = 5m":                   `go in "quotes"`,
		"schedule = “@hourly”":                     `use straight quotes`,
		"\nschedule = '@every 5s'":                 `:2: schedule: "@every 5s" is too often`,
		"schedule = '@hourley'":                    `did you mean "@hourly"?`,
		"schedule = '@daily'\nschedule = '@daily'": `c.toml:2: `,
		"model.limit_field = 'max_token'":          `did you mean "max_tokens"?`,
		"model.url = 'localhost:11434'":            `:1: model.url: must start with http://`,
		"model.retries = 11":                       `:1: model.retries: 11 is not from 0 to 10`,
		"model.retries = '1'":                      `:1: model.retries: must be a whole number`,
		"model.prompt_tokens = 5":                  `:1: model.prompt_tokens: 5 is too low`,
		"reports.keep = 0":                         `:1: reports.keep: 0 is too low`,
		"schedule =\u00a0'@daily'":                 `:1: this line holds a non-breaking`,
		"[model":                                   `c.toml:1: `,
		strings.Repeat("#", maxFileBytes+1):        `over 1 MiB`,
	} {
		_, _, err := load(t, text)
		require.ErrorIs(t, err, ErrInvalid, want)
		assert.ErrorContains(t, err, want)
	}
}

func TestAllMistakesAreNamedAtOnce(t *testing.T) {
	_, _, err := load(t, "shedule = 'x'\n[model]\nnme = 'x'\n")
	require.Error(t, err)
	assert.Regexp(t, `^.*c.toml:1: .*\n.*c.toml:3: .*$`, err.Error())
}

func TestAKeyInPlaceOfItsVariableIsNotQuoted(t *testing.T) {
	_, _, err := load(t, "model.key_env = 'open-sesame'")
	require.ErrorContains(t, err, "name of an environment variable")
	assert.NotContains(t, err.Error(), "sesame")
}

func TestEncodingsAndLineEnds(t *testing.T) {
	for name, enc := range map[string]encoding.Encoding{
		"UTF-8": unicode.UTF8, "UTF-8 with a mark": unicode.UTF8BOM,
		"LE": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "LE with a mark": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"BE": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "BE with a mark": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			text, err := enc.NewEncoder().String("# mine" + end + "[model]" + end + "name = 'modèle'" + end)
			require.NoError(t, err)
			cfg, _, err := load(t, text)
			require.NoError(t, err, name)
			assert.Equal(t, "modèle", cfg.Model.Name, name)
		}
	}
}

func TestOnlyTheDefaultFileMayBeMissing(t *testing.T) {
	for _, e := range []env{{"HOME": t.TempDir()}, {}} {
		cfg, err := Load("", e.get)
		require.NoError(t, err)
		assert.Equal(t, Default(), cfg)
	}
	_, err := Load(filepath.Join(t.TempDir(), "none.toml"), env{}.get)
	require.ErrorIs(t, err, ErrInvalid)
	assert.ErrorContains(t, err, "does not exist")
}

func TestPathsDoNotDependOnTheWorkingFolder(t *testing.T) {
	cfg, dir, err := load(t, "[sources]\npaths = ['logs/*.log', '~/a']\nprivate = ['client', '**/x', './here', '~']")
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(dir, "logs", "*.log"), filepath.Join(testHome, "a")}, cfg.Sources.Paths)
	assert.Equal(t, []string{filepath.Join("**", "client"), filepath.Join("**", "x"), filepath.Join(dir, "here"), testHome}, cfg.Sources.Private)
}

func TestAModelURLNeedsANameFromTheFileOrAFlag(t *testing.T) {
	cfg, _, err := load(t, "model.url = 'http://localhost:1/v1'")
	require.NoError(t, err)
	require.ErrorIs(t, cfg.Validate(), ErrInvalid)
	cfg.Model.Name = "m"
	require.NoError(t, cfg.Validate())
	cfg.Schedule = "@weekly"
	assert.ErrorIs(t, cfg.Validate(), ErrInvalid)
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{"90s": 90 * time.Second, "7d": 168 * time.Hour, "1d12h": 36 * time.Hour, "0.5d": 12 * time.Hour} {
		var d Duration
		require.NoError(t, d.UnmarshalText([]byte(text)))
		assert.Equal(t, want, d.Duration)
	}
}

var commentedSetting = regexp.MustCompile(`(?m)^#([\w[])`)

func TestStarterShowsEveryKeyAndChangesNothing(t *testing.T) {
	cfg, _, err := load(t, Starter)
	require.NoError(t, err)
	assert.Equal(t, Default(), cfg)

	everything := commentedSetting.ReplaceAllString(Starter, "$1")
	lines, _ := checkKeys([]byte(everything))
	var shown []string
	for key := range lines {
		shown = append(shown, plainKey(key))
	}
	for key, kind := range keyTypes {
		if !holdsKeys(kind) && !strings.HasPrefix(key, "repository.sandbox.") { // those are shown under [fix.sandbox]
			assert.Contains(t, shown, key)
		}
	}

	_, _, err = load(t, everything)
	require.NoError(t, err)
}

func TestWhatTheStarterDoesNotCallAnExampleIsTheDefault(t *testing.T) {
	sections, _, _ := strings.Cut(Starter, "\n#[[") // the repeated tables are all examples
	examples := regexp.MustCompile(`(An example|Examples):\n(#\w.*\n)+`)
	settings := commentedSetting.ReplaceAllString(examples.ReplaceAllString(sections, "\n"), "$1")
	cfg, _, err := load(t, settings)
	require.NoError(t, err)
	assert.Equal(t, Default(), cfg)

	shown, _ := checkKeys([]byte(settings))
	eachKey(&cfg, func(key string, _ reflect.StructTag, value reflect.Value) {
		if !value.IsZero() {
			assert.Contains(t, shown, key, "its default is shown as an example")
		}
	})
}
