package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// resumesByVersion leaves out the versions in which no resume met an open call.
func resumesByVersion(sessions []finding.Session) []report.VersionResumes {
	sums := []report.VersionResumes{}
	for _, s := range sessions {
		if s.Resumes == (finding.Resumes{}) {
			continue
		}
		i := slices.IndexFunc(sums, func(sum report.VersionResumes) bool { return sum.Agent == s.Agent && sum.Version == s.Version })
		if i < 0 {
			i, sums = len(sums), append(sums, report.VersionResumes{Agent: s.Agent, Version: s.Version})
		}
		sums[i].MetOpenCall += s.Resumes.MetOpenCall
		sums[i].Calls += s.Resumes.Calls
		sums[i].Lost += s.Resumes.Lost
	}
	slices.SortFunc(sums, func(a, b report.VersionResumes) int {
		return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Version.String(), b.Version.String()))
	})
	return sums
}

func resumeCounts(r finding.Resumes) string {
	return fmt.Sprintf("%s met an open call; %d of %s lost.", counted(r.MetOpenCall, "resume"), r.Lost, counted(r.Calls, "call"))
}

func resumeNotes(sessions []finding.Session) []note {
	sums := resumesByVersion(sessions)
	switch {
	case len(sessions) == 0:
		return nil
	case len(sums) == 0:
		return []note{{label: "RESUMES", text: "No resume met an open call."}}
	}
	notes := []note{{label: "RESUMES", text: "A lost call is one whose result never came. That does not show that the resume ended it."}}
	for _, sum := range sums {
		notes = append(notes, note{text: fmt.Sprintf("%s %s: %s", sum.Agent, cmp.Or(flat(sum.Version), "(version unknown)"), resumeCounts(sum.Resumes))})
	}
	return notes
}
