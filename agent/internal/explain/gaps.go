package explain

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxReasons is how many different reasons a report spells out. Findings with any other are counted.
const maxReasons = 3

// gaps counts the findings that have no explanation, by reason.
type gaps []gap

type gap struct {
	findings int
	reason   redact.Text
}

func (g *gaps) add(findings int, reason redact.Text) {
	if i := slices.IndexFunc(*g, func(known gap) bool { return known.reason == reason }); i >= 0 {
		(*g)[i].findings += findings
		return
	}
	*g = append(*g, gap{findings, reason})
}

// summary is one line, with the reason that touches most findings first. It is empty if nothing is missing.
func (g gaps) summary() redact.Text {
	var parts []redact.Text
	others := 0
	for i, gap := range slices.SortedStableFunc(slices.Values(g), func(a, b gap) int { return b.findings - a.findings }) {
		switch {
		case i >= maxReasons:
			others += gap.findings
		case gap.findings == 1:
			parts = append(parts, redact.Sprintf("1 finding is not explained: %s", gap.reason))
		default:
			parts = append(parts, redact.Sprintf("%d findings are not explained: %s", gap.findings, gap.reason))
		}
	}
	if others > 0 {
		parts = append(parts, redact.Sprintf("%d more for other reasons", others))
	}
	return redact.Join(parts, ". ")
}
