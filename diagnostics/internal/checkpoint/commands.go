package checkpoint

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	maxFailures, commandBytes, errorBytes = 5, 160, 200
	// maxFollowed bounds the failed commands that a later success can still clear.
	maxFollowed = 64
	// freshCalls is for how many calls a failed command stays an issue, and freshCheckCalls a test or a build.
	// Agents mostly get round a failure with a different command.
	freshCalls, freshCheckCalls = 15, 40
)

var (
	errorLine    = lazy.MustCompile(`(?i)error|fail|fatal|panic|denied|not found|no such|cannot|undefined|:\d+:\d+: `)
	leadingChdir = lazy.MustCompile(`^cd\s+\S+\s*(?:&&|;)\s*`)
)

// run is a finished command. Its text is raw.
type run struct {
	command, output string
	// runner names the test or build tool, if it is one.
	runner string
	// test says that it ran tests, and unsure that nothing shows how those went.
	test, failed, unsure bool
	at                   time.Time
	// calls is how many calls the session had made by then.
	calls int
}

// ran takes in a command's result, and reports whether it made a commit.
func (d *deeds) ran(command string, own bool, step *session.Step) bool {
	r := run{command: leadingChdir.ReplaceAllString(command, ""), failed: step.Outcome == transcript.Failed, at: step.Time, calls: d.calls}
	r.recognise(step.Text)
	if r.failed {
		r.output = strings.Clone(head(step.Text))
	}
	if r.test && !r.at.Before(d.lastTest.at) {
		d.lastTest = r
	}
	if own {
		d.failures.remove(func(earlier run) bool { return earlier.command == r.command || !r.failed && r.covers(earlier) })
		if r.failed {
			d.failures.push(r, maxFollowed)
		}
	}
	return d.commit(command, step)
}

// covers reports whether a run makes an earlier failure old news. Agents seldom type a test command the same way twice,
// so any run of the same tool does.
func (r run) covers(earlier run) bool { return r.runner != "" && r.runner == earlier.runner }

func (d *deeds) completed() Section {
	section := d.published()
	if test := d.lastTest; test.command != "" {
		outcome := redact.Const(" passed")
		switch {
		case test.failed:
			outcome = redact.Const(" failed")
		case test.unsure:
			outcome = redact.Const(", whose output does not show how it ended")
		}
		item := redact.Sprintf("Last test run: %s%s.", d.span(d.read(test.command), commandBytes), outcome)
		if n := d.editedSince(test.at); n > 0 {
			item = redact.Sprintf("%s Files edited since: %d.", item, n)
		}
		section.add(item)
	}
	return section
}

func (d *deeds) issues() Section {
	fresh := slices.DeleteFunc(slices.Clone(d.failures.entries), func(r run) bool {
		age := d.calls - r.calls
		return r.command != d.lastTest.command && (age > freshCheckCalls || r.runner == "" && age > freshCalls)
	})
	fresh = fresh[max(len(fresh)-maxFailures, 0):]
	section := Section{LeftOut: d.failures.dropped + len(d.failures.entries) - len(fresh)}
	for _, r := range fresh {
		item := redact.Sprintf("%s failed on its last run", d.span(d.read(r.command), commandBytes))
		if since := d.calls - r.calls; since > 1 {
			item = redact.Sprintf("%s, %d calls before the end", item, since)
		}
		if line := telling(d.read(r.output)); line != "" {
			item = redact.Sprintf("%s: %s", item, d.span(line, errorBytes))
		}
		section.add(item)
	}
	return section
}

// telling returns the line of a command's output that best says what went wrong: the first that names an error, or
// else the last.
func telling(output string) string {
	first, last := "", ""
	for line := range strings.Lines(output) {
		if line = strings.TrimSpace(line); !strings.ContainsFunc(line, unicode.IsLetter) {
			continue
		}
		if last = line; first == "" && errorLine.MatchString(line) && !says(line, notErrors) {
			first = line
		}
	}
	return cmp.Or(first, last)
}

var notErrors = []string{"exit code", "=== run", "--- pass", " ok ", " 0 failed"}
