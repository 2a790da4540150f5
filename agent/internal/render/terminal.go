package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	// Text is laid out for pipeWidth if no width is known, and else for one from minWidth to maxWidth.
	minWidth, pipeWidth, maxWidth = 30, 100, 120
	// labelWidth is the width of the column of labels. Below stackBelow there is no room for it, so a label gets a
	// line of its own and the text is indented by stackedMargin.
	labelWidth, stackBelow, stackedMargin = 12, 60, 3
)

// Styles are parameters of an escape code. Only the terminal's own palette is used, which suits its background, and no
// colour says anything that the words do not.
const bold, faint, cyan = "1", "2", "36"

var toneStyles = map[Tone]string{Good: "32", Warning: "33", Critical: "1;31"}

// Terminal describes where text goes. The zero value is a pipe.
type Terminal struct {
	// Width is in columns, or 0 if it is unknown.
	Width int
	Color bool
}

// buffer gathers output, so that it is written once and there is one error to check.
type buffer struct{ strings.Builder }

func (b *buffer) printf(format string, args ...any) { _, _ = fmt.Fprintf(b, format, args...) }

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// terminal lays text out in two columns: labels, and what they label.
type terminal struct {
	buffer
	device        Terminal
	width, margin int
}

func newTerminal(device Terminal) *terminal {
	t := &terminal{device: device, width: min(max(cmp.Or(device.Width, pipeWidth), minWidth), maxWidth), margin: labelWidth}
	if t.stacked() {
		t.margin = stackedMargin
	}
	return t
}

func (t *terminal) stacked() bool { return t.width < stackBelow }

// room is the width of the column of text.
func (t *terminal) room() int { return t.width - t.margin }

// paint must come after all measuring, which would count its escape codes.
func (t *terminal) paint(style, text string) string {
	if !t.device.Color || style == "" || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// title writes the first line. Its start is never painted, since a saved report is recognised by it, and a pipe gets
// it unwrapped, since scripts take it for the summary.
func (t *terminal) title(text string) {
	const start = "snagwatch:"
	if t.device.Width > 0 {
		wrapped := strings.Join(wrap(start+" "+text, t.width), "\n")
		text = strings.TrimPrefix(wrapped[len(start):], " ")
	}
	t.printf("%s %s\n", start, t.paint(bold, text))
}

// heading writes a blank line, and then the heading if there is one.
func (t *terminal) heading(text, id, legend string) {
	t.printf("\n")
	if text != "" {
		t.printf("%s\n", join("  ", t.paint(bold, join(" ", strings.ToUpper(text), id)), legend))
	}
}

// prose wraps text across both columns.
func (t *terminal) prose(text string) { t.printf("%s\n", strings.Join(wrap(text, t.width), "\n")) }

// labelled writes a label, which may be empty, beside the first of the lines.
func (t *terminal) labelled(tone Tone, label string, lines ...string) {
	painted := t.paint(toneStyles[tone], label)
	switch {
	case label == "":
	case t.stacked():
		t.printf("%s\n", painted)
	default:
		t.printf("%s%*s %s\n", painted, max(labelWidth-1-cells(label), 0), "", lines[0])
		lines = lines[1:]
	}
	t.indented(0, lines...)
}

// indented writes lines in the column of text, further in by so many spaces.
func (t *terminal) indented(spaces int, lines ...string) {
	for _, line := range lines {
		t.printf("%*s%s\n", t.margin+spaces, "", line)
	}
}

// paragraph wraps text, if there is any, in the column of text.
func (t *terminal) paragraph(text string) {
	if text != "" {
		t.indented(0, wrap(text, t.room())...)
	}
}

// head writes a label and the text that layout fits to a width, with a trend and an age at the right edge.
func (t *terminal) head(tone Tone, label, trend, age string, layout func(width int) []string) {
	if t.stacked() && cells(label)+cells(join("  ", trend, age))+2 > t.width {
		trend = ""
	}
	right := cells(join("  ", trend, age))
	rightEdge := func(used int) string {
		if right == 0 {
			return ""
		}
		return strings.Repeat(" ", max(t.width-used-right, 1)) + join("  ", trend, t.paint(faint, age))
	}
	if t.stacked() {
		t.printf(" %s%s\n", t.paint(toneStyles[tone], label), rightEdge(1+cells(label)))
		t.indented(0, layout(t.room())...)
		return
	}
	lines := layout(t.room() - right - 2)
	lines[0] += rightEdge(max(t.margin, cells(label)+2) + cells(lines[0]))
	t.labelled(tone, " "+label, lines...)
}

// command writes a command line, if there is one. It is never wrapped or cut, so that it can be pasted.
func (t *terminal) command(spaces int, line string) {
	if line != "" {
		t.indented(spaces, "> "+t.paint(cyan, line))
	}
}

func (t *terminal) quote(gutter, text string) {
	for line := range strings.Lines(text) {
		t.printf("%s\n", strings.TrimRight(gutter+line, " \n"))
	}
}
