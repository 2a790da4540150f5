package session

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxCalls bounds the calls in flight. Agents run a few dozen at most; beyond that the oldest is no longer followed.
	maxCalls = 64
	maxEarly = 16
	// maxUnsettled bounds the name that a call holds until it is settled.
	maxUnsettled = 8 << 10
)

// Call is a tool call in flight.
type Call struct {
	ID string `json:"id"`
	// Class is what the call really does, also through a shell.
	Class transcript.Class `json:"class,omitempty"`
	// Piped says that it is a command whose exit code may be that of a program after a pipe.
	Piped bool `json:"piped,omitempty"`
	// Asked is equal for calls that ask for the same thing. Files holds hashes of the files that it edits.
	Asked uint64   `json:"asked,omitempty"`
	Files []uint32 `json:"files,omitempty"`
	// Label is the command, or the tool's name and target. It and Start's text are empty until Settle.
	Label redact.Text      `json:"label"`
	Start finding.Evidence `json:"start"`
	// Approval is the id of the last request to have it approved.
	Approval string `json:"approval,omitempty"`
	// Resume is the first resume that found it open.
	Resume *finding.Evidence `json:"resume,omitempty"`
	// Doubtful says that its result may have come without leaving a record that can be paired with it.
	Doubtful bool `json:"doubtful,omitempty"`

	name LateLabel
}

// LateLabel is a [Label] that has not been redacted yet. The zero LateLabel stands for none.
type LateLabel struct {
	text     string
	redactor *redact.Redactor
}

// Settle redacts the label and empties l. It returns false if l was empty.
func (l *LateLabel) Settle() (redact.Text, bool) {
	late := *l
	if *l = (LateLabel{}); late.redactor == nil {
		return redact.Text{}, false
	}
	return Label(late.redactor, late.text), true
}

// LateLabel returns what will be the call's label, or none if the call is settled.
func (c *Call) LateLabel() LateLabel { return c.name }

// Settle words the call. Few are ever shown or saved, and redacting each as it started was a twelfth of a first scan.
func (c *Call) Settle() *Call {
	if label, ok := c.name.Settle(); ok {
		c.Label, c.Start.Text = label, redact.Sprintf("call started: %s", label)
	}
	return c
}

// Change is what one step did to the calls in flight.
type Change struct {
	// Finished is the call that a real result closed. It may not be settled yet, and the next result overwrites it.
	Finished *Call
	// Orphans are the calls whose real results can no longer be expected.
	Orphans []Call
	// Crowded says that a call or sub-agent began while the list of them was full, so the oldest is no longer followed.
	Crowded bool
}

// track pairs calls with their results.
func (s *Summary) track(step *Step) Change {
	switch step.Type {
	case transcript.CallStart:
		s.start(step)
	case transcript.CallEnd:
		return s.finish(step)
	case transcript.ApprovalAsked:
		if i := slices.IndexFunc(s.Calls, func(call Call) bool { return call.ID == transcript.SafeID(step.Call) }); i >= 0 {
			s.Calls[i].Approval = transcript.SafeID(step.ID)
		}
	case transcript.Resume:
		for i := range s.Calls {
			if s.Calls[i].Resume == nil {
				s.Calls[i].Resume = new(step.Evidence())
			}
		}
	case transcript.Abort:
		s.Calls = nil
	case transcript.Compaction:
		s.Doubt() // a call just before a compaction may have its result left out
	case transcript.Shutdown:
		return s.orphanAll()
	case transcript.Prompt:
		if step.Origin == transcript.Person || step.Origin == transcript.Automatic {
			return s.orphanAll()
		}
	case transcript.Reply, transcript.TurnEnd, transcript.Failure:
		if !step.More {
			// The model went on without them. That loses nothing, unless a resume came between.
			s.Calls = slices.DeleteFunc(s.Calls, func(call Call) bool { return call.Resume == nil })
			return s.orphanAll()
		}
	}
	return Change{}
}

func (s *Summary) orphanAll() Change {
	if len(s.Calls) == 0 {
		return Change{} // the list keeps its room for the next call
	}
	s.settleCalls()
	change := Change{Orphans: s.Calls}
	s.Calls = nil
	return change
}

func (s *Summary) settleCalls() {
	for i := range s.Calls {
		s.Calls[i].Settle()
	}
}

func (s *Summary) start(step *Step) {
	id, tool := transcript.SafeID(step.ID), step.Tool.Plain()
	s.Work.started(tool, step.Copied)
	if i := slices.Index(s.Early, id); i >= 0 {
		s.Early = slices.Delete(s.Early, i, i+1)
		return
	}
	call := Call{
		ID: id, Class: tool.Class, Doubtful: !Pairable(id), name: LateLabel{step.Tool.Label(), step.Env.Redactor},
		Asked: transcript.Hash(step.Tool.Name, "\x00", step.Tool.Target) ^ xxhash.Sum64String(step.Tool.Arguments),
		Piped: step.Tool.Class == transcript.Shell && strings.Contains(step.Tool.Target, "2>&1 |"),
		Start: step.Env.Evidence(step.Line, step.Time, redact.Text{}),
	}
	if len(call.name.text) > maxUnsettled {
		call.Settle()
	}
	edited := tool.Edited()
	for _, file := range edited[:min(len(edited), maxModified)] {
		call.Files = append(call.Files, hash32(file))
	}
	s.Calls = bounded.Append(s.Calls, call, maxCalls)
}

func (s *Summary) finish(step *Step) Change {
	id := transcript.SafeID(step.ID)
	i := slices.IndexFunc(s.Calls, func(call Call) bool { return call.ID == id })
	if i < 0 {
		if Pairable(id) {
			s.Early = bounded.Append(s.Early, id, maxEarly)
		}
		return Change{}
	}
	if s.finished == nil {
		s.finished = new(Call)
	}
	call := s.finished
	*call = s.Calls[i]
	s.Calls = slices.Delete(s.Calls, i, i+1)
	if step.Outcome == transcript.Interrupted {
		return Change{Orphans: []Call{*call.Settle()}}
	}
	if !step.Copied {
		s.Work.finished(call, step.Outcome)
	}
	return Change{Finished: call}
}

// Doubt notes that a line could not be read, so the calls in flight may have their results there.
func (s *Summary) Doubt() {
	for i := range s.Calls {
		s.Calls[i].Doubtful = true
	}
}

// Pairable reports whether an id tells one call from another. Tools that share transcripts mask some ids.
func Pairable(id string) bool { return id != "" && id != "REDACTED" }
