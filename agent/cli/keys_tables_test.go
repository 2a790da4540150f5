package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

// tableEffect is a text that the report holds when a table has the keys `with`, and not when it has `without`.
type tableEffect struct{ shared, without, with, text string }

const (
	tillLog     = `match = "till.log",`
	tillPattern = tillLog + `pattern = '^(?P<time>\S+)~(?P<level>\w+)~(?P<message>.*)',`
	jamRule     = `name = "Jam", match = "jammed",`
	printLog    = `name = "queue", args = ["PROGRAM", "redact", "other.log"],`
)

var tableEffects = map[string]tableEffect{
	"log.match":        {`timezone = "Asia/Tokyo",`, tillLog, `match = "dated.log"`, "T01:00:00Z"},
	"log.timezone":     {``, ``, `timezone = "Asia/Tokyo"`, "T01:00:00Z"},
	"log.day_first":    {``, ``, `day_first = true`, "2026-02-01T"},
	"log.pattern":      {``, tillLog, tillPattern, `"title": "drawer jammed"`},
	"log.time_layout":  {tillPattern, ``, `time_layout = "02_01_2006"`, "2026-03-05T"},
	"log.silent_after": {``, ``, `silent_after = "1ns"`, "log.silent"},
	"log.ignore":       {``, `ignore = ['no change']`, `ignore = ['disk full']`, `"title": "no change"`},
	"log.app_code":     {``, ``, `app_code = ["till"]`, "KeyError in open_drawer"},

	"rule.name":     {`match = "jammed",`, `name = "Jam"`, `name = "Stuck"`, `"title": "Stuck"`},
	"rule.match":    {`name = "Jam",`, `match = "absent"`, `match = "jammed"`, `"title": "Jam"`},
	"rule.severity": {jamRule, ``, `severity = "critical"`, `"severity": "critical"`},
	"rule.remedy":   {jamRule, ``, `remedy = "Kick it."`, "Kick it."},
	"rule.source":   {jamRule, `source = "app.log"`, `source = "till.log"`, `"title": "Jam"`},

	"command.name":         {`args = ["PROGRAM", "version"],`, `name = "a"`, `name = "b"`, "command:b"},
	"command.args":         {`name = "a",`, `args = ["PROGRAM", "version"]`, `args = ["PROGRAM", "redact", "other.log"]`, "queue lost"},
	"command.timeout":      {printLog, ``, `timeout = "1ms"`, "did not end within 1ms"},
	"command.output_limit": {`name = "a", args = ["PROGRAM", "redact", "app.log"],`, ``, `output_limit = "1KiB"`, "more than its output_limit"},

	"probe.name":     {`tcp = "ADDRESS",`, `name = "a"`, `name = "b"`, "probe:b"},
	"probe.pid_file": {`name = "a",`, `tcp = "ADDRESS"`, `pid_file = "absent.pid"`, "there is no pid file"},
	"probe.process":  {`name = "a",`, `tcp = "ADDRESS"`, `process = "no-such-program"`, "no process is named"},
	"probe.http":     {`name = "a",`, `tcp = "ADDRESS"`, `http = "http://ADDRESS"`, "answers HTTP 404"},
	"probe.tcp":      {`name = "a",`, `pid_file = "app.log"`, `tcp = "ADDRESS"`, "exit <nil>"},
}

func TestEveryKeyOfATableChangesBehaviour(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it makes two state folders for each key")
	program, err := exec.LookPath("snagwatch")
	require.NoError(t, err)
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	places := strings.NewReplacer(`"PROGRAM"`, "'"+program+"'", "ADDRESS", server.Listener.Addr().String())
	for key, effect := range tableEffects {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			scan := func(keys string) string {
				w := &world{t: t, home: t.TempDir()}
				table, _, _ := strings.Cut(key, ".")
				w.append("c.toml", "sources.paths = ['app.log', 'till.log', 'dated.log']\n"+table+" = [{"+places.Replace(effect.shared+keys)+"}]")
				w.append("app.log", strings.Repeat("2026-01-01T10:00:00Z ERROR disk full\n", 40))
				w.append("till.log", "05_03_2026~ERROR~drawer jammed")
				w.append("dated.log", "01/02/2026 10:00:00 ERROR no change\n01/02/2026 10:00:00 INFO on\nTraceback (most recent call last):\n"+
					"  File \"/v/site-packages/till/drawer.py\", line 3, in open_drawer\nKeyError: 7")
				w.append("other.log", "ERROR queue lost")
				cmd := exec.Command(program, append(w.args("scan"), "--format", "json")...)
				cmd.Env = []string{"HOME=" + w.home, "TZ=UTC", noExitDelay}
				out, err := cmd.CombinedOutput()
				require.Contains(t, string(out), `"findings"`)
				return fmt.Sprintf("%s exit %v", out, err)
			}
			assert.NotContains(t, scan(effect.without), effect.text)
			assert.Contains(t, scan(effect.with), effect.text)
		})
	}
}
