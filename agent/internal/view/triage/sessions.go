package triage

import (
	"cmp"
	"slices"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// FaultsOf returns the open warnings and worse of a root session's tree, as they showed there. Those for which it needs a
// person come first, and then the worst.
func (t *Triage) FaultsOf(root finding.Session) (faults []report.Finding) {
	if need := t.NeedOf(root); need != nil {
		faults = slices.DeleteFunc(slices.Clone(need.Findings), func(f report.Finding) bool { return f.Severity == finding.Info })
	}
	for _, f := range t.faultsByRoot()[root.ID] {
		if !slices.ContainsFunc(faults, func(listed report.Finding) bool { return listed.ID == f.ID }) {
			faults = append(faults, t.InTree(*f, root))
		}
	}
	return faults
}

// Blocker returns the fault that decides a root session's next step: the first for which it needs a person, or else one
// that still holds and that a resume would not end. While the session is degraded, that may be a muted or resolved one.
func (t *Triage) Blocker(root finding.Session) *report.Finding {
	if need := t.NeedOf(root); need != nil && len(need.Findings) > 0 {
		return &need.Findings[0]
	}
	faults := t.FaultsOf(root)
	for _, f := range t.Closed {
		byPerson := f.Status == report.Muted || f.Resolution != nil
		if root.Health.Status == finding.Degraded && byPerson && slices.Contains(f.Sessions, root.ID) {
			faults = append(faults, t.InTree(f, root))
		}
	}
	for _, f := range faults {
		holds := f.Kind.Is(finding.PerSession) && f.Kind.Is(finding.Lasting)
		needsRepair := f.Kind.Is(finding.HandedOver) && !f.Kind.Is(finding.PerSession) && !f.Command.IsZero()
		if holds && !f.Kind.Is(finding.Resumable) || needsRepair {
			return &f
		}
	}
	return nil
}

func (t *Triage) indexFaults(ranked []report.Finding) map[string][]*report.Finding {
	byRoot := map[string][]*report.Finding{}
	for i, f := range ranked {
		if f.Open() && f.Severity > finding.Info {
			for _, root := range t.Trees.RootsOf(f) {
				byRoot[root.ID] = append(byRoot[root.ID], &ranked[i])
			}
		}
	}
	return byRoot
}

// SortSessions puts roots in an order: "recent", "health" with the lowest first, or "fault" with the worst first. Any other
// leaves them as they are.
func (t *Triage) SortSessions(roots []finding.Session, order string) {
	switch order {
	case "recent":
		slices.SortStableFunc(roots, latestFirst)
	case "health":
		slices.SortStableFunc(roots, func(a, b finding.Session) int { return cmp.Compare(a.Health.Score, b.Health.Score) })
	case "fault":
		first := map[string]report.Class{}
		for _, root := range roots {
			if faults := t.FaultsOf(root); len(faults) > 0 {
				first[root.ID] = faults[0].Class()
			}
		}
		slices.SortStableFunc(roots, func(a, b finding.Session) int {
			return cmp.Or(cmp.Compare(first[b.ID].Severity, first[a.ID].Severity), cmp.Compare(first[a.ID].Kind, first[b.ID].Kind))
		})
	}
}
