package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/snagwatch/snagwatch/agent/report"
)

// maxEntries bounds one section in the terminal. Markdown and JSON list every finding.
const maxEntries = 25

// Text writes the report for a terminal.
func Text(w io.Writer, rep *report.Report, opt Options) error {
	o, t := outlineOf(rep, opt), newTerminal(opt)
	t.title(o.verdict)
	t.footer(o.fleet, nil)
	for _, s := range o.sections {
		t.section(s)
	}
	t.prompts(rep.Model.Prompts)
	t.footer(o.notes, o.closing)
	return t.flush(w)
}

// page gathers output, so that it is written once and there is one error to check.
type page struct{ strings.Builder }

func (p *page) printf(format string, args ...any) { _, _ = fmt.Fprintf(p, format, args...) }

func (p *page) flush(w io.Writer) error {
	_, err := io.WriteString(w, p.String())
	return err
}

func (t *terminal) prompts(prompts []report.Prompt) {
	for i, p := range prompts {
		title := fmt.Sprintf("prompt %d of %d, for finding %s", i+1, len(prompts), p.Finding)
		t.printf("\n----- %s: system -----\n%s\n----- user -----\n%s\n----- end of prompt %d -----\n", title, p.System, p.User, i+1)
	}
}

func (t *terminal) section(s section) {
	t.heading(strings.ToUpper(s.heading))
	limit := cmp.Or(s.limit, maxEntries)
	entries := s.entries[:min(len(s.entries), limit)]
	for i, e := range entries {
		if i > 0 {
			t.printf("\n")
		}
		t.entry(e)
	}
	briefs := s.briefs[:min(len(s.briefs), limit-len(entries))]
	if len(entries) > 0 && len(briefs) > 0 {
		t.printf("\n")
	}
	for _, b := range briefs {
		t.brief(b)
	}
	if more := len(s.entries) + len(s.briefs) - limit; more > 0 {
		t.printf("\n")
		t.paragraph("", fmt.Sprintf("And %d more, %s. --format markdown lists them all.", more, cmp.Or(s.rest, "none of them worse")))
	}
}

// brief is cut to one line, or wrapped where that would leave too little. Its place gives way first, down to a third
// of the room.
func (t *terminal) brief(b brief) {
	t.head(b.severity, b.label, b.trend, b.age, func(room int) []string {
		if t.stacked() {
			return wrap(clipped(joined(": ", clipped(b.place, room), b.text), 2*room), room)
		}
		place := clipped(b.place, max(room/3, room-cells(b.text)-2))
		return []string{clipped(joined(": ", place, b.text), room)}
	})
	if b.detail != "" {
		t.paragraph("", b.detail)
	}
	t.command(b.command)
}

func (t *terminal) footer(notes []note, closing []string) {
	if len(notes) > 0 {
		t.printf("\n")
	}
	for _, n := range notes {
		t.note(n)
	}
	if len(closing) > 0 {
		t.printf("\n")
	}
	for _, line := range closing {
		t.prose(line)
	}
}

func (t *terminal) entry(e entry) {
	t.head(e.severity, e.label, e.trend, e.age, func(room int) []string { return wrap(e.headline, room) })
	for _, line := range e.lines {
		t.paragraph("", line)
	}
	t.links("Linked to it:", e)
	if e.explanation != "" {
		t.paragraph("", e.explanation)
	}
	t.commandOn(e.runOn, e.command)
}

func (t *terminal) commandOn(where, command string) {
	if where != "" {
		t.paragraph("", where)
	}
	t.command(command)
}

func (t *terminal) note(n note) {
	if n.list != nil {
		t.rows(n.label, n.list)
	} else {
		t.paragraph(n.label, n.text)
	}
	t.command(n.command)
}
