package record

import (
	"bytes"
	"slices"
)

// These mark a line whose failure words are only a name: that of a test which passed or is about to run, of a command
// that is echoed, or of a systemd unit.
var (
	passingStarts = []string{
		"✓", "✔", "√", "▶", "ok ", "PASS ", "PASS:", "PASSED ", "[PASS", "--- PASS", "--- SKIP", "=== RUN", "=== PAUSE", "=== CONT", "=== NAME",
		"[ RUN ", "[       OK ]", "[  OK  ]", "# Subtest:", "SKIPPED ", "XFAIL ",
	}
	echoStarts  = []string{"+ ", "++ ", "$ "}
	benignEnds  = []string{"... ok", "... ignored", "... expected failure", "(ignored)"}
	benignParts = []string{" PASSED", " SKIPPED", " XFAIL", "... skipped", "   Passed ", ") CMD (", "' passed (", "' started at "}
	unitStarts  = []string{"Starting ", "Started ", "Finished ", "Stopping ", "Stopped ", "Condition check ", "Listening on ", "Closed "}
)

func startsWithAny(b []byte, starts []string) bool {
	return slices.ContainsFunc(starts, func(s string) bool { return has(b, 0, s) })
}

// isPassingTest reports whether a line opens with a test runner's mark of success. "ok=3" and "ok - " are results too.
func isPassingTest(text []byte) bool { return startsWithAny(text, passingStarts) }

// isBenign reports whether a record with failure words tells of no failure.
func isBenign(rec *Record) bool {
	message := rec.Message
	if string(rec.Program) == "systemd" && (startsWithAny(message, unitStarts) || bytes.Contains(message, []byte(" was skipped because "))) {
		return true
	}
	if isPassingTest(message) || startsWithAny(message, echoStarts) {
		return true
	}
	if slices.ContainsFunc(benignEnds, func(s string) bool { return has(message, len(message)-len(s), s) }) {
		return true
	}
	return slices.ContainsFunc(benignParts, func(s string) bool { return bytes.Contains(message, []byte(s)) }) &&
		!bytes.Contains(message, []byte(" FAILED")) // a tally of both
}
