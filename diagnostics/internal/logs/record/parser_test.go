package record

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTimeSpellings(t *testing.T) {
	for _, written := range []string{
		nine, "2026-12-20T09:00:05Z", "2026-12-20t09:00:05z", "2026-12-20T04:00:05-05:00", "2026-12-20 14:30:05 +0530",
		"2026-12-20 10:00:05 CET", "2026-12-20 10:00:05 +0100 CET", "2026-12-20 11:00:05+02", "2026/12/20 9:00:05",
		"2026.12.20 09.00.05", "2026-12-20_09-00-05", "20261220T090005Z", "20/12/2026 09:00:05", "12/20/2026 9:00:05 AM",
		"20.12.2026, 09:00:05", "20-Dec-2026 09:00:05", "20-DEC-26 09:00:05", "2026-Dec-20 09:00:05", "26/12/20 09:00:05",
		"12/20/26 09:00:05", "20/12/26 09:00:05", "Sun, 20 Dec 2026 09:00:05 GMT", "Sun Dec 20 09:00:05 UTC 2026",
		"December 20th, 2026 at 9:00:05 am", "dec 20 09:00:05", "[12.20 09:00:05]", "1797757205", "1797757205000", "1797757205000000000",
	} {
		want := seen{time: nine, level: Error, headed: true, message: "no stock"}
		p := begun(Options{}, "")
		assert.Equal(t, []seen{want, want}, parse(p, written+" ERROR no stock\n"+written+" ERROR no stock"), written)
		assert.Empty(t, p.Notes(), written)
	}
	for written, want := range map[string]string{
		"12/20/2026 12:00:05 AM": "2026-12-20 00:00:05", "12/20/2026 1:00 PM": "2026-12-20 13:00:00",
		"Feb 29 09:00:05": "2024-02-29 09:00:05", "1970-01-01 00:00:05": "", "2031-01-01 00:00:05": "", "2026-02-30 09:00:05": "",
	} {
		got := last(t, begun(Options{}, ""), written+" ERROR x")
		assert.Equal(t, want, got.time, written)
		assert.Equal(t, Error, got.level, written)
	}
}

func TestADateThatCannotBeReadIsNoted(t *testing.T) {
	p := begun(Options{}, "")
	assert.Equal(t, seen{level: Error, headed: true, message: "x"}, last(t, p, "20 Dez 2026 09:00:05 ERROR x"))
	assert.Contains(t, fmt.Sprint(p.Notes()), "no date that could be read")
}

func TestZoneAndNewYear(t *testing.T) {
	var p Parser
	p.Begin(Options{Zone: time.FixedZone("", 3600)}, nil, time.Date(2027, 1, 1, 0, 5, 0, 0, time.UTC))
	assert.Equal(t, "2026-12-31 22:59:00", last(t, &p, "Dec 31 23:59:00 web a[1]: x").time)
	assert.Equal(t, "2027-01-01 00:01:00", last(t, &p, "Jan  1 01:01:00 web a[1]: x").time)
	assert.Equal(t, nine, last(t, &p, dockerLine("stdout", nine+" INFO a container in UTC\n")).time)
}

func TestDayOrder(t *testing.T) {
	const line = "03/04/2026 09:00:05 INFO up"
	p := begun(Options{}, line)
	assert.Equal(t, "2026-03-04 09:00:05", last(t, p, line).time)
	assert.Contains(t, fmt.Sprint(p.Notes()), "day_first")
	for _, p := range []*Parser{begun(Options{DayFirst: true}, ""), begun(Options{}, "13/04/2026 09:00:05 INFO up\n")} {
		assert.Equal(t, "2026-04-03 09:00:05", last(t, p, line).time)
		assert.Empty(t, p.Notes())
	}
}

func TestFailureWords(t *testing.T) {
	for want, messages := range map[bool][]string{
		true: {
			"FAIL", "Failed password", "backup failed.", "an error", "authentication failure; x", "could not bind", "can't open",
			"read timed out", "Out of memory", "No space left on device", "x error=timeout", "1 failed", "a Error 0x5", "job 10 failed",
		},
		false: {
			"0 errors", "no error", "no new errors", "failed=0", "errors: 0", "x error: none", `x error=""`, "error_log", "/var/log/error.log",
			"terror", "failover", "--fail-fast", "not failed", "without errors", "3 errors", "the error rate", "could be", "free memory",
			"onError", "5 ok, 0 failed", "x err",
		},
	} {
		for _, message := range messages {
			for pad := range 4 {
				assert.Equal(t, want, saysFailure([]byte(strings.Repeat(" ", pad)+message)), message)
				assert.Equal(t, want, saysFailure([]byte(strings.Repeat(" ", pad)+message+" ;")), message)
			}
		}
	}
}

func TestAFailureWordAloneCountsOnlyForWritersWithoutLevels(t *testing.T) {
	const failed = nine + " 2 failed jobs are queued"
	p := begun(Options{}, "")
	assert.True(t, last(t, p, nine+" started\n"+nine+" error: one\n"+failed).inferred)
	assert.False(t, last(t, p, "  indented failed").inferred)
	assert.Contains(t, fmt.Sprint(p.Notes()), "inferred")

	p = begun(Options{}, "Failed jobs\n"+nine+" INFO up\n")
	assert.Equal(t, None, last(t, p, "Failed jobs").level, "a title")
	parse(p, strings.Repeat(nine+" INFO up\n", 8))
	p, _ = nextCycle(t, p)
	assert.Equal(t, None, last(t, p, strings.Repeat("trace\n", 500)+failed).level)
	assert.Empty(t, p.Notes())

	const host = "Dec 20 09:00:05 web "
	p = begun(Options{}, "")
	parse(p, host+"shop[1]: INFO up\n"+host+"sshd[2]: error: one\n"+host+"kernel: INFO: task is blocked")
	p, _ = nextCycle(t, p)
	assert.False(t, last(t, p, host+"shop[3]: failed jobs are queued").inferred)
	assert.True(t, last(t, p, host+"sshd[2]: failed jobs are queued").inferred)
	assert.True(t, last(t, p, host+"kernel: failed jobs are queued").inferred)
	assert.True(t, last(t, p, "7:M 20 Dec 2026 09:00:05.000 # Failed saving").inferred)
}

func TestPattern(t *testing.T) {
	pattern, err := Compile(`^(?P<program>\w+)~(?P<level>\w+)~(?P<time>\S+)~(?P<message>.*)`, "0201@150405")
	require.NoError(t, err)
	p := begun(Options{Pattern: pattern}, "")
	want := seen{nine, Error, false, true, "no stock", "shop", ""}
	assert.Equal(t, want, last(t, p, "shop~e~2012@090005~no stock"))
	assert.Equal(t, "pattern", p.Format())
	assert.Equal(t, want, last(t, p, dockerLine("stdout", "shop~e~2012@090005~no stock\n")))
	assert.Empty(t, p.Notes())
	parse(p, "shop~i~noon~up"+strings.Repeat("\nINFO up", 20))
	assert.Regexp(t, "matched 3 of 23 lines.*could not be read in 1 of", fmt.Sprint(p.Notes()))
	p, _ = nextCycle(t, p)
	assert.Empty(t, p.Notes())

	for _, c := range [][3]string{
		{`(`, "", "not a regular expression"}, {`.*`, "", "no group named message"}, {`(?P<msg>.*)`, "", `"msg"`},
		{`(?P<message>.*)`, "2006", "no group named time"}, {`(?P<time>.)(?P<message>.*)`, "%Y-%m-%d", "no month and day"},
	} {
		_, err := Compile(c[0], c[1])
		assert.ErrorContains(t, err, c[2])
	}
}

// typical has a line of each common format, with room for a minute and a second.
var typical = map[string]string{
	"syslog": "Dec 20 09:%02d:%02d web-01 sshd[2114]: Accepted publickey for deploy from 203.0.113.9 port 50522 ssh2: ED25519 key",
	"text":   "2026-12-20 09:%02d:%02d.573 INFO  [http-exec-1] c.e.shop.Api - GET /api/orders/879443 answered with 200 in 1538ms",
	"json":   `{"time":"2026-12-20T09:%02d:%02d.741Z","level":"info","msg":"GET /api/orders/270090 200 2484ms","user":"ann"}`,
	"logfmt": `time=2026-12-20T09:%02d:%02d.741Z level=info msg="GET /api/orders/270090 200 2484ms" user=ann region=north`,
	"klog":   `I1220 09:%02d:%02d.250000       1 sync.go:12] "Synced the endpoints" service="shop/cart" elapsed="12ms"`,
	"access": `203.0.113.9 - - [20/Dec/2026:09:%02d:%02d +0000] "GET /api/orders/7?full=1 HTTP/1.1" 200 512 "-" "curl/8.5.0"`,
	"docker": `{"log":"2026/12/20 09:%02d:%02d WARN slow query took 2570ms\n","stream":"stdout","time":"2026-12-20T09:00:12.792776028Z"}`,
	"cri":    "2026-12-20T09:00:12.792776028Z stdout F 2026/12/20 09:%02d:%02d WARN slow query took 2570ms rows=22",
}

func TestParseDoesNotAllocate(t *testing.T) {
	for name, format := range typical {
		p, line := begun(Options{}, ""), fmt.Appendf(nil, format, 1, 2)
		assert.Zero(t, testing.AllocsPerRun(100, func() { p.Parse(line) }), name)
		assert.Equal(t, name, p.Format())
	}
}

func BenchmarkParse(b *testing.B) {
	for name, format := range typical {
		b.Run(name, func(b *testing.B) {
			lines := make([][]byte, 1024)
			for i := range lines {
				lines[i] = fmt.Appendf(nil, format, i/60, i%60)
			}
			p := begun(Options{}, "")
			b.SetBytes(int64(len(lines[0]) + 1))
			for i := 0; b.Loop(); i++ {
				p.Parse(lines[i%len(lines)])
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	for _, format := range typical {
		f.Add(fmt.Appendf(nil, format, 1, 2))
	}
	f.Add([]byte(`<30>1 - web shop 4 - [a b="]"] x#012y` + "\nfail: A[0]\n   x\nweb-1 | [ 1.000000] [a:error] 1#1: *2 x"))
	f.Add([]byte(`{"__CURSOR":"","MESSAGE":[65,10,66]}` + "\n" + `{"err":{"stack":["\ud83d\u0041"]},"status":500,"req":"GET /"}`))
	f.Add([]byte("- 1797757205 a Dec 20 09:00:05 b c d[4] (e): f\n1:M 20 Dec 26 9:00 PM +01:00 CET # x\n\x1b[1m"))
	for _, file := range exampleFiles {
		for _, e := range examples(f, file) {
			f.Add([]byte(strings.Join(e.lines, "\n")))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		p, before := begun(Options{}, ""), bytes.Clone(text)
		for line := range bytes.SplitSeq(text, newline) {
			for rec, ok := p.Parse(line); ok; rec, ok = p.Next() {
				require.LessOrEqual(t, rec.Level, Fatal)
				require.Negative(t, bytes.IndexAny(rec.Text, "\x1b\n"))
				require.True(t, rec.Time.IsZero() || rec.Time.Year() >= 1990 && rec.Time.Year() <= 2027, rec.Time)
			}
		}
		require.Equal(t, before, text, "the input is not written to")
	})
}

func TestQuickRejectionLetsEveryKnownWordThrough(t *testing.T) {
	for word := range strings.FieldsSeq(failureWords) {
		for pad := range 4 {
			assert.GreaterOrEqual(t, nextGram([]byte(strings.Repeat(" ", pad)+strings.ToUpper(word)+":"), 0), 0, word)
		}
	}
	for zone := range strings.FieldsSeq("Z UTC GMT CET CEST EET EEST SAST MSK HKT SGT AWST JST KST AEST AEDT NZST NZDT EDT EST MDT MST PDT PST CST CDT IST BST AST") {
		assert.Equal(t, "up", last(t, begun(Options{}, ""), nine+" "+zone+" up").message, zone)
	}
}
