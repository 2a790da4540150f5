package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// maxTableWidth is more than a report's, because a row is cut where a paragraph would wrap.
	maxTableWidth = 120
	// With less than minNameWidth left for it, a session's name goes below its row.
	minNameWidth = 24
	// maxIDColumn bounds the column of ids. A longer id pushes its own row out.
	maxIDColumn = 16
)

// SessionsText writes the trees of sessions as a table.
func SessionsText(w io.Writer, rep *report.Report, sel Selection, opt Options) error {
	l, t := listerOf(rep, sel, opt).listing(), newTerminal(opt)
	t.title(l.verdict)
	t.footer(l.fleet, nil)
	table := table{terminal: t, width: maxTableWidth, idWidth: minPrefix}
	if opt.Width > 0 {
		table.width = max(opt.Width, minWidth)
	}
	for _, g := range l.groups {
		for _, r := range g.rows {
			table.idWidth = min(max(table.idWidth, len(r.id)), maxIDColumn)
		}
	}
	for i, g := range l.groups {
		t.heading(strings.ToUpper(g.heading))
		if i == 0 {
			table.row(row{id: "ID", state: "STATE", age: "AGE", health: "HEALTH", tokens: "TOKENS", name: "SESSION"})
		}
		for _, r := range g.rows {
			table.row(r)
		}
	}
	t.footer(l.notes, l.closing)
	return t.flush(w)
}

type table struct {
	*terminal
	width, idWidth int
}

var stateInks = map[finding.SessionState]ink{finding.Working: green, finding.Waiting: yellow, finding.Stalled: yellow, finding.Died: red}

// row drops its last numbers if they do not fit.
func (t table) row(r row) {
	id, numbers := fmt.Sprintf(" %-*s  ", t.idWidth, r.id), fmt.Sprintf(" %5s", r.age)
	state, indent := padded(r.state, len(finding.Working)), t.idWidth+3
	used := indent + len(state)
	for _, number := range []string{r.health, r.tokens} {
		if cell := fmt.Sprintf(" %6s", number); used+len(numbers)+len(cell) <= t.width {
			numbers += cell
		}
	}
	if r.depth > 0 {
		r.name = strings.Repeat("  ", r.depth-1) + "└ " + r.name
	}
	t.printf("%s%s%s", id, t.paint(stateInks[finding.SessionState(r.state)], state), numbers)
	if room := t.width - used - len(numbers) - 2; room >= minNameWidth {
		t.printf("  %s", clipped(r.name, room-max(len(r.id)-t.idWidth, 0)))
	} else if indent = stackedMargin; r.id != "ID" {
		t.printf("\n%*s%s", indent, "", clipped(r.name, t.width-indent))
	}
	t.printf("\n")
	for _, remark := range r.remarks {
		for _, line := range wrap(remark, t.width-indent) {
			t.printf("%*s%s\n", indent, "", line)
		}
	}
}

// SessionsMarkdown writes the trees as nested lists. In a table, watched text could end a cell.
func SessionsMarkdown(w io.Writer, rep *report.Report, sel Selection, opt Options) error {
	l := listerOf(rep, sel, opt).listing()
	var d document
	d.printf("# snagwatch: %s\n\nAs of %s.\n", l.verdict, stamp(rep.Now))
	d.notes(l.fleet)
	for _, g := range l.groups {
		d.printf("\n## %s\n\n", g.heading)
		for _, r := range g.rows {
			indent := strings.Repeat("  ", r.depth)
			d.printf("%s- **%s:** %s %s\n", indent, r.state, inert(r.name), bracketed(code(r.id), r.age, "health "+r.health, "tokens "+r.tokens))
			for _, remark := range r.remarks {
				d.printf("%s  - %s\n", indent, prose(remark))
			}
		}
	}
	d.footer(l.notes, l.closing)
	return d.flush(w)
}

// SessionsJSON writes a [report.Listing] of every tree that matches.
func SessionsJSON(w io.Writer, rep *report.Report, sel Selection, opt Options) error {
	l := listerOf(rep, sel, opt)
	return l.writeJSON(w, l.members())
}
