package detect

// session.empty-reply: a person's prompt's whole turn ends with no text, call, error or abort; or it ends on thinking
// alone, with no word since its last call. No real reply has come since. Key: the root session.
//
// Look-alikes: a message that only calls tools, an empty closing message after work, a turn that only compacts, and
// one that falls silent to wait for something that it has started. Claude Code also marks an answer's thinking as the
// turn's end and writes its text afterwards, 10 to 18 seconds later in ordinary use.

import (
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// textAfterThought is how long the text of an answer may take to follow its thinking.
const textAfterThought = 2 * time.Minute

type emptyMemory struct {
	// Prompt is the prompt that nothing has answered, and Turns counts the turns in a row that ended so.
	Prompt *finding.Evidence `json:"prompt,omitempty"`
	Turns  int64             `json:"turns,omitempty"`
	End    *finding.Evidence `json:"end,omitempty"`
	// Asked says that a person began the turn, Silent that no word has followed its last call, and Thought that the
	// model has been thinking since.
	Asked   bool `json:"asked,omitempty"`
	Silent  bool `json:"silent,omitempty"`
	Thought bool `json:"thought,omitempty"`
	// Unsure says that the record which ended the turn may yet be followed by the answer's text.
	Unsure bool `json:"unsure,omitempty"`
	// unsettled is a newer prompt. Most are answered before they have to be redacted.
	unsettled *session.Step
}

func (e *emptyMemory) settle() {
	if e.unsettled != nil {
		e.Prompt, e.unsettled = new(e.unsettled.Evidence()), nil
	}
}

func (e *emptyMemory) watch(m *moment) {
	e.Thought = e.Thought || m.Thought
	switch m.Type {
	case transcript.Prompt:
		if m.recorded == transcript.Person {
			e.unsettled, e.End, e.Asked, e.Silent, e.Thought = new(*m.Step), nil, true, false, false
			e.unsettled.Line.Text = nil // the buffer is about to be reused
		}
		e.Asked = e.Asked && m.recorded != transcript.Notice
	case transcript.TurnEnd:
		e.Unsure = m.More
		e.end(m)
	case transcript.Reply:
		if strings.TrimSpace(m.Text) != "" {
			*e = emptyMemory{Asked: e.Asked}
		}
	case transcript.CallStart:
		*e = emptyMemory{Asked: e.Asked, Silent: e.silentAfter(m.Tool.Class)}
	case transcript.CallEnd, transcript.Compaction, transcript.Plan:
		*e = emptyMemory{Asked: e.Asked, Silent: e.Silent}
	case transcript.Failure, transcript.Abort:
		*e = emptyMemory{}
	}
}

// silentAfter reports whether the person is owed a word after a call. A to-do list is often ticked after the answer.
func (e *emptyMemory) silentAfter(class transcript.Class) bool {
	if class == transcript.Bookkeeping {
		return e.Silent || e.Prompt != nil || e.unsettled != nil
	}
	return class != transcript.Poll
}

func (e *emptyMemory) end(m *moment) {
	e.settle()
	how := redact.Const("turn ended with no text, call or error")
	switch {
	case e.End != nil:
		return
	case e.Asked && e.Silent && e.Thought && len(m.thread.Children) == 0:
		how = redact.Const("turn ended with no word since its last call")
	case e.Prompt == nil:
		return
	}
	e.Turns, e.End = e.Turns+1, new(m.Env.Evidence(m.Line, m.Time, how))
}

func emptyReply(c *Case) *finding.Finding {
	memory := c.memory(c.Root).Empty
	if memory.End == nil || c.Root.Open || memory.Unsure && !c.State(c.Root).Over() && c.Now.Sub(memory.End.Time) < textAfterThought {
		return nil
	}
	evidence := []finding.Evidence{*memory.End}
	if memory.Prompt != nil {
		evidence = append(evidence, *memory.Prompt)
	}
	f := c.condition(finding.SessionEmptyReply, wording{
		title:  redact.Const("The last prompt got no answer, and no error"),
		remedy: redact.Const("Prompt again. If it repeats, check any custom provider or proxy, or switch model."),
	}, evidence...)
	f.Count = memory.Turns
	return f
}
