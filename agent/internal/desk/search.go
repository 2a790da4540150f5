package desk

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Search picks and orders findings. The zero Search picks the open ones, worst first.
type Search struct {
	// Words must all stand in a finding's id, kind, title, evidence, explanation or sessions, in any case.
	Words string
	// Status is one status, "all", or else open.
	Status string
	// Kind is a kind, or a pattern like session.*.
	Kind  string
	Least finding.Severity
	// Order is "recent", "count", or else the report's own.
	Order string
}

// In returns those of the report's findings that the search picks.
func (s Search) In(rep *report.Report) []report.Finding {
	words, about := strings.Fields(strings.ToLower(s.Words)), map[string]string{}
	for _, session := range rep.Sessions {
		about[session.ID] = strings.Join([]string{session.Agent, session.Project.String(), session.Branch.String(), session.Title.String()}, "\n")
	}
	found := slices.DeleteFunc(slices.Clone(rep.Findings), func(f report.Finding) bool {
		if fits, _ := path.Match(cmp.Or(s.Kind, "*"), string(f.Kind)); !fits || f.Severity < s.Least || !s.takes(f) {
			return true
		}
		return len(words) > 0 && !holdsAll(searchable(f, about), words)
	})
	switch s.Order {
	case "recent":
		slices.SortStableFunc(found, func(a, b report.Finding) int { return b.LastSeen.Compare(a.LastSeen) })
	case "count":
		slices.SortStableFunc(found, func(a, b report.Finding) int { return cmp.Compare(b.Count, a.Count) })
	}
	return found
}

func (s Search) takes(f report.Finding) bool {
	return s.Status == "all" || s.Status == string(f.Status) || cmp.Or(s.Status, "open") == "open" && f.Open()
}

func holdsAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func searchable(f report.Finding, sessions map[string]string) string {
	parts := []string{f.ID, string(f.Kind), f.Title.String()}
	for _, e := range f.Evidence {
		parts = append(parts, e.Path.String(), e.Text.String())
	}
	for _, id := range f.Sessions {
		parts = append(parts, id, sessions[id])
	}
	if f.Analysis != nil {
		parts = append(parts, f.Analysis.Cause.String())
	}
	return strings.ToLower(strings.Join(parts, "\n"))
}
