package config

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMistakesInANotifier(t *testing.T) {
	const desktop, mail = `type = "desktop", `, `type = "email", url = "smtp://h", `
	for keys, want := range map[string]string{
		`name = "a"`:     "notify.type: is missing",
		`type = "slak"`:  `did you mean "slack"`,
		`type = "slack"`: "notify.url_env: is missing",
		`type = "slack", url = "https://h/sesame"`:              "is a secret",
		`type = "ntfy", url = "https://h/t?a=sesame"`:           "is a secret",
		`type = "ntfy", url = "https://h"`:                      "must end in the topic",
		`type = "slack", url_env = "https://h/sesame"`:          "not its value",
		`type = "webhook", url = "https://h"`:                   "notify.secret_env: is missing",
		`type = "email", url = "smtp://a:sesame@h"`:             "a login goes in username",
		mail + `from = "a@h\nBcc: b@h", to = ["c@h"]`:           "notify.from",
		mail + `from = "a@h"`:                                   "notify.to",
		desktop + `to = ["a@h"]`:                                `only for "email"`,
		desktop + `events = []`:                                 "is empty",
		desktop + `events = ["finding"]`:                        `did you mean "findings"`,
		desktop + `min_severity = "warn"`:                       `did you mean "warning"`,
		desktop + `events = ["findings"], waiting_after = "5m"`: "has no effect",
		desktop + `quiet_hours = "10pm-7am"`:                    "two different times",
		desktop + `quiet_hours = "07:00-07:00"`:                 "two different times",
		desktop + `timezone = "oslo"`:                           `did you mean "Europe/Oslo"`,
		desktop + `timeout = "2m"`:                              "at most",
		`type = "desktop"}, {type = "desktop"`:                  "give each its own name",
	} {
		_, _, err := load(t, "notify = [{"+keys+"}]")
		require.ErrorContains(t, err, want, keys)
		assert.NotContains(t, err.Error(), "sesame")
	}
}

func TestQuietHours(t *testing.T) {
	for hours, want := range map[string][]int{"22:00-02:00": {0, 1, 22, 23}, "9:00 - 11:00": {9, 10}, "23:00-24:00": {23}, "": nil} {
		var quiet []int
		for hour := range 24 {
			if (Notify{QuietHours: hours, Timezone: "Asia/Tokyo"}).Quiet(time.Date(2026, 1, 1, hour-9, 0, 0, 0, time.UTC)) {
				quiet = append(quiet, hour)
			}
		}
		assert.Equal(t, want, quiet, hours)
	}
}

func TestANotifiersSecretsAreMaskedAndKeptFromCommands(t *testing.T) {
	cfg := Default()
	cfg.Notify, cfg.Heartbeat.URLEnv = []Notify{{URLEnv: "HOOK", SecretEnv: "WORD"}}, "BEAT"
	values := env{"HOOK": "https://h/x/open-sesame-if-you-please", "WORD": "sesame-seeds", "BEAT": "https://h/sesame"}
	r, err := cfg.Redactor(values.get)
	require.NoError(t, err)
	assert.NotContains(t, r.Text("https://h/sesame POST /x/open-sesame-if-you-please with sesame-seeds").String(), "sesame")
	assert.Equal(t, []string{"PATH=/bin"}, cfg.withoutSecrets([]string{"HOOK=u", "BEAT=v", "WORD=sesame-seeds", "COPY=a sesame-seeds", "PATH=/bin"}))
}
