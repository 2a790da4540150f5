package record

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// example is a log, and the errors in it. In a file under testdata, "== name" starts one, and "=> level title" follows
// each line for every error that it gives. All other lines must give none.
type example struct {
	name        string
	lines, want []string
}

var exampleFiles = []string{"servers.txt", "structured.txt", "tables.txt", "tools.txt"}

func examples(t testing.TB, file string) (all []example) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", file))
	require.NoError(t, err)
	for section := range strings.SplitSeq("\n"+strings.TrimSuffix(string(text), "\n"), "\n== ") {
		name, body, _ := strings.Cut(section, "\n")
		if name == "" {
			continue
		}
		e := example{name: name}
		for line := range strings.SplitSeq(body, "\n") {
			if title, ok := strings.CutPrefix(line, "=> "); ok {
				e.want = append(e.want, fmt.Sprintf("%d: %s", len(e.lines), title))
			} else {
				e.lines = append(e.lines, line)
			}
		}
		all = append(all, e)
	}
	require.NotEmpty(t, all)
	return all
}

// errorsIn lists the errors as example.want does. With cycles, the state is stored and read back after each line.
func errorsIn(t *testing.T, p *Parser, lines []string, cycles bool) (found []string) {
	t.Helper()
	for i, line := range lines {
		for _, s := range parse(p, line) {
			if s.program != "" {
				s.message = s.program + ": " + s.message
			}
			if s.level >= Error {
				found = append(found, fmt.Sprintf("%d: %s %s", i+1, map[Level]string{Error: "error", Fatal: "fatal"}[s.level], s.message))
			}
		}
		if cycles {
			p, _ = nextCycle(t, p)
		}
	}
	return found
}

func TestSoftware(t *testing.T) {
	for _, file := range exampleFiles {
		for _, e := range examples(t, file) {
			t.Run(e.name, func(t *testing.T) {
				sample := strings.Join(e.lines, "\n")
				assert.Equal(t, e.want, errorsIn(t, begun(Options{}, sample), e.lines, false))
				assert.Equal(t, e.want, errorsIn(t, begun(Options{}, sample), e.lines, true), "a cycle for each line")
			})
		}
	}
}

// Each line is tried alone, in a log with levels, and behind a wrapper.
func TestPlainLines(t *testing.T) {
	levelled := strings.Repeat(nine+" INFO up\n", 9)
	for _, e := range examples(t, "plain.txt") {
		for _, line := range e.lines {
			for _, text := range []string{
				line, levelled + line, levelled + nine + " WARN slow\n" + nine + " INFO up\n" + line,
				"shop | INFO up\nshop | " + line, dockerLine("stdout", "INFO up\n") + "\n" + dockerLine("stderr", line+"\n"),
			} {
				assert.Equal(t, e.name == "failing", last(t, begun(Options{}, ""), text).level >= Error, text[strings.LastIndex(text, "\n")+1:])
			}
		}
	}
}

func TestEveryPhraseIsFound(t *testing.T) {
	example := strings.NewReplacer("^", "", "$", "", "*", "x", "#", "2")
	for want, texts := range failurePhrases {
		for _, text := range texts {
			for pad := range 4 {
				message := strings.Repeat("x", pad) + ": " + strings.ToLower(example.Replace(text))
				assert.GreaterOrEqual(t, gradeOf([]byte(message)), grade(want), message)
			}
		}
	}
}

func TestAStatusIsFoundAnywhereInAMessage(t *testing.T) {
	for before := range 20 {
		for after := range 10 {
			message := strings.Repeat("5", before) + "500" + strings.Repeat("0", after)
			if len(message) >= 8 {
				assert.Equal(t, before, nextFifty([]byte(message), 0), message)
				assert.Equal(t, -1, nextFifty([]byte(message), before+1), message)
			}
		}
	}
}

func TestTimesOfOtherFormats(t *testing.T) {
	for text, format := range map[string]string{
		`[GIN] 2026/12/20 - 09:00:05 | 200 | 1ms | ::1 | GET "/"`:                                    "access",
		`::1:5 [20/Dec/2026:09:00:05.000] www app/a 0/0/1/5/6 200 9 - - ---- 1/1/0/0/0 0/0 "GET /"`:  "access",
		`h2 2026-12-20T09:00:05.000000Z app/a/1 192.0.2.1:5 - -1 -1 -1 460 - 1 0 "GET / HTTP/2.0"`:   "access",
		"#Fields: date time sc-status\n2026-12-20 09:00:05 200":                                      "access",
		"Time Created,Level,Provider Name,Message\n46376.375058,4.0,a,up":                            "csv",
		"Date;Time;Level;Message\n20.12.2026;09:00:05;INFO;up":                                       "csv",
		"Level,Date and Time,Source,Event ID,Task Category\nWarning,12/20/2026 9:00:05 AM,a,1,,up":   "csv",
		`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"timeUnixNano":"1797757205000000000"}]}]}]}`: "otlp",
		"2026-12-20T09:00:05Z I! up":                                                "text",
		"2026-12-20T09:00:05+00:00 app[web.1]: up":                                  "syslog",
		`2026-12-20T09:00:05: {"level":30,"msg":"up"}`:                              "json",
		`[20-Dec-2026 09:00:05] WARNING: [pool www] child 4 said into stderr: "up"`: "text",
	} {
		p := begun(Options{}, "")
		assert.Equal(t, nine, last(t, p, text).time, text)
		assert.Equal(t, format, p.Format(), text)
		assert.Empty(t, p.Notes(), text)
	}
}

func TestAHeaderIsLearnedFromTheStartOfTheFile(t *testing.T) {
	p := begun(Options{}, "Exported events\n\nmessage,level,time\nup,info,"+nine+"\n")
	p.Lines = learnedLines
	assert.Equal(t, seen{time: nine, level: Error, headed: true, message: "no stock"}, last(t, p, "no stock,error,"+nine))
}

func TestARowInWaitingKeepsNoSecret(t *testing.T) {
	p := begun(Options{}, "")
	parse(p, "message,level\n\"bad ghp"+"_"+strings.Repeat("aB3xQ9", 6))
	p, stored := nextCycle(t, p)
	assert.NotContains(t, stored, "aB3xQ9")
	assert.Equal(t, Error, last(t, p, `more",error`).level)
	_, stored = nextCycle(t, p)
	assert.NotContains(t, stored, "bad")
}

func TestABatchedRecordHasItsStack(t *testing.T) {
	got := last(t, begun(Options{}, ""), `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"severityNumber":17,`+
		`"attributes":[{"key":"exception.stacktrace","value":{"stringValue":"E: x\n\tat f"}}]}]}]}]}`)
	assert.Equal(t, "E: x\n\tat f", got.stack)
}
