package change

import (
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// The marks that [marked] puts before each line.
const (
	codeMark = "c"
	testMark = "t"
)

var (
	rustTestItem  = lazy.MustCompile(`^#\[(cfg\((all\()?test\b|(\w+::)?test\b)`)
	rustRawString = lazy.MustCompile(`\br(#+)"`)
)

// MayHoldTests reports whether a file is a test, or is in a language whose tests stand beside the code.
func MayHoldTests(name string) bool { return IsTest(name) || path.Ext(name) == ".rs" }

// marked returns a file's lines, each after a mark that says whether it belongs to a test. In Rust, a test runs from its
// attribute to the line that ends its item at the same indentation.
func marked(name, text string) []string {
	var all []string
	whole, rust := IsTest(name), path.Ext(name) == ".rs"
	depth := -1  // the indentation of the test that is open
	rawEnd := "" // what closes the raw string that is open
	for line := range strings.Lines(text) {
		code := strings.TrimSpace(line)
		quoted := rawEnd != ""
		if rust && depth < 0 && !quoted && rustTestItem.MatchString(code) {
			depth = indent(line)
		}
		if whole || depth >= 0 {
			all = append(all, testMark+line)
		} else {
			all = append(all, codeMark+line)
		}
		rawEnd = openRawString(line, rawEnd)
		code, _, _ = strings.Cut(code, " //")
		if !quoted && indent(line) == depth && (strings.HasSuffix(code, "}") || strings.HasSuffix(code, ";")) {
			depth = -1
		}
	}
	return all
}

// openRawString returns what closes the raw string that is open after a line, given that for the one open before it.
func openRawString(line, end string) string {
	for {
		if end != "" {
			_, rest, closed := strings.Cut(line, end)
			if !closed {
				return end
			}
			line = rest
		}
		at := rustRawString.FindStringSubmatchIndex(line)
		if at == nil {
			return ""
		}
		end, line = `"`+line[at[2]:at[3]], line[at[1]:]
	}
}

// part returns the lines of a file that have a mark and are not blank.
func part(name, text, mark string) (found []string) {
	for _, line := range marked(name, text) {
		if rest, ok := strings.CutPrefix(line, mark); ok && strings.TrimSpace(rest) != "" {
			found = append(found, strings.TrimRight(rest, "\r\n"))
		}
	}
	return found
}

// FixOnly returns a file with the changes to its code, and none of those to its tests.
func FixOnly(name, before, after string) string { return changedOnly(name, before, after, codeMark) }

// TestsOnly returns a file with the changes to its tests, and none of those to its code.
func TestsOnly(name, before, after string) string { return changedOnly(name, before, after, testMark) }

func changedOnly(name, before, after, mark string) string {
	// With the marks in the diff, a test's closing brace is never matched with one of the code.
	old := strings.Join(marked(name, before), "")
	var out strings.Builder
	write := func(text string, wanted func(string) bool) {
		for line := range strings.Lines(text) {
			if wanted(line[:1]) {
				out.WriteString(line[1:])
			}
		}
	}
	always := func(string) bool { return true }
	done := 0
	for _, edit := range udiff.Lines(old, strings.Join(marked(name, after), "")) {
		write(old[done:edit.Start], always)
		removed := func() { write(old[edit.Start:edit.End], func(m string) bool { return m != mark }) }
		added := func() { write(edit.New, func(m string) bool { return m == mark }) }
		steps := []func(){added, removed} // code stands before its tests
		if mark == testMark {
			slices.Reverse(steps)
		}
		for _, step := range steps {
			step()
		}
		done = edit.End
	}
	write(old[done:], always)
	return out.String()
}
