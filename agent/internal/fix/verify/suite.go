package verify

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// reruns is how often the suite runs again before a test counts as newly broken.
const reruns = 2

// suiteIsNoWorse blames the change for a test only if it is worse than in the baseline on every run, and the base
// commit, run once more, still does as the baseline says. edited are the files whose tests the change rewrites.
func (p *prover) suiteIsNoWorse(ctx context.Context, files *variant, edited []string) error {
	p.progress("running the test suite with the change")
	step := report.Step{Name: redact.Const("the test suite shows nothing newly broken")}
	first, err := p.runTests(ctx, files, p.Test)
	if err != nil {
		return err
	}
	addTime(&step, first.took)
	var problem redact.Text
	var blamed []string
	switch {
	case first.Exceeded != "":
		if void, err := p.baseIsStopped(ctx, redact.Const("test suite"), slices.Concat(p.cfg.TestWrapper, p.Test)); err != nil || void {
			return err
		}
		problem = redact.Sprintf("the test suite %s", p.stopped(first.run))
	case !first.named && !first.clean() && p.known.Baseline.Passed == 0 && len(p.known.Baseline.Proof.Flaky) == 0:
		problem = redact.Const("the test command fails without naming any test, and nothing passes on the base commit, so the two cannot be compared")
	default:
		suspects := p.worse(first)
		p.listExcused(first, suspects)
		step.Output, err = p.excuseRenamed(ctx, edited, suspects)
		if err != nil {
			return err
		}
		if err := p.acquit(ctx, files, suspects, &step); err != nil {
			return err
		}
		var names []redact.Text
		for _, test := range byName(suspects) {
			names = append(names, redact.Sprintf("%s %s", test.Name, verbs[test.Outcome]))
		}
		blamed = slices.DeleteFunc(first.names(), func(name string) bool { return !suspects[digest(name)].Outcome.isBad() })
		if names != nil {
			problem = redact.Sprintf("tests are newly broken: %s", list(names))
		}
	}
	if !problem.IsZero() {
		step.Output = p.failuresOf(first, blamed...)
	}
	p.add(step, problem)
	return nil
}

// excuseRenamed drops from suspects the tests of the edited files that no longer run, and names them. A test loses its
// name when it is corrected, or when a case is added before it.
func (p *prover) excuseRenamed(ctx context.Context, edited []string, suspects map[string]knownTest) (redact.Text, error) {
	edited = slices.DeleteFunc(slices.Clone(edited), func(file string) bool { return read(p.base, file) == "" })
	vanished := slices.ContainsFunc(byName(suspects), func(test knownTest) bool { return test.Outcome == missing })
	if !vanished || len(edited) == 0 {
		return redact.Text{}, nil
	}
	var theirs []string
	for _, file := range edited {
		for _, test := range change.TestsIn(file, read(p.base, file)) {
			theirs = append(theirs, test.Name)
		}
	}
	var ran results
	if p.TestOne != nil && !p.OneAtATime && p.TestOne(nil, edited) != nil {
		var err error
		ran, err = p.runTests(ctx, nil, p.TestOne(nil, edited))
		if err != nil {
			return redact.Text{}, err
		}
	}
	inEdited := map[string]bool{}
	for name := range ran.tests {
		inEdited[digest(name)] = true
	}
	gone := map[string]knownTest{}
	for key, test := range suspects {
		alone := results{tests: map[string]outcome{test.Name.String(): passed}}
		isDeclared := func(name string) bool { return alone.find(name) != missing }
		if test.Outcome == missing && (inEdited[key] || slices.ContainsFunc(theirs, isDeclared)) {
			gone[key] = test
			delete(suspects, key)
		}
	}
	var names []redact.Text
	for _, test := range byName(gone) {
		names = append(names, test.Name)
	}
	if names == nil {
		return redact.Text{}, nil
	}
	return redact.Sprintf("renamed or removed in the edited files: %s", list(names)), nil
}

// acquit moves from suspects to the flaky list each test that does not stay worse.
func (p *prover) acquit(ctx context.Context, files *variant, suspects map[string]knownTest, step *report.Step) error {
	for attempt := 0; attempt <= reruns && len(suspects) > 0; attempt++ {
		onBase := attempt == reruns
		if onBase {
			files = nil
		}
		again, err := p.runTests(ctx, files, p.Test)
		if err != nil {
			return err
		}
		addTime(step, again.took)
		if again.Exceeded != "" {
			continue
		}
		worse := p.worse(again)
		cleared := map[string]knownTest{}
		for key, test := range suspects {
			now, stillWorse := worse[key]
			if onBase && again.named && stillWorse && now.Outcome == test.Outcome || !onBase && !stillWorse {
				cleared[key] = test
				delete(suspects, key)
			}
		}
		for _, test := range byName(cleared) {
			p.proof.Flaky = append(p.proof.Flaky, test.Name)
		}
	}
	return nil
}

// worse returns the tests that do worse in r than in the baseline, with their outcome in r.
func (p *prover) worse(r results) map[string]knownTest {
	found := map[string]knownTest{}
	seen := map[string]bool{}
	for name, now := range r.tests {
		key := digest(name)
		seen[key] = true
		before := p.known.Tests[key] // a new test was missing
		excused := before.Flaky || before.Outcome.isBad()
		if !r.named {
			excused = false // one exit code stands for every test, so it has to be good at least once
		}
		if now.isBad() && !excused || now == skipped && (before.Outcome == passed || before.Outcome == failed) && !before.Flaky {
			found[key] = knownTest{Name: p.testName(name), Outcome: now}
		}
	}
	// Some runners name only the tests that fail, and there a failing test that is no longer named has been mended.
	namesPasses := r.named && r.has(passed)
	for key, before := range p.known.Tests {
		vanished := !seen[key] && !before.Flaky && key != digest(wholeCommand)
		if vanished && (before.Outcome == passed || before.Outcome == failed && namesPasses) {
			found[key] = knownTest{Name: before.Name, Outcome: missing}
		}
	}
	return found
}

// listExcused names the tests that fail in r but did so before.
func (p *prover) listExcused(r results, suspects map[string]knownTest) {
	for _, name := range r.names() {
		key := digest(name)
		if _, suspect := suspects[key]; suspect {
			continue
		}
		if before := p.known.Tests[key]; before.Flaky {
			p.proof.Flaky = append(p.proof.Flaky, before.Name)
		} else if r.tests[name].isBad() {
			p.proof.AlreadyFailing = append(p.proof.AlreadyFailing, before.Name)
		}
	}
}

func byName(tests map[string]knownTest) []knownTest {
	return slices.SortedFunc(maps.Values(tests), func(a, b knownTest) int {
		return strings.Compare(a.Name.String(), b.Name.String())
	})
}
