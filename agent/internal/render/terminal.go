package render

import (
	"cmp"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// Text is laid out for pipeWidth if no width is known, and else for one from minWidth to maxWidth.
	minWidth, pipeWidth, maxWidth = 30, 100, 120
	// labelWidth is the width of the column of labels. Below stackBelow there is no room for it, so a label gets a
	// line of its own and the text is indented by stackedMargin.
	labelWidth, stackBelow, stackedMargin = 12, 60, 3
)

// ink is the parameters of an escape code. Only the terminal's own palette is used, which suits its background, and no
// colour says anything that the words do not.
type ink string

const (
	plain  ink = ""
	bold   ink = "1"
	faint  ink = "2"
	red    ink = "1;31"
	green  ink = "32"
	yellow ink = "33"
	cyan   ink = "36"
)

var (
	severityInks = map[finding.Severity]ink{finding.Warning: yellow, finding.Critical: red}
	labelInks    = map[string]ink{"FINE": green, "NOT READ": yellow, "WAITING": yellow, "UNREADABLE": red, "FAILED": red, "NO FLEET": red}
)

// terminal lays text out in two columns: labels, and what they label.
type terminal struct {
	page
	opt           Options
	width, margin int
}

func newTerminal(opt Options) *terminal {
	t := &terminal{opt: opt, width: min(max(cmp.Or(opt.Width, pipeWidth), minWidth), maxWidth), margin: labelWidth}
	if t.stacked() {
		t.margin = stackedMargin
	}
	return t
}

func (t *terminal) stacked() bool { return t.width < stackBelow }

// room is the width of the column of text.
func (t *terminal) room() int { return t.width - t.margin }

// paint comes after all measuring, which would count its codes.
func (t *terminal) paint(i ink, text string) string {
	if !t.opt.Color || i == plain || text == "" {
		return text
	}
	return "\x1b[" + string(i) + "m" + text + "\x1b[0m"
}

// title writes the first line. Its start is never painted, since a saved report is known by it, and a pipe gets it
// whole, since scripts take it for the summary.
func (t *terminal) title(text string) {
	const start = "snagwatch: "
	lines := []string{start + text}
	if t.opt.Width > 0 {
		lines = wrap(start+text, t.width)
	}
	t.printf("%s%s\n", start, t.paint(bold, strings.TrimPrefix(strings.TrimPrefix(strings.Join(lines, "\n"), "snagwatch:"), " ")))
}

func (t *terminal) heading(text string) { t.printf("\n%s\n", t.paint(bold, text)) }

// prose writes text across both columns.
func (t *terminal) prose(text string) { t.printf("%s\n", strings.Join(wrap(text, t.width), "\n")) }

func (t *terminal) row(label, text string) { t.inkedRow(plain, label, text) }

func (t *terminal) inkedRow(i ink, label, text string) {
	painted := t.paint(cmp.Or(i, labelInks[strings.TrimSpace(label)]), label)
	switch {
	case label == "":
		t.printf("%*s%s\n", t.margin, "", text)
	case t.stacked():
		t.printf("%s\n%*s%s\n", painted, t.margin, "", text)
	default:
		t.printf("%s%*s %s\n", painted, max(labelWidth-1-cells(label), 0), "", text)
	}
}

func (t *terminal) rows(label string, lines []string) {
	for _, line := range lines {
		t.row(label, line)
		label = ""
	}
}

func (t *terminal) paragraph(label, text string) { t.rows(label, wrap(text, t.room())) }

// head writes a label and the text that layout fits to a width, with a trend and an age at the right edge.
func (t *terminal) head(severity finding.Severity, label, trend, age string, layout func(width int) []string) {
	i, right := cmp.Or(severityInks[severity], labelInks[label]), joined("  ", trend, age)
	if t.stacked() && cells(label)+cells(right)+2 > t.width {
		trend, right = "", age
	}
	beside := func(used int) string {
		if right == "" {
			return ""
		}
		return strings.Repeat(" ", max(t.width-used-cells(right), 1)) + joined("  ", trend, t.paint(faint, age))
	}
	if t.stacked() {
		t.printf(" %s%s\n", t.paint(i, label), beside(1+cells(label)))
		t.rows("", layout(t.room()))
		return
	}
	lines := layout(t.room() - cells(right) - 2)
	t.inkedRow(i, " "+label, lines[0]+beside(max(t.margin, cells(label)+2)+cells(lines[0])))
	t.rows("", lines[1:])
}

// command is never wrapped or cut, so that it can be pasted.
func (t *terminal) command(command string) {
	if command != "" {
		t.row("", "> "+t.paint(cyan, command))
	}
}
