package verify

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxTried is how many of a change's tests are tried in turn, where test_one runs one at a time.
const maxTried = 10

// regression is the test that must fail without the fix and pass with it. Where the trial names none, it is whichever tests
// of the changed files do so on every run.
type regression struct {
	Trial
	args []string
	// witnesses are the tests that have ended as wanted on every run so far. It is nil before the first.
	witnesses []string
}

// candidates returns the commands that may run the new test, the narrowest first. The last resort is the whole suite,
// since a changed file may be data that any test reads.
func (p *prover) candidates(trial Trial) [][]string {
	if trial.TestName != "" && p.TestOne != nil {
		if args := p.TestOne([]string{trial.TestName}, []string{trial.TestFile}); args != nil {
			return [][]string{args}
		}
	}
	if trial.TestName != "" || p.TestOne == nil {
		return [][]string{p.Test}
	}
	var all [][]string
	var names []string
	files := slices.Sorted(maps.Keys(trial.TestOnly))
	for _, file := range files {
		touched := change.TouchedTests(file, read(p.base, file), string(trial.TestOnly[file]))
		names = append(names, touched...)
		if touched == nil && change.IsSource(file) {
			touched = []string{stem(file)}
		}
		for _, name := range touched {
			if p.OneAtATime && len(all) < maxTried && !strings.HasPrefix(name, "-") {
				all = append(all, p.TestOne([]string{name}, []string{file}))
			}
		}
	}
	if !p.OneAtATime {
		all = append(all, p.TestOne(names, files), p.TestOne(nil, files))
	}
	all = slices.DeleteFunc(append(all, p.Test), func(args []string) bool { return args == nil })
	return slices.CompactFunc(all, slices.Equal)
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// firstRun runs the test without the fix, with the first command that shows it failing. If none does, it returns the
// first one's results.
func (p *prover) firstRun(ctx context.Context, test *regression, unfixed *variant, step *report.Step) (first results, err error) {
	for i, args := range p.candidates(test.Trial) {
		result, err := p.runTests(ctx, unfixed, args)
		if err != nil {
			return first, err
		}
		addTime(step, result.took)
		tried := regression{Trial: test.Trial, args: args}
		settled := result.Exceeded != "" || p.judge(&tried, result, failed) == failed
		if i == 0 || settled {
			first, test.args = result, args
		}
		if settled {
			break
		}
	}
	return first, nil
}

// judge says how the new test ended in a run, and keeps as witnesses the tests that ended as wanted.
func (p *prover) judge(test *regression, r results, want outcome) outcome {
	isSuite := slices.Equal(test.args, p.Test)
	// A preset's runner names its tests, so there a silent success means that none ran.
	byExitCode := p.language == "" || p.OneAtATime || isSuite && p.OpaqueSuite
	switch {
	case test.TestName != "":
		return r.outcomeOf(test.TestName, test.TestFile, byExitCode)
	case !r.named && !byExitCode && !unbuilt.MatchString(r.text):
		return missing
	case !r.named:
		return r.outcomeOf(wholeCommand, "", true)
	}
	names := test.witnesses
	if names == nil {
		names = slices.DeleteFunc(r.names(), func(name string) bool {
			return name == wholeCommand || isSuite && p.known.Tests[digest(name)].Outcome.isBad()
		})
	}
	worst := missing
	var kept []string
	for _, name := range names {
		worst = max(worst, r.tests[name])
		if r.tests[name] == want {
			kept = append(kept, name)
		}
	}
	lacks := func(file string) bool { return lacksName(r.text, file) }
	switch {
	case want == failed && slices.ContainsFunc(slices.Collect(maps.Keys(test.TestOnly)), lacks), worst == missing && r.has(broken):
		return broken
	case kept == nil:
		return worst
	}
	test.witnesses = kept
	return want
}

// newTestEnds requires the new test to end as wanted, so many times running.
func (p *prover) newTestEnds(ctx context.Context, test *regression, files *variant, want outcome, times int) (report.Step, redact.Text, error) {
	when := redact.Const("without the fix")
	if want == passed {
		when = redact.Const("with the fix")
	}
	step := report.Step{Name: redact.Sprintf("the new test %s %s, %d times", verbs[want], when, times)}
	problem := test.unusable()
	for i := 0; i < times && problem.IsZero(); i++ {
		var result results
		var err error
		if test.args == nil {
			result, err = p.firstRun(ctx, test, files, &step)
		} else {
			result, err = p.runTests(ctx, files, test.args)
			addTime(&step, result.took)
		}
		if err != nil {
			return step, problem, err
		}
		got := p.judge(test, result, want)
		step.Output = p.failuresOf(result, append([]string{test.TestName}, test.witnesses...)...)
		switch {
		case result.Exceeded != "":
			problem = redact.Sprintf("%s, the new test %s", when, p.stopped(result.run))
		case got != want && i > 0:
			problem = redact.Sprintf("%s, the new test is flaky: on run %d of %d it %s", when, i+1, times, verbs[got])
		case got != want:
			problem = redact.Sprintf("%s, the new test %s", when, verbs[got])
		}
	}
	if want == passed && problem.IsZero() {
		step.Output = p.testNames(test.witnesses)
	}
	return step, problem, nil
}

// unusable says why the trial has no test to run, if it has none.
func (t Trial) unusable() redact.Text {
	switch {
	case len(t.TestOnly) == 0:
		return redact.Const("the change has no regression test")
	case t.TestName == "":
		return redact.Text{}
	case strings.TrimSpace(t.TestName) == "" || strings.HasPrefix(t.TestName, "-") || strings.ContainsRune(t.TestName, 0) || !fs.ValidPath(t.TestFile):
		return redact.Const("the change does not name its new test and that test's file")
	}
	return redact.Text{}
}
