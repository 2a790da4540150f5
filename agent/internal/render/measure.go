package render

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// cells is the width of text in a terminal, where a CJK character or an emoji takes two columns and an accent none.
func cells(text string) int { return uniseg.StringWidth(text) }

// pad fills text up to a width with spaces.
func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(width-cells(text), 0))
}

// split cuts text between characters, after as many as fit the width.
func split(text string, width int) (head, rest string) {
	for rest = text; rest != ""; {
		_, after, w, _ := uniseg.FirstGraphemeClusterInString(rest, -1)
		width -= w
		if width < 0 {
			break
		}
		rest = after
	}
	return text[:len(text)-len(rest)], rest
}

// Clip cuts text to a width, and marks the cut.
func Clip(text string, width int) string {
	if cells(text) <= width {
		return text
	}
	head, _ := split(text, width-1)
	return head + "…"
}

// unbroken matches a word. One of snagwatch's commands in backticks counts as one.
var unbroken = lazy.MustCompile("`snagwatch [^`]{1,60}`\\S*|\\S+")

// words breaks up a word that is too long for a line, as in a script without spaces. A path or an id stays whole, so
// that it can be copied.
func words(text string, width int) (list []string) {
	for _, word := range unbroken.FindAllString(text, -1) {
		for cells(word) > width && cells(word) != len(word) && !strings.ContainsAny(word, `/\ `) {
			head, rest := split(word, width)
			if head == "" {
				break
			}
			list = append(list, head)
			word = rest
		}
		list = append(list, word)
	}
	return list
}

// Hanging wraps text to a width, for a line that already holds indent columns. Further lines are indented as far.
func Hanging(text string, indent, width int) string {
	return strings.Join(wrap(text, max(width, minWidth)-indent), "\n"+strings.Repeat(" ", indent))
}

// wrap breaks text between words, into at least one line. It never starts a line with ">", which marks a command.
func wrap(text string, width int) []string {
	lines := []string{""}
	for _, word := range words(text, width) {
		last := &lines[len(lines)-1]
		used := cells(*last)
		// A word that fits no line stays beside a little one that introduces it.
		if used > 0 && (used+1+cells(word) <= width || len(*last) <= 2 && cells(word) > width) {
			*last += " " + word
			continue
		}
		if *last != "" {
			lines = append(lines, "")
		}
		if word[0] == '>' {
			word = `\` + word
		}
		lines[len(lines)-1] = word
	}
	return lines
}

// Sparkline draws each of one or more counts as a bar of one character, scaled to the highest.
func Sparkline(counts []int64) string {
	peak, heights := slices.Max(counts), []rune("▁▂▃▄▅▆▇█")
	var line strings.Builder
	for _, n := range counts {
		if n <= 0 {
			line.WriteRune('·')
		} else {
			line.WriteRune(heights[(n*int64(len(heights))-1)/peak])
		}
	}
	return line.String()
}
