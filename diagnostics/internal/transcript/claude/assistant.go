package claude

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// noResponse is the stub that fills the gap after a last message that was not the model's.
const noResponse = "No response requested."

// message is one line of an answer. Its id and stop last only as long as the line.
type message struct {
	id, model, stop string
	usage           jsonview.Value
	text            string
	thought         bool
	calls           []jsonview.Value
}

func (m *message) take(key string, value jsonview.Value) bool {
	switch key {
	case "id":
		m.id = value.PeekStr()
	case "model":
		m.model = value.Str()
	case "stop_reason":
		m.stop = value.PeekStr()
	case "usage":
		m.usage = value
	case "content":
		if m.text = value.Str(); value.IsArray() {
			m.takeBlocks(value)
		}
	}
	return true
}

func (m *message) takeBlocks(content jsonview.Value) {
	texts := make([]string, 0, 1)
	for block := range content.Elements {
		switch block.Get("type").PeekStr() {
		case "text":
			if text := block.Get("text").Str(); text != "(no content)" && strings.TrimSpace(text) != "" {
				texts = append(texts, strings.TrimRightFunc(text, unicode.IsSpace))
			}
		case "thinking", "redacted_thinking":
			m.thought = true
		case "tool_use":
			m.calls = append(m.calls, block)
		}
	}
	m.text = strings.TrimSpace(strings.Join(texts, "\n"))
}

func (r *reader) assistant() role {
	var m message
	r.record.message.ForEach(m.take)
	if m.model == "<synthetic>" || r.record.apiError {
		r.synthetic(m.text)
		return remark
	}
	response, more := r.Ledger.response(&m)
	if r.Idle && !more && r.thread == "" { // only the answer tells that a command or a schedule started work
		woken := transcript.Event{Type: transcript.Prompt, Origin: transcript.Notice, Text: "[a command, hook or schedule]"}
		if r.Urged {
			woken.Origin = transcript.Automatic
		}
		r.say(woken)
	}
	reply := transcript.Event{Type: transcript.Reply, Text: m.text, More: more, Thought: m.thought}
	if m.text == noResponse { // the model has copied the stub from its history, and says no more by it
		reply.Text, reply.Thought = "", true
	}
	r.say(reply)
	r.count(response, &m, more)
	for _, block := range m.calls {
		response.Calls = true
		r.call(block)
	}
	if response.Calls {
		return call
	}
	if m.endsTurn() {
		r.say(transcript.Event{Type: transcript.TurnEnd, More: m.thought && m.text == ""})
	}
	return answer
}

// endsTurn is for an answer with no call so far. Many versions write each block before the reason is known, so there
// any text may be the last: if a call follows after all, it reopens the turn.
func (m *message) endsTurn() bool {
	switch m.stop {
	case "tool_use", "pause_turn":
		return false
	case "", "max_tokens":
		return m.text != ""
	}
	return true
}

var statusInText = lazy.MustCompile(`^API Error:? \(?([45]\d\d)\b`)

// synthetic reads a message that Claude Code wrote in the model's name.
func (r *reader) synthetic(text string) {
	switch {
	case text == noResponse:
		r.resume()
		if r.Owed && r.thread == "" { // it stands where the answer should, as thinking alone does
			r.say(transcript.Event{Type: transcript.TurnEnd, Thought: true})
		}
	case strings.HasPrefix(text, "API Error: Request was aborted"):
		r.tell(transcript.Abort)
	case r.record.apiError || strings.HasPrefix(text, "API Error"):
		status := int(r.record.whole.Get("apiErrorStatus").Int())
		if found := statusInText.FindStringSubmatch(text); status == 0 && found != nil {
			status, _ = strconv.Atoi(found[1]) // three digits
		}
		rejected := r.record.whole.Get("error").Str() == "invalid_request"
		r.say(transcript.Event{Type: transcript.Failure, Text: text, Status: status, Rejected: rejected})
	default:
		r.tell(transcript.TurnEnd)
	}
}
