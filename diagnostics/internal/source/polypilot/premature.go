package polypilot

// host.premature-completion: the app reopened a turn after a premature idle (key "reopened"), or its idle fallback
// fired three times in an hour, in any sessions (key "idle fallback").
//
// Look-alikes: a turn reopened for a background task, a fallback that waited or was skipped, and the capture that
// follows a firing. A lone firing is the app's normal cure for a lost idle event; the threshold is our own.

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	fallbackFirings = 3
	fallbackWindow  = time.Hour
)

func reopenedTurn(e event) {
	f := e.occurrence(finding.HostPrematureCompletion, "reopened",
		redact.Const("PolyPilot marked a turn complete while the agent was still working"),
		redact.Const("Read the session's final reply. An orchestrator or a queued prompt may have acted on the partial one, so run that step again."))
	if reply := e.session.Reply; !reply.Text.IsZero() && reply.Time.Equal(e.session.Closed) {
		f.Evidence = append(f.Evidence, reply)
	}
	e.env.Add(f)
}

func (l *Log) idleFallback(e event) {
	f := e.occurrence(finding.HostPrematureCompletion, "idle fallback",
		redact.Const("PolyPilot keeps ending turns on a timer because the idle event does not arrive"),
		redact.Const("Check that those replies are whole, and update the Copilot CLI. If it goes on, report it with a file from PolyPilot's zero-idle-captures folder."))
	if f, ok := l.Fallbacks.add(f, fallbackFirings, fallbackWindow); ok {
		e.env.Add(f)
	}
}
