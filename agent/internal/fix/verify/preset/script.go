package preset

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// scriptHead gives a command what a package manager would.
const scriptHead = `export PATH="$PWD/node_modules/.bin:$PATH" npm_lifecycle_event=test` + "\n"

// maxScriptDepth is how far one script is followed into another.
const maxScriptDepth = 5

var (
	shellToken = lazy.MustCompile(`&&|\|\||[;|]|(?:[^\s'";|&\\]|&[^&\s]|\\.|'[^']*'|"(?:\\.|[^"\\])*")+`)
	scriptCall = lazy.MustCompile(`^(?:npm|pnpm|yarn)(?: -s| --silent)?(?: run(?:-script)?)?(?: -s| --silent)? ([\w:.-]+)(?: -s| --silent)?$`)
	// staticCheck matches a command that reads the code and does not run it.
	staticCheck = lazy.MustCompile(`(?i)lint|prettier|biome|format|check|noEmit|\b(xo|standard|tsd|attw|types?|typings?|typescript|fmt)\b`)
	// sideStep matches a command that can only fail here, because it reads the coverage, which is off, or asks a registry.
	sideStep = lazy.MustCompile(`codecov|coveralls|coverage-badge|\b(nyc|c8|istanbul) (report|check-coverage)\b|\b(npm|pnpm|yarn)\S* audit\b|^(npx )?aud\b`)
	// switchFlag matches the runners' flags that take no value, so that a word after one is a path.
	switchFlag = lazy.MustCompile(`^--?(.*=.*|recursive|check-leaks|exit|parallel|colors?|verbose|ci|runInBand|i|forceExit|silent|typecheck|no-.*|)$`)
)

// testScript is a package's test script, taken apart at its runner. Flags that are added to a compound script would go to
// its last command, and a linter's complaint in it would stop the tests or stand for them.
type testScript struct {
	runner nodeRunner
	// start is the runner's command up to the word that names it, and rest is what follows that.
	start, rest string
	// before and after are the other commands, such as a build, except for the checks, which belong with the linter.
	before, after, checks []string
}

// parseScript reports whether the named script starts a known runner, itself or through others.
func parseScript(scripts map[string]string, name string) (s testScript, found bool) {
	for _, command := range commandsOf(scripts, name, maxScriptDepth) {
		runner, end := runnerIn(command)
		switch {
		case end > 0 && !found:
			found = true
			s.runner, s.start, s.rest = runner, command[:end], command[end:]
			for runner.replaced != nil && runner.replaced.MatchString(s.rest) {
				s.rest = runner.replaced.ReplaceAllString(s.rest, " ")
			}
		case end == 0 && isSideStep(scripts, command, maxScriptDepth):
		case end == 0 && isCheck(command):
			s.checks = append(s.checks, command)
		case found:
			s.after = append(s.after, command)
		default:
			s.before = append(s.before, command)
		}
	}
	return s, found
}

// withoutChecks parts a test script that starts no known runner into its tests and its checks, and drops its side steps.
// ok is false if the script is better run as it is, because it has neither of those, or nothing else.
func withoutChecks(scripts map[string]string) (tests, checks []string, ok bool) {
	all := commandsOf(scripts, "test", 0)
	for _, command := range all {
		switch {
		case isSideStep(scripts, command, maxScriptDepth):
		case isCheck(command):
			checks = append(checks, command)
		default:
			tests = append(tests, command)
		}
	}
	isTest := func(command string) bool { return slices.Contains(tests, command) }
	return tests, checks, len(tests) < len(all) && slices.ContainsFunc(splitCommands(scripts["test"]), isTest)
}

func isCheck(command string) bool {
	return staticCheck.MatchString(command) && !strings.Contains(command, "build")
}

// isSideStep reports whether a command does nothing but what sideStep matches, itself or through the script that it calls.
func isSideStep(scripts map[string]string, command string, depth int) bool {
	inner := splitCommands(scripts[scriptCalled(command)])
	if len(inner) == 0 || depth == 0 {
		return sideStep.MatchString(command)
	}
	return !slices.ContainsFunc(inner, func(command string) bool { return !isSideStep(scripts, command, depth-1) })
}

// commandsOf returns a script's commands with those of its pre and post scripts. A script that leads to a runner stands in
// place of its call.
func commandsOf(scripts map[string]string, name string, depth int) (commands []string) {
	for _, script := range []string{scripts["pre"+name], scripts[name], scripts["post"+name]} {
		for _, command := range splitCommands(script) {
			var inner []string
			if called := scriptCalled(command); called != "" && depth > 0 {
				inner = commandsOf(scripts, called, depth-1)
			}
			if !slices.ContainsFunc(inner, startsRunner) {
				inner = []string{command}
			}
			commands = append(commands, inner...)
		}
	}
	return commands
}

func scriptCalled(command string) string {
	if m := scriptCall.FindStringSubmatch(command); m != nil {
		return m[1]
	}
	return ""
}

// splitCommands parts a script at && and at semicolons. One with brackets or a condition stays whole.
func splitCommands(script string) (commands []string) {
	start, nested := 0, false
	for _, at := range shellToken.FindAllStringSubmatchIndex(script, -1) {
		token := script[at[0]:at[1]]
		nested = nested || token[0] == '(' || token == "{" || token == "if" || token == "for"
		if !nested && (token == "&&" || token == ";") {
			commands = append(commands, strings.TrimSpace(script[start:at[0]]))
			start = at[1]
		}
	}
	commands = append(commands, strings.TrimSpace(script[start:]))
	return slices.DeleteFunc(commands, func(command string) bool { return command == "" })
}

// runnerIn returns the runner that a simple command starts, and where its word ends. That is 0 if there is none.
func runnerIn(command string) (runner nodeRunner, end int) {
	for _, at := range shellToken.FindAllStringSubmatchIndex(command, -1) {
		token := command[at[0]:at[1]]
		if strings.ContainsAny(token[:1], "|;&") {
			return nodeRunner{}, 0
		}
		for _, row := range nodeRunners {
			if end == 0 && row.word.MatchString(token) {
				runner, end = row, at[1]
			}
		}
	}
	return runner, end
}

func startsRunner(command string) bool {
	_, end := runnerIn(command)
	return end > 0
}

// suite returns the shell script that runs every test.
func (s testScript) suite() string {
	return s.around(s.rest, s.after)
}

// forFiles returns the shell script that runs the tests of the files in its arguments, and not the script's own paths.
func (s testScript) forFiles() string {
	var kept []string
	takesValue := false
	for _, word := range shellToken.FindAllString(s.rest, -1) {
		isFlag := strings.HasPrefix(word, "-")
		if isFlag && word != "--" || takesValue {
			kept = append(kept, word)
		}
		takesValue = isFlag && !switchFlag.MatchString(word)
	}
	return s.around(" "+strings.Join(append(kept, s.runner.byPath, `"$@"`), " "), nil)
}

func (s testScript) around(arguments string, after []string) string {
	command := strings.Join(slices.Concat(s.before, []string{s.start + " " + s.runner.flags + arguments}), " && ")
	if after != nil {
		// They run even if a test fails, or their own tests would seem to have gone.
		command += "\nfirst=$?\n" + strings.Join(after, " && ") + " && (exit $first)"
	}
	return scriptHead + s.runner.prelude + reporting(command, "cat "+nodeReport)
}
