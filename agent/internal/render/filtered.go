package render

import (
	"fmt"
	"strings"
)

// filteredVerdict never calls all well, since what a filter hides may be anything.
func (o outliner) filteredVerdict(trouble, blind string) string {
	switch {
	case len(o.rep.Findings) == 0:
		trouble = joined(" ", "no finding matches.", trouble)
	case trouble == "":
		trouble = "nothing that matches needs you now."
	}
	return joined(" ", trouble, counted(o.rep.Filtered.Findings, "finding")+" filtered out.", blind)
}

func (o outliner) filteredNote() []note {
	left := o.rep.Filtered
	if left == nil {
		return nil
	}
	parts := []string{counted(left.Findings, "finding")}
	if left.Sessions > 0 {
		parts = append(parts, counted(left.Sessions, "session"))
	}
	return []note{{label: "FILTERED", text: fmt.Sprintf("%s left out by %s.", strings.Join(parts, " and "), flat(left.Flags)), command: o.own("report")}}
}

// filterFlags carries the report's filter over to a command.
func (o outliner) filterFlags() string {
	if o.rep.Filtered == nil {
		return ""
	}
	return flat(o.rep.Filtered.Flags)
}
