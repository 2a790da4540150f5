package opencode

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// FuzzRows takes a row from each line: a part if the line is indented, and else a message. A reading after each row must
// yield the steps that one reading at the end does, but for the parts that came after their message had ended.
func FuzzRows(f *testing.F) {
	f.Add(`{"role":"user"}
 {"type":"text","text":"go"}
{"role":"assistant","modelID":"m"}
 {"type":"text","text":"hm","time":{"start":NOW}}
 {"type":"tool","tool":"bash","callID":"a","state":{"status":"running","input":{"command":"ls"}}}
 {"type":"tool","tool":"read","callID":"b","state":{"status":"error","error":"no","time":{"start":NOW,"end":NOW}}}
 {"type":"step-finish","tokens":{"input":7}}
{"role":"assistant","time":{"completed":NOW},"error":{"name":"APIError","data":{"statusCode":400}}}
 {"type":"retry"}
[
 7`)
	f.Add(strings.Repeat(`{"role":"assistant"}`+"\n", 2*maxOpen) + strings.Repeat(` {"type":"tool","state":{"status":"pending"}}`+"\n", 2*maxWaiting))
	const readAfterEach = 24 // a reading asks after every waiting part, which is too slow to do for hundreds of rows
	f.Fuzz(func(t *testing.T, rows string) {
		a, message := newAgent(t), ""
		defer a.db.Close()
		for row := range strings.Lines(rows) {
			if strings.HasPrefix(row, " ") && message != "" {
				a.put(message, "", row)
			} else {
				message = a.put("", "", row)
			}
			if a.now <= readAfterEach {
				a.read()
			}
		}
		a.read()
		assert.Empty(t, a.read(), "nothing is new")

		var saved cursor
		require.NoError(t, json.Unmarshal(a.cursor, &saved))
		assert.LessOrEqual(t, len(saved.Open), maxOpen)
		for _, open := range saved.Open {
			assert.LessOrEqual(t, len(open.Waiting), maxWaiting)
		}

		stepwise, unmatched := a.records, map[string]int{}
		a.cursor = nil
		r := Format.NewReader("")
		for _, record := range a.read() {
			require.True(t, json.Valid([]byte(record)), record)
			r.Read(jsonview.Loose(record), func(transcript.Event) {})
			unmatched[record]++
		}
		for _, record := range stepwise {
			unmatched[record]--
			assert.GreaterOrEqual(t, unmatched[record], 0, record)
		}
	})
}
