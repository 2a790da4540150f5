package detect

// session.checkpoint-due: a live session should hand over, because it is degraded, its context is nearly full, or it is
// long and has just finished a task, which is the cheapest moment to start afresh. Key: the root session.
//
// Look-alikes: a long session in the middle of its work, and any session that nobody is using.

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// liveFor is how long a session counts as in use after it last moved. It spans several cycles.
	liveFor = time.Hour
	// longCalls makes a session long. Few ordinary turns have so many.
	longCalls = 150
)

// CheckpointReason says why the root session should hand over now, if it should.
func (c *Case) CheckpointReason() redact.Text {
	state, health, work := c.State(c.Root), c.Root.Work.Health(), &c.Root.Work
	switch {
	case state.Over() || c.silence(c.Root) > liveFor:
	case health.Degraded():
		return redact.Sprintf("it is degraded (%s)", redact.Join(health.Risks, "; "))
	case health.NearlyFull():
		return redact.Sprintf("its context is %.0f%% full", health.Fill*100)
	case state == finding.Idle && work.Calls >= longCalls && work.FilesModified > 0 && c.Root.LastReply.After(c.Root.Cut) && c.memory(c.Root).Failures.Ended == nil:
		return redact.Sprintf("it has just finished a task, after %d calls", work.Calls)
	}
	return redact.Text{}
}

func checkpointDue(c *Case) *finding.Finding {
	reason := c.CheckpointReason()
	if reason.IsZero() {
		return nil
	}
	f := c.condition(finding.SessionCheckpointDue, wording{
		title:   redact.Sprintf("Time to hand over: %s", reason),
		remedy:  redact.Const("Start a new session from its checkpoint."),
		command: c.checkpointCommand(),
	}, c.Root.Last)
	f.Severity = finding.Info
	return f
}
