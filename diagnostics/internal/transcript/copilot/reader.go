package copilot

import (
	"cmp"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

type reader struct {
	path string
	// Copied is how many more records were copied from another session's folder.
	Copied int `json:"copied,omitempty"`
	// Starts counts the start records for which an original has been looked for.
	Starts int `json:"starts,omitempty"`
	// Prompted says that the main thread has a prompt which no round has taken up.
	Prompted bool `json:"prompted,omitempty"`
	// Blocked says that a hook has refused to let the turn end, so that the next prompt is its reason.
	Blocked bool `json:"blocked,omitempty"`
	// Answered holds the threads whose prompt is done if their model round ends now.
	Answered map[string]bool `json:"answered,omitempty"`
	Ledger   tokenLedger     `json:"tokens"`
	// Contested is the last record before a resume that found the session in use by another process.
	Contested string `json:"contested,omitempty"`
}

// maxStarts bounds the searches for an original, each of which may read two files. A real file has one start record.
const maxStarts = 4

// maxThreads bounds Answered. Entries last for one round, so only damage could fill it.
const maxThreads = 64

// Read implements transcript.Reader.
func (r *reader) Read(record jsonview.Value, emit func(transcript.Event)) bool {
	var kind, parent string
	var data jsonview.Value
	var base transcript.Event
	record.ForEach(func(key string, value jsonview.Value) bool {
		switch key {
		case "type":
			kind = value.Str()
		case "data":
			data = value
		case "timestamp":
			base.Time = transcript.Time(value)
		case "parentId":
			parent = value.Str()
		case "agentId":
			base.Thread = value.Str()
		}
		return true
	})
	if kind == "session.start" && r.Copied == 0 && r.Starts < maxStarts {
		r.Starts++
		r.Copied = copiedRecords(r.path, data.Get("sessionId").Str())
	}
	if base.Thread == "" && (strings.HasPrefix(kind, "assistant.") || strings.HasPrefix(kind, "tool.")) {
		base.Thread = data.Get("parentToolCallId").Str() // older versions give a sub-agent no id of its own
	}
	base.Copied, r.Copied = r.Copied > 0, max(r.Copied-1, 0)
	say := func(event transcript.Event) {
		event.Time, event.Thread, event.Copied = base.Time, base.Thread, base.Copied
		emit(event)
	}
	if used := r.Ledger.read(kind, data); used != (transcript.Tokens{}) {
		say(transcript.Event{Type: transcript.Usage, Usage: used, Load: load(data.Get("usage"))})
	}
	r.watchWriters(kind, parent, data, say)
	if strings.HasPrefix(kind, "subagent.") {
		subagent(kind, data, base, emit)
		return true
	}
	return lifecycle(kind, data, say) || r.conversation(kind, data, transcript.SafeID(base.Thread), say) || tools(kind, data, say) || routine(kind)
}

// watchWriters tells when the process that held the session goes on from where it was, after another has resumed it.
// Being in use is not enough: a shared server holds idle sessions too.
func (r *reader) watchWriters(kind, parent string, data jsonview.Value, say func(transcript.Event)) {
	switch {
	case kind == "session.resume" && data.Get("alreadyInUse").Bool():
		r.Contested = transcript.SafeID(parent)
	case r.Contested != "" && r.Contested == transcript.SafeID(parent) && !strings.HasPrefix(kind, "session."):
		r.Contested = ""
		say(transcript.Event{Type: transcript.SecondWriter, Text: "the first process wrote on after another had resumed the session"})
	}
}

func lifecycle(kind string, data jsonview.Value, say func(transcript.Event)) bool {
	switch kind {
	case "session.start":
		info := place(data.Get("context"))
		info.ID, info.Version = data.Get("sessionId").Str(), data.Get("copilotVersion").Str()
		info.Author, info.Folder = info.ID, cmp.Or(info.Folder, data.Get("workingDirectory").Str())
		say(transcript.Event{Type: transcript.Meta, Info: info})
	case "session.context_changed":
		say(transcript.Event{Type: transcript.Meta, Info: place(data)})
	case "session.title_changed":
		say(transcript.Event{Type: transcript.Meta, Info: transcript.Info{Title: data.Get("title").Str()}})
	case "session.resume":
		say(transcript.Event{Type: transcript.Meta, Info: place(data.Get("context"))})
		say(transcript.Event{Type: transcript.Resume})
	case "session.shutdown":
		say(transcript.Event{Type: transcript.Shutdown})
	case "session.error":
		say(transcript.Event{Type: transcript.Failure, Text: data.Get("message").Str(), Status: int(data.Get("statusCode").Int())})
	case "session.compaction_complete":
		event := transcript.Event{Type: transcript.Compaction, Origin: transcript.Automatic, Text: data.Get("summaryContent").Str()}
		if data.Get("trigger").Str() == "manual" {
			event.Origin = transcript.Person
		}
		if data.Get("success").IsFalse() {
			event.Outcome, event.Text = transcript.Failed, transcript.First(data, "error", "error.message")
		}
		say(event)
	case "abort":
		say(transcript.Event{Type: transcript.Abort})
	default:
		return false
	}
	return true
}

func place(context jsonview.Value) transcript.Info {
	info := transcript.Info{Folder: context.Get("cwd").Str(), Repository: context.Get("repository").Str(), Branch: context.Get("branch").Str()}.Located()
	info.Repository = cmp.Or(info.Repository, context.Get("gitRoot").Str())
	return info
}

// hookResult names a hook by its event, since its command is not recorded.
func hookResult(data jsonview.Value) transcript.Event {
	event := transcript.Event{Type: transcript.Setup, Part: transcript.Hook, ID: data.Get("hookType").Str()}
	if data.Get("success").IsFalse() {
		event.Outcome, event.Text, event.Call = transcript.Failed, data.Get("error.message").Str(), data.Get("error.source").Str()
	}
	return event
}

// conversation reads prompts and answers. Copilot's "turn" is one model round: the prompt is done only when a round
// ends whose answer asked for no tool.
func (r *reader) conversation(kind string, data jsonview.Value, thread string, say func(transcript.Event)) bool {
	switch kind {
	case "user.message":
		r.Prompted = r.Prompted || thread == ""
		say(transcript.Event{Type: transcript.Prompt, Text: data.Get("content").Str(), Origin: r.origin(data)})
	case "hook.end":
		r.Blocked = r.Blocked || data.Get("hookType").PeekStr() == "agentStop" && data.Get("output.decision").PeekStr() == "block"
		say(hookResult(data))
	case "assistant.turn_start":
		r.Blocked = false
		r.answered(thread, r.Prompted && thread == "") // an answer with nothing in it may leave no message
		say(transcript.Event{Type: transcript.Request})
	case "assistant.reasoning":
		say(transcript.Event{Type: transcript.Progress, Thought: true})
	case "assistant.message":
		thought := data.Get("reasoningText").PeekStr() != "" || data.Get("reasoningOpaque").PeekStr() != ""
		say(transcript.Event{Type: transcript.Reply, Text: data.Get("content").Str(), Thought: thought})
		r.answered(thread, !data.Get("toolRequests.0").Exists())
	case "tool.execution_start":
		r.answered(thread, false)
		return false
	case "assistant.turn_end":
		if r.Answered[thread] {
			say(transcript.Event{Type: transcript.TurnEnd})
		}
		delete(r.Answered, thread)
	case "session.task_complete", "session.idle":
		if summary := data.Get("summary").Str(); summary != "" {
			say(transcript.Event{Type: transcript.Reply, Text: summary, More: true})
		}
		say(transcript.Event{Type: transcript.TurnEnd})
	default:
		return false
	}
	return true
}

func (r *reader) answered(thread string, done bool) {
	r.Prompted = r.Prompted && thread != ""
	if delete(r.Answered, thread); !done {
		return
	}
	if r.Answered == nil || len(r.Answered) >= maxThreads {
		r.Answered = map[string]bool{}
	}
	r.Answered[thread] = true
}

func (r *reader) origin(prompt jsonview.Value) transcript.Origin {
	switch {
	case prompt.Get("isAutopilotContinuation").Bool(), r.Blocked && prompt.Get("delivery").Str() == "queued":
		return transcript.Automatic
	case prompt.Get("delivery").Str() == "steering":
		return transcript.Steering
	case strings.HasPrefix(prompt.Get("source").Str(), "skill"), prompt.Get("source").Str() == "system":
		return transcript.Notice
	}
	return transcript.Person
}

// subagent tells both the parent and the child, whose id the envelope carries.
func subagent(kind string, data jsonview.Value, base transcript.Event, emit func(transcript.Event)) {
	child := base
	child.Thread = cmp.Or(base.Thread, data.Get("toolCallId").Str())
	parent := transcript.Event{Time: base.Time, Copied: base.Copied, ID: child.Thread}
	switch kind {
	case "subagent.started":
		child.Type, child.Info.Title = transcript.Meta, transcript.First(data, "agentDescription", "agentDisplayName", "agentName")
		parent.Type = transcript.ChildStart
	case "subagent.completed", "subagent.failed":
		child.Type, parent.Type = transcript.Shutdown, transcript.ChildEnd
		emit(transcript.Event{Type: transcript.TurnEnd, Time: base.Time, Thread: child.Thread})
	default:
		return
	}
	emit(child)
	emit(parent)
}

// routine reports whether a record that yields no event is of a family that Copilot writes.
func routine(kind string) bool {
	family, _, _ := strings.Cut(kind, ".")
	switch family {
	case "session", "system", "assistant", "tool", "hook", "skill":
		return true
	}
	return false
}
