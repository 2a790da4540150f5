package verify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/verify/preset"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// parser reads the output of the test runners that it knows, whichever command printed it.
type parser struct {
	tests map[string]outcome
	text  strings.Builder
	// uses counts each name of a runner whose names need not be unique.
	uses map[string]int
	// printed holds what a test printed, unless it is known to have passed. goFailures counts by package.
	printed    map[string][]byte
	goFailures map[string]int
	// recap says that a runner has begun to repeat its failures.
	recap bool
	// binary is the program whose tests Cargo is running.
	binary string
}

var colour = lazy.MustCompile("\x1b\\[[0-9;]*m")

func newParser() *parser {
	return &parser{tests: map[string]outcome{}, uses: map[string]int{}, printed: map[string][]byte{}, goFailures: map[string]int{}}
}

func parseResults(r run) results {
	p := newParser()
	output, reports, _ := strings.Cut(colour.ReplaceAllString(string(r.Output), ""), "\n"+preset.ReportsMark+"\n")
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		if p.goEvent(line) {
			continue
		}
		if cmp.Or(p.goVerbose(line), p.pytest(line), p.cargo(line), p.tap(line), p.ticks(line)) != passed {
			p.text.WriteString(line + "\n")
		}
	}
	p.unittest(p.text.String())
	// A report is exact, where the console's lines may be a test's own output.
	if exact := newParser(); exact.reports(reports) {
		p.tests, p.printed = exact.tests, exact.printed
	}
	parsed := results{run: r, tests: p.tests, named: len(p.tests) > 0, text: p.text.String(), printed: p.printed}
	for _, unfinished := range parsed.names() {
		parsed.text += string(p.printed[unfinished])
	}
	if !r.succeeded() && parsed.clean() {
		p.tests[wholeCommand] = failed
	} else if !parsed.named {
		p.tests[wholeCommand] = passed
	}
	return parsed
}

func (p *parser) note(name string, o outcome) outcome {
	p.tests[name] = max(p.tests[name], o)
	return o
}

// noteAnother numbers a name that is used again, so that one test cannot hide another.
func (p *parser) noteAnother(name string, o outcome) outcome {
	p.uses[name]++
	if p.uses[name] > 1 {
		name = fmt.Sprintf("%s #%d", name, p.uses[name])
	}
	return p.note(name, o)
}

// goEvent reads a line of go test -json, and reports whether it was one.
func (p *parser) goEvent(line string) bool {
	var event struct{ Action, Package, Test, Output string }
	if !strings.HasPrefix(line, "{") || json.Unmarshal([]byte(line), &event) != nil || event.Action == "" {
		return false
	}
	if event.Test == "" {
		if !strings.HasPrefix(event.Output, "ok  ") && !strings.HasPrefix(event.Output, "?  ") && event.Output != "PASS\n" {
			p.text.WriteString(event.Output)
		}
		if event.Action == "fail" && p.goFailures[event.Package] == 0 {
			p.note(event.Package, broken)
		}
		return true
	}
	name := event.Package + "." + event.Test
	switch event.Action {
	case "run": // a test that never ends has crashed the program or made it exit
		p.tests[name] = failed
		p.goFailures[event.Package]++
	case "output":
		if !strings.HasPrefix(event.Output, "=== ") {
			p.printed[name] = append(p.printed[name], event.Output...)
		}
	case "pass", "skip":
		p.tests[name] = words[strings.ToUpper(event.Action)]
		p.goFailures[event.Package]--
		delete(p.printed, name)
	}
	return true
}

var (
	words = map[string]outcome{
		"PASS": passed, "PASSED": passed, "XPASS": passed, "ok": passed, "✔": passed, "✓": passed,
		"FAIL": failed, "FAILED": failed, "not ok": failed, "unexpected success": failed, "✖": failed, "✕": failed,
		"SKIP": skipped, "SKIPPED": skipped, "XFAIL": skipped, "skipped": skipped, "expected failure": skipped,
		"﹣": skipped, "○ skipped": skipped, "ERROR": broken, "ignored": skipped,
	}

	goVerboseLine  = lazy.MustCompile(`^\s*--- (PASS|FAIL|SKIP): (\S+) \(`)
	pytestProgress = lazy.MustCompile(`^(\S+\.py::.+?)(?: <- \S+)? (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: |$)`)
	pytestSummary  = lazy.MustCompile(`^(PASSED|FAILED|ERROR) (\S+\.py(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - .*)?$`)
	tapLine        = lazy.MustCompile(`^\s*(ok|not ok)(?: \d+ -| \d+| -) (.+?)(?: # (?i:(skip|todo).*|time=.*))?$`)
	tickLine       = lazy.MustCompile(`^\s*(✔|✓|✖|✕|﹣|○ skipped) (.+?)(?: \([\d.]+ ?m?s\))?( # (?:SKIP|TODO).*)?$`)
	cargoBinary    = lazy.MustCompile(`^\s+(?:Running .*/([\w-]+)-[0-9a-f]{16}\)?|Doc-tests (\S+))$`)
	// A doctest's line is left out of its name, since a change moves it.
	cargoLine     = lazy.MustCompile(`^test (.+?)(?: \(line \d+\))?(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b`)
	cargoOverflow = lazy.MustCompile(`^thread '(.+)'(?: \(\d+\))? has overflowed its stack`)
	scriptFile    = lazy.MustCompile(`^\S+\.[cm]?[jt]sx?$`)
	// A docstring's first line may stand between a unittest's name and its result.
	unittestProgress = lazy.MustCompile(`(?m)^(\w+) \(([\w.]+)\)(?:\n.*?)?? \.\.\. (ok|skipped|expected failure|unexpected success)`)
	unittestSummary  = lazy.MustCompile(`(?m)^(?:FAIL|ERROR): (\w+) \(([\w.]+)\)`)
)

func (p *parser) goVerbose(line string) outcome {
	if m := goVerboseLine.FindStringSubmatch(line); m != nil {
		return p.noteAnother(m[2], words[m[1]])
	}
	return missing
}

func (p *parser) pytest(line string) outcome {
	if m := pytestSummary.FindStringSubmatch(line); m != nil {
		return p.note(m[2], words[m[1]])
	}
	if m := pytestProgress.FindStringSubmatch(line); m != nil {
		return p.note(m[1], words[m[2]])
	}
	return missing
}

func (p *parser) cargo(line string) outcome {
	if m := cargoBinary.FindStringSubmatch(line); m != nil {
		p.binary = m[1] + m[2]
	} else if m := cargoLine.FindStringSubmatch(line); m != nil {
		return p.note(p.binary+"::"+m[1], words[m[2]])
	} else if m := cargoOverflow.FindStringSubmatch(line); m != nil {
		return p.note(p.binary+"::"+m[1], failed)
	}
	return missing
}

func (p *parser) tap(line string) outcome {
	if m := tapLine.FindStringSubmatch(line); m != nil {
		return p.script(strings.NewReplacer(`\#`, "#", `\\`, `\`).Replace(m[2]), words[m[1]], m[3] != "")
	}
	return missing
}

// ticks reads Jest's verbose lines and those of Node's spec reporter.
func (p *parser) ticks(line string) outcome {
	p.recap = p.recap || line == "✖ failing tests:"
	if m := tickLine.FindStringSubmatch(line); m != nil && !p.recap {
		return p.script(m[2], words[m[1]], m[3] != "")
	}
	return missing
}

// script notes a JavaScript test. A runner names a file in place of its tests if it has none, or could not load it.
func (p *parser) script(name string, o outcome, isSkipped bool) outcome {
	switch {
	case isSkipped:
		return p.noteAnother(name, skipped)
	case !scriptFile.MatchString(name):
		return p.noteAnother(name, o)
	case o == failed:
		return p.note(name, broken)
	}
	return o
}

func (p *parser) unittest(text string) {
	// Before Python 3.11 the brackets hold only the class.
	name := func(m []string) string { return strings.TrimSuffix(m[2], "."+m[1]) + "." + m[1] }
	for _, m := range unittestProgress.FindAllStringSubmatch(text, -1) {
		p.note(name(m), words[m[3]])
	}
	for _, m := range unittestSummary.FindAllStringSubmatch(text, -1) {
		if strings.HasPrefix(m[2], "unittest.loader.") || strings.HasPrefix(m[1], "setUp") {
			p.note(name(m), broken)
		} else {
			p.note(name(m), failed)
		}
	}
}
