package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
)

const (
	maxTitleBytes = 48
	// shortSessionID is how much of its id names a session that has no project or folder.
	shortSessionID = 8
)

// sessionIndex finds a report's sessions by id.
type sessionIndex map[string]diagnostics.Session

func indexSessions(rep *report.Report) sessionIndex {
	index := make(sessionIndex, len(rep.Sessions))
	for _, s := range rep.Sessions {
		index[s.ID] = s
	}
	return index
}

// of returns the sessions that a finding touched, the latest first. A sub-agent stands for the session that a person
// started.
func (index sessionIndex) of(f report.Finding) []diagnostics.Session {
	roots, seen := []diagnostics.Session{}, map[string]bool{}
	for _, id := range f.Sessions {
		s, known := index[id]
		for range index { // a bound, in case parents form a loop
			parent, ok := index[s.Parent]
			if !ok {
				break
			}
			s = parent
		}
		if known && !seen[s.ID] {
			roots, seen[s.ID] = append(roots, s), true
		}
	}
	slices.SortStableFunc(roots, func(a, b diagnostics.Session) int { return b.LastActive.Compare(a.LastActive) })
	return roots
}

// sessionName names a session as its owner knows it: project/branch, agent and title.
func sessionName(s diagnostics.Session) string {
	where := joined("/", cmp.Or(flat(s.Project), flat(s.Folder)), flat(s.Branch))
	title := flat(s.Title.OneLine().Clip(maxTitleBytes))
	if title != "" {
		title = `"` + title + `"`
	}
	return joined(" · ", cmp.Or(where, s.ID[:min(len(s.ID), shortSessionID)]), s.Agent, title)
}

// sessionNames names the first session and counts the rest.
func sessionNames(sessions []diagnostics.Session) string {
	switch len(sessions) {
	case 0:
		return ""
	case 1:
		return sessionName(sessions[0])
	}
	return fmt.Sprintf("%s and %s", sessionName(sessions[0]), counted(len(sessions)-1, "other session"))
}
