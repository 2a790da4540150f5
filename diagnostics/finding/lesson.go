package finding

import (
	"cmp"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxAttempts bounds the sessions whose attempts a lesson keeps.
const maxAttempts = 24

// Cost is what a fault has taken from the sessions that met it.
type Cost struct {
	Calls int64 `json:"calls"`
	// Tokens include those that were read from a cache.
	Tokens  int64 `json:"tokens"`
	Seconds int64 `json:"seconds"`
}

// Add adds other to the cost.
func (c *Cost) Add(other Cost) {
	c.Calls += other.Calls
	c.Tokens += other.Tokens
	c.Seconds += other.Seconds
}

// Obstacle is the sort of thing that sessions found missing.
type Obstacle string

// The obstacles that a lesson can be about.
const (
	MissingCommand    Obstacle = "command"
	MissingModule     Obstacle = "module"
	MissingPermission Obstacle = "permission"
	MissingScript     Obstacle = "script"
	MissingTarget     Obstacle = "target"
	MissingFlag       Obstacle = "flag"
	MissingFile       Obstacle = "file"
	// Refusal is a command that the person would not have run, and said why.
	Refusal Obstacle = "refusal"
)

// Lesson is what the sessions that met one obstacle tried, and what worked.
type Lesson struct {
	Obstacle Obstacle `json:"obstacle"`
	// Subject names what is missing. A flag follows its program's name.
	Subject redact.Text `json:"subject"`
	// Attempts has one entry for each session, up to 24. Those that found a way are kept first.
	Attempts []Attempt `json:"attempts"`
}

// Attempt is one session's meeting with an obstacle.
type Attempt struct {
	Project redact.Text `json:"project"`
	Agent   string      `json:"agent"`
	// Failed is the command that failed, or the path of the missing file. Worked is the like command or path that
	// succeeded soon after, or is empty.
	Failed redact.Text `json:"failed"`
	Worked redact.Text `json:"worked"`
	// Said is what the person said when refusing the command. The key is absent for any other obstacle.
	Said redact.Text `json:"said,omitzero"`
}

// with returns the lesson of both, and changes neither. Either may be nil.
func (l *Lesson) with(other *Lesson) *Lesson {
	if l == nil || other == nil {
		return cmp.Or(l, other)
	}
	both := *l
	both.Attempts = slices.Concat(l.Attempts, other.Attempts)
	slices.SortFunc(both.Attempts, func(a, b Attempt) int { return slices.Compare(b.order(), a.order()) })
	both.Attempts = both.Attempts[:min(len(both.Attempts), maxAttempts)]
	return &both
}

// order makes a sum the same in whatever order its parts come.
func (a Attempt) order() []string {
	return []string{a.Worked.String(), a.Failed.String(), a.Project.String(), a.Agent, a.Said.String()}
}

// In returns what one project's sessions have shown, or nil if none of them met the obstacle.
func (l *Lesson) In(project func(name string) bool) *Lesson {
	if l == nil {
		return nil
	}
	part := *l
	part.Attempts = slices.DeleteFunc(slices.Clone(l.Attempts), func(a Attempt) bool { return !project(a.Project.String()) })
	if len(part.Attempts) == 0 {
		return nil
	}
	return &part
}
