package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/snagwatch/snagwatch/agent/report"
)

const (
	// maxTableWidth is more than a report's, because a row is cut where a paragraph would wrap.
	maxTableWidth = 120
	// minNameWidth is kept for a session's name however narrow the terminal is.
	minNameWidth = 30
	// maxIDColumn bounds the column of ids. A longer id pushes its own row out.
	maxIDColumn = 16
)

// SessionsText writes the trees of sessions as a table.
func SessionsText(w io.Writer, rep *report.Report, sel Selection, opt Options) error {
	l, t := listerOf(rep, sel, opt).listing(), newTerminal(opt)
	t.printf("snagwatch: %s\n", l.verdict)
	table := table{terminal: t, width: maxTableWidth, idWidth: minPrefix}
	if opt.Width > 0 {
		table.width = opt.Width
	}
	for _, g := range l.groups {
		for _, r := range g.rows {
			table.idWidth = min(max(table.idWidth, len(r.id)), maxIDColumn)
		}
	}
	for i, g := range l.groups {
		t.printf("\n%s\n", strings.ToUpper(g.heading))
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

func (t table) row(r row) {
	cells := fmt.Sprintf(" %-*s  %-7s %5s %6s %6s  ", t.idWidth, r.id, r.state, r.age, r.health, r.tokens)
	if r.depth > 0 {
		r.name = strings.Repeat("  ", r.depth-1) + "└ " + r.name
	}
	t.printf("%s%s\n", cells, clipped(r.name, max(t.width-len(cells), minNameWidth)))
	indent := t.idWidth + 3
	for _, remark := range r.remarks {
		for _, line := range wrap(remark, max(t.width-indent, minNameWidth)) {
			t.printf("%*s%s\n", indent, "", line)
		}
	}
}

// SessionsMarkdown writes the trees as nested lists. In a table, watched text could end a cell.
func SessionsMarkdown(w io.Writer, rep *report.Report, sel Selection, opt Options) error {
	l := listerOf(rep, sel, opt).listing()
	var d document
	d.printf("# snagwatch: %s\n\nAs of %s.\n", l.verdict, stamp(rep.Now))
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
