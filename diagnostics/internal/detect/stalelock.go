package detect

// transcript.stale-lock: a lock names a process that is gone, and no work is open. Key: the agent.
//
// Look-alike: an old lock whose process is alive. With work open it is session.died.

import (
	"cmp"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func staleLock(c *Case) *finding.Finding {
	if c.Writer.Life != probe.Gone || c.Writer.Swept || c.Writer.Hooked {
		return nil
	}
	lock := c.lockEvidence()
	lock.Time = cmp.Or(c.Root.LastEvent, c.Files[c.Root.Summary].Clock, c.Now)
	f := newFinding(finding.ID(finding.TranscriptStaleLock, c.Format.Agent), finding.TranscriptStaleLock, c.Root.ID, wording{
		title:  redact.Const("A lock was left behind; no work was lost"),
		remedy: redact.Const("If the agent says that the session is in use, make sure that it is closed, then delete the lock file."),
	}, lock)
	f.Severity = finding.Info
	return &f
}
