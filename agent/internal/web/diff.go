package web

import (
	"fmt"
	"strings"
)

// diffLine is a line of a unified diff, with its numbers before and after. Class is file, hunk, add, del or same.
type diffLine struct {
	Class, Text string
	Old, New    int
}

// diffLines drops and changes nothing, since a person approves what it shows. It counts through each hunk, so that a
// changed line that looks like a file's header is still shown as a change.
func diffLines(diff string) (lines []diffLine) {
	var oldAt, oldLeft, newAt, newLeft int
	for text := range strings.Lines(diff) {
		line := diffLine{Class: "file", Text: strings.TrimSuffix(text, "\n")}
		switch inHunk := oldLeft > 0 || newLeft > 0; {
		case strings.HasPrefix(text, "@@ -"):
			before, after, _ := strings.Cut(text[len("@@ -"):], " +")
			line.Class = "hunk"
			oldAt, oldLeft = hunkRange(before)
			newAt, newLeft = hunkRange(after)
		case text[0] == '\\':
			line.Class = "same"
		case inHunk && text[0] == '+':
			line.Class, line.New = "add", newAt
		case inHunk && text[0] == '-':
			line.Class, line.Old = "del", oldAt
		case inHunk:
			line.Class, line.Old, line.New = "same", oldAt, newAt
		}
		if line.Old > 0 {
			oldAt, oldLeft = oldAt+1, oldLeft-1
		}
		if line.New > 0 {
			newAt, newLeft = newAt+1, newLeft-1
		}
		lines = append(lines, line)
	}
	return lines
}

// hunkRange reads "START,COUNT", or "START" for one line.
func hunkRange(text string) (start, count int) {
	count = 1
	_, _ = fmt.Sscanf(text, "%d,%d", &start, &count)
	return start, count
}
