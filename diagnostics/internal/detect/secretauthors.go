package detect

import (
	"bytes"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// lineAuthors says who wrote the current line, going by its events.
type lineAuthors struct {
	// written holds what the model wrote, and commands those of its texts that a shell ran.
	written, commands []string
	person, tool      bool
	results           []callResult
}

// callResult is the output of a call. Its label is late, unless the call was settled.
type callResult struct {
	text  string
	label redact.Text
	late  session.LateLabel
}

func (a *lineAuthors) noteResult(call *session.Call, text string) {
	a.results = append(a.results, callResult{text, call.Label, call.LateLabel()})
}

// callShowing returns the label of the call whose result has a credential, or nothing. A lone result stands for its whole
// line, which may say more about it than the model was shown.
func (a *lineAuthors) callShowing(r *redact.Redactor, secret redact.Secret) redact.Text {
	for i := range a.results {
		if result := &a.results[i]; len(a.results) == 1 || holds(r, result.text, secret) {
			if label, ok := result.late.Settle(); ok {
				result.label = label
			}
			return result.label
		}
	}
	return redact.Text{}
}

func holds(r *redact.Redactor, text string, secret redact.Secret) bool {
	return slices.ContainsFunc(r.Secrets([]byte(text)), func(other redact.Secret) bool { return other.Fingerprint == secret.Fingerprint })
}

// note takes in an event of the line. A sub-agent's prompt is written by its parent's model.
func (a *lineAuthors) note(event *transcript.Event, subAgent bool) {
	switch {
	case event.Type == transcript.Reply, event.Type == transcript.Prompt && subAgent:
		a.written = append(a.written, event.Text)
	case event.Type == transcript.CallStart:
		a.written = append(a.written, event.Tool.Target, event.Tool.Arguments)
		if event.Tool.Class == transcript.Shell {
			a.commands = append(a.commands, event.Tool.Target)
		}
	case event.Type == transcript.Prompt:
		a.person = true
	case event.Type == transcript.CallEnd:
		a.tool = true
	}
}

func (a *lineAuthors) reset() {
	clear(a.written)
	clear(a.commands)
	clear(a.results)
	*a = lineAuthors{written: a.written[:0], commands: a.commands[:0], results: a.results[:0]}
}

// modelRecords mark the records of a model's thoughts, and the copies of its replies, which give no event.
var modelRecords = []string{
	`"role":"assistant"`, `"type":"reasoning"`, `"type":"agent_reasoning"`, `"type":"agent_message"`, `"type":"AgentMessage"`,
	`"type":"Reasoning"`, `"type":"assistant.reasoning"`,
}

// networkClient matches a command that sends its arguments to a server. A key in one is in use, so the model must have had it
// from somewhere that the transcript does not show, such as its instructions.
var networkClient = lazy.MustCompile(`(^|[\s;|&(])(curl|wget|login|gh|aws|gcloud|az|git (clone|push|remote))\s`)

// modelWrote reports whether a credential in the line is the model's own text, and was not put to use.
func (a *lineAuthors) modelWrote(t *Transcript, secret redact.Secret) bool {
	has := func(text string) bool { return holds(t.step.Env.Redactor, text, secret) }
	uses := func(command string) bool {
		run, _, _ := strings.Cut(command, "<<") // The rest is the text of a file.
		return networkClient.MatchString(run) && has(command)
	}
	switch {
	case slices.ContainsFunc(a.commands, uses):
		return false
	case a.person || a.tool:
		return slices.ContainsFunc(a.written, has)
	}
	return len(a.written) > 0 || slices.ContainsFunc(modelRecords, func(mark string) bool { return bytes.Contains(t.step.Line.Text, []byte(mark)) })
}
