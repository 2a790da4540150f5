package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
)

const (
	// pipeTreeWidth is more than pipeWidth, because a row is cut where a paragraph would wrap.
	pipeTreeWidth = 120
	// With less than minNameWidth left for it, a tree row's name goes on the next line.
	minNameWidth = 24
	// The column of ids fits the longest one within these bounds. A longer id pushes its own row out.
	minIDWidth, maxIDWidth = 8, 16
	stateWidth             = 7
)

// Text writes a document for a terminal.
func Text(w io.Writer, doc Document, device Terminal) error {
	t := newTerminal(device)
	t.title(doc.Title)
	if doc.Subtitle != "" {
		t.prose(doc.Subtitle)
	}
	t.notes(doc.Scope)
	t.notes(doc.Facts)
	for _, block := range doc.Body {
		block.text(t)
	}
	t.notes(doc.Notes)
	if len(doc.Closing) > 0 {
		t.printf("\n")
	}
	for _, line := range doc.Closing {
		t.prose(line)
	}
	_, err := io.WriteString(w, t.String())
	return err
}

// notes writes notes, if there are any, after a blank line.
func (t *terminal) notes(notes Notes) {
	if len(notes) > 0 {
		t.printf("\n")
		notes.text(t)
	}
}

func (s Section) text(t *terminal) {
	t.heading(s.Heading, s.ID, s.Legend)
	for _, block := range s.Blocks {
		block.text(t)
	}
}

func (p Paragraph) text(t *terminal) { t.printf("%s\n", p) }

func (n Notes) text(t *terminal) {
	for _, note := range n {
		switch {
		case len(note.Paths) > 0:
			t.labelled(note.Tone, note.Label, note.Paths...)
		case note.Text == "" && note.Command != "":
			t.labelled(note.Tone, note.Label, "> "+t.paint(cyan, note.Command))
			continue
		default:
			t.labelled(note.Tone, note.Label, wrap(note.Text, t.room())...)
		}
		t.command(0, note.Command)
	}
}

func (c Command) text(t *terminal) {
	t.paragraph(c.Lead)
	t.command(0, c.Line)
}

func (l List) text(t *terminal) {
	total := len(l.Entries) + len(l.Briefs)
	if total == 0 {
		return
	}
	limit := cmp.Or(l.Limit, total)
	entries := l.Entries[:min(len(l.Entries), limit)]
	briefs := l.Briefs[:min(len(l.Briefs), limit-len(entries))]
	t.heading(l.Heading, "", "")
	for i, e := range entries {
		e.text(t)
		if i+1 < len(entries)+len(briefs) {
			t.printf("\n")
		}
	}
	for _, b := range briefs {
		t.brief(b)
	}
	if total > limit {
		t.printf("\n")
		t.paragraph(l.Overflow)
	}
}

func (e Entry) text(t *terminal) {
	t.head(e.Tone, e.Label, e.Trend, e.Age, func(room int) []string { return wrap(e.Headline, room) })
	for _, line := range e.Lines {
		t.paragraph(line)
	}
	e.Related.text(t)
	t.paragraph(e.Explanation)
	e.Command.text(t)
}

// brief cuts an item to one line, or to two in a narrow terminal. Its place is cut first, down to a third of the room.
func (t *terminal) brief(b Brief) {
	t.head(b.Tone, b.Label, b.Trend, b.Age, func(room int) []string {
		if t.stacked() {
			return wrap(Clip(join(": ", Clip(b.Place, room), b.Text), 2*room), room)
		}
		place := Clip(b.Place, max(room/3, room-cells(b.Text)-2))
		return []string{Clip(join(": ", place, b.Text), room)}
	})
	t.paragraph(b.Detail)
	t.command(0, b.Command)
}

func (r Related) text(t *terminal) {
	t.paragraph(r.Heading)
	room := t.room() - 2
	for _, b := range r.Briefs {
		if t.stacked() {
			t.indented(2, wrap(Clip(b.Label+" · "+join(": ", b.Place, b.Text), 2*room), room)...)
		} else {
			t.indented(2, Clip(b.Label+"  "+join(": ", Clip(b.Place, room/3), b.Text), room))
		}
		if b.Detail != "" {
			t.indented(4, wrap(b.Detail, room-2)...)
		}
		t.command(4, b.Command)
	}
	if len(r.Timeline) > 0 {
		t.paragraph(r.TimelineHeading)
	}
	placeWidth := 0
	for _, m := range r.Timeline {
		placeWidth = max(placeWidth, cells(m.Place))
	}
	for _, m := range r.Timeline {
		when := fmt.Sprintf("%-8s  ", cmp.Or(m.Time, "?"))
		if t.stacked() {
			t.indented(2, Clip(when+m.Place, room))
			t.indented(4, wrap(Clip(m.Text, room-2), room-2)...)
		} else {
			t.indented(2, Clip(when+pad(m.Place, placeWidth)+"  "+m.Text, room))
		}
	}
}

func (q Quote) text(t *terminal) {
	indent := 2
	if q.Indented {
		indent = t.margin
	}
	t.quote(strings.Repeat(" ", indent)+"| ", q.Text)
}

func (excerpts Excerpts) text(t *terminal) {
	for i, e := range excerpts {
		if i > 0 {
			t.printf("\n")
		}
		t.printf("%s\n", join("  ", e.Label, e.Place, e.Time))
		t.quote("  : ", e.Before)
		t.quote("  | ", e.Text)
	}
}

func (v Verbatim) text(t *terminal) {
	t.printf("\n")
	if v.End == "" {
		t.printf("===== %s =====\n", v.Title)
	}
	for i, part := range v.Parts {
		if i == 0 && v.End != "" {
			part.Label = v.Title + ": " + part.Label
		}
		t.printf("----- %s -----\n", part.Label)
		if part.Quoted {
			t.quote("| ", part.Text)
		} else {
			t.printf("%s\n", part.Text)
		}
	}
	if v.End != "" {
		t.printf("----- %s -----\n", v.End)
	}
}

func (bullets Bullets) text(t *terminal) {
	for _, b := range bullets {
		t.prose(join(" ", "-", b.Label, b.Code, b.Text))
	}
}

func (tree Tree) text(t *terminal) {
	idWidth := minIDWidth
	for _, group := range tree.Groups {
		for _, row := range group.Rows {
			idWidth = min(max(idWidth, len(row.ID)), maxIDWidth)
		}
	}
	for i, group := range tree.Groups {
		t.heading(group.Heading, "", "")
		if i == 0 {
			t.treeRow(tree.Header, idWidth, true)
		}
		for _, row := range group.Rows {
			t.treeRow(row, idWidth, false)
		}
	}
}

func (t *terminal) treeRow(row TreeRow, idWidth int, header bool) {
	width := max(cmp.Or(t.device.Width, pipeTreeWidth), minWidth)
	indent := idWidth + 3
	state := pad(row.State, stateWidth)
	numbers := fmt.Sprintf(" %5s", row.Age)
	for _, number := range row.Numbers {
		cell := fmt.Sprintf(" %6s", number)
		if indent+len(state)+len(numbers)+len(cell) <= width {
			numbers += cell
		}
	}
	if row.Depth > 0 {
		row.Name = strings.Repeat("  ", row.Depth-1) + "└ " + row.Name
	}
	t.printf(" %-*s  %s%s", idWidth, row.ID, t.paint(toneStyles[row.Tone], state), numbers)
	room := width - indent - len(state) - len(numbers) - 2
	if room >= minNameWidth {
		t.printf("  %s", Clip(row.Name, room-max(len(row.ID)-idWidth, 0)))
	} else if !header {
		indent = stackedMargin
		t.printf("\n%*s%s", indent, "", Clip(row.Name, width-indent))
	}
	t.printf("\n")
	for _, remark := range row.Remarks {
		for _, line := range wrap(remark, width-indent) {
			t.printf("%*s%s\n", indent, "", line)
		}
	}
}

func (table Table) text(t *terminal) {
	widths := make([]int, len(table[0].Cells))
	for _, row := range table {
		for i := range len(widths) - 1 { // the last column needs no padding
			widths[i] = max(widths[i], cells(row.Cells[i]))
		}
	}
	t.printf("\n")
	for _, row := range table {
		padded := make([]string, len(widths))
		for i, width := range widths {
			padded[i] = pad(row.Cells[i], width)
		}
		padded[1] = t.paint(toneStyles[row.Tone], padded[1])
		t.printf(" %s\n", strings.Join(padded, "  "))
		if row.Detail != "" {
			t.printf("   %s\n", row.Detail)
		}
	}
}
