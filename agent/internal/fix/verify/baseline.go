package verify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const recordName = "baseline.json"

// record is the cached result of testing a commit. One that cannot be read is measured again.
type record struct {
	Baseline report.Baseline `json:"baseline"`
	// Tests and Lint are keyed by digest, since names and messages are the project's text and may hold a secret.
	Tests map[string]knownTest `json:"tests"`
	Lint  map[string]int       `json:"lint"`
}

type knownTest struct {
	Name    redact.Text `json:"name"`
	Outcome outcome     `json:"outcome"`
	Flaky   bool        `json:"flaky"`
}

// Baseline runs set-up, the linter and the tests on a commit, or returns what they showed before. A set-up that fails
// is an error, here and in Prove and Together, since it says nothing about any change.
func (v *Verifier) Baseline(ctx context.Context, commit string, base fs.FS) (baseline report.Baseline, err error) {
	err = v.withProject(ctx, commit, base, func(p *project) error {
		absent, err := p.absent()
		baseline = p.known.Baseline
		baseline.Proof.Sandbox = v.sandboxWithout(baseline.Proof.Sandbox, absent)
		return err
	})
	return baseline, err
}

func (p *project) loadOrMeasure(ctx context.Context, base fs.FS) error {
	file := p.kept(recordName)
	data, err := os.ReadFile(file)
	if err == nil && p.redactor.Unmarshal(data, &p.known) == nil {
		return os.Chtimes(file, time.Time{}, time.Now())
	}
	p.known = record{Baseline: report.Baseline{
		Schema: report.Schema, Commit: p.commit, Preset: p.language,
		Proof: emptyProof(p.redactor.Text(p.box.Name())),
	}}
	if p.Test == nil {
		p.known.Baseline.Proof.Problem = redact.Const("no preset fits the project: give the sandbox a test command in the config")
		return nil
	}
	if err := errors.Join(removeAll(p.kept()), p.disk.makeRoom()); err != nil {
		return fmt.Errorf("clear the sandbox's old files: %w", err)
	}
	// A baseline with a problem is not kept, because the cause may pass: a busy machine, say.
	if err := p.measure(ctx, base); err != nil || !p.known.Baseline.Proof.Problem.IsZero() {
		return err
	}
	if p.unfetched && p.known.Baseline.Passed == 0 {
		return nil // nor is one that may have come to nothing for want of a submodule
	}
	data, err = json.Marshal(p.known)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o600) // a torn one does not parse, and is measured again
}

func (p *project) measure(ctx context.Context, base fs.FS) error {
	b := &p.known.Baseline
	p.progress("setting the base commit up in the sandbox")
	setup, err := p.prepare(ctx, base)
	if err != nil {
		return err
	}
	if !setup.succeeded() {
		absent, _ := p.absent() // the set-up's failure says more than this one would
		return fmt.Errorf("set-up failed in %s; see to its setup, setup_env and read_only settings:\n%s",
			p.sandboxWithout(redact.Const("the sandbox"), absent), p.excerpt(setup, string(setup.Output)))
	}
	if p.Setup != nil {
		step := report.Step{Name: redact.Const("set-up"), Passed: true}
		addTime(&step, setup.took)
		b.Proof.Steps = append(b.Proof.Steps, step)
	}
	if p.Lint != nil {
		p.progress("running the linter on the base commit")
		lint, err := p.runOn(ctx, nil, p.Lint)
		if err != nil {
			return err
		}
		step := report.Step{Name: redact.Const("lint"), Passed: lint.succeeded()}
		addTime(&step, lint.took)
		if !step.Passed {
			step.Output, p.known.Lint = p.excerpt(lint, string(lint.Output)), countComplaints(lint)
		}
		b.Proof.Steps = append(b.Proof.Steps, step)
		if lint.Exceeded != "" {
			b.Proof.Problem = redact.Sprintf("on the base commit the linter %s", p.stopped(lint))
			return nil
		}
	}
	return p.measureTests(ctx)
}

// measureTests runs the suite, and once more if anything fails, to tell what is flaky.
func (p *project) measureTests(ctx context.Context) error {
	b := &p.known.Baseline
	p.progress("running the test suite on the base commit")
	first, err := p.runTests(ctx, nil, p.Test)
	if err != nil {
		return err
	}
	step := report.Step{Name: redact.Const("tests"), Passed: first.clean()}
	addTime(&step, first.took)
	second := first
	if !step.Passed && first.Exceeded == "" {
		second, err = p.runTests(ctx, nil, p.Test)
		if err != nil {
			return err
		}
		addTime(&step, second.took)
	}
	if !step.Passed {
		step.Output = p.excerpt(first.run, first.text)
	}
	b.Proof.Steps = append(b.Proof.Steps, step)
	if first.Exceeded != "" {
		b.Proof.Problem = redact.Sprintf("on the base commit the test suite %s", p.stopped(first.run))
		return nil
	}
	p.known.Tests = map[string]knownTest{}
	for _, name := range first.names() {
		test := knownTest{Name: p.testName(name), Outcome: first.tests[name]}
		test.Flaky = second.Exceeded == "" && second.tests[name] != test.Outcome
		p.known.Tests[digest(name)] = test
		switch {
		case test.Flaky:
			b.Proof.Flaky = append(b.Proof.Flaky, test.Name)
		case test.Outcome == passed:
			b.Passed++
		case test.Outcome == skipped:
			b.Skipped++
		default:
			b.Proof.AlreadyFailing = append(b.Proof.AlreadyFailing, test.Name)
		}
	}
	return nil
}
