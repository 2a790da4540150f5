package codex

import (
	"strconv"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// turn is what is known of the work since the agent was last idle.
type turn struct {
	// Started says that a task_started, with this ID, has had no end yet.
	Started bool   `json:"started,omitempty"`
	ID      string `json:"id,omitempty"`
	// Busy says that there has been a prompt or a call. /compact and a shell escape make turns with neither.
	Busy bool `json:"busy,omitempty"`
	// Review says that the turn runs /review, whose reviewer's own turn may be recorded inside it.
	Review bool `json:"review,omitempty"`
	// Compacted says that the turn began with a compaction, which has not been told yet.
	Compacted bool `json:"compacted,omitempty"`
	// Answering says that the last item was the model's, so that the next one is more of the same answer.
	Answering bool `json:"answering,omitempty"`
	// Spoke says that an answer had text, Owed that a tool's result has had no answer, and Failed that an error was told.
	Spoke  bool `json:"spoke,omitempty"`
	Owed   bool `json:"owed,omitempty"`
	Failed bool `json:"failed,omitempty"`

	Calls []openCall `json:"calls,omitempty"`
}

func (r *reader) startTurn(event jsonview.Value) {
	id := transcript.SafeID(event.Get("turn_id").Str())
	if r.Turn.Started && (r.Turn.Review || id == r.Turn.ID && uuid.MatchString(id)) {
		return
	}
	if r.Turn.Started {
		r.openingCompaction(transcript.Person)
		r.say(transcript.Event{Type: transcript.Resume})
	}
	r.Turn = turn{Started: true, ID: id}
	r.Ledger.Limit = event.Get("model_context_window").Int()
	r.say(transcript.Event{Type: transcript.Progress})
}

// completeTurn reads a task_complete, which also ends turns that failed. A null last_agent_message alone is no fault:
// it also follows a plan, a compaction, a shell escape and an empty closing message.
func (r *reader) completeTurn(event jsonview.Value) {
	last, failure := event.Get("last_agent_message"), event.Get("error")
	end := transcript.Event{Type: transcript.TurnEnd}
	switch {
	case r.Turn.Failed:
	case failure.IsObject() || failure.Str() != "":
		end = r.failure(failure)
	case last.Str() != "" && !r.Turn.Spoke:
		r.reply(last.Str())
	case last.Peek() == "null" && r.Turn.Owed && !r.Ledger.PerRequest && !event.Get("started_at").Exists():
		end = transcript.Event{Type: transcript.Failure, Text: transcript.UnrecordedError}
	}
	r.endTurn(end)
}

func (r *reader) endTurn(end transcript.Event) {
	r.openingCompaction(transcript.Person)
	r.say(end)
	r.Turn = turn{}
}

func (r *reader) errorEvent(event jsonview.Value) {
	info := event.Get("codex_error_info")
	if info.Str() == "thread_rollback_failed" || info.Get("active_turn_not_steerable").Exists() {
		return // a refused request of the user's, after which the turn goes on
	}
	r.say(r.failure(event))
	r.Turn.Failed, r.Turn.Answering = true, false
}

// failure describes the error that ends a turn, after telling of the compaction that it broke off, if any.
func (r *reader) failure(details jsonview.Value) transcript.Event {
	event := providerError(transcript.Failure, details)
	if strings.Contains(event.Text, "compact task") {
		r.compaction(transcript.Failed, event.Text)
	}
	return event
}

var statusInText = lazy.MustCompile(`\bstatus"?:? ?([45]\d\d)\b`)

func providerError(sort transcript.Type, details jsonview.Value) transcript.Event {
	event := transcript.Event{Type: sort, Text: details.Str()}
	if details.IsObject() {
		event.Text = transcript.First(details, "message", "codex_error_info")
		event.Rejected = details.Get("codex_error_info").Str() == "bad_request"
		event.Status = int(details.Query("codex_error_info.*.http_status_code").Int())
	}
	if match := statusInText.FindStringSubmatch(event.Text); match != nil && event.Status == 0 {
		event.Status, _ = strconv.Atoi(match[1]) // three digits
	}
	return event
}

// compaction tells of one. Codex does not record who asked, but /compact is a turn of its own. So of one that
// opens a turn only the summary is told, until it is known whether a prompt follows.
func (r *reader) compaction(outcome transcript.Outcome, text string) {
	event := transcript.Event{Type: transcript.Compaction, Outcome: outcome, Text: text}
	if r.Turn.Busy {
		event.Origin = transcript.Automatic
	} else if r.Turn.Started && outcome == transcript.Succeeded {
		r.openingCompaction(transcript.Automatic) // a person's would have ended the turn
		event.More, r.Turn.Compacted = true, true
	}
	r.Turn.Answering, r.Turn.Owed = false, false
	if !event.More || text != "" {
		r.say(event)
	}
}

func (r *reader) openingCompaction(origin transcript.Origin) {
	if r.Turn.Compacted {
		r.Turn.Compacted = false
		r.say(transcript.Event{Type: transcript.Compaction, Origin: origin})
	}
}

// requestHeading parts what an editor adds to a prompt from what was typed.
const requestHeading = "## My request for Codex:"

func (r *reader) prompt(text string) {
	origin := transcript.Person
	switch {
	case transcript.Starts(text, "<environment_context>", "<user_instructions>", "<user_shell_command>", "<turn_aborted>"):
		return
	case transcript.Starts(text, "<heartbeat>", "<subagent_notification>"):
		origin = transcript.Notice
	case r.Turn.Started && r.Turn.Busy && !r.Turn.Failed:
		origin = transcript.Steering
	}
	if _, typed, ok := strings.Cut(text, requestHeading); ok {
		text = strings.TrimSpace(typed)
	}
	r.ask(text, origin)
}

func (r *reader) ask(text string, origin transcript.Origin) {
	r.openingCompaction(transcript.Automatic)
	r.Turn.Busy, r.Turn.Answering, r.Turn.Spoke, r.Turn.Owed, r.Turn.Failed = true, false, false, false, false
	r.say(transcript.Event{Type: transcript.Prompt, Text: text, Origin: origin})
}

// openingTag matches the start of the blocks that Codex adds, whose names all hold an underscore.
var openingTag = lazy.MustCompile(`^\s*<[a-z]+_[a-z_]+[> ]`)

func isContext(text string) bool {
	return openingTag.MatchString(text) || strings.HasPrefix(text, "# AGENTS.md instructions")
}

func (r *reader) message(item jsonview.Value) {
	switch item.Get("role").Str() {
	case "assistant":
		r.reply(textOf(item.Get("content")))
		switch phase := item.Get("phase").Str(); {
		case !r.Turn.Started && phase != "commentary":
			r.endTurn(transcript.Event{Type: transcript.TurnEnd})
		case phase == "final_answer": // a copy that a Stop hook takes ends here, before the task_complete
			r.say(transcript.Event{Type: transcript.TurnEnd})
		}
	case "user":
		r.injected(item.Get("content.0.text").Str())
	}
}

// injected reads the messages with which Codex keeps itself going. They have no event.
func (r *reader) injected(text string) {
	goal := transcript.Starts(text, `<codex_internal_context source="goal"`, "<goal_context>")
	if r.Turn.Started && (goal && !r.Turn.Busy || strings.HasPrefix(text, "<hook_prompt")) {
		r.ask(text, transcript.Automatic)
	}
	if notice, ok := strings.CutPrefix(text, "<subagent_notification>"); ok {
		r.child(transcript.ChildEnd, transcript.First(jsonview.Loose(notice), "agent_id", "agent_path"))
	}
}

// reply tells of a part of the model's answer: its text, or with none the fact that a call is about to follow.
func (r *reader) reply(text string) {
	if text != "" || !r.Turn.Answering {
		r.say(transcript.Event{Type: transcript.Reply, Text: text, More: r.Turn.Answering})
	}
	r.Turn.Answering, r.Turn.Owed, r.Turn.Failed, r.Ledger.Unbilled = true, false, false, true
	r.Turn.Spoke = r.Turn.Spoke || text != ""
}

// think tells of the model's reasoning, which may be all that there is of an answer.
func (r *reader) think() {
	event := transcript.Event{Type: transcript.Progress, Thought: true}
	if !r.Turn.Answering {
		event.Type = transcript.Reply
	}
	r.Turn.Answering, r.Turn.Owed, r.Ledger.Unbilled = true, false, true
	r.say(event)
}
