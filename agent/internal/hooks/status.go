package hooks

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// State is how an agent's hooks are doing.
type State string

// The states. Hooks are Installed until their first event, and Broken if something needs mending.
const (
	Absent    State = "absent"
	Installed State = "installed"
	Firing    State = "firing"
	Broken    State = "broken"
)

// Status is a state with its reason, and what to do next, if anything. Its texts are not redacted.
type Status struct {
	State        State
	Detail, Mend string
}

// Evidence is what hooks are held against.
type Evidence struct {
	StateDir string
	// UsualStateDir is where a hook writes unless it is told another.
	UsualStateDir string
	// Sessions are those that are known, of any agent.
	Sessions []finding.Session
	Redactor *redact.Redactor
	Now      time.Time
}

// Status looks at the agent's file, and at the events that have come.
func (a Agent) Status(e Evidence) Status {
	folder, install := Folder(e.StateDir), "Run `snagwatch hooks install "+a.Name+"`."
	fired := folder.Sessions(a.Name)
	var last time.Time
	for _, at := range fired {
		if at.After(last) {
			last = at
		}
	}
	ago := func(at time.Time) string { return humanize.RelTime(at, e.Now, "ago", "from now") }
	text, err := readFile(a.File)
	var command []string
	if err == nil {
		command, err = a.editor.command(text)
	}
	switch {
	case err != nil:
		return Status{Broken, fmt.Sprintf("%s: %v", a.File, err), "Then run `snagwatch hooks status` again."}
	case command == nil && last.IsZero():
		return Status{Absent, "not installed", ""}
	case command == nil:
		return Status{Absent, fmt.Sprintf("not in %s, but a hook from elsewhere fired %s", a.File, ago(last)), ""}
	}
	if fault := a.fault(text, command, e); fault != "" {
		return Status{Broken, fault, install}
	}
	if cause, at := folder.Failure(e.Redactor, a.Name); !at.IsZero() && !at.Before(last) {
		return Status{Broken, fmt.Sprintf("a hook failed %s: %s", ago(at), cause), "Mend that if you can. The next event that goes well clears this."}
	}
	if s, found := a.latestSession(e.Sessions); found && fired[s.ID].IsZero() {
		return Status{Broken, "installed, but no event came from its latest session, " + s.ID, a.Advice + " Check that its settings do not turn hooks off."}
	}
	if last.IsZero() {
		return Status{Installed, "in " + a.File + "; no event has come yet", a.Advice}
	}
	return Status{Firing, "the last event came " + ago(last), ""}
}

// fault says what installing again would mend, or returns "".
func (a Agent) fault(text []byte, command []string, e Evidence) string {
	if _, err := exec.LookPath(command[0]); err != nil {
		return fmt.Sprintf("they run %q, which has been moved or cannot be run", command[0])
	}
	if whole, err := a.editor.with(text, command); err != nil || !same(whole, text) {
		return "some are missing, were edited, or come from another release"
	}
	stateDir := e.UsualStateDir
	if i := slices.Index(command, "--state"); i >= 0 && i+1 < len(command) {
		stateDir = command[i+1]
	}
	theirs, _ := os.Stat(stateDir)
	if ours, _ := os.Stat(e.StateDir); stateDir != e.StateDir && !os.SameFile(theirs, ours) {
		return "they write to another state folder, " + stateDir
	}
	return ""
}

// latestSession returns the agent's root session that moved last, if it did so after the file was last written.
func (a Agent) latestSession(sessions []finding.Session) (latest finding.Session, found bool) {
	info, err := os.Stat(a.File)
	if err != nil {
		return latest, false
	}
	latest.LastActive = info.ModTime()
	for _, s := range sessions {
		if s.Agent == a.Name && s.Parent == "" && s.LastActive.After(latest.LastActive) {
			latest, found = s, true
		}
	}
	return latest, found
}
