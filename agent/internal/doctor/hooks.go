package doctor

import (
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/hooks"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// hooks says of each agent that is present whether its hooks fire. Broken ones only warn, since transcripts are read
// all the same.
func (e *exam) hooks(sessions []finding.Session) {
	evidence := hooks.Evidence{
		StateDir: e.StateDir, UsualStateDir: hooks.UsualStateDir(e.Getenv), Sessions: sessions, Redactor: e.redactor, Now: time.Now(),
	}
	for _, agent := range hooks.Agents(e.Home, e.Getenv) {
		if !agent.Present {
			continue
		}
		switch status := agent.Status(evidence); status.State {
		case hooks.Absent:
			e.note(Hooks, agent.Name, Skipped, status.Detail+"; `snagwatch hooks install` adds them", "")
		case hooks.Broken:
			e.note(Hooks, agent.Name, Warning, status.Detail, status.Mend)
		default:
			e.note(Hooks, agent.Name, OK, status.Detail, status.Mend)
		}
	}
}
