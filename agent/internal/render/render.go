// Package render writes one report value as text, Markdown or JSON.
//
// What a report says is decided once, in an outline, and text and Markdown only lay it out. Each format starts in a
// fixed way, by which snagwatch knows a saved report and does not read it as a log: "snagwatch: ", "# snagwatch: ", or
// the keys "schema" and "now".
package render

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Options say what a reader asked for, and what the commands in a report need in order to work when pasted.
type Options struct {
	// History lists the findings of long-inactive sessions, which are otherwise one counted line.
	History bool
	// Closed lists the mutes that were made with selectors. Muted and resolved findings are listed if the report holds them.
	Closed bool
	// State is the state folder's absolute path, unless it is the default one. Commands carry it along.
	State string
	// Config is the config file's absolute path, unless it is the default one. Commands of the fix lane carry it along.
	Config string
	// Fleet is the value of --fleet, if any. Commands carry it along.
	Fleet string
	// Joined is the address of a fleet that the state folder is in, and that the report was made without.
	Joined redact.Text
	// NeedsConfig has every command carry Config, as when only that file names the fleet.
	NeedsConfig bool
	// ProposeFlags are the flags, quoted for a shell, that a dry run of fix propose needs in order to be repeated.
	ProposeFlags string
	// Program is the absolute path of snagwatch itself, if commands cannot call it by name.
	Program string
	// Home is the user's home folder. Its name is kept out of commands.
	Home string
	// Unsaved says that no state holds this report's findings, so no command can look them up.
	Unsaved bool
	// Sample keeps the findings' own commands in an unsaved report, to show what they look like.
	Sample bool
	// DryRun says that nothing was saved or sent.
	DryRun bool
	// Remark is a last paragraph for text and Markdown.
	Remark string
	// Width is the terminal's, in columns, or 0 if there is none.
	Width int
	// Color lets text use the terminal's colours.
	Color bool
}

// JSON writes the whole report, whatever the options.
func JSON(w io.Writer, rep *report.Report, _ Options) error {
	if rep.Omitted != nil || len(rep.Sessions) > manySessions {
		return streamJSON(w, rep)
	}
	return writeJSON(w, rep)
}

// FindingJSON writes a report that holds only f, its sessions and its incident.
func FindingJSON(w io.Writer, rep *report.Report, f report.Finding, _ Options) error {
	one := *rep
	one.Findings, one.Sessions, one.Sources = []report.Finding{f}, indexSessions(rep).of(f.Sessions), rep.Sources[:0]
	one.Incidents = slices.DeleteFunc(slices.Clone(rep.Incidents), func(in finding.Incident) bool { return !slices.Contains(in.Findings, f.ID) })
	return writeJSON(w, &one)
}

// ValueJSON writes any other result, such as those of the fix lane and the list of hosts.
func ValueJSON(w io.Writer, result any) error { return writeJSON(w, result) }

func writeJSON(w io.Writer, value any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(value)
}
