package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	maxTitleBytes = 48
	// maxDepth bounds a tree, and so breaks a loop of parents.
	maxDepth = 32
)

// sessionIndex holds a report's sessions as trees, the latest first. Of two copies of a session, the later counts.
type sessionIndex struct {
	byID map[string]finding.Session
	// roots are the sessions that a person started, and the sub-agents whose parent is unknown.
	roots    []finding.Session
	children map[string][]finding.Session
}

func latestFirst(a, b finding.Session) int { return b.LastActive.Compare(a.LastActive) }

func indexSessions(rep *report.Report) sessionIndex {
	index := sessionIndex{byID: make(map[string]finding.Session, len(rep.Sessions)), children: map[string][]finding.Session{}}
	var distinct []finding.Session
	for _, s := range slices.SortedStableFunc(slices.Values(rep.Sessions), latestFirst) {
		if _, seen := index.byID[s.ID]; !seen {
			index.byID[s.ID], distinct = s, append(distinct, s)
		}
	}
	for _, s := range distinct {
		if index.root(s).ID == s.ID {
			index.roots = append(index.roots, s)
		} else {
			index.children[s.Parent] = append(index.children[s.Parent], s)
		}
	}
	return index
}

func (index sessionIndex) root(s finding.Session) finding.Session {
	top := s
	for range maxDepth {
		parent, ok := index.byID[top.Parent]
		if !ok || top.Parent == "" {
			return top
		}
		top = parent
	}
	return s
}

// tree returns a session and all below it, each before its own sub-agents.
func (index sessionIndex) tree(s finding.Session) []finding.Session {
	members := []finding.Session{s}
	for _, child := range index.children[s.ID] {
		members = append(members, index.tree(child)...)
	}
	return members
}

// of returns the roots of the sessions with these ids, the latest first.
func (index sessionIndex) of(ids []string) []finding.Session {
	roots, seen := []finding.Session{}, map[string]bool{}
	for _, id := range ids {
		s, known := index.byID[id]
		if s = index.root(s); known && !seen[s.ID] {
			roots, seen[s.ID] = append(roots, s), true
		}
	}
	slices.SortStableFunc(roots, latestFirst)
	return roots
}

// sessionPlace is project/branch, or the start of the id if neither is known. In a fleet its host comes first.
func sessionPlace(s finding.Session) string {
	return joined(":", s.Host, cmp.Or(joined("/", cmp.Or(flat(s.Project), flat(s.Folder)), flat(s.Branch)), s.ID[:min(len(s.ID), minPrefix)]))
}

func sessionTitle(s finding.Session) string {
	if title := flat(s.Title.OneLine().Clip(maxTitleBytes)); title != "" {
		return `"` + title + `"`
	}
	return ""
}

// sessionName names a session as its owner knows it: project/branch, agent and title.
func sessionName(s finding.Session) string {
	return joined(" · ", sessionPlace(s), s.Agent, sessionTitle(s))
}

// sessionNames names the first session and counts the rest.
func sessionNames(sessions []finding.Session, name func(finding.Session) string) string {
	switch len(sessions) {
	case 0:
		return ""
	case 1:
		return name(sessions[0])
	}
	return fmt.Sprintf("%s and %s", name(sessions[0]), counted(len(sessions)-1, "other session"))
}
