package verify

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/verify/preset"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Check is [Verifier.Baseline], and then takes a throwaway test through the steps of a proof. The result has a problem
// unless a fix could be verified.
func (v *Verifier) Check(ctx context.Context, commit string, base fs.FS) (report.Baseline, error) {
	baseline, err := v.Baseline(ctx, commit, base)
	if err != nil || !baseline.Proof.Problem.IsZero() {
		return baseline, err
	}
	isNamed := func(name redact.Text) bool { return name.String() != wholeCommand }
	if baseline.Passed == 0 && slices.ContainsFunc(baseline.Proof.AlreadyFailing, isNamed) {
		baseline.Proof.Problem = redact.Const("no test passes on the base commit, so the tests lack something in the sandbox")
		return baseline, nil
	}
	proof, err := v.prove(ctx, commit, base, func(p *prover) error { return p.rehearse(ctx) })
	baseline.Proof.Steps = append(baseline.Proof.Steps, proof.Steps...)
	baseline.Proof.Problem = proof.Problem
	return baseline, err
}

func (p *prover) rehearse(ctx context.Context) error {
	t, err := preset.ThrowawayFor(p.base, p.language)
	if err != nil {
		return err
	}
	if t.File == "" {
		p.proof.Problem = redact.Const("the project has no test to show where a new one would go: add one")
		return nil
	}
	with := func(text string) *variant { return &variant{writing(map[string][]byte{t.File: []byte(text)})} }
	passing := with(t.Passing)
	steps := []func() error{
		func() error { return p.throwawayEnds(ctx, t.File, t.Name, with(t.Failing), failed) },
		func() error { return p.throwawayEnds(ctx, t.File, t.Name, passing, passed) },
		func() error { return p.suiteIsNoWorse(ctx, passing, nil) },
		func() error { return p.lintTakesANewFile(ctx, passing, t.Sample, with(read(p.base, t.Sample))) },
	}
	if t.Passing == "" {
		// In a language that is not known, an existing test has to stand in for the one that passes.
		name := append(change.TestsIn(t.Sample, read(p.base, t.Sample)), change.Declared{Name: stem(t.Sample)})[0].Name
		steps = []func() error{
			func() error { return p.throwawayEnds(ctx, t.File, "", with(t.Failing+read(p.base, t.Sample)), broken) },
			func() error { return p.throwawayEnds(ctx, t.Sample, name, &variant{writing()}, passed) },
			func() error { return p.suiteIsNoWorse(ctx, &variant{writing()}, nil) },
		}
	}
	for _, step := range steps {
		if err := step(); err != nil || !p.proof.Problem.IsZero() {
			return err
		}
	}
	return nil
}

// throwawayEnds runs one test as a proof would. If broken is wanted, the file cannot be run, and any complaint will do.
func (p *prover) throwawayEnds(ctx context.Context, file, name string, files *variant, want outcome) error {
	test := &regression{Trial: Trial{TestName: name, TestFile: file}}
	if want == broken {
		test.TestName = stem(file)
	}
	what := redact.Sprintf("a test that %s, in %s,", verbs[want], p.testName(file))
	p.progress("running " + what.String() + " on its own")
	test.args = p.candidates(test.Trial)[0]
	result, err := p.runTests(ctx, files, test.args)
	if err != nil {
		return err
	}
	step := report.Step{Name: redact.Sprintf("%s is seen to do so", what)}
	addTime(&step, result.took)
	got := p.judge(test, result, want)
	noticed := !result.clean() || strings.Contains(result.text, preset.Unrunnable)
	var problem redact.Text
	if result.Exceeded != "" {
		problem = redact.Sprintf("%s %s", what, p.stopped(result.run))
	} else if got != want && (want != broken || !noticed) {
		problem = redact.Sprintf("%s is taken for one that %s: see to test and test_one", what, verbs[got])
	}
	if !problem.IsZero() {
		step.Output = p.excerpt(result.run, result.text)
	}
	p.add(step, problem)
	return nil
}

// lintTakesANewFile gives the linter the throwaway test. That may not be in the project's style, so if the linter
// complains, it gets a copy of the sample under the same name instead.
func (p *prover) lintTakesANewFile(ctx context.Context, throwaway *variant, sample string, copied *variant) error {
	steps := p.proof.Steps
	err := p.lintIsNoWorse(ctx, throwaway)
	// In the other languages a copy would declare its names twice.
	copyable := sample != "" && (p.language == "node" || p.language == "python")
	if err != nil || p.proof.Problem.IsZero() || !copyable {
		return err
	}
	p.proof.Steps = steps
	return p.lintIsNoWorse(ctx, copied)
}
