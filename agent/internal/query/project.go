package query

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/privacy"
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
		for _, session := range s.sessions.All() {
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
// It also counts those that [ReportLimit] leaves no room for.
func (s *Public) Findings(ctx context.Context, p Project) (privacy.Findings, report.Counts, error) {
	ours := privacy.WholeTrees(s.sessions.All(), func(session finding.Session) bool {
		return p.holds(session.Folder) || !p.Name.IsZero() && session.Project == p.Name
	})
	complete := s.page.Omitted == nil
	foreign := func(total ledger.SourceTotal) bool {
		source, known := s.page.sources[total.Source]
		switch {
		case !known && !complete: // a running cycle may have added it since the sources were checked for being private
			return true
		case len(total.Finding.Sessions) > 0:
			return !slices.ContainsFunc(total.Finding.Sessions, func(id string) bool { return ours[id] })
		}
		return !p.holds(s.settings.Redactor.Text(source))
	}
	page := s.page
	var err error
	if !complete { // the project's findings may be among the omitted ones
		q := page.query
		q.anyTotal = func(total ledger.SourceTotal) bool { return !s.policy.Withholds(total) && !foreign(total) }
		page, err = page.find(ctx, q)
	}
	if err == nil {
		err = page.loadAnswers(ctx)
	}
	if err != nil {
		return privacy.Findings{}, nil, err
	}
	shareable := page.Shareable(s.policy)
	if complete {
		shareable, err = page.explained(ctx, s.policy)
	}
	own := privacy.WithoutTotals(shareable, foreign, page.classify)
	return own.Filter(ledger.Record.Open), page.Omitted, err
}
