package claude

import (
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

type reader struct {
	Identity identity `json:"identity,omitzero"`
	Chain    chain    `json:"chain,omitzero"`
	Branches branches `json:"branches,omitzero"`
	Ledger   ledger   `json:"ledger,omitzero"`
	Tasks    taskList `json:"tasks,omitzero"`
	// Sidechains gives the threads of the newest inline records that name no agent.
	Sidechains []sidechain `json:"sidechains,omitempty"`
	// Outputs stands for how much each running command had printed at its last tick.
	Outputs []digest `json:"outputs,omitempty"`
	// Asked says that a request has had no answer, and Explained that its error has been recorded.
	Asked     bool `json:"asked,omitempty"`
	Explained bool `json:"explained,omitempty"`
	// Resumed says that a resume has been told, and no prompt or answer has followed it.
	Resumed bool `json:"resumed,omitempty"`
	// Idle says that the main thread's turn is over.
	Idle bool `json:"idle,omitempty"`
	// Urged says that a hook or Claude Code itself has added a note to a finished turn, on which it may go on.
	Urged bool `json:"urged,omitempty"`
	// Owed says that the main thread's last step was a prompt or a call's real result, which the model is to answer.
	Owed bool `json:"owed,omitempty"`

	path string
	// subagent says that the file is a sub-agent's own, and chore that the agent is one that no call started.
	subagent, chore bool

	// These belong to the record being read.
	record record
	thread string
	emit   func(transcript.Event)
}

type sidechain struct {
	Record digest `json:"record"`
	Thread string `json:"thread"`
}

const (
	maxSidechains = 48
	maxOutputs    = 8
)

func newReader(path string) transcript.Reader {
	agent, subagent := strings.CutPrefix(stem(path), agentPrefix)
	return &reader{path: path, subagent: subagent, chore: subagent && transcript.Starts(agent, "acompact-", "aprompt_suggestion-", "aside_question-")}
}

// Damaged is told of a line that was lost.
func (r *reader) Damaged() { r.Chain.Excused = recentLinks }

// Read implements transcript.Reader.
func (r *reader) Read(line jsonview.Value, emit func(transcript.Event)) bool {
	r.record, r.thread, r.emit = record{whole: line}, "", emit
	defer func() { r.record = record{} }() // which would keep the line's buffer alive
	rec := &r.record
	line.ForEach(rec.take)
	if rec.bookkeeping {
		return true
	}
	rec.id, rec.parentID = digestOf(rec.uuid), digestOf(rec.parent)
	linked := rec.uuid != "" && !rec.sidechain && !r.subagent
	if linked && r.Chain.repeats(rec) {
		return true
	}
	if rec.sidechain && !r.subagent {
		r.thread = r.inlineThread()
	} else if rec.uuid != "" {
		r.describe()
	}
	part, known := r.dispatch()
	if linked {
		r.Chain.add(rec, part, r.say)
		r.Branches.add(rec, part, r.say)
	}
	if part != aside {
		r.Asked, r.Explained = false, false
	}
	r.Resumed = r.Resumed && part != prompt && part != answer && part != call
	return known
}

func (r *reader) dispatch() (part role, known bool) {
	switch r.record.kind {
	case "user":
		return r.user(), true
	case "assistant":
		return r.assistant(), true
	case "system":
		r.system()
	case "progress":
		r.progress()
	case "attachment":
		r.attachment()
	case "api-request":
		r.request()
	case "queue-operation":
		r.childEnd(r.record.whole.Get("content").Str())
	case "cost-state": // written on the way out
		r.unlisted()
		r.tell(transcript.Shutdown)
	case "custom-title", "ai-title", "summary":
		r.title()
	case "worktree-state":
		r.say(transcript.Event{Type: transcript.Meta, Info: transcript.Info{Repository: r.record.whole.Get("worktreeSession.originalCwd").Str()}})
	default:
		return aside, false
	}
	return aside, true
}

func (r *reader) say(event transcript.Event) {
	// A chore is dropped without a word when it is no longer wanted, so only its cost is news.
	if r.chore && event.Type != transcript.Meta && event.Type != transcript.Usage {
		return
	}
	if r.thread == "" {
		switch event.Type {
		case transcript.TurnEnd, transcript.Abort, transcript.Failure:
			r.Idle, r.Owed = true, false
		case transcript.Prompt, transcript.CallStart:
			r.Idle, r.Urged, r.Owed = false, false, event.Type == transcript.Prompt
		case transcript.Reply:
			r.Owed = false
		case transcript.CallEnd:
			r.Owed = !r.Idle && event.Outcome != transcript.Interrupted
		}
	}
	event.Time, event.Thread, event.Copied = r.record.at, r.thread, r.Identity.Copied
	r.emit(event)
}

func (r *reader) tell(what transcript.Type) { r.say(transcript.Event{Type: what}) }

func (r *reader) resume() {
	if !r.Resumed {
		r.tell(transcript.Resume)
	}
	r.Resumed = true
}

// inlineThread names a sub-agent that has no id after its first record.
func (r *reader) inlineThread() string {
	if r.record.agent != "" {
		return strings.Clone(r.record.agent)
	}
	thread, parent := transcript.SafeID(r.record.uuid), r.record.parentID
	if i := slices.IndexFunc(r.Sidechains, func(s sidechain) bool { return s.Record == parent }); i >= 0 {
		thread = r.Sidechains[i].Thread
	} else if last := len(r.Sidechains) - 1; last >= 0 && (r.record.parent != "" || thread == "") {
		thread = r.Sidechains[last].Thread
	}
	r.Sidechains = bounded.Append(r.Sidechains, sidechain{r.record.id, thread}, maxSidechains)
	return thread
}

func (r *reader) system() {
	whole := r.record.whole
	switch r.record.subtype {
	case "turn_duration":
		r.Urged = false
		r.turnOver()
	case "stop_hook_summary":
		r.Urged = r.Urged || whole.Get("hookAdditionalContext.0").Exists()
		r.stopHooks(whole)
		r.turnOver()
	case "api_error":
		r.Explained = true
		text := transcript.First(whole, "error.formatted", "error.error.error.message", "error.error.message", "error.message", "error.cause.code", "cause.code")
		r.say(transcript.Event{Type: transcript.Retry, Text: text, Status: int(whole.Get("error.status").Int())})
	case "compact_boundary":
		event := transcript.Event{Type: transcript.Compaction}
		if whole.Get("compactMetadata.trigger").Str() == "auto" {
			if event.Origin = transcript.Automatic; r.thread == "" {
				r.Ledger.Ceiling = whole.Get("compactMetadata.preTokens").Int()
			}
		}
		r.Asked = false
		r.say(event)
	case "local_command":
		r.command(whole.Get("content").Str())
	}
}

// turnOver reads a record that follows a turn's last answer. Some versions at times fail to write that answer, which
// then shows only as this record's missing parent.
func (r *reader) turnOver() {
	if rec := &r.record; rec.parent != "" && !rec.sidechain && !r.subagent && !r.Chain.Seen.has(rec.parentID) {
		r.say(transcript.Event{Type: transcript.Reply, More: true, Text: "[the answer is missing from the transcript]"})
	}
	r.Asked = false
	r.tell(transcript.TurnEnd)
}

// progress leaves out what a timer writes, which goes on while a command hangs.
func (r *reader) progress() {
	data := r.record.payload
	switch data.Get("type").PeekStr() {
	case "agent_progress", "skill_progress":
		if data.Get("message.type").PeekStr() != "progress" {
			r.tell(transcript.Progress)
		}
	case "hook_progress":
		if data.Get("hookEvent").PeekStr() == "Stop" {
			r.turnOver()
		}
	case "query_update", "search_results_received":
		r.tell(transcript.Progress)
	case "bash_progress", "powershell_progress":
		printed := digest(transcript.Hash(data.Get("output").Peek(), data.Get("totalLines").Peek()))
		if !slices.Contains(r.Outputs, printed) {
			r.Outputs = bounded.Append(r.Outputs, printed, maxOutputs)
			r.tell(transcript.Progress)
		}
	}
}

func (r *reader) attachment() {
	attachment := r.record.payload
	switch kind := attachment.Get("type").PeekStr(); kind {
	case "queued_command":
		text := typed(attachment.Get("prompt"))
		if mode := attachment.Get("commandMode").Str(); !r.childEnd(text) && text != "" && (mode == "prompt" || mode == "") {
			r.say(transcript.Event{Type: transcript.Prompt, Origin: transcript.Steering, Text: text})
		}
	case "hook_additional_context":
		r.Urged = r.Urged || attachment.Get("hookEvent").PeekStr() == "Stop"
	case "hook_stopped_continuation", "max_turns_reached":
		r.tell(transcript.TurnEnd)
	default:
		r.setupAttachment(kind, attachment)
	}
}

// request reads the requests of the conversation, not those for a title or a suggestion. The terminal UI records a
// retry only as one more request.
func (r *reader) request() {
	source := r.record.whole.Get("querySource").Str()
	ours := source == "sdk" || strings.HasPrefix(source, "repl_main_thread") || r.subagent && strings.HasPrefix(source, "agent:")
	switch {
	case !ours || r.record.at.Before(r.Chain.Newest):
		return
	case !r.Asked:
		r.tell(transcript.Request)
	case !r.Explained:
		r.say(transcript.Event{Type: transcript.Retry, Text: "the request was sent again; its error is not recorded"})
	}
	r.Asked, r.Explained = true, false
}

// within reports whether two times are at most span apart.
func within(a, b time.Time, span time.Duration) bool { return a.Sub(b).Abs() <= span }
