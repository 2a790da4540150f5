package proposal

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Lesson is what a line of agents' instructions rests on, and what has come of it.
type Lesson struct {
	Obstacle finding.Obstacle `json:"obstacle"`
	Subject  redact.Text      `json:"subject"`
	// Right is the command or path that the line advises, if it advises one.
	Right redact.Text `json:"right,omitzero"`
	// RightDefined says that the repository defined it.
	RightDefined bool `json:"right_defined,omitempty"`
	// Each is what the obstacle cost a session that met it, on average.
	Each finding.Cost `json:"each"`
	// Merged is when a sync found the line in the base.
	Merged time.Time `json:"merged,omitzero"`
	// Tallies is by host, whose name is empty outside a fleet.
	Tallies map[string]report.Tally `json:"tallies,omitempty"`
}

// The least from which a line is judged not to have helped.
const minSessionsSince, minMetSince = 5, 3

// Effect returns what has come of the line, or nil if it has not been merged. The lesson may be nil.
func (l *Lesson) Effect() *report.Effect {
	if l == nil || l.Merged.IsZero() {
		return nil
	}
	e := &report.Effect{Merged: l.Merged}
	for _, t := range l.Tallies {
		e.MetBefore += t.MetBefore
		e.Before += t.Before
		e.MetSince += t.MetSince
		e.Since += t.Since
	}
	expected := float64(e.Since*e.MetBefore) / float64(max(e.Before, 1))
	e.Failed = e.Since >= minSessionsSince && e.MetSince >= minMetSince && float64(2*e.MetSince) > expected
	if spared := expected - float64(e.MetSince); spared > 0 && !e.Failed {
		times := func(n int64) int64 { return int64(spared * float64(n)) }
		e.Saved = finding.Cost{Calls: times(l.Each.Calls), Tokens: times(l.Each.Tokens), Seconds: times(l.Each.Seconds)}
	}
	return e
}

// InBase reports whether the fix has been merged.
func (p Proposal) InBase() bool { return p.State == Merged || p.State == Deployed }

// Drops reports whether p takes out the line of instructions that another proposal adds.
func (p Proposal) Drops(line Proposal) bool {
	takesOut := func(e Edit) bool { return e.Instruction && e.Search == line.Change.Fix[0].Replace }
	return line.Lesson != nil && p.Change.Repository == line.Change.Repository && slices.ContainsFunc(p.Change.Fix, takesOut)
}
