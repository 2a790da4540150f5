package record

import (
	"bytes"
	"slices"
	"strings"
)

// These mark a line whose failure words are only a name: that of a test which passed or is about to run, of a command
// that is echoed, or of a systemd unit.
var (
	passingStarts = []string{
		"✓", "✔", "√", "▶", "ok ", "PASS ", "PASS:", "PASSED ", "[PASS", "--- PASS", "--- SKIP", "=== RUN", "=== PAUSE", "=== CONT", "=== NAME",
		"[ RUN ", "[       OK ]", "[  OK  ]", "# Subtest:", "SKIPPED ", "XFAIL ",
	}
	echoStarts = []string{"+ ", "++ ", "$ "}
	benignEnds = []string{"... ok", "... ignored", "... expected failure", "(ignored)"}
	unitStarts = []string{"Starting ", "Started ", "Finished ", "Stopping ", "Stopped ", "Condition check ", "Listening on ", "Closed "}
	// settings say what is to happen after a failure, as among a kernel's, a mount's or a compiler's options. A # is a digit.
	settings = []string{"errors=remount-ro", "errors=continue", "errors=panic", "oops=panic", "panic=abort", "panic=unwind", "panic=-#", "panic=#"}
	// benignParts may stand anywhere. They are listed under the word that the search for failure words finds them by.
	benignParts = map[string][]string{
		"passed":  {" PASSED", "   Passed ", "' passed ("},
		"skipped": {" SKIPPED", "... skipped"},
		"xfail":   {" XFAIL"},
		"started": {"' started at "},
	}
)

func startsWithAny(b []byte, starts []string) bool {
	first := peek(b, 0)
	for _, s := range starts {
		if s[0] == first && has(b, 0, s) {
			return true
		}
	}
	return false
}

// isPassingTest reports whether a line opens with a test runner's mark of success. "ok=3" and "ok - " are results too.
func isPassingTest(text []byte) bool { return startsWithAny(text, passingStarts) }

// isBenign reports whether a message's start or end shows that its failure words tell of no failure.
func isBenign(message []byte) bool {
	if isPassingTest(message) || startsWithAny(message, echoStarts) || message[0] == '(' && bytes.Contains(message, []byte(") CMD (")) {
		return true
	}
	last := message[len(message)-1]
	return slices.ContainsFunc(benignEnds, func(s string) bool { return s[len(s)-1] == last && has(message, len(message)-len(s), s) })
}

// inSetting reports whether the word at b[start] is the name or the value of one of the settings.
func inSetting(b []byte, start int) bool {
	if peek(b, start-1) == '=' {
		_, start = wordBefore(b, start-1)
	}
	return slices.ContainsFunc(settings, func(setting string) bool {
		text, numbered := strings.CutSuffix(setting, "#")
		return has(b, start, text) && (!numbered || isDigit(peek(b, start+len(text))))
	})
}

// isUnitNotice reports whether systemd only names a unit, whose description may hold any word.
func isUnitNotice(rec *Record) bool {
	return string(rec.Program) == "systemd" &&
		(startsWithAny(rec.Message, unitStarts) || bytes.Contains(rec.Message, []byte(" was skipped because ")))
}
