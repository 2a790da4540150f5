package finding

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Wait is what a session that is still open wants of its person.
type Wait struct {
	Kind  WaitKind  `json:"kind"`
	Since time.Time `json:"since"`
	// Text is the call to approve or the question. It is empty if that is not known, and for a finished turn.
	Text redact.Text `json:"text"`
}

// WaitKind says what a session waits for.
type WaitKind string

// The kinds of wait.
const (
	// Approval is for leave to make a call, or to carry out a plan.
	Approval WaitKind = "approval"
	// Question is for the answer to a question, which a tool put or with which the turn ended.
	Question WaitKind = "question"
	// Finished is for the next prompt, after a turn that asked nothing.
	Finished WaitKind = "finished"
)

// Blocks reports whether the session needs its person to get on with the task in hand.
func (w Wait) Blocks() bool { return w.Kind == Approval || w.Kind == Question }

// Limit is a usage limit that has stopped a session.
type Limit struct {
	// Ends is when the session can go on, which may have passed.
	Ends time.Time `json:"ends"`
	// Finding is the id of the session.quota that lasts until then.
	Finding string `json:"finding"`
}

// Terminal is where a session is open. A zero field is unknown.
type Terminal struct {
	// Pane is the id of its tmux pane, such as "%3", and Socket is the path of that tmux server's socket.
	Pane   redact.Text `json:"pane,omitzero"`
	Socket redact.Text `json:"socket,omitzero"`
	// PID is the agent's process.
	PID int `json:"pid,omitempty"`
}
