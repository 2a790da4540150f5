package codex

import (
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// maxOpenCalls and maxCommands bound the calls, and the commands of one script, that an outcome can be matched to.
// Beyond them a call is judged by its output alone.
const (
	maxOpenCalls = 64
	maxCommands  = 16
)

// openCall is a call with no output yet. An output has no error flag: how the call went is in a record before it.
type openCall struct {
	ID string `json:"id"`
	// Commands are hashes of what a script runs, since those records do not carry the script's id. Computed says that
	// it also runs something that its source does not spell out.
	Commands []uint64           `json:"commands,omitempty"`
	Computed bool               `json:"computed,omitempty"`
	Outcome  transcript.Outcome `json:"outcome,omitempty"`
}

func (r *reader) startCall(kind string, item jsonview.Value) {
	id := transcript.First(item, "call_id", "id")
	if id == "" {
		r.hostedCall(kind, item)
		return
	}
	call := describe(kind, item)
	open := openCall{ID: transcript.SafeID(id), Computed: call.computed}
	for _, command := range call.commands[:min(len(call.commands), maxCommands)] {
		open.Commands = append(open.Commands, xxhash.Sum64String(command))
	}
	r.reply("")
	r.Turn.Busy = true
	r.Turn.Calls = append(r.Turn.Calls[max(len(r.Turn.Calls)-maxOpenCalls+1, 0):], open)
	r.say(transcript.Event{Type: transcript.CallStart, ID: id, Tool: call.Tool})
	if len(call.tasks) > 0 {
		r.say(transcript.Event{Type: transcript.Plan, Tasks: call.tasks})
	}
}

func (r *reader) endCall(item jsonview.Value) {
	id := item.Get("call_id").Str()
	if id == "" {
		return
	}
	text, outcome := resultOf(item.Get("output"))
	if i := r.callWithID(id); i >= 0 {
		outcome = max(outcome, r.Turn.Calls[i].Outcome)
		r.Turn.Calls = slices.Delete(r.Turn.Calls, i, i+1)
	}
	r.Turn.Answering, r.Turn.Owed = false, outcome != transcript.Refused
	r.say(transcript.Event{Type: transcript.CallEnd, ID: id, Text: text, Outcome: outcome})
	r.childNews(text)
}

// hostedCall tells of a call that the provider ran. It is recorded once, when it is over, and without its result, so
// two of them are never known to be equal.
func (r *reader) hostedCall(name string, item jsonview.Value) {
	r.Hosted++
	id := "hosted-" + strconv.Itoa(r.Hosted)
	end := transcript.Event{Type: transcript.CallEnd, ID: id}
	if item.Get("status").Str() == "failed" {
		end.Outcome = transcript.Failed
	}
	r.reply("")
	r.say(transcript.Event{Type: transcript.CallStart, ID: id, Tool: transcript.Tool{
		Name: name, Arguments: id, Target: transcript.First(item, "action.query", "action.url", "revised_prompt"),
	}})
	r.say(end)
}

func (r *reader) callWithID(id string) int {
	id = transcript.SafeID(id)
	return slices.IndexFunc(r.Turn.Calls, func(call openCall) bool { return call.ID == id })
}

// itemOutcome notes how a command, patch or outside tool went. One that no open call accounts for ran in the
// background, or was aborted in an earlier turn.
func (r *reader) itemOutcome(kind string, item jsonview.Value) {
	if len(r.Turn.Calls) == 0 {
		return
	}
	r.say(transcript.Event{Type: transcript.Progress})
	outcome := transcript.Failed
	if status := item.Get("status").Str(); status == "declined" {
		outcome = transcript.Refused
	} else if status != "failed" {
		return
	}
	id := item.Get("id").Str()
	i := r.callWithID(id)
	if i < 0 && transcript.Starts(id, "exec-") {
		i = r.scriptThatRan(kind, item)
	}
	if i >= 0 {
		r.Turn.Calls[i].Outcome = outcome
	}
}

func (r *reader) scriptThatRan(kind string, item jsonview.Value) int {
	if kind == "CommandExecution" {
		hash := xxhash.Sum64String(commandOf(item.Get("command")))
		if i := slices.IndexFunc(r.Turn.Calls, func(call openCall) bool {
			return call.Outcome == transcript.Succeeded && slices.Contains(call.Commands, hash)
		}); i >= 0 {
			return i
		}
	}
	return slices.IndexFunc(r.Turn.Calls, func(call openCall) bool { return call.Computed })
}

// legacyOutcome does the same for the events that came before items. A command's is not needed: its output tells.
func (r *reader) legacyOutcome(event jsonview.Value) {
	i := r.callWithID(event.Get("call_id").Str())
	if i < 0 {
		return
	}
	if event.Get("success").IsFalse() || event.Get("result.Err").Exists() || event.Get("result.Ok.isError").Bool() {
		r.Turn.Calls[i].Outcome = transcript.Failed
	}
}
