package polypilot

// host.reconnect-storm: one session's state was replaced three times in ten minutes (key "storm", counting each
// reconnect), or a reconnect failed (key "failed", counting each incident).
//
// Look-alikes: one reconnect after sleep, with a line for every sibling, and an idle sibling that the server has
// forgotten. The server drops a session only after about half an hour of idling, so three in ten minutes are not that.

import (
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	stormReconnects = 3
	stormWindow     = 10 * time.Minute
)

func reconnected(e event) {
	f := e.occurrence(finding.HostReconnectStorm, "storm",
		redact.Const("A PolyPilot session keeps losing its connection to the Copilot server"),
		redact.Const("Let running tools finish, since a reconnect can cut them off, then restart PolyPilot and its server. "+
			"If it goes on, check whether the server is crashing or short of memory."))
	if f, ok := e.session.Reconnects.add(f, stormReconnects, stormWindow); ok {
		e.env.Add(f)
	}
}

func reconnectFailure(e event) {
	forgotten := strings.Contains(e.fragment, "sibling") && strings.Contains(strings.ToLower(e.fixed), "session not found")
	if forgotten && !e.session.Open || e.session.repeats(e) {
		return
	}
	e.env.Add(e.occurrence(finding.HostReconnectStorm, "failed",
		redact.Const("PolyPilot could not reconnect a session"),
		redact.Const("Restart PolyPilot, reopen the session and send the last prompt again. If its file is reported as corrupted, carry on in a new session.")))
}
