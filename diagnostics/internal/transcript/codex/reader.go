package codex

import (
	"cmp"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

type reader struct {
	// ID is the thread's, from the first header. Child says that it is a sub-agent.
	ID     string      `json:"id,omitempty"`
	Child  bool        `json:"child,omitempty"`
	Turn   turn        `json:"turn,omitzero"`
	Replay replay      `json:"replay,omitzero"`
	Ledger tokenLedger `json:"tokens,omitzero"`
	// Hosted counts the calls that ran on the provider's side, which have no ids of their own.
	Hosted int `json:"hosted,omitempty"`

	path string
	// at and emit belong to the record that is being read.
	at   time.Time
	emit func(transcript.Event)
}

// Read implements transcript.Reader.
func (r *reader) Read(record jsonview.Value, emit func(transcript.Event)) bool {
	kind, payload := record.Get("type").PeekStr(), record.Get("payload")
	if !payload.IsObject() {
		r.at, r.emit = time.Time{}, emit
		return r.bare(kind, record)
	}
	r.at, r.emit = transcript.Time(record.Get("timestamp")), emit
	inner := ""
	if kind == "response_item" || kind == "event_msg" {
		inner = payload.Get("type").PeekStr()
	}
	r.followReplay(record, cmp.Or(inner, kind), payload)
	switch kind {
	case "response_item":
		return r.item(inner, payload)
	case "event_msg":
		return r.event(inner, payload)
	case "session_meta":
		r.header(payload)
	case "turn_context":
		r.Ledger.Model = transcript.SafeID(payload.Get("model").Str())
	case "token_usage_record":
		r.usageRecord(payload)
	case "compacted":
		r.compaction(transcript.Succeeded, payload.Get("message").Str())
	case "inter_agent_communication":
		r.mail(payload)
	case "world_state", "inter_agent_communication_metadata":
	default:
		return false
	}
	return true
}

// bare reads a record of the oldest format. It has no events, so its prompts are told from context by their look.
func (r *reader) bare(kind string, record jsonview.Value) bool {
	switch {
	case kind == "" && record.Get("id").Exists():
		r.at = transcript.Time(record.Get("timestamp"))
		r.header(record)
	case kind == "":
		return record.Get("record_type").Exists()
	case kind == "message" && record.Get("role").Str() == "user":
		if text := textOf(record.Get("content")); !isContext(text) {
			r.prompt(text)
		}
	default:
		return r.item(kind, record)
	}
	return true
}

// header reads a session_meta. Codex repeats it when the branch changes, and a fork copies its original's.
func (r *reader) header(meta jsonview.Value) {
	id := transcript.SafeID(meta.Get("id").Str())
	info := transcript.Info{
		Version:    meta.Get("cli_version").Str(),
		Folder:     meta.Get("cwd").Str(),
		Repository: meta.Get("git.repository_url").Str(),
		Branch:     meta.Get("git.branch").Str(),
	}.Located()
	switch {
	case r.ID == "":
		r.ID, r.Child = id, meta.Get("source.subagent").Exists()
		info.ID, info.Parent = id, transcript.First(meta, "parent_thread_id", "source.subagent.thread_spawn.parent_thread_id")
		if meta.Get("source").Str() == "exec" {
			info.Driver = transcript.Headless
		}
		info.Title = transcript.First(meta, "agent_path", "source.subagent.thread_spawn.agent_path")
		r.emit(transcript.Event{Type: transcript.Meta, Time: r.at, Info: info})
		r.expectReplay(meta, info.Parent)
		if part(r.path) != "" { // the person has taken back what went before, so this file is now the session's
			r.Replay = replay{Over: true, Original: id}
			r.say(transcript.Event{Type: transcript.Abort})
		}
	case id == r.ID:
		r.emit(transcript.Event{Type: transcript.Meta, Time: r.at, Info: info})
	default:
		r.foreignHeader(id)
	}
}

// event reads what the screen showed.
func (r *reader) event(kind string, event jsonview.Value) bool {
	switch kind {
	case "token_count":
		r.tokenCount(event.Get("info"))
		r.rateLimits(event.Get("rate_limits"))
	case "task_started", "turn_started":
		r.startTurn(event)
	case "task_complete", "turn_complete":
		r.completeTurn(event)
	case "turn_aborted":
		r.endTurn(transcript.Event{Type: transcript.Abort})
	case "error":
		r.errorEvent(event)
	case "stream_error":
		r.say(providerError(transcript.Retry, event))
	case "user_message":
		if sort := event.Get("kind").Str(); sort == "" || sort == "plain" {
			r.prompt(event.Get("message").Str())
		}
	case "item_completed":
		r.completedItem(event.Get("item"))
	case "patch_apply_end", "mcp_tool_call_end":
		r.legacyOutcome(event)
	case "sub_agent_activity":
		r.childActivity(event)
	case "entered_review_mode":
		r.Turn.Review = true
	case "thread_name_updated":
		r.say(transcript.Event{Type: transcript.Meta, Info: transcript.Info{Title: event.Get("thread_name").Str()}})
	}
	return kind != ""
}

func (r *reader) completedItem(item jsonview.Value) {
	switch kind := item.Get("type").Str(); kind {
	case "UserMessage":
		r.prompt(textOf(item.Get("content")))
	case "Plan": // a plan that is put to the user may be a turn's whole answer
		r.reply(item.Get("text").Str())
	case "CommandExecution", "FileChange", "McpToolCall", "DynamicToolCall":
		r.itemOutcome(kind, item)
	case "CollabAgentToolCall":
		r.childStates(item.Get("agents_states"), item.Get("tool").Str() == "close_agent")
	case "SubAgentActivity":
		r.childActivity(item)
	case "EnteredReviewMode":
		r.Turn.Review = true
	}
}

// item reads what the model saw or said.
func (r *reader) item(kind string, item jsonview.Value) bool {
	switch kind {
	case "message":
		r.message(item)
	case "agent_message":
		r.mail(item)
	case "reasoning":
		r.think()
	case "function_call", "custom_tool_call", "local_shell_call", "tool_search_call":
		r.startCall(kind, item)
	case "function_call_output", "custom_tool_call_output", "tool_search_output":
		r.endCall(item)
	case "web_search_call", "image_generation_call":
		r.hostedCall(strings.TrimSuffix(kind, "_call"), item)
	case "ghost_snapshot", "compaction", "compaction_summary", "context_compaction":
	default:
		return false
	}
	return true
}

// say emits an event of the record that is being read.
func (r *reader) say(event transcript.Event) {
	event.Time = r.at
	if !r.Replay.Active || r.copied(&event) {
		r.emit(event)
	}
}

// textOf joins the text of a content field, which is a string or a list of parts.
func textOf(content jsonview.Value) string {
	return strings.Join(textParts(content, jsonview.Value.Str), "\n")
}

func textParts(content jsonview.Value, read func(jsonview.Value) string) []string {
	if !content.IsArray() {
		return []string{read(content)}
	}
	var parts []string
	content.ForEach(func(_ string, part jsonview.Value) bool {
		if text := read(part.Get("text")); text != "" {
			parts = append(parts, text)
		}
		return true
	})
	return parts
}
