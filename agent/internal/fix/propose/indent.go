package propose

import (
	"slices"
	"strings"
)

// reindent gives a replacement the indentation of the lines found, where the model's search did not have it.
func reindent(replace, search, found string) string {
	lines, searched, actual := strings.Split(replace, "\n"), strings.Split(search, "\n"), strings.Split(found, "\n")
	from, to := indentOf(lines[0]), indentOf(actual[0])
	sameIndent := func(a, b string) bool { return blank(a) || indentOf(a) == indentOf(b) }
	restRight := slices.EqualFunc(searched[1:], actual[1:], sameIndent)
	switch {
	case replace == "", restRight && indentOf(searched[0]) == to:
		return replace
	case from == "" && restRight && (len(searched) > 1 || continuesAt(lines, to)):
		// The model began at the first word, and wrote the other lines as they are to stand.
		return to + replace
	}
	step := 4
	if slices.ContainsFunc(lines, func(line string) bool { return strings.Count(indentOf(line), " ")%4 != 0 }) {
		step = 2
	}
	width := func(indent string) int { return len(indent) + strings.Count(indent, "\t")*(step-1) }
	tabs := strings.Contains("\n"+found, "\n\t")
	for i, line := range lines {
		columns := max(width(to)+width(indentOf(line))-width(from), 0)
		switch text := strings.TrimLeft(line, " \t"); {
		case blank(line):
			lines[i] = ""
		case tabs:
			lines[i] = strings.Repeat("\t", columns/step) + strings.Repeat(" ", columns%step) + text
		default:
			lines[i] = strings.Repeat(" ", columns) + text
		}
	}
	return strings.Join(lines, "\n")
}

// continuesAt reports whether the lines after the first already stand as they would if the first had this indentation.
func continuesAt(lines []string, indent string) bool {
	opens := strings.HasSuffix(lines[0], ":") || strings.HasSuffix(lines[0], "{")
	if opens && len(lines) > 1 && indentOf(lines[1]) == indent {
		return false
	}
	return !slices.ContainsFunc(lines[1:], func(line string) bool { return !blank(line) && !strings.HasPrefix(line, indent) })
}

func blank(line string) bool      { return strings.TrimSpace(line) == "" }
func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
