package agent_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// logAt appends lines, with the time for each TIME in them.
func (f *fixture) logAt(name string, at time.Time, lines string) {
	f.lines++
	stamp := at.Add(time.Duration(f.lines) * time.Millisecond).UTC().Format("2006-01-02T15:04:05.000Z")
	f.append(name, strings.ReplaceAll(lines, "TIME", stamp)+"\n")
}

func (f *fixture) decide(verb func(*query.Reader) error) {
	r, err := redact.New(redact.Options{})
	require.NoError(f.t, err)
	d, err := query.Open(f.t.Context(), f.StateDir, r)
	require.NoError(f.t, err)
	defer d.Close()
	require.NoError(f.t, verb(d))
}

func (f *fixture) mute(order decide.Order) {
	f.decide(func(d *query.Reader) error {
		_, err := decide.Mute(f.t.Context(), d, order)
		return err
	})
}

func (f *fixture) resolve(order decide.Order) {
	f.decide(func(d *query.Reader) error {
		_, err := decide.Resolve(f.t.Context(), d, order)
		return err
	})
}

// each returns a line for each of n made-up words.
func each(format string, from, n int) string {
	var lines []string
	for i := from; i < from+n; i++ {
		lines = append(lines, fmt.Sprintf(format, "mo"+string(rune('k'+i%10))+"ri"+string(rune('k'+i/10))+"u"))
	}
	return strings.Join(lines, "\n")
}

func TestADifferentErrorInAMutedFindingIsToldAndMoreOfTheSameIsNot(t *testing.T) {
	const trace = "TIME ERROR request failed\nTraceback (most recent call last):\n  File \"/srv/pay/db.py\", line 9, in save\n    run()\n"
	for name, c := range map[string]struct{ first, then, news string }{
		"unit":          {"TIME ERROR motd-news.service: Failed with result 'exit-code'.", "TIME ERROR redis.service: Failed with result 'exit-code'.", "redis.service"},
		"unit instance": {"TIME ERROR Failed to start dump@logs.service", "TIME ERROR Failed to start dump@pay.service", "dump(at)pay.service"},
		"route":         {"TIME ERROR Internal Server Error: /rss/", "TIME ERROR Internal Server Error: /orders/17/pay", "/orders/‹*›/pay"},
		"host":          {"TIME ERROR dial tcp stats.lan:8125: i/o timeout", "TIME ERROR dial tcp db02.lan:5432: i/o timeout", "db02.lan"},
		"port":          {"TIME ERROR connect to 10.0.0.4:8125 timed out", "TIME ERROR connect to 10.0.0.4:5432 timed out", "port 5432"},
		"file":          {"TIME ERROR cannot read /etc/pay/banner.txt", "TIME ERROR cannot read /etc/pay/rates.csv", "rates.csv"},
		"errno":         {"TIME ERROR write gave error number 4 on the log", "TIME ERROR write gave error number 28 on the log", "number 28"},
		"job":           {"TIME ERROR run failed job=thumbnails", "TIME ERROR run failed job=payroll", "payroll"},
		"level":         {"TIME ERROR the queue is gone", "TIME FATAL the queue is gone", "level fatal"},
		"program":       {"TIME web cups[4]: error: out of file handles", "TIME web billing[5]: error: out of file handles", "program billing"},
		"fifth word":    {each("TIME ERROR nightly export to %s was rejected", 0, 4), "TIME ERROR nightly export to payroll was rejected", "New: payroll\n"},
		"json field": {`{"time":"TIME","level":"error","msg":"task died","ctx":{"jobName":"resize"}}`,
			`{"time":"TIME","level":"error","msg":"task died","ctx":{"jobName":"invoices"}}`, "invoices"},
		"logfmt field": {`time=TIME level=error msg="task died" reason="image 7 too wide"`, `time=TIME level=error msg="task died" reason="disk is gone"`, "disk is gone"},
		"next line":    {"TIME ERROR upload failed:\nthe client left", "TIME ERROR upload failed:\nthe bucket is gone", "the bucket is gone"},
		"exception":    {trace + "OSError: the client left", trace + "OSError: read-only file system", "read-only file system"},
		"many at once": {"TIME ERROR motd.service: Failed to start", each("TIME ERROR %s.service: Failed to start", 0, 20), "over 16 values"},

		"ids":             {"TIME ERROR order 17 of cart a81f-03bc took 300ms", "TIME ERROR order 9 of cart ab12-9f3e took 2s", ""},
		"uuids":           {"TIME ERROR lost 5d0c2e1a-9b7f-4c3d-8e2f-0a1b2c3d4e5f", "TIME ERROR lost abcdefab-ab12-4c3d-beef-0a1b2c3d4e5f", ""},
		"users":           {"TIME ERROR no mailbox for user ada", "TIME ERROR no mailbox for user grace", ""},
		"mail":            {"TIME ERROR bounce for ada@example.com", "TIME ERROR bounce for grace@example.org", ""},
		"addresses":       {"TIME ERROR reset from 10.0.0.1 port 4022", "TIME ERROR reset from 10.0.0.2 port 4100", ""},
		"routes":          {"TIME ERROR Internal Server Error: /orders/17?page=a", "TIME ERROR Internal Server Error: /orders/18?sort=b", ""},
		"pods":            {"TIME ERROR pod pay-7d9f8b6c5-xkqzp was evicted", "TIME ERROR pod pay-5c4b9d8f7-mnvwt was evicted", ""},
		"uploads":         {each("TIME ERROR cannot open /srv/up/%s.png", 0, 20), each("TIME ERROR cannot open /srv/up/%s.png", 20, 3), ""},
		"id fields":       {`{"time":"TIME","level":"error","msg":"denied","user":"ada","trace":"ab"}`, `{"time":"TIME","level":"error","msg":"denied","user":"bo","trace":"cd"}`, ""},
		"exception's ids": {trace + "KeyError: 1017", trace + "KeyError: 2044", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			heard := f.listen(`sources.paths = ["app.log"]`)
			f.logAt("app.log", time.Now().Add(-time.Hour), c.first)
			first := f.scan().Findings
			require.NotEmpty(t, first)
			f.mute(decide.Order{IDs: []string{first[0].ID}, Now: time.Now()})
			heard()

			f.logAt("app.log", time.Now().Add(-time.Minute), c.then)
			rep := f.scan()
			messages, _ := heard()
			if c.news == "" {
				assert.Empty(t, messages)
				assert.Equal(t, 1, rep.Muted)
				return
			}
			require.Len(t, messages, 1)
			assert.Contains(t, messages[0], c.news)
			require.Len(t, rep.Findings, 1)
			assert.Equal(t, report.Escalating, rep.Findings[0].Status)
			assert.NotEmpty(t, rep.Findings[0].News)

			f.mute(decide.Order{IDs: []string{first[0].ID}, Now: time.Now()})
			f.logAt("app.log", time.Now(), c.then)
			assert.Equal(t, 1, f.scan().Muted, "a second mute covers both")
		})
	}
}

func TestEachNewValueAndLogIsToldOnceAndAtOnce(t *testing.T) {
	f := newFixture(t)
	heard := f.listen(`sources.paths = ["logs"]`)
	for _, step := range []struct{ log, unit, want string }{
		{"staging/app-2026-12-30.log", "motd", "Seen with: motd.service"},
		{"staging/app-2026-12-30.log", "redis", "New: redis.service\n"},
		{"staging/app-2026-12-30.log", "nginx", "New: nginx.service\n"},
		{"staging/app-2026-12-31.log", "redis", ""},
		{"prod/app-2026-12-31.log", "redis", "prod/app-‹*›.log"},
	} {
		f.logAt("logs/"+step.log, time.Now(), "TIME ERROR "+step.unit+".service: Failed to start")
		f.scan()
		messages, _ := heard()
		if step.want == "" {
			assert.Empty(t, messages)
		} else {
			require.Len(t, messages, 1)
			assert.Contains(t, messages[0], step.want)
		}
	}
}

func TestAValueThatReturnsAfterAResolveOpensAMutedFindingAgain(t *testing.T) {
	f := newFixture(t)
	start := time.Now().Add(-24 * time.Hour)
	fails := func(hour int, unit string) *report.Report {
		f.Now = start.Add(time.Duration(hour) * time.Hour)
		f.logAt("app.log", f.Now.Add(-time.Minute), "TIME ERROR "+unit+".service: Failed to start")
		return f.scan()
	}
	order := decide.Order{IDs: []string{fails(0, "motd").Findings[0].ID}, Now: f.Now}
	f.mute(order)
	assert.Len(t, fails(1, "redis").Findings, 1)
	order.Now = f.Now
	f.resolve(order)
	assert.Empty(t, fails(2, "motd").Findings)
	again := fails(3, "redis").Findings
	require.Len(t, again, 1)
	assert.Equal(t, report.StatusChange{Status: report.Escalating, At: f.Now.UTC().Truncate(time.Millisecond)}, again[0].LastChange)
}

func TestOnlyAnErrorAfterTheResolveOrANewValueIsARegression(t *testing.T) {
	for name, c := range map[string]struct {
		since time.Duration
		unit  string
		open  int
	}{"before": {-time.Minute, "motd", 0}, "after": {time.Minute, "motd", 1}, "before, but new": {-time.Minute, "redis", 1}} {
		f := newFixture(t)
		resolved := time.Now().Add(-time.Hour)
		f.logAt("app.log", resolved.Add(-time.Hour), "TIME ERROR motd.service: Failed to start")
		f.resolve(decide.Order{IDs: []string{f.scan().Findings[0].ID}, Now: resolved})
		f.logAt("app.log", resolved.Add(c.since), "TIME ERROR "+c.unit+".service: Failed to start")
		assert.Len(t, f.scan().Findings, c.open, name)
	}
}

func TestResolvedFindingsLeaveRoomAndAFatalOneAlwaysHasIt(t *testing.T) {
	f := newFixture(t)
	var noise []string
	for n := range 1005 {
		noise = append(noise, "TIME ERROR lost QX"+strings.Map(func(digit rune) rune { return digit - '0' + 'G' }, fmt.Sprint(n)))
	}
	titles := func() (titles []string) {
		for _, found := range f.scan().Findings {
			titles = append(titles, found.Title.String())
		}
		return titles
	}
	f.logAt("app.log", time.Now(), strings.Join(noise, "\n"))
	f.scan()
	f.logAt("app.log", time.Now(), "TIME FATAL the index is corrupt\nTIME ERROR the queue is gone\nTIME INFO done")
	full := titles()
	assert.Contains(t, full, "the index is corrupt")
	assert.NotContains(t, full, "the queue is gone")

	order := decide.Order{Now: time.Now()}
	order.Kind = string(finding.LogError)
	f.resolve(order)
	f.logAt("app.log", time.Now(), "TIME ERROR the cache is gone")
	assert.Equal(t, []string{"the cache is gone"}, titles())
}
