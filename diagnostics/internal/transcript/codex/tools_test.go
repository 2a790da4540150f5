package codex

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestTools(t *testing.T) {
	const patch = "*** Begin Patch\n*** Update File: a.go\n*** Move to: b.go\n+tools.wait()\n*** Add File: c d.go\n*** End Patch"
	files := []string{"a.go", "b.go", "c d.go"}
	for _, c := range []struct {
		line   string
		class  transcript.Class
		target string
		files  []string
	}{
		{calls("shell", `{"command":["bash","-lc","cat a"]}`), transcript.Shell, "cat a", nil},
		{calls("shell", `{"command":["grep","-c","a b"]}`), transcript.Shell, "grep -c 'a b'", nil},
		{calls("shell", fmt.Sprintf(`{"command":["apply_patch",%q]}`, patch)), transcript.Edit, "a.go", files},
		{calls("apply_patch", fmt.Sprintf(`{"input":%q}`, patch)), transcript.Edit, "a.go", files},
		{calls("grep_files", `{"pattern":"x","path":"."}`), transcript.FindText, "x", nil},
		{calls("write_stdin", `{"chars":""}`), transcript.Poll, "", nil},
		{calls("write_stdin", `{"chars":"y"}`), transcript.Other, "y", nil},
		{calls("request_user_input", `{"questions":[{"question":"Which?"}]}`), transcript.Ask, "Which?", nil},
		{runs("a", `// don't`+"\n"+`await tools.exec_command({cmd: 'echo \'a\'\n'})`), transcript.Shell, "echo 'a'\n", nil},
		{runs("a", "tools.exec_command({\"cmd\":\"a\"}); tools.shell_command({command:`b`})"), transcript.Shell, "a; b", nil},
		{runs("a", fmt.Sprintf(`const p = %q; await tools.apply_patch(p); tools.exec_command({cmd:"x"})`, patch)), transcript.Edit, "a.go", files},
		{runs("a", `await tools.write_stdin({session_id: 1, chars: ""})`), transcript.Poll, "", nil},
		{runs("a", `await tools.write_stdin({session_id: 1, chars: "q"})`), transcript.Other, "", nil},
		{runs("a", `setTimeout(f, 9)`), transcript.Poll, "setTimeout(f, 9)", nil},
	} {
		tool := read(t, "", c.line)[1].Tool
		assert.Equal(t, []any{c.class, c.target, c.files}, []any{tool.Class, tool.Target, tool.Files}, c.line)
	}
}

func TestPlans(t *testing.T) {
	for _, line := range []string{
		calls("update_plan", `{"plan":[{"step":"a","status":"completed"},{"step":"b","status":"pending"}]}`),
		runs("a", `tools.update_plan({plan:[{step:"a",status:"completed"},{step:"b",status:"pending"}]})`),
	} {
		assert.Equal(t, []transcript.Task{{Text: "a", Done: true}, {Text: "b"}}, read(t, "", line)[2].Tasks)
	}
}

func TestResults(t *testing.T) {
	for _, c := range []struct {
		output, text string
		outcome      transcript.Outcome
	}{
		{`"Chunk ID: 1f\nWall time: 1 seconds\nProcess exited with code 10\nOutput:\nno"`, "no", transcript.Failed},
		{`"Exit code: 0\nWall time: 1 seconds\nOutput:\nExit code: 1"`, "Exit code: 1", transcript.Succeeded},
		{`"Chunk ID: 1f\nProcess running with session ID 7\nOutput:\n"`, "Process running with session ID 7\n", transcript.Succeeded},
		{`"{\"output\":\"no\",\"metadata\":{\"exit_code\":2,\"duration_seconds\":0.1}}"`, "no", transcript.Failed},
		{`[{"text":"Script completed\nWall time 1 seconds\nOutput:\n"},{"text":"{\"chunk_id\":\"1f\",\"exit_code\":1,\"output\":\"no\"}"}]`, "no", transcript.Failed},
		{`"Script failed\nWall time 1 seconds\nOutput:\nno"`, "no", transcript.Failed},
		{`"Wall time: 3 seconds\naborted by user"`, "aborted by user", transcript.Refused},
		{`"apply_patch verification failed: x"`, "apply_patch verification failed: x", transcript.Failed},
		{`7`, "", transcript.Succeeded},
	} {
		text, outcome := resultOf(jsonview.Loose(c.output))
		assert.Equal(t, []any{c.text, c.outcome}, []any{text, outcome}, c.output)
	}
}

func TestAToolNamedInBrackets(t *testing.T) {
	assert.Equal(t, transcript.Poll, describeScript(`await tools["write_stdin"]({session_id: 7})`).Class)
}
