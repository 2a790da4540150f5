package finding

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Session is one agent session or sub-agent, as judged now.
type Session struct {
	// ID is the agent's own id for it, cut down to letters, digits and "._:-".
	ID string `json:"id"`
	// Agent is the name of the program that ran it, such as claude or codex.
	Agent   string      `json:"agent"`
	Version redact.Text `json:"version"`
	// Parent is the id of the session that started it, or empty.
	Parent string `json:"parent"`
	// State speaks for the session's whole tree.
	State SessionState `json:"state"`
	// Project is the repository's name, the same for all its worktrees. Folder is where the session ran.
	Project redact.Text `json:"project"`
	Folder  redact.Text `json:"folder"`
	Branch  redact.Text `json:"branch"`
	// Title is the session's name, or else its first prompt.
	Title redact.Text `json:"title"`
	// Requests holds what its person has asked for. It never leaves the machine, and the key is absent if it is unknown.
	Requests Requests `json:"requests,omitzero"`
	// Started is when its first step was taken. The key is absent if that is unknown.
	Started time.Time `json:"started,omitzero"`
	// LastActive is the last time that anything in its tree moved.
	LastActive time.Time `json:"last_active"`
	// Activity names the call that it is running or waiting to have approved, if any.
	Activity redact.Text `json:"activity"`
	// Wait is what a root session wants of its person, and Terminal is where it is open. The keys are absent otherwise.
	Wait     Wait     `json:"wait,omitzero"`
	Terminal Terminal `json:"terminal,omitzero"`
	// Limit is the usage limit that stopped its last turn. The key is absent if none did.
	Limit Limit `json:"limit,omitzero"`
	// Partial says that its transcript was read from the middle.
	Partial bool   `json:"partial"`
	Health  Health `json:"health"`
	Tokens  Tokens `json:"tokens"`
	// Below sums its sub-agents, closed ones and their own included.
	Below Below `json:"below"`
	// Obstacles holds, for a root session, an id for each obstacle that its tree has met. It is that of the finding which
	// enough such sessions would raise. The key is absent if there are none.
	Obstacles []string `json:"obstacles,omitempty"`
	// Resumes is about the resumes that found a call still open.
	Resumes Resumes `json:"resumes"`
	// Command takes a root session up again, and is safe to paste in a shell.
	Command redact.Text `json:"command"`
	// RepairedAs is the id of the mended copy that replaces it. The key is absent if there is none.
	RepairedAs string `json:"repaired_as,omitempty"`
	// Host is the name of the machine that it ran on. The key is absent outside a fleet.
	Host string `json:"host,omitempty"`
	// Source is the key of its transcript.
	Source string `json:"-"`
}

// Requests is the start of the first and of the last prompt that a person gave a session.
type Requests struct {
	First redact.Text `json:"first"`
	Last  redact.Text `json:"last"`
}

// StepKind says what a step of a session is.
type StepKind string

// The kinds of step that a timeline tells apart.
const (
	PromptStep StepKind = "prompt"
	CallStep   StepKind = "call"
	ResultStep StepKind = "result"
	WaitStep   StepKind = "wait"
)

// SessionState says what a session is doing.
type SessionState string

// The states of a session.
const (
	Working SessionState = "working"
	// Waiting is for a person's approval.
	Waiting SessionState = "waiting"
	Idle    SessionState = "idle"
	Stalled SessionState = "stalled"
	Died    SessionState = "died"
	Ended   SessionState = "ended"
)

// SessionStateNames returns the name of every state of a session.
func SessionStateNames() []string { return names(Working, Waiting, Idle, Stalled, Died, Ended) }

// Over reports whether no process has the session any more.
func (s SessionState) Over() bool { return s == Died || s == Ended }

// HealthStatus is the band in which a session's health lies.
type HealthStatus string

// The bands of health.
const (
	Healthy  HealthStatus = "healthy"
	Strained HealthStatus = "warning"
	Degraded HealthStatus = "degraded"
)

// HealthStatusNames returns the name of every band of health, the best first.
func HealthStatusNames() []string { return names(Healthy, Strained, Degraded) }

func names[T ~string](values ...T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return all
}

// Health says how fit one session is to go on.
type Health struct {
	// Score runs from 0 to 100.
	Score            int           `json:"score"`
	Status           HealthStatus  `json:"status"`
	Risks            []redact.Text `json:"risks"`
	ShouldCheckpoint bool          `json:"should_checkpoint"`
	// ContextFill is the share of the context that its last request used, from 0 to 1. It is 0 if that is unknown.
	ContextFill float64 `json:"context_fill"`
	Work
}

// Work counts what one session has done, without its sub-agents.
type Work struct {
	Calls    int `json:"calls"`
	Failures int `json:"failures"`
	Reads    int `json:"reads"`
	// RepeatedReads asked again for the same range of a file that had not been edited since.
	RepeatedReads int `json:"repeated_reads"`
	NameSearches  int `json:"name_searches"`
	TextSearches  int `json:"text_searches"`
	FilesModified int `json:"files_modified"`
	Compactions   int `json:"compactions"`
}

// Below is about all of a session's sub-agents.
type Below struct {
	Sessions int `json:"sessions"`
	Calls    int `json:"calls"`
	Failures int `json:"failures"`
}

// Resumes counts the resumes that met an open call, those calls, and how many of them never returned a real result.
type Resumes struct {
	MetOpenCall int `json:"met_open_call"`
	Calls       int `json:"calls"`
	Lost        int `json:"lost"`
}

// Tokens are a session's own, without its children's. Input includes Cached.
type Tokens struct {
	Input  int64 `json:"input"`
	Cached int64 `json:"cached"`
	Output int64 `json:"output"`
}

// Add adds other to the totals.
func (t *Tokens) Add(other Tokens) {
	t.Input += other.Input
	t.Cached += other.Cached
	t.Output += other.Output
}
