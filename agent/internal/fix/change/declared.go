package change

import (
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// declarations capture a test's name, in whichever group matches. The last row is for every other language.
var declarations = []struct {
	extensions string
	pattern    *lazy.Regexp
}{
	{".go", lazy.MustCompile(`(?m)^func ((?:Test|Example|Fuzz)\w*)\(`)},
	{".py", lazy.MustCompile(`(?m)^\s*(?:async )?def (test\w*)\(`)},
	{
		".js .mjs .cjs .jsx .ts .mts .cts .tsx",
		lazy.MustCompile(`(?m)(?:^|[\s;{])(?:test|it)\(\s*(?:'((?:\\.|[^'\\\n])+)'|"((?:\\.|[^"\\\n])+)"|` + "`([^`$\n]+)`)"),
	},
	{"", lazy.MustCompile(`(?:@Test|\[(?:Fact|Test|TestMethod|(?:tokio::)?test)\])[^{(]*?(\w+)\s*\(|\b(?:def|function|void|fn) (test\w+)|` +
		`\bit ['"]([^'"\n]+)['"]|(?m:^)[ \t]*(test\w+)[ \t]*\(\)\s*[{(]`)},
}

// Declared is a test in a file.
type Declared struct {
	Name string
	// At is the offset of the name.
	At int
}

// TestsIn returns the tests that a file declares, in order.
func TestsIn(name, text string) (tests []Declared) {
	pattern := declarations[len(declarations)-1].pattern
	for _, d := range declarations {
		if slices.Contains(strings.Fields(d.extensions), path.Ext(name)) {
			pattern = d.pattern
		}
	}
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		group := 2 + slices.IndexFunc(match[2:], func(offset int) bool { return offset >= 0 })
		tests = append(tests, Declared{text[match[group]:match[group+1]], match[group]})
	}
	return tests
}

// TouchedTests names the tests that a change to a file adds, or that it probably changes: those nearest above its lines.
func TouchedTests(name, before, after string) (names []string) {
	tests := TestsIn(name, after)
	shift := 0
	for _, edit := range udiff.Lines(before, after) {
		start := edit.Start + shift
		shift += len(edit.New) - (edit.End - edit.Start)
		end := edit.End + shift
		for i, test := range tests {
			reaches := i == len(tests)-1 || tests[i+1].At > start
			if reaches && test.At < end && !slices.Contains(names, test.Name) {
				names = append(names, test.Name)
			}
		}
	}
	return names
}
