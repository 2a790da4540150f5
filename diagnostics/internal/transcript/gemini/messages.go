package gemini

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// contextOpenings start text that is sent in the user's name, and that starts no work.
var contextOpenings = []string{
	"<session_context>", "<hook_context>", "This is the Gemini CLI.", "I ran the following shell command:",
	"Here is the user's editor context", "Here is a summary of changes in the user's editor",
}

var (
	slashCommand = lazy.MustCompile(`^/[a-z][\w:-]*(\s|$)`)
	httpStatus   = lazy.MustCompile(`(?i)\b(?:code|status)[\\":= ]+([45]\d\d)\b`)
)

const (
	loopWarning  = "System: Potential loop detected."
	madeUpAnswer = "[The previous response was interrupted"
)

func (r *reader) user(f *fields, key uint64) {
	said, results := userParts(f.content)
	switch {
	case strings.Contains(said, "<state_snapshot>") && (r.Reopened || strings.HasPrefix(said, "<")):
		// Nothing tells /compress from an automatic compaction.
		r.Reopened, r.Replaying, r.Compacted = false, true, true
		r.say(transcript.Event{Type: transcript.Compaction, Origin: transcript.Automatic, Text: said})
	case r.Replaying:
	case len(results) > 0:
		r.resumed()
		r.responses(results, strings.HasSuffix(f.id, "_response"))
	case said != "":
		r.resumed()
		r.prompt(said, text(f.typed), key)
	}
}

// userParts returns the first text that is not mere context, and the calls' results.
func userParts(content jsonview.Value) (said string, results []jsonview.Value) {
	for part := range content.Elements {
		if response := part.Get("functionResponse"); response.IsObject() {
			results = append(results, response)
		} else if s := strings.TrimSpace(cmp.Or(part.Str(), part.Get("text").Str())); said == "" && !transcript.Starts(s, contextOpenings...) {
			said = s
		}
	}
	return said, results
}

// prompt reads what was sent to the model. Typed is what the person wrote, if the CLI expanded that.
func (r *reader) prompt(sent, typed string, key uint64) {
	switch {
	case strings.HasPrefix(sent, loopWarning):
		details, _, _ := strings.Cut(strings.TrimPrefix(sent, loopWarning), ". Please take a step back")
		r.Warning = key
		r.say(transcript.Event{Type: transcript.LoopStopped, Text: strings.TrimPrefix(strings.TrimSpace(details), "Details: ")})
	case sent == "Please continue." || sent == "System: Please continue." || strings.HasPrefix(sent, "[System: You "):
		r.say(transcript.Event{Type: transcript.Prompt, Origin: transcript.Automatic, Text: sent})
	case strings.HasPrefix(sent, "User steering hint:"):
		r.say(transcript.Event{Type: transcript.Prompt, Origin: transcript.Steering, Text: sent})
	case !slashCommand.MatchString(sent):
		r.say(transcript.Event{Type: transcript.Prompt, Text: cmp.Or(typed, sent)})
	}
}

func (r *reader) reply(f *fields, message *seen) {
	counted, calls := f.tokens.IsObject(), f.calls.Get("0").Exists() || !f.calls.IsArray() && !f.calls.IsNull()
	first, said := !message.Replied, ""
	if first {
		said = text(f.content)
		// What the CLI writes in the model's name is a list of parts, with no model and no tokens.
		if !counted && !calls && (f.model == "" && f.content.IsArray() || strings.HasPrefix(said, madeUpAnswer)) {
			return
		}
		r.resumed()
		message.Replied, r.Replaying, r.Compacted, r.Warning = true, false, false, 0
		r.say(transcript.Event{Type: transcript.Reply, Text: said, Thought: f.thought})
	}
	if counted {
		r.usage(f, message)
	}
	r.calls(f.calls, message)
	// Output that is not text is a call, which some versions record only when it ends.
	if first && !calls && (r.Schedules || strings.TrimSpace(said) != "" || f.tokens.Get("output").Peek() == "0") {
		r.say(transcript.Event{Type: transcript.TurnEnd})
	}
}

// usage reports what a message's tokens add to those of its earlier writes. Thinking is output, and what the server's
// own tools put in the prompt is input.
func (r *reader) usage(f *fields, message *seen) {
	var input, cached, output int64
	f.tokens.ForEach(func(key string, value jsonview.Value) bool {
		switch n := max(value.Int(), 0); key {
		case "input", "tool":
			input += n
		case "cached":
			cached = n
		case "output", "thoughts":
			output += n
		}
		return true
	})
	before := message.Tokens
	if message.Tokens = [3]int64{input, cached, output}; message.Tokens == before {
		return
	}
	event := transcript.Event{
		Type:  transcript.Usage,
		Usage: transcript.Tokens{Input: input - before[0], Cached: cached - before[1], Output: output - before[2]},
	}
	if before[0] == 0 {
		event.Load = transcript.Load{Model: f.model, Context: input, Limit: contextLimit(f.model), CacheRead: cached}
	}
	r.say(event)
}

// contextLimit is what the CLI itself takes the limit to be, and compacts by.
func contextLimit(model string) int64 {
	switch {
	case model == "":
		return 0
	case strings.HasPrefix(model, "gemma-4"):
		return 256_000
	}
	return 1 << 20
}

// notice reads what the terminal showed. Most of it is about commands and settings, and so is an error, unless the
// model owes an answer.
func (r *reader) notice(kind, said string) {
	r.resumed()
	r.Replaying = false
	switch {
	case kind == "error" && (strings.Contains(said, "API Error") || r.Busy && !r.running()):
		event := transcript.Event{Type: transcript.Failure, Text: said}
		if match := httpStatus.FindStringSubmatch(said); match != nil {
			event.Status, _ = strconv.Atoi(match[1]) // three digits
		}
		r.say(event)
	case transcript.Starts(said, "Request cancelled", "User cancelled the request"):
		r.say(transcript.Event{Type: transcript.Abort})
	case transcript.Starts(said, "Context compressed from", "IMPORTANT: This conversation approached the input token limit"):
		if !r.Compacted {
			r.say(transcript.Event{Type: transcript.Compaction, Origin: transcript.Automatic})
		}
		r.Compacted = false
	case strings.HasPrefix(said, "A potential loop was detected"):
		if r.Warning == 0 {
			r.say(transcript.Event{Type: transcript.LoopStopped, Text: said})
		}
		r.say(transcript.Event{Type: transcript.TurnEnd})
	case r.Busy && transcript.Starts(strings.TrimLeft(said, "⚠️ "), "Agent execution stopped", "Response stopped",
		"Response truncated", "The session has reached the maximum number of turns", "Sending this message ("):
		r.say(transcript.Event{Type: transcript.TurnEnd})
	}
}

// text joins what a message says, without its thoughts. Content is a string, a part or a list of either.
func text(content jsonview.Value) string {
	var said []string
	for part := range content.Elements {
		if !part.IsObject() {
			said = append(said, part.Str())
		} else if !part.Get("thought").Bool() {
			said = append(said, part.Get("text").Str())
		}
	}
	return strings.Join(said, "")
}
