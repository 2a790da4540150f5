package checkpoint

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	// maxRecognised is how much of a command is searched for a runner. maxVerdict is how much of its output's end is
	// searched for a summary, and maxOutput how much of it for a single test's failure.
	maxRecognised, maxVerdict, maxOutput = 1000, 4096, 1 << 20

	commandStart = `(?:^|[;&(\n]\s*)(?:\w+=\S*\s+|(?:timeout \S+|time|env|npx|bunx|uv run|poetry run|bundle exec|pnpm exec|python3? -m)\s+)*(?:\S*/)?`
	taskRunner   = `(?:npm|pnpm|yarn|bun|deno|make|just|mise|task|go|cargo|dotnet|swift|mix|mvnw?|gradlew?|bazel|zig)(?: run| --?[\w-]+)* `
	// lineStart allows for the name that a task runner puts before each line.
	lineStart = `(?m)^(?:\[[\w:-]+\] )?\s*`
)

var (
	quotedText = lazy.MustCompile(`(?s)\\.|"(?:[^"\\]|\\.)*"|'[^']*'|(?:^|\s)#[^\n]*`)
	// testRunner gives the runner, the rest of its task's name, and its arguments.
	testRunner = lazy.MustCompile(commandStart +
		`(` + taskRunner + `(?:test|nextest)|pytest|unittest|jest|vitest|rspec|phpunit|ctest|tox|gotestsum|playwright test)\b(\S*?)((?:\s[^;&|\n]*)?)(?:[;&|\n)]|$)`)
	buildRunner = lazy.MustCompile(commandStart + `(` + taskRunner + `(?:build|lint|vet|check|clippy|typecheck)|tsc|eslint|ruff|mypy|golangci-lint)\b`)
	// choreTask and choreFlag find what only prepares, lists or clears up after tests.
	choreTask = lazy.MustCompile(`(?i)[:_-](?:tear-?down|down|up|clean(?:-?up)?|set-?up|stop|start|reset|install|prepare|build|compile)$`)
	choreFlag = lazy.MustCompile(`\s(?:--?(?:help|version|list|listTests|collect-only|no-run|clearCache)|-h)(?:\s|$)`)

	// failedTest is a line that only a failing run prints, and failedSummary one that says so at a run's end.
	failedTest    = lazy.MustCompile(lineStart + `(?:--- FAIL: |FAIL\s|FAILED[ (]|not ok \d|test \S+ \.\.\. FAILED)`)
	failedSummary = lazy.MustCompile(lineStart + `(?:FAIL$|panic: |# fail [1-9]|[1-9]\d* fail$|ERROR task failed|npm (?:ERR!|error)|ELIFECYCLE)|` +
		`\b[1-9]\d* (?:failed|failing|failures?|errors? in \d)|\bFail(?:ures|ed): +[1-9]|test result: FAILED|BUILD FAIL|\*\*\* .*Error \d|could not compile`)
	passedSummary = lazy.MustCompile(lineStart + `(?:ok\s|PASS\b|OK\b|# fail 0)|\b\d+ pass(?:ed|ing)?\b|\b0 failures|Passed!|BUILD SUCCESS`)
	// hiddenExit finds what comes after a command and takes the place of its exit code, and cutOutput what drops its end.
	hiddenExit   = lazy.MustCompile(`[|;\n]\s*\S`)
	cutOutput    = lazy.MustCompile(`\|\s*head\b`)
	stillRunning = lazy.MustCompile(`^(?:Command|Process|Script) running (?:in|with) `)
)

// unquoted returns a command's start without its quoted texts, comments and here-document, in which nothing is run.
func unquoted(command string) string {
	bare, _, _ := strings.Cut(quotedText.ReplaceAllString(command, " "), "<<")
	return bare[:min(len(bare), maxRecognised)]
}

// recognise finds the test or build tool that a run's command starts, and judges a test run by its output too.
func (r *run) recognise(output string) {
	command := unquoted(r.command)
	for from := 0; ; {
		m := testRunner.FindStringSubmatchIndex(command[from:])
		if m == nil {
			break
		}
		text := command[from:]
		runner, task, arguments := text[m[2]:m[3]], text[m[4]:m[5]], text[m[6]:m[7]]
		compiles := runner == "go test" && strings.Contains(arguments+" ", " -c ")
		if !choreTask.MatchString(task) && !choreFlag.MatchString(arguments) && !compiles {
			r.runner, r.test = runner, true
			r.judge(text[m[7]:], output)
			return
		}
		from += m[7]
	}
	if build := buildRunner.FindStringSubmatch(command); build != nil {
		r.runner = build[1]
	}
}

// judge reads a test run's output. After is the rest of its command line.
func (r *run) judge(after, output string) {
	end := output[max(len(output)-maxVerdict, 0):]
	hidden := hiddenExit.MatchString(after)
	r.failed = r.failed || failedTest.MatchString(end) || failedSummary.MatchString(end) || hidden && failedTest.MatchString(output[:min(len(output), maxOutput)])
	r.unsure = !r.failed && (stillRunning.MatchString(output) || hidden && (cutOutput.MatchString(after) || !passedSummary.MatchString(end)))
}
