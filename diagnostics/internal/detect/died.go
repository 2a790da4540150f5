package detect

// session.died: work is open, nobody aborted it, and a lock, a pid file or a hook names a process that is gone, or
// the lock that its agent always holds has been deleted. Key: the root session.
//
// Look-alikes: a stale lock beside a finished turn, and a version that makes no locks.

import (
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func died(c *Case) *finding.Finding {
	if c.State(c.Root) != finding.Died {
		return nil
	}
	words := wording{
		title:   redact.Const("Process gone while the model was answering"),
		remedy:  redact.Const("Resume the session and ask again. The answer that was being written was not saved."),
		command: c.ResumeCommand(),
	}
	if activity := c.Activity(c.Root); !activity.IsZero() {
		words.title = redact.Sprintf("Process gone during %s", quoted(activity))
		words.remedy = redact.Const("Check what that call left half done, then resume the session.")
	}
	if edited := c.Root.Work.FilesModified; edited > 0 {
		words.title = redact.Sprintf("%s; files edited so far: %d", words.title, edited)
	}
	return c.condition(finding.SessionDied, words, c.busy(c.Root).Last, c.lockEvidence())
}

func (c *Case) lockEvidence() finding.Evidence {
	text := redact.Const("no process holds this lock")
	if c.Writer.Swept {
		text = redact.Const("its lock is gone, so no process has this session open")
	}
	if c.Writer.PID != 0 {
		text = redact.Sprintf("names process %d, which is no longer %s", c.Writer.PID, c.Redactor.Text(c.Format.Agent))
	}
	if c.Writer.Hooked {
		text = redact.Const("the process that fired its last hook has left")
	}
	return finding.Evidence{Path: c.Redactor.Text(c.Writer.Path), Text: text}
}
