// Package session folds a session's events into a small summary, and joins summaries into trees.
package session

import (
	"cmp"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// The bounds of a summary's lists. The oldest entry makes room.
const (
	maxPrompts  = 16
	maxChildren = 64
	maxWaits    = 16
)

// Summary is all that is kept about a session. Its size does not depend on the session's length.
type Summary struct {
	Identity
	// Partial says that the start was not read.
	Partial bool `json:"partial,omitempty"`

	// Open says that the agent owes an answer. Ended says that its process has shut down since it last worked.
	Open  bool `json:"open,omitempty"`
	Ended bool `json:"ended,omitempty"`
	// Requested says that the last step put something to the model.
	Requested bool `json:"requested,omitempty"`
	// Calls are in flight, Waits are the approvals that are pending, and Children are the sub-agents still running.
	Calls    []Call   `json:"calls,omitempty"`
	Waits    []string `json:"waits,omitempty"`
	Children []string `json:"children,omitempty"`
	// Early holds the ids of results that were written before their calls.
	Early []string `json:"early,omitempty"`

	// Started is zero in a summary from a release that did not keep it.
	Started time.Time `json:"started,omitzero"`
	// LastActive is when work last moved. LastEvent also counts what is no progress, such as a resume.
	LastActive time.Time `json:"last_active,omitzero"`
	LastEvent  time.Time `json:"last_event,omitzero"`
	LastReply  time.Time `json:"last_reply,omitzero"`
	// Cut is when all running work was last cut off, its sub-agents' too.
	Cut     time.Time   `json:"cut,omitzero"`
	Prompts []time.Time `json:"prompts,omitempty"`
	// Requests is zero in a summary from a release that did not keep it.
	Requests finding.Requests `json:"requests,omitzero"`
	Answer   Answer           `json:"answer,omitzero"`
	// Last is the newest step, as of the last call to Settle.
	Last finding.Evidence `json:"last,omitzero"`

	Tokens finding.Tokens `json:"tokens"`
	Work   Work           `json:"work,omitzero"`
	// Absorbed is about the sub-agents that are no longer kept on their own.
	Absorbed finding.Below `json:"absorbed,omitzero"`

	// unsettled is the newest step. It is redacted once a batch, not once an event.
	unsettled Step
	// output is the start of that step's text, if that was only lent.
	output []byte
	// request is a prompt that is newer than Requests.
	request LateLabel
	// finished is room for [Change.Finished].
	finished *Call
}

// Step is an event with its place in the transcript. Its Time is never zero.
type Step struct {
	transcript.Event
	Env  *fold.Env
	Line tail.Line
}

// Apply takes in the next step, and returns what that did to the open calls.
func (s *Summary) Apply(step *Step) Change {
	switch step.Type {
	case transcript.Meta:
		s.describe(step.Env.Redactor, step.Info)
		return Change{}
	case transcript.Usage:
		if !step.Copied {
			s.Tokens.Add(finding.Tokens(step.Usage))
		}
		s.Work.loaded(step.Load)
		return Change{}
	case transcript.Plan, transcript.SecondWriter, transcript.ChainBroken, transcript.Quota, transcript.Setup:
		return Change{}
	case transcript.Resume, transcript.Shutdown, transcript.Retry:
	default:
		if s.LastActive.IsZero() {
			s.Started = step.Time
		}
		s.LastActive = fold.Later(s.LastActive, step.Time)
	}
	s.LastEvent = fold.Later(s.LastEvent, step.Time)
	if step.Type != transcript.Progress && step.Type != transcript.TurnEnd {
		s.Requested = step.Type == transcript.Prompt || step.Type == transcript.Request || step.Type == transcript.Retry
		s.hold(step)
	}
	crowded := step.Type == transcript.CallStart && len(s.Calls) == maxCalls || step.Type == transcript.ChildStart && len(s.Children) == maxChildren
	change := s.track(step)
	change.Crowded = crowded
	s.advance(step, change)
	s.Answer.apply(step)
	return change
}

// hold keeps the newest step until Settle, without the parts that are about to be overwritten.
func (s *Summary) hold(step *Step) {
	s.unsettled = *step
	s.unsettled.Line.Text, s.unsettled.Tool.Arguments = nil, ""
	if step.Type == transcript.CallEnd {
		s.unsettled.Text, s.output = "", append(s.output[:0], step.shown()...)
	}
}

// advance keeps the state of the turn.
func (s *Summary) advance(step *Step, change Change) {
	switch step.Type {
	case transcript.Prompt:
		s.prompt(step)
	case transcript.Reply:
		s.Open, s.Ended, s.LastReply = true, false, fold.Later(s.LastReply, step.Time)
	case transcript.Request, transcript.CallStart:
		s.Open, s.Ended = true, false
	case transcript.CallEnd:
		if step.Outcome == transcript.Interrupted {
			s.Open, s.Cut = false, step.Time
		}
		if change.Finished != nil && len(s.Calls) == 0 {
			s.Waits = nil
		}
	case transcript.Compaction:
		if !step.More && step.Outcome == transcript.Succeeded {
			s.Work.compacted(step.Copied)
		}
	case transcript.ApprovalAsked:
		s.Waits = bounded.Append(s.Waits, transcript.SafeID(step.ID), maxWaits)
	case transcript.ApprovalAnswered:
		s.Waits = without(s.Waits, transcript.SafeID(step.ID))
	case transcript.ChildStart:
		s.Children = bounded.Append(without(s.Children, transcript.SafeID(step.ID)), transcript.SafeID(step.ID), maxChildren)
	case transcript.ChildEnd:
		s.Children = without(s.Children, transcript.SafeID(step.ID))
	case transcript.TurnEnd, transcript.Failure:
		s.Open, s.Waits = false, nil
	case transcript.Abort, transcript.Shutdown:
		s.Open, s.Waits, s.Children, s.Cut = false, nil, nil, step.Time
		s.Ended = s.Ended || step.Type == transcript.Shutdown
	case transcript.Resume:
		// A running call may survive a resume. A request to the model does not, or else its answer reopens the turn.
		s.Open, s.Ended = s.Open && len(s.Calls) > 0, false
	}
}

func (s *Summary) prompt(step *Step) {
	s.Open, s.Ended = true, false
	if step.Origin != transcript.Person && step.Origin != transcript.Steering {
		return
	}
	s.Waits, s.Prompts = nil, bounded.Append(s.Prompts, step.Time, maxPrompts)
	// A prompt that starts with a visible character is sure to have a label, so the one before it needs none.
	if step.Text == "" || step.Text[0] <= ' ' || step.Text[0] > '~' {
		s.settleRequest()
	}
	s.request = LateLabel{step.Text, step.Env.Redactor}
	if s.Title.IsZero() || s.Requests.First.IsZero() {
		s.settleRequest()
	}
}

func (s *Summary) settleRequest() {
	text, _ := s.request.Settle() // with none, nothing changes
	s.Title = cmp.Or(s.Title, text)
	s.Requests = finding.Requests{First: cmp.Or(s.Requests.First, text), Last: cmp.Or(text, s.Requests.Last)}
}

// Absorb takes over the totals of a sub-agent that is no longer kept on its own.
func (s *Summary) Absorb(child *Summary) {
	s.Tokens.Add(child.Tokens)
	child.addTo(&s.Absorbed)
}

// Settle brings Last, Requests, Answer and the calls up to date. Call it before the summary is saved or judged.
func (s *Summary) Settle() {
	s.finished = nil
	s.settleCalls()
	s.settleRequest()
	s.Answer.settle()
	if s.unsettled.Type == transcript.CallEnd {
		s.unsettled.Text = string(s.output)
	}
	if s.unsettled.Type != 0 {
		s.Last, s.unsettled, s.output = s.unsettled.Evidence(), Step{}, nil
	}
}

// Waiting reports whether the session waits for a person.
func (s *Summary) Waiting() bool {
	asks := func(call Call) bool { return call.Class == transcript.Ask }
	return s.Open && (len(s.Waits) > 0 || slices.ContainsFunc(s.Calls, asks))
}

// labelBytes bounds a title or the name of a call.
const labelBytes = 160

// Label redacts a title or the name of a call, as one short line.
func Label(r *redact.Redactor, text string) redact.Text {
	return r.Head([]byte(text[:min(len(text), r.HeadInput(2*labelBytes))]), 2*labelBytes).OneLine().Clip(labelBytes)
}

func without(list []string, entry string) []string {
	return slices.DeleteFunc(list, func(s string) bool { return s == entry })
}
