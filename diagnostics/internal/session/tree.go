package session

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
)

// Tree is a session with its sub-agents.
type Tree struct {
	*Summary
	Subtrees []*Tree
	// Holds says that the session's own open work is still running, as far as its ancestors know.
	Holds bool
	// Superseded says that another file with the same id has been active since.
	Superseded bool
}

// Forest joins one agent's summaries into trees, and returns the roots. A child whose parent is missing is a root.
func Forest(summaries []*Summary) []*Tree {
	trees, byID := make([]*Tree, len(summaries)), make(map[string]*Tree, len(summaries))
	for i, summary := range summaries {
		trees[i] = &Tree{Summary: summary}
		if other := byID[summary.ID]; other == nil || summary.LastActive.After(other.LastActive) {
			byID[summary.ID] = trees[i]
		}
	}
	var roots []*Tree
	for _, tree := range trees {
		if parent := byID[tree.Parent]; parent != nil && tree.Parent != "" && rooted(parent, byID) {
			parent.Subtrees = append(parent.Subtrees, tree)
		} else {
			roots = append(roots, tree)
		}
	}
	for _, root := range roots {
		root.Superseded = byID[root.ID] != root
		root.Holds = root.Open && !root.Superseded
		root.markHolders(time.Time{})
	}
	return roots
}

// maxDepth bounds a tree, and so breaks a cycle of parents.
const maxDepth = 32

func rooted(tree *Tree, byID map[string]*Tree) bool {
	for range maxDepth {
		if tree.Parent == "" || byID[tree.Parent] == nil {
			return true
		}
		tree = byID[tree.Parent]
	}
	return false
}

// markHolders decides whose open work is real. A sub-agent's file often just stops, so it is running only if nothing
// above has cut it off, and its parent either lists it as running or has not moved on since.
func (t *Tree) markHolders(cut time.Time) {
	cut = fold.Later(cut, t.Cut)
	for _, child := range t.Subtrees {
		awaited := slices.Contains(t.Children, child.ID) || child.LastActive.After(t.LastActive) ||
			t.Holds && len(t.Calls) > 0 && !child.LastActive.Before(t.Calls[0].Start.Time)
		child.Holds = child.Open && awaited && child.LastActive.After(cut)
		child.markHolders(cut)
	}
}

// All yields the session and all its descendants, parents first.
func (t *Tree) All(yield func(*Tree) bool) { t.walk(yield) }

func (t *Tree) walk(yield func(*Tree) bool) bool {
	return yield(t) && !slices.ContainsFunc(t.Subtrees, func(child *Tree) bool { return !child.walk(yield) })
}

// Moved returns when anything in the tree last moved.
func (t *Tree) Moved() time.Time {
	var moved time.Time
	for member := range t.All {
		moved = fold.Later(moved, member.LastActive)
	}
	return moved
}

// Busy returns the member whose open work moved last, or nil if none has any. One that waits for a person comes first.
func (t *Tree) Busy() *Tree {
	var busy *Tree
	for member := range t.All {
		switch {
		case !member.Holds:
		case member.Waiting():
			return member
		case busy == nil || member.LastActive.After(busy.LastActive):
			busy = member
		}
	}
	return busy
}

// addTo counts the session, and those that it has absorbed, as sub-agents.
func (s *Summary) addTo(b *finding.Below) {
	b.Sessions += 1 + s.Absorbed.Sessions
	b.Calls += s.Work.Calls + s.Absorbed.Calls
	b.Failures += s.Work.Failures + s.Absorbed.Failures
}

// Below sums all the session's descendants, running or closed.
func (t *Tree) Below() finding.Below {
	below := t.Absorbed
	for member := range t.All {
		if member != t {
			member.addTo(&below)
		}
	}
	return below
}
