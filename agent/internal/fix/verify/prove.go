package verify

import (
	"context"
	"io/fs"
	"math"
	"os"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// repeats is how often the new test must fail without the fix, and pass with it.
const repeats = 3

// Trial is a change to prove.
type Trial struct {
	// TestOnly and WithFix hold whole changed files by their path: the test's, and the test's and the fix's together.
	TestOnly, WithFix map[string][]byte
	// TestName is the new test as its runner prints it, and TestFile is the file that holds it.
	TestName, TestFile string
}

// prover gathers one proof.
type prover struct {
	*project
	proof report.Proof
}

// Prove shows that the new test fails without the fix and passes with it, and that the suite and the linter are no
// worse than on base, which holds the files of commit. It stops at the first step that fails, which is no error.
func (v *Verifier) Prove(ctx context.Context, commit string, base fs.FS, trial Trial) (report.Proof, error) {
	fixed := writing(trial.TestOnly, trial.WithFix)
	return v.prove(ctx, commit, base,
		func(p *prover) error { return p.newTestEnds(ctx, trial, writing(trial.TestOnly), failed) },
		func(p *prover) error { return p.newTestEnds(ctx, trial, fixed, passed) },
		func(p *prover) error { return p.suiteIsNoWorse(ctx, fixed) },
		func(p *prover) error { return p.lintIsNoWorse(ctx, fixed) },
	)
}

// Together shows that the suite and the linter are no worse on combined, which is base with every fix, than on base.
func (v *Verifier) Together(ctx context.Context, commit string, base, combined fs.FS) (report.Proof, error) {
	fixed := replacing(base, combined)
	return v.prove(ctx, commit, base,
		func(p *prover) error { return p.suiteIsNoWorse(ctx, fixed) },
		func(p *prover) error { return p.lintIsNoWorse(ctx, fixed) },
	)
}

func (v *Verifier) prove(ctx context.Context, commit string, base fs.FS, steps ...func(*prover) error) (report.Proof, error) {
	var p prover
	err := v.withProject(ctx, commit, base, func(project *project) error {
		baseline := project.known.Baseline
		p = prover{project, emptyProof(baseline.Proof.Sandbox)}
		p.proof.Problem = baseline.Proof.Problem
		for _, step := range steps {
			if !p.proof.Problem.IsZero() {
				break
			}
			if err := step(&p); err != nil {
				return err
			}
		}
		p.proof.Verified = p.proof.Problem.IsZero()
		absent, err := AbsentFrom(base)
		v.noteAbsent(&p.proof, baseline, absent)
		return err
	})
	return p.proof, err
}

// emptyProof returns a proof whose lists are empty, not nil.
func emptyProof(sandbox redact.Text) report.Proof {
	return report.Proof{Sandbox: sandbox, Steps: []report.Step{}, AlreadyFailing: []redact.Text{}, Flaky: []redact.Text{}}
}

// addTime adds the duration of a run to a step, in whole milliseconds.
func addTime(step *report.Step, took time.Duration) {
	step.Seconds = math.Round((step.Seconds+took.Seconds())*1000) / 1000
}

// add records a step, which passed if there is no problem.
func (p *prover) add(step report.Step, problem redact.Text) {
	step.Passed = problem.IsZero()
	p.proof.Steps, p.proof.Problem = append(p.proof.Steps, step), problem
}

// baseIsStopped runs on the base a command that a limit stopped on the change. If it is stopped there too, as on a
// machine that has become busy, the proof is void.
func (p *prover) baseIsStopped(ctx context.Context, what redact.Text, args []string) (bool, error) {
	onBase, err := p.runOn(ctx, nil, args)
	if err != nil || onBase.Exceeded == "" {
		return false, err
	}
	p.proof.Steps, p.proof.Problem = []report.Step{}, redact.Sprintf("on the base commit the %s %s", what, p.stopped(onBase))
	return true, nil
}

// newTestEnds requires the new test to end as wanted every time.
func (p *prover) newTestEnds(ctx context.Context, trial Trial, edit func(*os.Root) error, want outcome) error {
	when := redact.Const("without the fix")
	if want == passed {
		when = redact.Const("with the fix")
	}
	step := report.Step{Name: redact.Sprintf("the new test %s %s, %d times", verbs[want], when, repeats)}
	if strings.TrimSpace(trial.TestName) == "" || strings.HasPrefix(trial.TestName, "-") ||
		strings.ContainsRune(trial.TestName, 0) || !fs.ValidPath(trial.TestFile) {
		p.add(step, redact.Const("the change does not name its new test and that test's file"))
		return nil
	}
	args := p.test
	if p.testOne != nil {
		args = p.testOne(trial.TestName, trial.TestFile)
	}
	// A preset's runner names its tests, so there a silent success means that none ran.
	byExitCode := p.language == "" || len(p.cfg.TestOne) > 0
	var problem redact.Text
	for i := 0; i < repeats && problem.IsZero(); i++ {
		result, err := p.runTests(ctx, edit, args)
		if err != nil {
			return err
		}
		addTime(&step, result.took)
		step.Output = p.failuresOf(result, trial.TestName)
		switch got := result.outcomeOf(trial.TestName, trial.TestFile, byExitCode); {
		case result.Exceeded != "":
			problem = redact.Sprintf("%s, the new test %s", when, p.stopped(result.run))
		case got != want && i > 0:
			problem = redact.Sprintf("%s, the new test is flaky: on run %d of %d it %s", when, i+1, repeats, verbs[got])
		case got != want:
			problem = redact.Sprintf("%s, the new test %s", when, verbs[got])
		}
	}
	if want == passed && problem.IsZero() {
		step.Output = redact.Text{}
	}
	p.add(step, problem)
	return nil
}
