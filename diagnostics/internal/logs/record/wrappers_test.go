package record

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func quoted(text string) string {
	b, _ := json.Marshal(text)
	return string(b)
}

func dockerLine(stream, text string) string {
	return fmt.Sprintf(`{"log":%s,"stream":%q,"time":"2026-12-20T09:00:05Z"}`, quoted(text), stream)
}

func TestAnyFormatInAnyWrapper(t *testing.T) {
	prefix := func(p string) func(string) string { return func(s string) string { return p + s } }
	all := []struct {
		format, program string
		wrap            func(string) string
	}{
		{"docker", "", func(s string) string { return dockerLine("stderr", s+"\n") }},
		{"cri", "", prefix("2026-12-20T09:00:05.000000001Z stderr F ")},
		{"syslog", "shop", prefix("Dec 20 09:00:05 web shop[4]: ")},
		{"syslog", "shop", prefix("<30>Dec 20 09:00:05 web shop: ")},
		{"syslog", "shop", prefix(`<30>1 2026-12-20T09:00:05Z web shop 4 - [a b="]"] `)},
		{"syslog", "My Shop", prefix("Dec 20 09:00:05 web My Shop[4]: ")},
		{"syslog", "shop", prefix("Dec 20 09:00:05 web shop[4] (job.7): ")},
		{"syslog", "shop", prefix("Sun Dec 20 09:00:05 2026 daemon.info shop[4]: ")},
		{"syslog", "shop", prefix("- 1797757205 web Dec 20 09:00:05 web shop[4]: ")},
		{"journald", "shop", prefix("2026-12-20T10:00:05+0100 web shop[4]: ")},
		{"journald-json", "shop", func(s string) string {
			return `{"__REALTIME_TIMESTAMP":"1797757205000000","PRIORITY":"6","SYSLOG_IDENTIFIER":"shop","MESSAGE":` + quoted(s) + `}`
		}},
	}
	for _, w := range all {
		for _, line := range []string{
			"ERROR GET /a 500", `{"level":"error","msg":"GET /a 500"}`, `level=error msg="GET /a 500"`,
			"E1220 09:00:05.000000 1 a.go:1] GET /a 500", `::1 - - [20/Dec/2026:09:00:05 +0000] "GET /a HTTP/1.1" 500 1`,
			"\x1b[31merror\x1b[0m: GET /a 500",
		} {
			p := begun(Options{}, "")
			want := seen{time: nine, level: Error, headed: true, message: "GET /a 500", program: w.program}
			assert.Equal(t, want, last(t, p, "Exported logs\n"+w.wrap(line)), w.wrap(line))
			assert.Equal(t, w.format, p.Format(), w.wrap(line))
		}
		frame := seen{time: nine, message: "\tat failed(A.java:1)", program: w.program}
		assert.Equal(t, frame, last(t, begun(Options{}, ""), w.wrap(frame.message)))
	}
}

func TestWrapperDetails(t *testing.T) {
	const journal = `{"__CURSOR":"c",`
	for line, want := range map[string]seen{
		"<11>no stock": {level: Error, message: "no stock"},
		"Dec 20 09:00:05 web shop: ERROR E: x#012#011at f":                      {nine, Error, false, true, "E: x", "shop", "E: x\n\tat f"},
		"Dec 20 09:00:05 web kernel: [ 1.000000] up":                            {nine, None, false, true, "up", "kernel", ""},
		"Dec 20 09:00:05 backup failed: no tape":                                {nine, Error, true, true, "backup failed: no tape", "", ""},
		"web-1  | WARN slow":                                                    {"", Warning, false, true, "slow", "web-1", ""},
		"2026-12-20T09:00:05.000000000Z \tat f":                                 {time: nine, message: "\tat f"},
		dockerLine("stderr", "up\r\n"):                                          {time: nine, message: "up"},
		journal + `"PRIORITY":"2","MESSAGE":[104,27,91,109,105]}`:               {level: Fatal, message: "hi"},
		journal + `"PRIORITY":"3","CONTAINER_ID_FULL":"a","MESSAGE":"up"}`:      {message: "up"},
		journal + `"PRIORITY":"6","MESSAGE":"it failed"}`:                       {level: Routine, message: "it failed"},
		journal + `"PRIORITY":"6","_TRANSPORT":"stdout","MESSAGE":"it failed"}`: {level: Error, inferred: true, message: "it failed"},
	} {
		assert.Equal(t, want, last(t, begun(Options{}, ""), line), line)
	}
}

func TestStreamsTellWritersApart(t *testing.T) {
	p, streams := begun(Options{}, ""), map[uint64]int{}
	for _, line := range []string{
		"Dec 20 09:00:05 web a[1]: x", "Dec 20 09:00:06 web a[1]: y", "Dec 20 09:00:05 web a[2]: x",
		"Dec 20 09:00:05 db a[1]: x", dockerLine("stdout", "x\n"), dockerLine("stderr", "x\n"),
	} {
		rec, _ := p.Parse([]byte(line))
		streams[rec.Stream]++
	}
	assert.Len(t, streams, 5)
}

// nextCycle stores a parser's state and reads it back.
func nextCycle(t *testing.T, p *Parser) (*Parser, string) {
	t.Helper()
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	p.Save(r)
	stored, err := json.Marshal(p)
	require.NoError(t, err)
	next := &Parser{}
	require.NoError(t, r.Unmarshal(stored, next))
	next.Begin(Options{Zone: modified.Location()}, nil, modified)
	return next, string(stored)
}

func TestSplitLinesAreRejoinedByStream(t *testing.T) {
	const at = "2026-12-20T09:00:05Z "
	for _, text := range []string{
		dockerLine("stdout", "ERROR no st") + "\n" + dockerLine("stderr", "other\n") + "\n" + dockerLine("stdout", "ock\n"),
		at + "stdout P ERROR no st\n" + at + "stderr F other\n" + at + "stdout F ock",
	} {
		all := parse(begun(Options{}, ""), text)
		assert.Equal(t, []seen{{time: nine, message: "other"}, {time: nine, level: Error, headed: true, message: "no stock"}}, all)
	}
}

func TestASplitLineIsBounded(t *testing.T) {
	p := begun(Options{}, "")
	piece := dockerLine("stdout", strings.Repeat("x", maxJoined/2)) + "\n"
	assert.Len(t, last(t, p, strings.Repeat(piece, 3)+dockerLine("stdout", "\n")).message, maxJoined)
}

func TestASplitLineSurvivesACycleWithoutItsSecrets(t *testing.T) {
	token := "ghp" + "_" + strings.Repeat("aB3xQ9", 6)
	p := begun(Options{}, "")
	require.Empty(t, parse(p, dockerLine("stdout", "ERROR bad "+token+" and "+token[:20])))
	p, stored := nextCycle(t, p)
	got := last(t, p, dockerLine("stdout", token[20:]+" too\n"))
	assert.NotContains(t, stored+got.message, "aB3xQ9")
	assert.Equal(t, Error, got.level)
	assert.Regexp(t, `^bad .* and too$`, got.message)

	parse(p, dockerLine("stdout", `{"level":"error","msg":"`+strings.Repeat("word ", 4000)))
	p, stored = nextCycle(t, p)
	assert.Less(t, len(stored), 2*maxSaved)
	assert.Equal(t, Error, last(t, p, dockerLine("stdout", "\"}\n")).level)
	_, stored = nextCycle(t, p)
	assert.NotContains(t, stored, "word")
}
