package claude

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const interruption = "[Request interrupted by user"

// user reads a record of role user, most of which no person typed.
func (r *reader) user() role {
	content, results := r.record.message.Get("content"), false
	var texts []string
	if content.IsArray() {
		content.ForEach(func(_ string, block jsonview.Value) bool {
			if kind := block.Get("type").PeekStr(); kind == "tool_result" {
				r.result(block)
				results = true
			} else {
				texts = appendTyped(texts, kind, block)
			}
			return true
		})
	} else {
		texts = []string{typed(content)}
	}
	text := strings.TrimSpace(strings.Join(texts, "\n"))
	if !results {
		return r.text(text, transcript.Person)
	}
	r.text(text, transcript.Steering)
	return result
}

func (r *reader) text(text string, origin transcript.Origin) role {
	rec := &r.record
	switch {
	case text == "", text == "Warmup" && rec.sidechain:
		return remark
	case rec.summary:
		r.say(transcript.Event{Type: transcript.Compaction, More: true, Text: text})
		return remark
	case strings.HasPrefix(text, interruption):
		r.tell(transcript.Abort)
		return remark
	case r.childEnd(text), strings.HasPrefix(text, "<teammate-message") && !r.subagent:
		origin = transcript.Notice
	case transcript.Starts(text, "Stop hook feedback:", "SubagentStop hook feedback:"):
		origin = transcript.Automatic
	case rec.meta && strings.HasPrefix(text, "[Your previous response had no visible output"):
		r.Urged = true
		return remark
	case rec.meta, r.command(text):
		return remark
	case rec.origin != "" && rec.origin != "human":
		origin = transcript.Notice
	}
	r.Identity.Prompted = r.Identity.Prompted || r.thread == ""
	r.say(transcript.Event{Type: transcript.Prompt, Origin: origin, Text: text})
	return prompt
}

// command reports whether text is a slash command, a shell escape or the output of one. If it does start work, the
// request or the answer opens the turn.
func (r *reader) command(text string) bool {
	switch {
	case transcript.Starts(text, "<command-name>", "<command-message>"):
		name := between(text, "command-name")
		if name == "/exit" || name == "/quit" {
			r.tell(transcript.Shutdown)
		}
		// A command that expands to a prompt is written message first. It may be all that names the session.
		if strings.HasPrefix(text, "<command-message>") && !r.Identity.Prompted && r.Identity.Title == 0 {
			r.Identity.Prompted = true
			r.say(transcript.Event{Type: transcript.Meta, Info: transcript.Info{Title: strings.TrimSpace(name + " " + between(text, "command-args"))}})
		}
	case strings.HasPrefix(text, "<local-command-stderr>") && strings.Contains(text, "Error during compaction"):
		r.say(transcript.Event{Type: transcript.Compaction, Outcome: transcript.Failed, Text: between(text, "local-command-stderr")})
	case transcript.Starts(text, "Unknown slash command:", "Unknown skill:", "Unknown command: /"):
		_, name, _ := strings.Cut(text, ":")
		r.unknown(name)
	default:
		return text == "/compact" || transcript.Starts(text, "/compact ", "<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>",
			"<user-memory-input>", "Caveat: The messages below")
	}
	return true
}

// childEnd reports whether text is the news that a background task has ended. The task may be a sub-agent.
func (r *reader) childEnd(text string) bool {
	if !transcript.Starts(text, "<task-notification>", "<agent-notification>", "<bash-notification>") {
		return false
	}
	// A monitor's news has no status, and its task goes on.
	if id := between(text, "task-id") + between(text, "agent-id"); id != "" && between(text, "status") != "" {
		r.say(transcript.Event{Type: transcript.ChildEnd, ID: id})
	}
	return true
}

// typed returns a message's text without the context that was attached to it.
func typed(content jsonview.Value) string {
	if !content.IsArray() {
		return withoutContext(content.Str())
	}
	var texts []string
	content.ForEach(func(_ string, block jsonview.Value) bool {
		texts = appendTyped(texts, block.Get("type").PeekStr(), block)
		return true
	})
	return strings.Join(texts, "\n")
}

func appendTyped(texts []string, kind string, block jsonview.Value) []string {
	if kind == "image" || kind == "document" {
		return append(texts, "["+kind+"]")
	}
	if text := withoutContext(block.Get("text").Str()); text != "" {
		return append(texts, text)
	}
	return texts
}

var contextTag = lazy.MustCompile(`^<(system[-_](?:reminder|instruction)|ide_[a-z_]+|[a-z-]+-hook)>`)

func withoutContext(text string) string {
	for {
		text = strings.TrimSpace(text)
		tag := contextTag.FindStringSubmatch(text)
		if tag == nil {
			return text
		}
		_, text, _ = strings.Cut(text, "</"+tag[1]+">")
	}
}
