package config

import (
	"fmt"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A masked setting would make an error message, or a config pasted into a bug report, useless.
func TestRedactorMasksNoneOfOurOwnSettings(t *testing.T) {
	r, err := Default().Redactor(env{}.get)
	require.NoError(t, err)
	everything := commentedSetting.ReplaceAllString(Starter, "$1")
	assert.Equal(t, Starter, r.Text(Starter).String())
	assert.Equal(t, everything, r.Text(everything).String())

	examples, _, mistakes := decode([]byte(everything))
	require.Empty(t, mistakes)
	seen := map[string]bool{}
	var check func(prefix string, section reflect.Value)
	check = func(prefix string, section reflect.Value) {
		for field, value := range section.Fields() {
			if !isKey(field) {
				continue
			}
			name := field.Tag.Get("toml")
			seen[prefix+name] = true
			if isSection(field.Type) {
				check(prefix+name+".", value)
				continue
			}
			if isTables(field.Type) {
				for _, table := range value.Seq2() {
					check(name+".", table)
				}
				continue
			}
			if value.Kind() == reflect.Pointer && !value.IsNil() {
				value = value.Elem()
			}
			for _, form := range []string{"%s = %v", `%s = "%v"`, "%s=%v", `"%s": "%v"`} {
				for _, key := range []string{name, prefix + name} {
					line := fmt.Sprintf(form, key, value.Interface())
					assert.Equal(t, line, r.Text(line).String())
				}
			}
		}
	}
	check("", reflect.ValueOf(Default()))
	check("", reflect.ValueOf(examples))
	assert.Len(t, seen, len(keyTypes))
}

func TestRedactorMasksTheKeyHomesAndPatterns(t *testing.T) {
	cfg := Default()
	cfg.Model.KeyEnv, cfg.Redact.Patterns = "MINE", []string{`CUST-\d+`}
	r, err := cfg.Redactor(env{"HOME": "/srv/ada", "MINE": "open-sesame-please"}.get, "/mnt/bob", "")
	require.NoError(t, err)
	got := r.Text("sent open-sesame-please for CUST-12 from /srv/ada/a to /mnt/bob/b").String()
	assert.NotRegexp(t, "sesame|CUST", got)
	assert.Contains(t, got, "from ~/a to ~/b")
}

func TestPlaces(t *testing.T) {
	xdg := t.TempDir()
	for _, c := range []struct {
		goos          string
		env           env
		config, state string
	}{
		{"linux", env{"HOME": "/h"}, "/h/.config/snagwatch/config.toml", "/h/.local/state/snagwatch"},
		{"linux", env{"HOME": "/h", "XDG_STATE_HOME": "relative"}, "/h/.config/snagwatch/config.toml", "/h/.local/state/snagwatch"},
		{"linux", env{}, "", ""},
		{"darwin", env{"HOME": "/h"}, "/h/Library/Application Support/snagwatch/config.toml", "/h/Library/Application Support/snagwatch/state"},
		{"darwin", env{"XDG_CONFIG_HOME": xdg, "XDG_STATE_HOME": xdg}, xdg + "/snagwatch/config.toml", xdg + "/snagwatch"},
		{"windows", env{"APPDATA": "/r", "LOCALAPPDATA": "/l"}, "/r/snagwatch/config.toml", "/l/snagwatch"},
		{"windows", env{"USERPROFILE": "/u"}, "/u/AppData/Roaming/snagwatch/config.toml", "/u/AppData/Local/snagwatch"},
	} {
		p := platform{c.goos, c.env.get}
		assert.Equal(t, filepath.FromSlash(c.config), p.configFile())
		assert.Equal(t, filepath.FromSlash(c.state), p.stateDir())
	}
	_, err := StateDir(env{}.get)
	assert.ErrorIs(t, err, ErrInvalid)
}

func TestSchedules(t *testing.T) {
	for _, expr := range []string{
		"@every 1m", "@every 24h", "@daily", "* * * * *", "0 9-17 * * *", " */15\t* * * * ",
		"CRON_TZ=America/New_York 30 2 * * *", "0 0 1-31 * 1",
	} {
		_, err := ParseSchedule(expr)
		require.NoError(t, err, expr)
	}
	for expr, want := range map[string]string{
		"@every 59s": "too often", "@every -5m": "too often", "@every 24h1s": "too seldom",
		"@weekly": "skips whole days", "* * * * 1-5": "skips whole days", "0 0 1-30 * *": "skips whole days", "* * * 1-11 *": "skips whole days",
		"0 0 30 2 *": "never fires", ", * * * *": "never fires",
		"": "not a schedule", "10m": `try "@every 10m"`, "@every 1d": "not a schedule", "* * * * * *": "not a schedule",
		"CRON_TZ=UTC": "not a schedule", "TZ=Nowhere/Land @daily": "not a schedule",
	} {
		_, err := ParseSchedule(expr)
		require.ErrorIs(t, err, ErrInvalid, expr)
		assert.ErrorContains(t, err, want, expr)
	}
}
