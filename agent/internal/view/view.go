// Package view words what snagwatch shows. Each screen is one function that returns a [render.Document], which package
// render lays out as text or Markdown and whose parts the templates of package web show.
//
// Package triage, below this one, ranks what a report holds, and package phrase has the small pieces of English. The
// screens of the fix commands and of the checkpoint are in packages fixes and checkpoint.
package view

import (
	"fmt"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/internal/view/triage"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Options say what a reader asked for, and what the commands in a document need in order to work when pasted.
type Options struct {
	// History lists the findings of long-inactive sessions, which are otherwise one counted line.
	History bool
	// Closed lists the mutes that were made with selectors. Muted and resolved findings are listed if the report holds them.
	Closed bool
	// State and Config are the absolute paths of the state folder and the config file, unless they are the default
	// ones, and Fleet is the value of --fleet. Every command carries State and Fleet, and those of the fix lane Config.
	State, Config, Fleet string
	// NeedsConfig has every command carry Config, as when only that file names the fleet.
	NeedsConfig bool
	// Joined is the address of a fleet that the state folder is in, and that the report was made without.
	Joined redact.Text
	// ProposeFlags are the flags, quoted for a shell, that a dry run of fix propose needs in order to be repeated.
	ProposeFlags string
	// Program is the absolute path of snagwatch itself, if commands cannot call it by name.
	Program string
	// Home is the user's home folder. Its name is kept out of commands.
	Home string
	// Watched says that a watch is running, so that sessions are newer than the last cycle.
	Watched bool
	// Unsaved says that no state holds this report's findings, so no command can look them up.
	Unsaved bool
	// Sample keeps the findings' own commands in an unsaved report, to show what they look like.
	Sample bool
	// DryRun says that nothing was saved or sent.
	DryRun bool
	// Remark is a last paragraph.
	Remark string
}

// View is a ranked report. Its methods make the screens of the report, its findings and its sessions.
type View struct {
	*triage.Triage
	commands
	rep *report.Report
}

// New ranks a report, which must not change while the view is in use.
func New(rep *report.Report, opt Options) *View {
	c := commands{
		opt:        opt,
		fleet:      newCoverage(rep.Fleet, rep.Now, opt),
		findingIDs: newPrefixes(rep.Findings, func(f report.Finding) string { return f.ID }),
		sessionIDs: newPrefixes(rep.Sessions, func(s finding.Session) string { return s.ID }),
	}
	if rep.Omitted != nil || rep.Filtered != nil && rep.Filtered.Findings > manyFiltered {
		c.findingPrefix = longPrefix
	}
	return &View{triage.New(rep), c, rep}
}

// MaxItems bounds one list in a terminal. Markdown and JSON list everything.
const MaxItems = 25

var severityTones = map[finding.Severity]render.Tone{finding.Warning: render.Warning, finding.Critical: render.Critical}

func newList(heading string, entries []render.Entry, briefs []render.Brief) render.List {
	list := render.List{Heading: heading, Entries: entries, Briefs: briefs, AgeLabel: "Last seen", BriefsHeading: "Lesser things"}
	return limited(list, MaxItems, "")
}

// limited has a terminal show only the first items of a list. rest, if any, describes the others.
func limited(list render.List, limit int, rest string) render.List {
	more := len(list.Entries) + len(list.Briefs) - limit
	list.Limit = limit
	list.Overflow = phrase.Join(", ", fmt.Sprintf("And %d more", more), rest) + ". --format markdown lists them all."
	return list
}

// Next returns the note that ends a screen: what to do, and the command for it.
func Next(text, command string) render.Note {
	return render.Note{Label: "NEXT", Text: text, Command: command}
}

// each applies convert to every item.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// countFunc counts the items that match.
func countFunc[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}
