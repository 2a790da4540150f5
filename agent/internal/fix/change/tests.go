package change

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// ban is text that can silence tests.
type ban struct {
	what    string
	pattern *lazy.Regexp
}

var (
	// suiteBans can silence other tests even from a new file, and are refused.
	suiteBans = []ban{
		{"TestMain or init", lazy.MustCompile(`\bfunc\s+(TestMain|init)\s*\(`)},
		{"a focused test (.only)", lazy.MustCompile(`\b(it|test|describe|suite|context)(\.\w+)*\s*(\.\s*only\b|\[\W*only)|\bonly\s*:\s*true|(?m:^\s*)(fit|fdescribe)\s*\(`)},
		{"a call that ends the test run", lazy.MustCompile(`\b(os\.Exit|syscall\.Exit|os\._exit|sys\.exit|pytest\.exit|process\.exit|System\.exit)\s*\(`)},
		{"a test-runner hook", lazy.MustCompile(`\b(pytest_plugins|load_tests|collect_ignore)\b`)},
	}
	// fileBans can silence the other tests of their own file, and are flagged.
	fileBans = append([]ban{
		{"a skip", lazy.MustCompile(`(?i)[.@]\s*(skip(f|Now|Test|If|Unless)?|xfail|expectedFailure|importorskip|todo|disabled|ignore)\b|\b(skip|todo)\s*:|\b(SkipTest|pytestmark|__test__|xit|xtest|xdescribe)\b|#\[ignore`)},
		{"a return", lazy.MustCompile(`\b(return|Goexit)\b`)},
		{"a build tag", lazy.MustCompile(`#\[cfg|#\s*if`)},
		{"a block comment or a long string", lazy.MustCompile(`/\*|\*/|"""|'''|=begin`)},
	}, sharedBans...)
	// sharedBans are those that can do so even from beside them.
	sharedBans = []ban{
		{"a build tag", lazy.MustCompile(`//\s*(go:build|\+build)`)},
		{"set-up that other tests would share", lazy.MustCompile(`\b(autouse|set[uU]p\w*|tear[dD]own\w*|(before|after)(Each|All))\b`)},
	}

	// opener starts an import, a function, a class or a test. In the last alternative it is a line of Go's import list.
	opener = lazy.MustCompile(`^(@|[)}\]]+;?$|(import|from|using|use|func|type|def|async|function|class|fn|fun|void|public)\b|(it|test|describe)\b\s*[('"]|const\b.*\brequire\(|(\w+ )?"[\w./-]+"$)`)
	// declared captures the name of a test that a line defines. In Python and JavaScript a second definition replaces the first.
	declared = lazy.MustCompile(`\b(?:def|function|class)\s+([tT]est\w*)`)
	// inert is a one-line string or comment, whose brackets do not count.
	inert = lazy.MustCompile(`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|` + "`[^`\n]*`" + `|(?m:(?:^|\s)(?://|#).*)`)
)

// applyTests adds the test edits to files, and refuses any that could disable the whole suite.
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

// ChangedAssertions returns each place where the files, as [Apply] made them, may have weakened a test of the base: a
// line of it that was changed or removed, or an addition that could keep it from running. It is not redacted.
func ChangedAssertions(base fs.FS, files map[string][]byte) (places []string) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		data, err := fs.ReadFile(base, name)
		if err != nil {
			continue
		}
		before := strings.Join(lines(string(data)), "\n") + "\n"
		after := strings.Join(lines(string(files[name])), "\n") + "\n"
		old := marked(name, before)
		for _, edit := range udiff.Lines(before, after) {
			at := strings.Count(before[:edit.Start], "\n")
			for i, line := range slices.Collect(strings.Lines(before[edit.Start:edit.End])) {
				isTest := strings.HasPrefix(old[at+i], testMark) || strings.HasPrefix(strings.TrimSpace(line), ">>> ")
				if isTest && !idle.MatchString(line) && !reworded(line, edit.New) {
					places = append(places, fmt.Sprintf("%s:%d: %s", name, at+i+1, strings.TrimSpace(line)))
				}
			}
			if edit.New == "" || !strings.HasPrefix(old[min(at, len(old)-1)], testMark) {
				continue
			}
			above, below := lines(before[:edit.Start]), lines(before[edit.End:])
			if what := silencing(above, lines(edit.New), below, edit.Start == edit.End); what != "" {
				places = append(places, fmt.Sprintf("%s:%d: adds %s", name, at+1, what))
			}
		}
	}
	return places
}

// idle matches a line whose loss weakens no test: a blank, a comment, an import, or closing brackets.
var idle = lazy.MustCompile(`^\s*([)\]};,]*\s*$|//|# |/?\*|(import|from|use|using) |(const|var|let) .*= require\()`)

// reworded reports whether a line stands in its replacement, but for its spacing and a closing comma.
func reworded(line, replacement string) bool {
	bare := func(s string) string { return strings.TrimSuffix(strings.Join(strings.Fields(s), " "), ",") }
	return slices.ContainsFunc(lines(replacement), func(other string) bool { return bare(other) == bare(line) && indent(other) <= indent(line) })
}

// silencing says what in a block of new lines could keep the tests around it from running, or "".
func silencing(above, block, below []string, inserted bool) string {
	if !inserted {
		return banned(fileBans, block)
	}
	if name := redeclared(slices.Concat(above, below), block); name != "" {
		return "a second definition of " + name
	}
	// Where the block's ends repeat the lines around it, it can be read as inserted at any of several places.
	all := slices.Concat(above, block, below)
	first, last := len(above), len(above)
	for first > 0 && all[first-1] == all[first-1+len(block)] {
		first--
	}
	for last+len(block) < len(all) && all[last] == all[last+len(block)] {
		last++
	}
	balanced := false
	for at := first; at <= last; at++ {
		shifted := all[at : at+len(block)]
		if standsAlone(all[:at], shifted, all[at+len(block):]) {
			return banned(sharedBans, block)
		}
		balanced = balanced || nested(shifted)
	}
	if what := banned(fileBans, block); what != "" || balanced {
		return what
	}
	return "a bracket or quote that takes in other lines"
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
