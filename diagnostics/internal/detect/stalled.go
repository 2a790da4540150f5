package detect

// session.stalled: work is open, nothing in the tree has moved for 30 minutes of waking time, no approval is pending,
// and the process is not known to be gone. Key: the root session.
//
// Look-alikes: a long build, a wait for approval, a parent whose sub-agent is working, a sleeping laptop. In ordinary
// use 99% of calls finish within 5 minutes, and the longest Copilot call measured took 34.

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const stallAfter = 30 * time.Minute

func stalled(c *Case) *finding.Finding {
	if c.State(c.Root) != finding.Stalled || c.retrying() != nil {
		return nil
	}
	busy := c.busy(c.Root)
	words := wording{
		title:  redact.Const("No activity: the model has not answered"),
		remedy: redact.Const("Look at the session. If it shows nothing new, interrupt it and prompt again; if it is closed, resume it."),
	}
	if c.Format.DelaysCalls && !busy.Requested && !c.Writer.TellsApprovals {
		words.title = redact.Const(finding.MayBeWaiting)
		words.remedy = redact.Const("Check the session for a plan or a call to approve. If there is none, interrupt it and prompt again; if it is closed, resume it.")
	}
	evidence := []finding.Evidence{busy.Last}
	if len(busy.Calls) > 0 {
		call := busy.Calls[len(busy.Calls)-1]
		words.title = redact.Sprintf("No activity since %s started", quoted(call.Label))
		words.remedy = redact.Const("See whether that call is still doing anything. If not, interrupt the session and tell it to go on.")
		if !c.Format.MarksApprovals && !c.Writer.TellsApprovals {
			words.title = redact.Sprintf(finding.MayBeWaiting+": %s", quoted(call.Label))
			words.remedy = redact.Const("Check the session for an approval prompt. If there is none and the call is doing nothing, interrupt it.")
		}
		if evidence[0].Offset != call.Start.Offset {
			evidence = []finding.Evidence{call.Start, busy.Last}
		}
	}
	f := c.condition(finding.SessionStalled, words, evidence...)
	if c.Writer.Life != probe.Alive && c.Now.Sub(c.Root.Moved()) >= day {
		f.Severity = finding.Info
	}
	return f
}
