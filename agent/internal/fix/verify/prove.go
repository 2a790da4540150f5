package verify

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// repeats is how often the new test must fail without the fix, and pass with it.
const repeats = 3

// Trial is a change to prove.
type Trial struct {
	// TestOnly and WithFix hold whole changed files by their path: the test's, and the test's and the fix's together.
	TestOnly, WithFix map[string][]byte
	// TestName is the new test as its runner prints it, and TestFile is the file that holds it. With no name, the
	// results of the changed tests show which is new.
	TestName, TestFile string
}

// TrialOf returns the trial of a change, which leaves its test unnamed.
func TrialOf(base fs.FS, c proposal.Change) (Trial, error) {
	all, err := change.Apply(base, c.Fix, c.Test)
	if err != nil {
		return Trial{}, err
	}
	trial := Trial{TestOnly: map[string][]byte{}, WithFix: all}
	for _, edit := range c.Test {
		trial.TestOnly[edit.Path] = []byte(change.TestsOnly(edit.Path, read(base, edit.Path), string(all[edit.Path])))
	}
	return trial, nil
}

// prover gathers one proof.
type prover struct {
	*project
	proof report.Proof
}

// Prove shows that the new test fails without the fix and passes with it, and that the suite and the linter are no
// worse than on base, which holds the files of commit. It stops at the first step that fails, which is no error.
func (v *Verifier) Prove(ctx context.Context, commit string, base fs.FS, trial Trial) (report.Proof, error) {
	test := &regression{Trial: trial}
	fixed := &variant{writing(trial.TestOnly, trial.WithFix)}
	ends := func(files *variant, want outcome) func(*prover) error {
		return func(p *prover) error {
			v.progress(fmt.Sprintf("seeing that the new test %s", verbs[want]))
			step, problem, err := p.newTestEnds(ctx, test, files, want, repeats)
			p.add(step, problem)
			return err
		}
	}
	proof, err := v.prove(ctx, commit, base,
		ends(&variant{writing(trial.TestOnly)}, failed),
		ends(fixed, passed),
		func(p *prover) error { return p.suiteIsNoWorse(ctx, fixed, slices.Sorted(maps.Keys(trial.TestOnly))) },
		func(p *prover) error { return p.lintIsNoWorse(ctx, fixed) },
	)
	for _, place := range change.ChangedAssertions(base, trial.WithFix) {
		proof.ChangedAssertions = append(proof.ChangedAssertions, v.testName(place))
	}
	return proof, err
}

// Together shows that the suite and the linter are no worse on combined, which is base with every fix, than on base.
func (v *Verifier) Together(ctx context.Context, commit string, base, combined fs.FS) (report.Proof, error) {
	fixed := &variant{replacing(base, combined)}
	edited, err := editedTests(base, combined)
	if err != nil {
		return report.Proof{}, err
	}
	return v.prove(ctx, commit, base,
		func(p *prover) error { return p.suiteIsNoWorse(ctx, fixed, edited) },
		func(p *prover) error { return p.lintIsNoWorse(ctx, fixed) },
	)
}

// editedTests returns the files of base whose tests are different in other.
func editedTests(base, other fs.FS) (names []string, err error) {
	err = walkFiles(other, func(name string, entry fs.DirEntry) error {
		if entry.Type().IsRegular() && change.MayHoldTests(name) {
			before, after := read(base, name), read(other, name)
			if before != after && change.TestsOnly(name, before, after) != before {
				names = append(names, name)
			}
		}
		return nil
	})
	return names, err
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
		absent, err := project.absent()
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
