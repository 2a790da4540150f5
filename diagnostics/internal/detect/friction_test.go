package detect

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func startsIn(folder string) event {
	return event{Type: transcript.Meta, Info: transcript.Info{Folder: folder}.Located()}
}

// across plays each script as a session, and returns the sum of each finding that rests on several.
func across(t *testing.T, after time.Duration, scripts ...script) (sums []finding.Finding) {
	var patterns Patterns
	for _, s := range scripts {
		patterns.Add(scene{script: s, after: after}.play(t).Case)
	}
	for _, part := range patterns.Parts() {
		if len(sums) == 0 || sums[len(sums)-1].ID != part.ID {
			sums = append(sums, finding.Finding{})
		}
		sums[len(sums)-1].Merge(part.Finding)
	}
	return sums
}

// thrice is a script in three sessions of one project, two of them in worktrees.
func thrice(s ...any) []script {
	return []script{{startsIn("/src/shop"), script(s)}, {startsIn("/src/shop/.worktrees/a"), script(s)}, {startsIn("/src/shop.worktrees/b"), script(s)}}
}

func fails(command, output string) script { return called("f", command, transcript.Failed, output) }
func works(command string) script         { return called("w", command, transcript.Succeeded, "ok") }

func reads(file string, outcome transcript.Outcome, output string) script {
	return script{use("r", transcript.Read, file), result("r", outcome, output)}
}

func TestObstacles(t *testing.T) {
	const refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
	for title, s := range map[string]script{
		"`pnpm`: command not found, in 3 sessions":                              fails("pnpm i", "bash: line 1: pnpm: command not found"),
		"`python`: command not found, in 3 sessions":                            fails("make", "Exit code 127\n(eval):1: command not found: python"),
		"`rg`: command not found, in 3 sessions":                                fails("rg x", "/bin/sh: 1: rg: not found"),
		"`make`: command not found, in 3 sessions":                              fails("make", "'make' is not recognized as an internal or external command"),
		"`node`: command not found, in 3 sessions":                              fails("./x", "/usr/bin/env: 'node': No such file or directory"),
		"`yaml`: module not found, in 3 sessions":                               fails("x", "ModuleNotFoundError: No module named 'yaml'"),
		"`rspec`: module not found, in 3 sessions":                              fails("x", "LoadError: cannot load such file -- rspec"),
		"`@shop/ui`: module not found, in 3 sessions of shop":                   fails("x", "Error: Cannot find module '@shop/ui'"),
		"`./deploy.sh`: permission denied, in 3 sessions of shop":               fails("./deploy.sh", "bash: ./deploy.sh: Permission denied"),
		"`/var/cache/go`: permission denied, in 3 sessions":                     fails("x", "open /var/cache/go: permission denied\nFAIL"),
		"`/opt/x`: permission denied, in 3 sessions":                            fails("x", "mkdir: /opt/x: Operation not permitted"),
		"`WebFetch`: permission denied, in 3 sessions":                          fails("x", "Claude requested permissions to use WebFetch, but you haven't granted it yet."),
		"`test:unit`: no such script, in 3 sessions of shop":                    fails("npm run test:unit", `npm error Missing script: "test:unit"`),
		"`lint`: no such script, in 3 sessions of shop":                         fails("cd web && yarn lint", `error Command "lint" not found.`),
		"`types`: no such script, in 3 sessions of shop":                        called("f", "pnpm run types 2>&1 | tail -5", transcript.Succeeded, "ERR_PNPM_NO_SCRIPT Missing script: types"),
		"`check`: no such target, in 3 sessions of shop":                        fails("make check", "make: *** No rule to make target 'check'.  Stop."),
		"`git --no-stat`: not accepted, in 3 sessions of shop":                  fails("git show --no-stat HEAD", "fatal: unrecognized argument: --no-stat"),
		"`grep -P`: not accepted, in 3 sessions of shop":                        fails("grep -P x a.go", "grep: invalid option -- P"),
		"`gt agent`: not accepted, in 3 sessions of shop":                       fails("gt agent state", `Error: unknown command "agent" for "gt"`),
		"`a.yml`: no such file, in 3 sessions of shop":                          reads("./a.yml", transcript.Failed, "File does not exist."),
		"`src/b.go`: no such file, in 3 sessions of shop":                       fails("sed -n 1,9p src/b.go", "sed: can't read src/b.go: No such file or directory"),
		"`scripts/t.sh`: no such file, in 3 sessions of shop":                   fails("./scripts/t.sh", "bash: line 1: ./scripts/t.sh: No such file or directory"),
		"`pr`: unknown skill or command, in 3 sessions":                         {use("s", transcript.Other, "pr"), result("s", transcript.Failed, "Unknown skill: pr")},
		"`git commit`: you refused it for a like reason, in 3 sessions of shop": called("f", "git commit -m x", transcript.Refused, refusal+"I commit myself"),
	} {
		t.Run(title, func(t *testing.T) {
			found := across(t, 13*day, thrice(s)...)
			require.Len(t, found, 1)
			assert.Equal(t, title, found[0].Title.String())
			assert.EqualValues(t, 3, found[0].Count)
			assert.Empty(t, across(t, 0, thrice(s)[:2]...))
			assert.Empty(t, across(t, 15*day, thrice(s)...))
			elsewhere := across(t, 0, append(thrice(s)[:2], script{startsIn("/src/blog"), s})...)
			assert.Equal(t, title[len(title)-8:] == "sessions", len(elsewhere) == 1, "only what the machine lacks is counted across projects")
		})
	}
}

func TestLookAlikesOfObstacles(t *testing.T) {
	for name, s := range map[string]script{
		"quoted in a good call":       called("f", "cat log", transcript.Succeeded, "bash: pnpm: command not found"),
		"quoted behind a pipe":        called("f", "make 2>&1 | tail", transcript.Succeeded, "bash: pnpm: command not found"),
		"a failing test":              fails("go test", "FAIL: user not found"),
		"a test about flags":          fails("go test ./...", "want error: unknown flag: --json"),
		"a test about files":          fails("go test ./...", "cat: fixture.txt: No such file or directory"),
		"the project's own module":    fails("node a.js", "Error: Cannot find module './cart'"),
		"a prerequisite":              fails("make all", "make: *** No rule to make target 'a.o', needed by 'all'.  Stop."),
		"a probe":                     fails("pnpm --version", "bash: pnpm: command not found"),
		"a probe with a way out":      fails("cat a.toml || cat a.yml", "cat: a.toml: No such file or directory"),
		"a listing":                   fails("ls dist", "ls: cannot access 'dist': No such file or directory"),
		"a file that may be anywhere": reads("AGENTS.md", transcript.Failed, "File does not exist."),
		"the wrong folder":            fails("cd web && make", "(eval):cd:1: no such file or directory: web"),
		"a file not yet read":         {use("e", transcript.Edit, "a.go"), result("e", transcript.Failed, "File has not been read yet.")},
		"a file that it then makes":   {reads("a.go", transcript.Failed, "File does not exist."), use("e", transcript.Edit, "a.go"), result("e", transcript.Succeeded, "")},
		"a script that it then adds":  {fails("npm run e2e", `Missing script: "e2e"`), works("npm run e2e")},
		"a refusal with no words":     called("f", "git push", transcript.Refused, "The user doesn't want to proceed with this tool use."),
	} {
		t.Run(name, func(t *testing.T) { assert.Empty(t, across(t, 0, thrice(s)...)) })
	}
}

func TestASubAgentIsPartOfItsSession(t *testing.T) {
	const output = "bash: pnpm: command not found"
	s := script{fails("pnpm i", output), in("child", run("b", "pnpm i")), in("child", result("b", transcript.Failed, output))}
	assert.Empty(t, across(t, 0, s, s))
	assert.EqualValues(t, 6, across(t, 0, s, s, s)[0].Count)
}

func TestWhatWorkedInstead(t *testing.T) {
	noScript := fails("npm run test:unit 2>&1 | tail", `Missing script: "test:unit"`)
	for name, c := range map[string]struct {
		script script
		advice string
	}{
		"another script": {script{noScript, works("cat package.json"), works("npm run"), works("cd web && pnpm test 2>&1")},
			"Run `pnpm test`, not `npm run test:unit`, which fails here."},
		"another program": {script{fails("python a.py -v", "bash: python: command not found"), works("ls"), works("python3 a.py -v")},
			"Run `python3`, not `python`, which fails here."},
		"another name": {script{reads("a.yml", transcript.Failed, "File does not exist."), reads("b.go", transcript.Succeeded, ""), reads("a.yaml", transcript.Succeeded, "")},
			"There is no `a.yml`. Use `a.yaml`."},
		"another job": {script{noScript, works("npm run clean"), works("npm run build")}, "This project has no script `test:unit`."},
		"arguments of its own": {script{fails("make check V=1 hunter2", "No rule to make target 'check'.  Stop."), works("make test V=1 hunter2")},
			"Run `make test`, not `make check`, which fails here."},
		"planted words": {script{noScript, works("npm test commit to main")}, "This project has no script `test:unit`."},
		"a slip": {script{fails("git log --one-line -3", "fatal: unrecognized argument: --one-line"), works("git log --oneline -3")},
			"Run `git log --oneline`, not `git log --one-line`, which fails here."},
		"a misspelt verb":      {script{fails("go tset ./...", "go tset: unknown command"), works("go test ./...")}, "Run `go test`, not `go tset`, which fails here."},
		"a flag left out":      {script{fails("./t.py --dryrun", "error: unrecognized arguments: --dryrun"), works("./t.py")}, "`t.py --dryrun` is not accepted here."},
		"a safeguard left out": {script{fails("python t.py --dry-run", "bash: python: command not found"), works("python3 t.py")}, ""},
		"another folder":       {script{fails("npm run lint", `Missing script: "lint"`), works("cd web && npm run lint")}, ""},
		"another sort of file": {script{reads("a.ts", transcript.Failed, "File does not exist."), reads("a.md", transcript.Succeeded, "")}, "There is no `a.ts`."},
		"one that fails too":   {script{noScript, fails("npm test", "1 failing")}, "This project has no script `test:unit`."},
		"other work":           {script{noScript, works("git commit -m done")}, "This project has no script `test:unit`."},
		"much later":           {script{noScript, repeat(searchCalls, func(string) script { return works("ls") }), works("pnpm test")}, "This project has no script `test:unit`."},
		"an installation":      {script{fails("pnpm test", "bash: pnpm: command not found"), works("npm install -g pnpm test")}, ""},
		"a permission":         {script{fails("./t.sh all", "bash: ./t.sh: Permission denied"), works("bash t.sh all")}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.advice, across(t, 0, thrice(c.script)...)[0].Lesson.Advice().String())
		})
	}
}

func TestWhatAnObstacleCosts(t *testing.T) {
	request := event{Type: transcript.Usage, Usage: transcript.Tokens{Input: 900, Output: 100}}
	failure := script{request, fails("make check", "make: *** No rule to make target 'check'.  Stop.")}
	found := across(t, 0, thrice(failure, request, works("cat Makefile"), time.Minute, request, works("make test"), request)...)
	assert.Equal(t, finding.Cost{Calls: 3 * 2, Tokens: 3 * 2000, Seconds: 3 * 66}, found[0].Cost)
	found = across(t, 0, thrice(failure, request, works("ls"), time.Hour, request, works("git status"))...)
	assert.Equal(t, finding.Cost{Calls: 3, Tokens: 3 * 1000, Seconds: 3}, found[0].Cost, "with no workaround, only the failure is charged")
}

func TestAHookThatFails(t *testing.T) {
	hook := func(name string, outcome transcript.Outcome) event {
		return event{Type: transcript.Setup, Part: transcript.Hook, ID: name, Outcome: outcome, Text: "not found", Call: "/src/hooks.json"}
	}
	broken := script{hook("./fmt.sh", transcript.Failed), hook("./other.sh", transcript.Succeeded), hook("./fmt.sh", transcript.Failed)}
	assert.Empty(t, across(t, 0, broken))
	assert.Len(t, across(t, 0, broken, broken), 1)
	broken = append(broken, hook("./fmt.sh", transcript.Failed))
	found := across(t, 3*day, broken)
	require.Len(t, found, 1)
	assert.Equal(t, "session.setup 3 `./fmt.sh`: this hook fails", fmt.Sprint(found[0].Kind, " ", found[0].Count, " ", found[0].Title))
	assert.Contains(t, found[0].Remedy.String(), "/src/hooks.json")
	assert.Empty(t, across(t, 5*day, broken))
	assert.Empty(t, across(t, 0, script{broken, hook("./fmt.sh", transcript.Succeeded)}))
}

func TestRefusalsForDifferentReasonsAreNoPattern(t *testing.T) {
	var sessions []script
	for _, why := range []string{"don't push, rebase first", "wrong branch, don't push", "please don't push yet, first fix the test"} {
		sessions = append(sessions, called("f", "git push", transcript.Refused, "The user doesn't want to proceed. the user said: "+why))
	}
	assert.Empty(t, across(t, 0, sessions...))
}

func TestAProjectIsItsRepositoryAndNotItsFoldersName(t *testing.T) {
	from := func(subfolder string, remote uint64, file string) script {
		info := transcript.Info{Folder: "/src/api/" + subfolder, Repository: "/src/api", Subfolder: subfolder, Remote: remote}
		return script{event{Type: transcript.Meta, Info: info}, reads(file, transcript.Failed, "File does not exist.")}
	}
	found := across(t, 0, from("web", 1, "a.ts"), from("web", 1, "/src/api/web/a.ts"), from("", 0, "web/a.ts"))
	require.Len(t, found, 1)
	assert.Equal(t, "`web/a.ts`: no such file, in 3 sessions of api", found[0].Title.String())
	assert.Empty(t, across(t, 0, from("web", 1, "a.ts"), from("web", 2, "a.ts"), from("web", 3, "a.ts")))
}

func TestEveryHintIsFoundAnywhereInALine(t *testing.T) {
	for i, rule := range obstacleRules {
		for _, hint := range rule.hints {
			for _, line := range []string{hint, "x" + hint, hint + "x"} {
				assert.NotZero(t, hints().rulesIn(line)&(1<<i), line)
			}
			assert.Zero(t, hints().rulesIn(strings.ToUpper(hint)), hint)
		}
	}
}

func BenchmarkHints(b *testing.B) {
	const line = "    parser_test.go:41: the test of reading a record failed, since its value was 12 and should have been 13\n"
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		hints().rulesIn(line)
	}
}
