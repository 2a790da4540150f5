package polypilot

// host.watchdog-kill: the watchdog's "IsProcessing=false" line, counted once. The lines before it give the cause,
// which is the key, and are further evidence.
//
// Look-alikes: a kill that was cancelled, and one at the 30 s limit of a resumed session, whose turn had finished
// while the app was restarting. The time limits are the app's own.

import (
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxKillLeads bounds the lines before a kill that are kept as its evidence.
const maxKillLeads = 3

// pendingKill is what the lines before a kill have said.
type pendingKill struct {
	Last   time.Time          `json:"last"`
	Leads  []finding.Evidence `json:"leads"`
	Benign bool               `json:"benign,omitempty"`
	Tool   bool               `json:"tool,omitempty"`
	Server bool               `json:"server,omitempty"`
}

func watchdog(e event) {
	k := e.session.Kill
	if e.at.Sub(k.Last) > incidentSpan {
		k = pendingKill{}
	}
	e.session.Kill = pendingKill{}
	says := func(fragment string) bool { return strings.Contains(e.fixed, fragment) }
	switch {
	case e.class == killLead:
		k.Last, k.Leads = e.at, bounded.Append(k.Leads, e.quote(), maxKillLeads)
		k.Benign = k.Benign || says("timeout=30s") && says("isResumed=True")
		k.Tool = k.Tool || says("hasActiveTool=True") || says("despite server alive")
		k.Server = k.Server || says("server is not responding")
		e.session.Kill = k
	case e.class == kill && !k.Benign:
		key, cause, remedy := k.cause(says("exceededMaxTime=True"))
		f := e.occurrence(finding.HostWatchdogKill, key, redact.Sprintf("PolyPilot's watchdog killed a turn %s", cause), remedy)
		f.Evidence = append(f.Evidence, k.Leads...)
		e.env.Add(f)
	}
}

func (k pendingKill) cause(overran bool) (key string, cause, remedy redact.Text) {
	switch {
	case k.Server:
		return "server", redact.Const("because the server had stopped answering"),
			redact.Const("Restart PolyPilot to get a working server, then send the prompt again.")
	case overran:
		return "overrun", redact.Const("that ran past its time limit"),
			redact.Const("See how far the work got, then ask for the rest in steps that take less than an hour.")
	case k.Tool:
		return "tool", redact.Const("whose tool had gone silent"),
			redact.Const("Check whether the session's last command still runs or waits for input. " +
				"Have commands that take over ten minutes run in the background, then send the prompt again.")
	}
	return "silence", redact.Const("after events stopped arriving"),
		redact.Const("Send the prompt again. If it goes quiet once more, check the network and restart PolyPilot.")
}
