package codex

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// child tells of a sub-agent's start or end. Newer versions also name one by a path, which is no session's id.
func (r *reader) child(sort transcript.Type, id string) {
	if uuid.MatchString(id) {
		r.say(transcript.Event{Type: sort, ID: id})
	}
}

// childStates reads an object that gives the states of sub-agents by their ids.
func (r *reader) childStates(states jsonview.Value, closed bool) {
	states.ForEach(func(id string, state jsonview.Value) bool {
		if id = strings.Clone(id); !closed && (state.Str() == "pending_init" || state.Str() == "running") {
			r.child(transcript.ChildStart, id)
		} else {
			r.child(transcript.ChildEnd, id)
		}
		return true
	})
}

func (r *reader) childActivity(activity jsonview.Value) {
	switch id := activity.Get("agent_thread_id").Str(); activity.Get("kind").Str() {
	case "started", "interacted":
		r.child(transcript.ChildStart, id)
	case "interrupted", "completed":
		r.child(transcript.ChildEnd, id)
	}
}

// childNews reads the result of spawn_agent or wait_agent, which is all that older versions record of a sub-agent.
func (r *reader) childNews(result string) {
	if transcript.Starts(result, `{"agent_id"`, `{"status"`) {
		news := jsonview.Loose(strings.Clone(result))
		r.child(transcript.ChildStart, news.Get("agent_id").Str())
		r.childStates(news.Get("status"), false)
	}
}

// mail reads a message from another agent. It is a sub-agent's prompt if it opens a turn; otherwise it may lie unread.
func (r *reader) mail(message jsonview.Value) {
	if r.Child && r.Turn.Started && !r.Turn.Busy {
		r.ask(textOf(message.Get("content")), transcript.Person)
	}
}
