package verify

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// outcome is how a test ended. When several tests go by one name, the greatest counts.
type outcome int

const (
	missing outcome = iota
	skipped
	passed
	// broken is a test, file or package that could not be built, imported or set up.
	broken
	failed
)

var verbs = map[outcome]redact.Text{
	missing: redact.Const("does not run"),
	skipped: redact.Const("is skipped"),
	passed:  redact.Const("passes"),
	broken:  redact.Const("does not build or load"),
	failed:  redact.Const("fails"),
}

func (o outcome) isBad() bool { return o == broken || o == failed }

// wholeCommand stands in for a test where the output names none, or none that explains a failure.
const wholeCommand = "(the test command)"

// results are a run of a test command.
type results struct {
	run
	tests map[string]outcome
	// named says that the output named a test, file or package.
	named bool
	// text is the output for a reader, without the lines of tests that passed.
	text string
	// printed holds what each failing test printed, if the runner keeps that apart.
	printed map[string][]byte
}

func (p *project) runTests(ctx context.Context, files *variant, args []string) (results, error) {
	r, err := p.runOn(ctx, files, slices.Concat(p.cfg.TestWrapper, args))
	return parseResults(r), err
}

func (r results) names() []string { return slices.Sorted(maps.Keys(r.tests)) }

func (r results) has(o outcome) bool { return slices.Contains(slices.Collect(maps.Values(r.tests)), o) }

func (r results) clean() bool { return !r.has(broken) && !r.has(failed) }

// unbuilt matches what compilers, interpreters and shells say of code that they cannot start.
var unbuilt = lazy.MustCompile(`(?im)syntax ?error|IndentationError|ImportError|ModuleNotFoundError|cannot find (module|symbol)|` +
	`\[(build|setup) failed\]|could not compile|compilation (error|failed)|undefined reference|^\S+:\d+:\d+: (fatal )?error`)

// outcomeOf is how the named test of that file ended. With byExitCode, output that names no test is judged as a whole.
func (r results) outcomeOf(name, file string, byExitCode bool) outcome {
	if !r.named && byExitCode {
		const cannotExecute, notFound = 126, 127
		if r.succeeded() {
			return passed
		} else if r.ExitCode == cannotExecute || r.ExitCode == notFound || unbuilt.MatchString(r.text) {
			return broken
		}
		return failed
	}
	got := r.find(name)
	if got == failed && lacksName(r.text, file) {
		return broken
	}
	if got == missing && (r.has(broken) || unbuilt.MatchString(r.text)) {
		return broken
	}
	return got
}

var (
	qualifiers = strings.NewReplacer("::", ".", " > ", ".", " › ", ".")
	// parameters matches a test's parameters, or the mark of a name that is used again.
	parameters = lazy.MustCompile(`((\(.*\))?\[.*\]| #\d+)$`)
)

// find takes the tests with exactly that name, else those that have it after a file, class or suite, else after a word.
func (r results) find(name string) outcome {
	name = qualifiers.Replace(name)
	for _, before := range []string{"\n", ".", " "} {
		got := missing
		for full, outcome := range r.tests {
			full = "\n" + qualifiers.Replace(full)
			if strings.HasSuffix(full, before+name) || strings.HasSuffix(parameters.ReplaceAllString(full, ""), before+name) {
				got = max(got, outcome)
			}
		}
		if got != missing {
			return got
		}
	}
	return missing
}

var (
	pythonFrame   = lazy.MustCompile(`^\s*File "(.+)", line \d+|^(\S+\.py):\d+: in `)
	pythonUnknown = lazy.MustCompile(`^(?:E\s+)?(?:ImportError|ModuleNotFoundError|NameError|AttributeError: module )`)
	// A JavaScript error comes before its frames, and the first of them is where it was thrown.
	scriptUnknown = lazy.MustCompile(`(?s)(?:is not (?:defined|a function|a constructor)|Cannot find module).*?([^\s(]+):\d+:\d+`)
)

// lacksName reports whether the test's own file used a name or module that does not exist. That is a build error which
// a dynamic language finds late; the same error in the project's code is a real fault.
func lacksName(output, file string) bool {
	frame := ""
	for line := range strings.Lines(output) {
		if m := pythonFrame.FindStringSubmatch(line); m != nil {
			frame = m[1] + m[2]
		} else if pythonUnknown.MatchString(line) && path.Base(frame) == path.Base(file) {
			return true
		}
	}
	return slices.ContainsFunc(scriptUnknown.FindAllStringSubmatch(output, -1), func(m []string) bool {
		return path.Base(m[1]) == path.Base(file)
	})
}
