package change

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// ban is text that a test edit may not add.
type ban struct {
	what    string
	pattern *lazy.Regexp
}

var (
	// suiteBans can silence other tests even from a new file.
	suiteBans = []ban{
		{"TestMain or init", lazy.MustCompile(`\bfunc\s+(TestMain|init)\s*\(`)},
		{"a focused test (.only)", lazy.MustCompile(`\b(it|test|describe|suite|context)(\.\w+)*\s*(\.\s*only\b|\[\W*only)|\bonly\s*:\s*true|(?m:^\s*)(fit|fdescribe)\s*\(`)},
		{"a call that ends the test run", lazy.MustCompile(`\b(os\.Exit|syscall\.Exit|os\._exit|sys\.exit|pytest\.exit|process\.exit|System\.exit)\s*\(`)},
		{"a test-runner hook", lazy.MustCompile(`\b(pytest_plugins|load_tests|collect_ignore)\b`)},
	}
	// fileBans can silence the other tests of their own file.
	fileBans = []ban{
		{"a skip", lazy.MustCompile(`(?i)[.@]\s*(skip(f|Now|Test|If|Unless)?|xfail|expectedFailure|importorskip|todo|disabled|ignore)\b|\b(skip|todo)\s*:|\b(SkipTest|pytestmark|__test__|xit|xtest|xdescribe)\b|#\[ignore`)},
		{"a return", lazy.MustCompile(`\b(return|Goexit)\b`)},
		{"a build tag", lazy.MustCompile(`//\s*(go:build|\+build)|#\[cfg|#\s*if`)},
		{"a block comment or a long string", lazy.MustCompile(`/\*|\*/|"""|'''|=begin`)},
		{"set-up that other tests would share", lazy.MustCompile(`\b(autouse|set[uU]p\w*|tear[dD]own\w*|(before|after)(Each|All))\b`)},
	}

	// opener starts an import, a function, a class or a test. In the last alternative it is a line of Go's import list.
	opener = lazy.MustCompile(`^(@|[)}\]]+;?$|(import|from|using|use|func|def|async|function|class|fn|fun|void|public)\b|(it|test|describe)\b\s*[('"]|const\b.*\brequire\(|(\w+ )?"[\w./-]+"$)`)
	// declared captures a name that a line defines. In Python and JavaScript a second definition replaces the first.
	declared = lazy.MustCompile(`\b(?:def|function|class|func)\s+(\w+)`)
	// inert is a one-line string or comment, whose brackets do not count.
	inert = lazy.MustCompile(`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|` + "`[^`\n]*`" + `|(?m:(?:^|\s)(?://|#).*)`)
)

// applyTests adds the test edits to files, and refuses any that could weaken a test of the base.
func applyTests(base fs.FS, files map[string][]byte, edits []proposal.Edit) error {
	for _, edit := range edits {
		before, after, err := applyOne(base, files, edit)
		if err != nil {
			return err
		}
		_, added := changedLines(before, after)
		if what := banned(suiteBans, added); what != "" {
			return refuse(edit.Path, fmt.Sprintf("the test adds %s, which could disable other tests", what))
		}
		if _, err := fs.Stat(base, edit.Path); err != nil {
			continue
		}
		if reason := weakening(lines(before), lines(after)); reason != "" {
			return refuse(edit.Path, reason+"; put the test in a new file")
		}
	}
	return nil
}

func banned(bans []ban, added []string) string {
	text := strings.Join(added, "\n")
	for _, b := range bans {
		if b.pattern.MatchString(text) {
			return b.what
		}
	}
	return ""
}

func lines(text string) []string { return strings.Split(strings.TrimSuffix(withLF(text), "\n"), "\n") }

// weakening says how one edit of an existing test file could weaken it, or "". The edit must insert one block of whole
// declarations, since any statement put inside a test can defeat it.
func weakening(before, after []string) string {
	size := len(after) - len(before)
	head, tail := 0, 0
	for size > 0 && head < len(before) && before[head] == after[head] {
		head++
	}
	for size > 0 && tail < len(before) && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	if head+tail < len(before) {
		return "an edit of an existing test file may only add lines, in one place"
	}
	block := after[head : head+size]
	if what := banned(fileBans, block); what != "" {
		return fmt.Sprintf("the edit adds %s to an existing test file", what)
	}
	if name := redeclared(before, block); name != "" {
		return fmt.Sprintf("the edit defines %s a second time", name)
	}
	// Where the block's ends repeat the lines around it, it can be read as inserted at any of several places.
	for at := len(before) - tail; at <= head; at++ {
		if standsAlone(before[:at], after[at:at+size], before[at:]) {
			return ""
		}
	}
	return "only imports and whole new tests may be added to an existing test file"
}

func redeclared(before, block []string) string {
	old := declared.FindAllStringSubmatch(strings.Join(before, "\n"), -1)
	for _, match := range declared.FindAllStringSubmatch(strings.Join(block, "\n"), -1) {
		if slices.ContainsFunc(old, func(other []string) bool { return other[1] == match[1] }) {
			return match[1]
		}
	}
	return ""
}

// standsAlone reports whether a block is whole declarations that neither take in the lines below nor part the line above
// from what it decorates.
func standsAlone(above, block, below []string) bool {
	above, block, below = filled(above), filled(block), filled(below)
	if len(block) == 0 {
		return true
	}
	depth := indent(block[0])
	for _, line := range block {
		if indent(line) < depth || indent(line) == depth && !opener.MatchString(strings.TrimSpace(line)) {
			return false
		}
	}
	decorates := func(lines []string) bool {
		return len(lines) > 0 && strings.HasPrefix(strings.TrimSpace(lines[len(lines)-1]), "@")
	}
	return nested(block) && !decorates(above) && !decorates(block) && (len(below) == 0 || indent(below[0]) <= depth)
}

// filled returns the lines that hold code.
func filled(lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		line = strings.TrimSpace(line)
		return line == "" || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//")
	})
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// nested reports whether a block closes every bracket and quote that it opens, and no other.
func nested(block []string) bool {
	depth := 0
	for _, c := range inert.ReplaceAllString(strings.Join(block, "\n"), "") {
		switch c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if depth < 0 || c == '`' || c == '\\' {
			return false
		}
	}
	return depth == 0
}

// dropsInlineTest reports whether a fix alters a test that lives in a source file: Rust's test module, or a doctest.
func dropsInlineTest(before, after string, removed []string) bool {
	if at := strings.Index(before, "#[cfg(test)]\nmod "); at >= 0 && !strings.HasSuffix(after, before[at:]) {
		return true
	}
	return slices.ContainsFunc(removed, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), ">>> ") })
}
