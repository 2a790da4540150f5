package detect

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// disabling names the conditions in which a session cannot go on, however well its calls went.
var disabling = map[finding.Kind]redact.Text{
	finding.SessionWedged:         redact.Const("every prompt gets the same error"),
	finding.SessionDied:           redact.Const("its process died with work open"),
	finding.SessionRunaway:        redact.Const("it keeps asking the model and does no work"),
	finding.SessionCompactionLoop: redact.Const("it keeps being compacted"),
}

// Health returns that of a member of the tree, given the tree's conditions.
func (c *Case) Health(member *session.Tree, conditions []finding.Finding) session.Health {
	health := member.Work.Health()
	if memory := c.memory(member); memory.Loop.Key != "" || memory.Notes.Key != "" {
		health.Disable(redact.Const("it is repeating the same calls"))
	}
	if member == c.Root {
		if i := slices.IndexFunc(conditions, func(f finding.Finding) bool { return !disabling[f.Kind].IsZero() }); i >= 0 {
			health.Disable(disabling[conditions[i].Kind])
		}
	}
	return health
}
