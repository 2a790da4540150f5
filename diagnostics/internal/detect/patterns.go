package detect

import (
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
)

// Patterns runs the rules that rest on many trees. The zero Patterns is ready to use.
type Patterns struct {
	friction friction
	waste    waste
}

// Part is one tree's share of a finding.
type Part struct {
	Root *session.Summary
	finding.Finding
}

// Add takes in one tree, and reports whether it may get a part.
func (p *Patterns) Add(c *Case) bool {
	if p.friction == nil {
		p.friction, p.waste = friction{}, waste{}
	}
	met, wasted := p.friction.add(c), p.waste.add(c)
	return met || wasted
}

// Parts returns the findings. Call it once every tree has been added.
func (p *Patterns) Parts() []Part { return append(p.friction.parts(), p.waste.parts()...) }
