package checkpoint

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxStarted bounds the calls that wait for their results.
const maxStarted = 128

// deeds follows what the calls of a session and its sub-agents did.
type deeds struct {
	scribe
	started recent[started]
	// calls counts the session's own finished calls.
	calls int

	files map[string]*file
	// untracked counts the edits to files beyond maxTracked.
	untracked    int
	commits      recent[commit]
	pullRequests recent[redact.Text]
	failures     recent[run]
	lastTest     run
}

// started is an edit, a command or the opening of a pull request that has no result yet. Its text is raw.
type started struct {
	session, id string
	command     string
	files       []string
	// opens says that it opens a pull request.
	opens bool
}

// observe reports whether the step changed a file or made a commit.
func (d *deeds) observe(sessionID string, own bool, step *session.Step, change session.Change) bool {
	if step.Type == transcript.CallStart {
		d.start(sessionID, step)
	}
	if change.Finished == nil {
		return false
	}
	if own {
		d.calls++
	}
	i := slices.IndexFunc(d.started.entries, func(s started) bool { return s.session == sessionID && s.id == change.Finished.ID })
	if i < 0 {
		return false
	}
	call := d.started.entries[i]
	d.started.entries = slices.Delete(d.started.entries, i, i+1)
	if call.opens {
		d.pullRequest(step)
	}
	switch {
	case step.Outcome == transcript.Refused:
		return false
	case call.command != "":
		return d.ran(call.command, own, step)
	case step.Outcome == transcript.Succeeded:
		for _, path := range call.files {
			d.edited(path, own, step.Time)
		}
		return true
	}
	return false
}

func (d *deeds) start(sessionID string, step *session.Step) {
	call := started{session: sessionID, id: transcript.SafeID(step.ID)}
	switch tool := step.Tool.Plain(); {
	case tool.Class == transcript.Edit:
		edited := tool.Edited()
		d.untracked += max(len(edited)-maxTracked, 0)
		for _, path := range edited[:min(len(edited), maxTracked)] {
			if len(path) > maxPath {
				d.untracked++
				continue
			}
			call.files = append(call.files, strings.Clone(path))
		}
	case tool.Class == transcript.Shell && tool.Target != "":
		call.command = strings.Clone(head(tool.Target))
		call.opens = pullRequestCommand.MatchString(unquoted(call.command))
	case pullRequestTool.MatchString(tool.Name):
		call.opens = true
	default:
		return
	}
	d.started.push(call, maxStarted)
}

// span puts redacted text in a code span.
func (s scribe) span(text string, limit int) redact.Text {
	return redact.Sprintf("`%s`", s.line(strings.ReplaceAll(text, "`", "'"), limit))
}
