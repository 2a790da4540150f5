package transcripts

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// A call's output is decoded into room that the next record takes over.
func TestALastOutputOutlastsTheRecordsAfterIt(t *testing.T) {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	output := strings.Repeat(`the output\n`, 1000)
	for agent, records := range map[string][]string{
		"claude": {
			`{"type":"user","uuid":"1","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"%s"}]}}`,
			`{"type":"progress","data":{"type":"%s"}}`,
		},
		"codex": {
			`{"type":"response_item","payload":{"type":"function_call_output","call_id":"a","output":"%s"}}`,
			`{"type":"event_msg","payload":{"type":"%s"}}`,
		},
		"copilot": {
			`{"type":"tool.execution_complete","data":{"toolCallId":"a","result":{"content":"%s"}}}`,
			`{"%s":1}`,
		},
	} {
		text := fmt.Appendf(nil, records[0]+"\n"+records[1]+"\n", output, strings.ToUpper(output[:10])+`\n`)
		saved, _ := foldText(t, r, agents.Named(agent), "session.jsonl", text, false)
		var state detect.Transcript
		require.NoError(t, r.Unmarshal(saved, &state))
		require.Regexp(t, `^call succeeded: (the output ){50}`, state.Main().Last.Text.String(), agent)
	}
}
