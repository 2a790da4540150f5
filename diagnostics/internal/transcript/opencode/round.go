package opencode

import (
	"cmp"
	"strconv"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// abortedError is the error of a round that a person has stopped.
const abortedError = "MessageAbortedError"

// round is the newest assistant message.
type round struct {
	ID    string `json:"id,omitempty"`
	Model string `json:"model,omitempty"`
	Open  bool   `json:"open,omitempty"`
	// Summary is a compaction, and Manual one that a person asked for. Escape holds only a command that they ran.
	Summary bool `json:"summary,omitempty"`
	Manual  bool `json:"manual,omitempty"`
	Escape  bool `json:"escape,omitempty"`
	// Replied and Counted say that its answer and its tokens have been reported.
	Replied bool `json:"replied,omitempty"`
	Counted bool `json:"counted,omitempty"`
	// Declined says that a person refused a call and gave no reason, which ends the turn.
	Declined bool `json:"declined,omitempty"`
}

func (r *reader) beginRound(id string, data jsonview.Value) {
	if r.Round.Open && !r.Round.Escape {
		r.say(transcript.Event{Type: transcript.Resume})
	}
	r.Round = round{
		ID: id, Model: transcript.SafeID(data.Get("modelID").Str()), Open: true,
		Summary: data.Get("summary").Bool(), Manual: r.Prompt.Manual, Escape: r.Prompt.Escape,
	}
	if r.Round.Escape {
		return
	}
	if !r.Prompt.Told && r.Prompt.ID != "" { // nothing in it was typed, yet it woke the agent
		r.say(transcript.Event{Type: transcript.Prompt, Origin: transcript.Notice, ID: strconv.FormatUint(r.Prompt.Gist, 16)})
	}
	r.Prompt.Told, r.Prompt.Waiting = true, false
	r.say(transcript.Event{Type: transcript.Request})
}

func (r *reader) roundStep(kind string, data jsonview.Value) {
	if r.Round.Escape {
		r.Round.Open = kind != stepEnd
		return
	}
	switch kind {
	case "text":
		r.answer(data.Get("text").Str())
	case "reasoning":
		r.say(transcript.Event{Type: transcript.Progress, Thought: true})
	case "retry":
		r.say(providerError(transcript.Retry, data.Get("error")))
	case "step-finish":
		r.count(data.Get("tokens"))
	case stepCallStart:
		if !r.Round.Replied {
			r.answer("")
		}
		r.say(transcript.Event{Type: transcript.CallStart, ID: data.Get("callID").Str(), Tool: tool(data.Get("tool").Str(), data.Get("input"))})
	case stepCallEnd:
		ended := r.endCall(data)
		r.Round.Declined = r.Round.Declined || ended.Outcome == transcript.Refused && endsTurn(ended.Text)
	case stepEnd:
		r.endRound(data)
	}
}

func (r *reader) answer(text string) {
	event := transcript.Event{Type: transcript.Reply, Text: text, More: r.Round.Replied}
	if r.Round.Summary {
		event.Type, event.Origin = transcript.Compaction, r.Round.origin()
	}
	r.Round.Replied = true
	r.say(event)
}

func (r round) origin() transcript.Origin {
	if r.Manual {
		return transcript.Person
	}
	return transcript.Automatic
}

// count prefers a step's tokens to its message's, which older versions overwrite at each of several steps.
func (r *reader) count(tokens jsonview.Value) {
	event := usage(tokens)
	if event.Usage == (transcript.Tokens{}) {
		return
	}
	if event.Load.Model = r.Round.Model; r.Round.Summary {
		event.Load = transcript.Load{} // the size of the context that has just been replaced
	}
	r.Round.Counted = true
	r.say(event)
}

func (r *reader) endRound(data jsonview.Value) {
	r.Round.Open = false
	if !r.Round.Counted {
		r.count(data.Get("tokens"))
	}
	finish, failure := data.Get("finish").Str(), data.Get("error")
	switch {
	case failure.Get("name").Str() == abortedError, r.Round.Declined:
		r.Prompt.Waiting = false
		r.say(transcript.Event{Type: transcript.Abort})
	case failure.IsObject():
		event := providerError(transcript.Failure, failure)
		if r.Round.Summary && !r.Round.Replied {
			r.say(transcript.Event{Type: transcript.Compaction, Outcome: transcript.Failed, Origin: r.Round.origin(), Text: event.Text})
		}
		r.Prompt.Waiting = false
		r.say(event)
	case finish == "" && !r.Round.Replied: // the request was too large, and a compaction follows
	default:
		if !r.Round.Replied {
			r.answer("")
		}
		if finish != "tool-calls" && !r.Prompt.Waiting && (!r.Round.Summary || r.Round.Manual) {
			r.say(transcript.Event{Type: transcript.TurnEnd})
		}
	}
}

// idle reads the record with which version 2 ends all work. Mostly the last round has said the same.
func (r *reader) idle(data jsonview.Value) {
	r.Round.Open, r.Prompt.Waiting = false, false
	switch data.Get("outcome").Str() {
	case "interrupted":
		r.say(transcript.Event{Type: transcript.Abort})
	case "failed":
		r.say(providerError(transcript.Failure, data.Get("error")))
	default:
		r.say(transcript.Event{Type: transcript.TurnEnd})
	}
}

// compacted reads a compaction of version 2, which is a message of its own.
func (r *reader) compacted(data jsonview.Value) {
	r.say(transcript.Event{Type: transcript.Usage, Usage: usage(data.Get("tokens")).Usage})
	event := transcript.Event{Type: transcript.Compaction, Text: data.Get("text").Str()}
	if data.Get("auto").Bool() {
		event.Origin = transcript.Automatic
	}
	if failure := data.Get("error"); failure.IsObject() {
		event.Outcome, event.Text = transcript.Failed, failure.Get("data.message").Str()
	}
	r.say(event)
}

// overtaken reads a step of a round that a later one has replaced. It does not reopen the turn: its process stops
// once it sees that the newest prompt has an answer.
func (r *reader) overtaken(kind string, data jsonview.Value) {
	switch kind {
	case "step-finish":
		r.say(transcript.Event{Type: transcript.Usage, Usage: usage(data.Get("tokens")).Usage})
	case stepCallEnd:
		if outcome := r.endCall(data).Outcome; outcome != transcript.Refused && outcome != transcript.Interrupted {
			r.say(transcript.Event{Type: transcript.SecondWriter, Text: "a call finished after another process had begun a newer round"})
		}
	}
}

func providerError(kind transcript.Type, failure jsonview.Value) transcript.Event {
	return transcript.Event{
		Type: kind, Text: cmp.Or(failure.Get("data.message").Str(), failure.Get("name").Str()), Status: int(failure.Get("data.statusCode").Int()),
	}
}

// usage adds the cache to the input. Whether the output includes the reasoning differs by version, and the total tells.
func usage(tokens jsonview.Value) transcript.Event {
	count := func(field string) int64 { return max(tokens.Get(field).Int(), 0) }
	read, written, output := count("cache.read"), count("cache.write"), count("output")
	input := count("input") + read + written
	if reasoning := count("reasoning"); count("total") >= input+output+reasoning {
		output += reasoning
	}
	return transcript.Event{
		Type:  transcript.Usage,
		Usage: transcript.Tokens{Input: input, Cached: read, Output: output},
		Load:  transcript.Load{Context: input, CacheRead: read, CacheWrite: written},
	}
}
