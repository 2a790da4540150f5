package render

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// valuesLine says what is new in a finding, or else which things its template hides. It is empty if there are none.
func valuesLine(f report.Finding) string {
	if news := newsLine(f); news != "" {
		return news
	}
	if names := f.Names(); len(names) > 0 {
		return "Seen with: " + flat(finding.List(names))
	}
	return ""
}

func newsLine(f report.Finding) string {
	if len(f.News) == 0 {
		return ""
	}
	return "New: " + flat(finding.List(f.News))
}

// valueFacts gives every slot with its values and their counts. It leaves out a single source, which the evidence names.
func valueFacts(f report.Finding) []fact {
	list := []fact{{"New", flat(finding.List(f.News))}}
	name := "Values"
	for _, slot := range f.Slots {
		if slot.Name == finding.SourceSlot && len(slot.Values) == 1 {
			continue
		}
		var values []string
		for _, v := range slot.Latest() {
			values = append(values, fmt.Sprintf("%s (%s)", flat(v.Text), humanize.Comma(v.Count)))
		}
		if slot.Many {
			values = append(values, fmt.Sprintf("over %d different ones", finding.MaxValues))
		}
		list = append(list, fact{name, flat(slot.Name) + ": " + strings.Join(values, ", ")})
	}
	return list
}
