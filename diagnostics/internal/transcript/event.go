// Package transcript is the neutral language of agent sessions. One subpackage for each agent turns that agent's
// records into these events, and nothing downstream knows any agent's format.
package transcript

import "time"

// Type says what happened.
type Type uint8

// The types of event. Each comment names the fields that it uses.
const (
	// Meta tells something about the session (Info). It is no sign of progress.
	Meta Type = iota + 1
	// Prompt gives the agent work (Text, Origin). Text that no person typed and that starts no work is no event. If the
	// text is no longer at hand, ID tells one prompt from another.
	Prompt
	// Request says that the model has been asked and has not answered yet.
	Request
	// Reply is a real answer of the model (Text, which may be empty). It comes before that answer's calls. More is set
	// on the later parts of an answer that is recorded in several.
	Reply
	// CallStart opens a tool call (ID, Tool).
	CallStart
	// CallEnd closes one (ID, Outcome, and its output as Text, without what differs from run to run, such as timings).
	CallEnd
	// ApprovalAsked and ApprovalAnswered enclose a wait for a person (ID). The first may name the Call that it is about.
	ApprovalAsked
	ApprovalAnswered
	// TurnEnd says that the agent has finished with the prompt. A repeat is harmless, and more work reopens the turn.
	// More is set if the text of its last answer may not have been written yet.
	TurnEnd
	// Abort says that a person stopped the turn.
	Abort
	// Failure is a provider's error that ended the turn (Text, Status, Rejected). With neither text nor status it is a
	// request that failed for a reason which is not recorded, or not yet.
	Failure
	// Retry is a provider's error after which the agent tries again (Text, Status). It is no sign of progress.
	Retry
	// Usage adds to the token counts (Usage), and says once for each request how full it was (Load). It is no sign of
	// progress.
	Usage
	// Compaction is the end of one attempt to shrink the context (Outcome, Origin Person or Automatic). Its Text, or
	// that of a neighbour with More set, is the summary or the error.
	Compaction
	// Plan replaces the agent's to-do list (Tasks).
	Plan
	// Resume says that a process or client took the session up again.
	Resume
	// Shutdown says that a process let go of the session.
	Shutdown
	// Progress is any other sign that work is moving.
	Progress
	// ChildStart and ChildEnd enclose the run of a sub-agent (ID is its session's), which may outlast the turn.
	ChildStart
	ChildEnd
	// SecondWriter is a sign that only this format gives of two processes writing at once (Text says which). Two
	// results for one call need none.
	SecondWriter
	// ChainBroken says that a missing parent (ID) cuts Count messages off from a resume. A Count of 0 takes it back.
	ChainBroken
	// LoopStopped says that the agent itself found that it was repeating a call or its words (Text).
	LoopStopped
	// Quota says how much of the account's usage limit is used (Windows). It is no sign of progress.
	Quota
	// Setup says whether a Part of the agent's set-up, named by ID, has worked (Outcome, and the error as Text). Call is
	// the file that defines it, if that is known. It is no sign of progress.
	Setup
)

// Part is something that a person adds to an agent.
type Part uint8

// The parts of a set-up.
const (
	Hook Part = iota + 1
	// Server is an MCP server.
	Server
	// Skill is a skill or a slash command.
	Skill
)

// UnrecordedError is the Text of a Failure in the versions of Codex, around 0.118, that show an error but do not save it.
const UnrecordedError = "the model never answered a tool's result (this version of Codex does not record the error)"

// Event is one thing that happened in a session. Its strings are raw: redact what is to be kept. The Text of a CallEnd and
// the Arguments of a Tool are most of a transcript, so they are only lent: they last until the next record is read.
type Event struct {
	Type Type
	// Time is zero if the record has none.
	Time time.Time
	// Thread is the id of the sub-agent whose event this is, where sub-agents share their parent's file.
	Thread string
	// Copied marks history that another transcript also holds, and whose tokens are counted there.
	Copied bool

	ID   string
	Call string
	Text string
	More bool
	// Thought marks a Reply or Progress in which the model was thinking, or a TurnEnd with a stub for an answer.
	Thought bool
	Origin  Origin
	Outcome Outcome
	Part    Part
	// Status is the HTTP status, or 0 if it is unknown.
	Status int
	// Rejected says that the agent's own code for the error blames the request.
	Rejected bool
	Count    int
	Tool     Tool
	Usage    Tokens
	Load     Load
	Tasks    []Task
	Windows  []Window
	Info     Info
}

// Origin says where a prompt came from.
type Origin uint8

// The origins of a prompt.
const (
	// Person typed it while the agent was idle, or is the parent of this sub-agent.
	Person Origin = iota
	// Steering was typed into a turn that is still running.
	Steering
	// Automatic is the agent, a hook or a plugin telling it to carry on.
	Automatic
	// Notice is news that wakes the agent, such as the end of a background task.
	Notice
)

// Outcome says how a call ended.
type Outcome uint8

// The outcomes of a call.
const (
	Succeeded Outcome = iota
	// Failed includes a command that exited with an error, whatever the agent calls that.
	Failed
	// Interrupted is a result that the agent made up, because it never got the real one.
	Interrupted
	// Refused means that a person denied or stopped the call.
	Refused
)

// Tokens is what one request used, or a correction to what was reported before. Input includes Cached.
type Tokens struct {
	Input, Cached, Output int64
}

// Load is the size of one request. A zero field is unknown.
type Load struct {
	Model string
	// Context is all its input tokens, and Limit is the most that the model takes.
	Context, Limit int64
	// CacheRead and CacheWrite are the parts of Context that came from the prompt cache and that were written to it.
	CacheRead, CacheWrite int64
}

// Window is a span of time in which an account may use only so much.
type Window struct {
	// Limit is the provider's id for what is limited, and Minutes is the span's length.
	Limit   string `json:"limit,omitempty"`
	Minutes int    `json:"minutes,omitempty"`
	// Used is in percent.
	Used   int       `json:"used,omitempty"`
	Resets time.Time `json:"resets"`
}

// Task is one item of a to-do list.
type Task struct {
	Text string
	Done bool
}

// Info describes a session. An empty field changes nothing.
type Info struct {
	// ID is the session's id, for a file whose path does not tell it. Parent is its parent's.
	ID, Parent string
	// Author is the id of the session that first wrote the records which follow. It differs in copied history.
	Author  string
	Version string
	// Folder is the working directory. Repository is the repository's URL or name, or else its main checkout's folder.
	Folder, Repository, Branch string
	// Subfolder is Folder's path within its checkout, and Remote is equal for the clones of one repository. [Info.Located]
	// sets both.
	Subfolder string
	Remote    uint64
	// Title is a name that a person or the agent gave to the session.
	Title string
	// Driver says who gives it its prompts.
	Driver Driver
}

// Driver is what runs a session. The zero Driver is unknown.
type Driver uint8

// The drivers of a session.
const (
	// Interactive is a person at a terminal or an editor.
	Interactive Driver = iota + 1
	// Headless is a script or a program, which takes the answer and asks nobody.
	Headless
)
