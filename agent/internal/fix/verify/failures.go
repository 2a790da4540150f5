package verify

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxFailuresShown is how many failing tests get their own output in a step.
const maxFailuresShown = 4

var (
	// sectionStart matches a line with which a runner begins to tell of one test, or sums up. In turn: pytest, unittest,
	// Go, TAP, Jest and Node, Mocha, Vitest, Cargo and Maven.
	sectionStart = lazy.MustCompile(`^_+ \S.* _+$|^=+ .* =+$|^(FAIL|ERROR): |^Ran \d+ tests? in|^=== RUN |^(ok|FAIL)\s|^\s*(not )?ok \d|^\s*[●✖] |` +
		`^Test Suites: |^ +\d+\) |^ FAIL |^ Test Files |^---- .* ----$|^failures:$|<<< (FAILURE|ERROR)!|^\[INFO\] (Running|Results)`)
	// mochaTitle matches the first line of a title that goes on until an empty line.
	mochaTitle = lazy.MustCompile(`^ +\d+\) `)
)

// failuresOf returns what the named tests printed. If the output has no part for any of them, as when nothing could be
// built, it returns the start and end of the whole.
func (v *Verifier) failuresOf(r results, names ...string) redact.Text {
	var parts []redact.Text
	// It is redacted whole before it is cut, since a secret can span lines.
	sections := sectionsOf(v.redactor.Text(r.text).String())
	for _, name := range names {
		own := ownOutput(r, sections, name)
		if own != "" && len(parts) < maxFailuresShown {
			parts = append(parts, v.excerpt(r.run, own))
		}
	}
	if len(parts) == 0 {
		return v.excerpt(r.run, r.text)
	}
	return redact.Join(parts, "\n\n")
}

// sectionsOf parts an output at each line that starts a section.
func sectionsOf(text string) [][]string {
	var sections [][]string
	for line := range strings.SplitSeq(text, "\n") {
		if sectionStart.MatchString(line) {
			sections = append(sections, []string{line})
		} else if last := len(sections) - 1; last >= 0 {
			sections[last] = append(sections[last], line)
		}
	}
	return sections
}

// ownOutput returns what the runner kept apart for a test, or else the longest section whose title names it.
func ownOutput(r results, sections [][]string, name string) (own string) {
	if printed := r.printed[name]; len(printed) > 0 {
		return string(printed)
	}
	short := parameters.ReplaceAllString(qualifiers.Replace(name), "")
	short = short[strings.LastIndexByte(short, '.')+1:]
	for _, lines := range sections {
		title := lines[0]
		if end := slices.Index(lines, ""); end > 0 && mochaTitle.MatchString(title) {
			title = strings.Join(strings.Fields(strings.Join(lines[:end], " ")), " ")
		}
		text := strings.TrimSpace(strings.Join(lines, "\n"))
		if hasName(title, short) && strings.Contains(text, "\n") && len(text) > len(own) {
			own = text
		}
	}
	return own
}

// hasName reports whether a title has the name, and not only a longer one that starts with it.
func hasName(title, name string) bool {
	_, rest, found := strings.Cut(title+" ", name)
	return found && name != "" && strings.IndexAny(rest, " :([/") == 0
}
