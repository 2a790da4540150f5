package query

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// SessionsIn returns the root sessions that ran in a folder, the most recently active first. If there are none, it tries
// the folders above, short of the home folder and the root, which are nobody's project.
func (s *Public) SessionsIn(folder string) []finding.Session {
	for start := folder; ; folder = filepath.Dir(folder) {
		spellings := s.spellings(folder)
		if folder != start && (folder == filepath.Dir(folder) || slices.Contains(spellings, "~")) {
			return nil
		}
		var found []finding.Session
		for _, session := range s.sessions {
			if session.Parent == "" && slices.Contains(spellings, slashed(session.Folder)) {
				found = append(found, session)
			}
		}
		if found != nil || folder == filepath.Dir(folder) {
			return found
		}
	}
}

// spellings returns a folder as a session's would be stored, with and without its links resolved.
func (s *Public) spellings(folder string) []string {
	spellings := []string{slashed(s.settings.Redactor.Text(folder))}
	if target, err := filepath.EvalSymlinks(folder); err == nil {
		spellings = append(spellings, slashed(s.settings.Redactor.Text(target)))
	}
	return spellings
}

func slashed(path redact.Text) string {
	return strings.TrimSuffix(strings.ReplaceAll(path.String(), `\`, "/"), "/")
}

// Project is a repository with its worktrees, and the logs in its folder.
type Project struct {
	// Name is empty if no session is known there.
	Name    redact.Text
	folders []string
}

// ProjectOf returns a session's project.
func (s *Public) ProjectOf(session finding.Session) Project {
	p := Project{Name: session.Project}
	if !session.Folder.IsZero() {
		p.folders = []string{slashed(session.Folder)}
	}
	return p
}

// ProjectAt returns the project that a folder is in. One in which no session ran is a project of its own.
func (s *Public) ProjectAt(folder string) Project {
	var p Project
	if found := s.SessionsIn(folder); len(found) > 0 {
		p = s.ProjectOf(found[0])
	}
	p.folders = append(p.folders, s.spellings(folder)...)
	return p
}

func (p Project) holds(path redact.Text) bool {
	return !path.IsZero() && slices.ContainsFunc(p.folders, func(folder string) bool { return strings.HasPrefix(slashed(path)+"/", folder+"/") })
}

// Findings returns a project's open findings, the worst first, with only its own share of their counts and evidence.
// It counts those that are beyond [MaxHeld].
func (s *Public) Findings(ctx context.Context, p Project) ([]report.Finding, report.Counts, error) {
	v := s.view
	analyses, err := v.state.Ledger.Analyses(ctx)
	if err != nil {
		return nil, nil, err
	}
	ours := wholeTrees(s.sessions, func(session finding.Session) bool {
		return p.holds(session.Folder) || !p.Name.IsZero() && session.Project == p.Name
	})
	foreign := func(seen ledger.SourceTotal) bool {
		if len(seen.Finding.Sessions) > 0 {
			return !slices.ContainsFunc(seen.Finding.Sessions, func(id string) bool { return ours[id] })
		}
		return !p.holds(s.settings.Redactor.Text(v.sources[seen.Source]))
	}
	partial := len(v.beyond) > 0
	if partial { // the project's findings may be among those that the view does not hold
		withheld := Withholds(v.sessions, s.private)
		v = v.anew()
		// A source that a running cycle has added since the reader was opened was never checked for being private.
		v.scope = map[ledger.SourceID]bool{}
		for id := range v.sources {
			v.scope[id] = true
		}
		v.pick = func(e Entry) bool {
			return slices.ContainsFunc(e.sourceTotals, func(seen ledger.SourceTotal) bool { return !withheld(seen) && !foreign(seen) })
		}
		if err := v.fill(ctx); err != nil {
			return nil, nil, err
		}
	}
	public := v.Shareable(s.private)
	unsafe := v.drawingOnWithheld(public)
	var entries []Entry
	for _, e := range public {
		if own := slices.DeleteFunc(slices.Clone(e.sourceTotals), foreign); len(own) > 0 {
			entries = append(entries, v.entry(e.Status, e.Revision, own))
		}
	}
	slices.SortFunc(entries, worstFirst)
	var findings []report.Finding
	for _, e := range entries {
		// A partial view cannot show that an explanation's whole incident is public.
		if !unsafe[e.ID] && (!partial || len(s.private) == 0) {
			e.Analysis = analyses[e.ID]
		}
		if e.Open() {
			findings = append(findings, e.Finding)
		}
	}
	return findings, v.beyond, nil
}

// drawingOnWithheld returns the findings whose explanation may date from before a source was made private, and quote it:
// those that are not wholly public, and the others of their incidents.
func (v *View) drawingOnWithheld(public []Entry) map[string]bool {
	shown, unsafe := map[string]int{}, map[string]bool{}
	for _, e := range public {
		shown[e.ID] = len(e.sourceTotals)
	}
	for _, e := range v.entries {
		unsafe[e.ID] = shown[e.ID] < len(e.sourceTotals)
	}
	for _, in := range v.incidents() {
		if slices.ContainsFunc(in.Findings, func(id string) bool { return unsafe[id] }) {
			for _, id := range in.Findings {
				unsafe[id] = true
			}
		}
	}
	return unsafe
}
