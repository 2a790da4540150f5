package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/snagwatch/snagwatch/agent/report"
)

const (
	minWidth, maxWidth = 60, 100
	// margin is the width of the column of labels.
	margin = 12
	// maxEntries bounds one section in the terminal. Markdown and JSON list every finding.
	maxEntries = 25
)

// Text writes the report for a terminal.
func Text(w io.Writer, rep *report.Report, opt Options) error {
	o, t := outlineOf(rep, opt), newTerminal(opt)
	t.printf("snagwatch: %s\n", o.verdict)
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

// terminal lays text out in two columns: labels, and what they label.
type terminal struct {
	page
	width int
}

func newTerminal(opt Options) *terminal {
	return &terminal{width: min(max(cmp.Or(opt.Width, maxWidth), minWidth), maxWidth)}
}

func (t *terminal) row(label, text string) { t.printf("%-*s %s\n", margin-1, label, text) }

func (t *terminal) rows(label string, lines []string) {
	for _, line := range lines {
		t.row(label, line)
		label = ""
	}
}

func (t *terminal) paragraph(label, text string) { t.rows(label, wrap(text, t.width-margin)) }

// command is never wrapped, so that it can be pasted.
func (t *terminal) command(command string) {
	if command != "" {
		t.row("", "> "+command)
	}
}

func (t *terminal) prompts(prompts []report.Prompt) {
	for i, p := range prompts {
		title := fmt.Sprintf("prompt %d of %d, for finding %s", i+1, len(prompts), p.Finding)
		t.printf("\n----- %s: system -----\n%s\n----- user -----\n%s\n----- end of prompt %d -----\n", title, p.System, p.User, i+1)
	}
}

func (t *terminal) section(s section) {
	t.printf("\n%s\n", strings.ToUpper(s.heading))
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
	if len(briefs) > 0 {
		t.command(s.example)
	}
	if more := len(s.entries) + len(s.briefs) - limit; more > 0 {
		t.printf("\n")
		t.paragraph("", fmt.Sprintf("And %d more, %s. --format markdown lists them all.", more, cmp.Or(s.rest, "none of them worse")))
	}
}

// brief is cut to one line. Its place gives way first, down to a third of the room.
func (t *terminal) brief(b brief) {
	tail := joined("  ", b.id, fmt.Sprintf("%*s", len("999d ago"), b.age))
	room := max(t.width-margin-len(tail)-2, minWidth/3)
	place := clipped(b.place, max(room/3, room-utf8.RuneCountInString(b.text)-2))
	t.row(" "+b.label, strings.TrimRight(fmt.Sprintf("%-*s  %s", room, clipped(joined(": ", place, b.text), room), tail), " "))
	if b.detail != "" {
		t.paragraph("", b.detail)
	}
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
		t.printf("%s\n", strings.Join(wrap(line, t.width), "\n"))
	}
}

func (t *terminal) entry(e entry) {
	room := t.width - margin - len(e.age) - 2
	head := wrap(e.headline, room)
	if e.age != "" {
		head[0] = fmt.Sprintf("%-*s  %s", room, head[0], e.age)
	}
	t.rows(" "+e.label, head)
	for _, line := range e.lines {
		t.paragraph("", line)
	}
	t.links("Linked to it:", e)
	if e.explanation != "" {
		t.paragraph("", e.explanation)
	}
	t.command(e.command)
}

func (t *terminal) note(n note) {
	if n.list != nil {
		t.rows(n.label, n.list)
	} else {
		t.paragraph(n.label, n.text)
	}
	t.command(n.command)
}

// wrap breaks text between words, into at least one line. It never starts a line with ">", which marks a command.
func wrap(text string, width int) []string {
	lines := []string{""}
	for word := range strings.FieldsSeq(text) {
		switch last := &lines[len(lines)-1]; {
		case *last == "" && word[0] == '>':
			*last = `\` + word
		case *last == "":
			*last = word
		case word[0] == '>' || utf8.RuneCountInString(*last)+1+utf8.RuneCountInString(word) <= width:
			*last += " " + word
		default:
			lines = append(lines, word)
		}
	}
	return lines
}
