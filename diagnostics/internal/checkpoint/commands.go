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
	maxCommits, commitBytes               = 8, 120
	maxFailures, commandBytes, errorBytes = 5, 160, 200
	// maxFollowed bounds the failed commands that a later success can still clear.
	maxFollowed = 64
	// freshCalls is for how many calls a failed command stays an issue, and freshCheckCalls a test or a build.
	// Agents mostly get round a failure with a different command.
	freshCalls, freshCheckCalls = 15, 40
	// maxRecognised is how much of a command is searched for a test runner, and maxVerdict how much of its output's end
	// for a failure.
	maxRecognised, maxVerdict = 1000, 4096
)

const (
	commandStart = `(?:^|[;&(\n]\s*)(?:\w+=\S*\s+|(?:timeout \S+|time|env|npx|bunx|uv run|poetry run|bundle exec|pnpm exec|python3? -m)\s+)*(?:\S*/)?`
	taskRunner   = `(?:npm|pnpm|yarn|bun|deno|make|just|mise|task|go|cargo|dotnet|swift|mix|mvnw?|gradlew?|bazel|zig)(?: run| --?[\w-]+)* `
)

var (
	testRunner  = lazy.MustCompile(commandStart + `(` + taskRunner + `(?:test|nextest)|pytest|unittest|jest|vitest|rspec|phpunit|ctest|tox|gotestsum|playwright test)\b`)
	buildRunner = lazy.MustCompile(commandStart + `(` + taskRunner + `(?:build|lint|vet|check|clippy|typecheck)|tsc|eslint|ruff|mypy|golangci-lint)\b`)
	// failedTests finds a failure whose exit code a pipe has swallowed.
	failedTests  = lazy.MustCompile(`(?m)^(?:--- )?FAIL\b|\b[1-9]\d* (?:failed|failing)\b|test result: FAILED`)
	errorLine    = lazy.MustCompile(`(?i)error|fail|fatal|panic|denied|not found|no such|cannot|undefined|:\d+:\d+: `)
	leadingChdir = lazy.MustCompile(`^cd\s+\S+\s*(?:&&|;)\s*`)
	gitCommit    = lazy.MustCompile(`(?:^|[;&\n]\s*)git (?:-[cC] \S+ )*commit\b`)
	// scratchRepository finds an experiment, whose commits are not the project's.
	scratchRepository = lazy.MustCompile(`\bmktemp\b|(?s:\bcd /tmp\b.*\bgit init\b)`)
	committed         = lazy.MustCompile(`(?m)^\[[^\]\n]+ ([0-9a-f]{7,40})\] (.+)$`)
	message           = lazy.MustCompile(`(?s)commit\b.*? -[a-z]*m\s*["'](?:\$\(cat <<\S+\s+)?([^\n"]+)`)
)

// run is a finished command. Its text is raw.
type run struct {
	command, output string
	// runner names the test or build tool, if it is one.
	runner string
	failed bool
	at     time.Time
	// calls is how many calls the session had made by then.
	calls int
}

type commit struct {
	text redact.Text
	at   time.Time
}

// ran takes in a command's result, and reports whether it made a commit.
func (d *deeds) ran(command string, own bool, step *session.Step) bool {
	r := run{command: leadingChdir.ReplaceAllString(command, ""), failed: step.Outcome == transcript.Failed, at: step.Time, calls: d.calls}
	start, _, _ := strings.Cut(r.command[:min(len(r.command), maxRecognised)], "<<")
	test := testRunner.FindStringSubmatch(start)
	if test != nil {
		r.runner, r.failed = test[1], r.failed || failedTests.MatchString(step.Text[max(len(step.Text)-maxVerdict, 0):])
	} else if build := buildRunner.FindStringSubmatch(start); build != nil {
		r.runner = build[1]
	}
	if r.failed {
		r.output = strings.Clone(head(step.Text))
	}
	if test != nil && !r.at.Before(d.lastTest.at) {
		d.lastTest = r
	}
	if own {
		d.failures.remove(func(earlier run) bool { return earlier.command == r.command || !r.failed && r.covers(earlier) })
		if r.failed {
			d.failures.push(r, maxFollowed)
		}
	}
	return strings.Contains(command, "commit") && gitCommit.MatchString(command) && !scratchRepository.MatchString(command) && d.commit(command, step)
}

// covers reports whether a run makes an earlier failure old news. Agents seldom type a test command the same way twice,
// so any run of the same tool does.
func (r run) covers(earlier run) bool { return r.runner != "" && r.runner == earlier.runner }

// commit believes git's own line, or else a command that succeeded quietly.
func (d *deeds) commit(command string, step *session.Step) bool {
	var text redact.Text
	if m := committed.FindStringSubmatch(d.read(step.Text)); m != nil {
		text = redact.Sprintf("Commit %s: %s", d.span(m[1], commitBytes), d.line(m[2], commitBytes))
	} else if m := message.FindStringSubmatch(d.read(command)); m != nil && step.Outcome == transcript.Succeeded {
		text = redact.Sprintf("Commit: %s", d.line(strings.TrimSuffix(m[1], "'"), commitBytes))
	} else {
		return false
	}
	// Sub-agents are read after the session, so the order of arrival is not that of time.
	d.commits.push(commit{text, step.Time}, maxCommits+1)
	slices.SortStableFunc(d.commits.entries, func(a, b commit) int { return a.at.Compare(b.at) })
	return true
}

func (d *deeds) completed() Section {
	var commits []redact.Text
	for _, c := range d.commits.entries {
		commits = append(commits, c.text)
	}
	section := newest(commits, maxCommits)
	section.LeftOut += d.commits.dropped
	if test := d.lastTest; test.command != "" {
		item := redact.Sprintf("Last test run: %s passed.", d.span(d.read(test.command), commandBytes))
		if test.failed {
			item = redact.Sprintf("Last test run: %s failed.", d.span(d.read(test.command), commandBytes))
		}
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
