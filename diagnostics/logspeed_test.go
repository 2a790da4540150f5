package diagnostics_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// logShapes are kinds of log: the layout of a line's time, and the rest of the lines in turn, in which # is a number.
var logShapes = []struct {
	name, layout string
	lines        []string
}{
	{"syslog", time.Stamp, []string{
		" web sshd[#]: Accepted publickey for deploy from 10.0.3.7 port # ssh2",
		" web systemd[1]: Started Session # of user deploy.",
		" web CRON[#]: pam_unix(cron:session): session closed for user root",
		" web sshd[#]: Failed password for root from 10.0.9.4 port # ssh2",
	}},
	{"json", `{"time":"2006-01-02T15:04:05Z"`, []string{
		`,"level":"info","msg":"request served","method":"GET","path":"/v1/orders/#","status":200,"duration_ms":12}`,
		`,"level":"debug","msg":"cache refreshed","entries":#,"region":"eu-west"}`,
		`,"level":"error","msg":"payment was declined","order":#,"error":"card expired"}`,
	}},
	{"errors", time.RFC3339, []string{
		" ERROR payment # was declined by the gateway",
		" ERROR cannot open /var/lib/shop/#.db: no such file or directory",
	}},
	{"traces", time.DateTime, []string{
		" INFO job # started",
		" ERROR job # failed\nTraceback (most recent call last):\n  File \"/srv/jobs/run.py\", line 40, in main\n    send(batch)\n" +
			"  File \"/srv/jobs/mail.py\", line 7, in send\n    raise TimeoutError(waited)\nTimeoutError: # ms",
		" ERROR job # was given up",
	}},
}

func BenchmarkFoldLog(b *testing.B) {
	const lines = 100_000
	for _, shape := range logShapes {
		b.Run(shape.name, func(b *testing.B) {
			var log strings.Builder
			for n := range lines {
				at := noon.Add(time.Duration(n-lines) * time.Second)
				fmt.Fprintln(&log, at.Format(shape.layout)+strings.ReplaceAll(shape.lines[n%len(shape.lines)], "#", fmt.Sprint(n)))
			}
			path := filepath.Join(b.TempDir(), "app.log")
			appendTo(b, path, log.String(), noon)
			b.SetBytes(int64(log.Len()))
			b.ReportAllocs()
			for b.Loop() {
				require.NotZero(b, newWatcher(b, diagnostics.Settings{Paths: []string{path}}).cycle(noon).counts()[finding.LogError])
			}
		})
	}
}
