package triage

import (
	"slices"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// maxDepth bounds a tree, and so breaks a loop of parents.
const maxDepth = 32

// Trees holds sessions with their sub-agents, the latest first. Of two copies of a session, the later counts.
type Trees struct {
	ByID map[string]finding.Session
	// Roots are the sessions that a person started, and the sub-agents whose parent is unknown.
	Roots    []finding.Session
	Children map[string][]finding.Session
}

func latestFirst(a, b finding.Session) int { return b.LastActive.Compare(a.LastActive) }

func newTrees(sessions []finding.Session) Trees {
	t := Trees{ByID: make(map[string]finding.Session, len(sessions)), Children: map[string][]finding.Session{}}
	var distinct []finding.Session
	for _, s := range slices.SortedStableFunc(slices.Values(sessions), latestFirst) {
		if _, seen := t.ByID[s.ID]; !seen {
			t.ByID[s.ID] = s
			distinct = append(distinct, s)
		}
	}
	for _, s := range distinct {
		if t.Root(s).ID == s.ID {
			t.Roots = append(t.Roots, s)
		} else {
			t.Children[s.Parent] = append(t.Children[s.Parent], s)
		}
	}
	return t
}

// Root returns the session at the top of the tree that holds s.
func (t Trees) Root(s finding.Session) finding.Session {
	top := s
	for range maxDepth {
		parent, ok := t.ByID[top.Parent]
		if !ok || top.Parent == "" {
			return top
		}
		top = parent
	}
	return s
}

// Members returns the given sessions and all below them, each before its own sub-agents. It is never nil.
func (t Trees) Members(sessions ...finding.Session) []finding.Session {
	members := []finding.Session{}
	for _, s := range sessions {
		members = append(members, s)
		members = append(members, t.Members(t.Children[s.ID]...)...)
	}
	return members
}

// RootsOf returns the roots of the known sessions that a finding names, the latest first. It is never nil.
func (t Trees) RootsOf(f report.Finding) []finding.Session {
	roots, seen := []finding.Session{}, map[string]bool{}
	for _, id := range f.Sessions {
		s, known := t.ByID[id]
		root := t.Root(s)
		if known && !seen[root.ID] {
			seen[root.ID] = true
			roots = append(roots, root)
		}
	}
	slices.SortStableFunc(roots, latestFirst)
	return roots
}
