package render

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// longPrefix is how much of an id is shown when the report does not hold all the ids that it must differ from. Among a
// million findings, about one such prefix in 300 million fits two.
const longPrefix = 12

// manyFiltered is how many findings a filter may hide before ids are shown at that length.
const manyFiltered = 2000

// beyondCount is the verdict's sentence on the findings that the report has no room for.
func (o outliner) beyondCount() string {
	current := func(c report.Class) bool { return c.Open() && !c.History && c.Severity > finding.Info }
	n := o.rep.Omitted.Sum(current)
	if n == 0 {
		return ""
	}
	if critical := o.rep.Omitted.Sum(func(c report.Class) bool { return current(c) && c.Severity == finding.Critical }); critical > 0 {
		return fmt.Sprintf("%s not shown, %s critical.", counted(n, "further fault"), humanize.Comma(int64(critical)))
	}
	return counted(n, "further fault") + " not shown."
}

func (o outliner) beyondNote() []note {
	if o.rep.Omitted == nil {
		return nil
	}
	text := fmt.Sprintf("%s beyond the worst %s. Narrow the report with --source, --kind, --severity or --since, or list them all:",
		counted(o.rep.Omitted.Sum(nil), "finding"), humanize.Comma(int64(len(o.rep.Findings))))
	closed := ""
	if o.opt.Closed {
		closed = "--closed"
	}
	return []note{{label: "NOT SHOWN", text: text, command: o.own("report --format json", closed, o.filterFlags())}}
}

// historyCount includes the findings that the report has no room for.
func (o outliner) historyCount() int {
	return len(o.history) + o.rep.Omitted.Sum(func(c report.Class) bool { return c.Open() && c.History })
}
