// Package propose turns a finding into a proposal: it finds the source at fault, asks a model for a fix and a test, holds
// the answer to the policy, has it proved, and sends a failure back. It reads one commit's files and writes nothing.
package propose

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/explain/model"
	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/locate"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fix/verify"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// maxLookupRounds is how many answers may only ask to see more. So a fix takes at most 1 + Repairs + maxLookupRounds
// answers.
const maxLookupRounds = 3

// smallestRetry is the least budget for a prompt that a server found too long. It fits a context of 4,096 tokens.
const smallestRetry = 3000

// Request is one finding to fix on one commit.
type Request struct {
	Finding  finding.Finding
	Analysis *report.Analysis
	Commit   string
	Base     fs.FS
	// Around is what the finding's log holds round it, and may be empty. InLogs searches the logs, and may be nil.
	Around diagnostics.Context
	InLogs func(prompts.Lookup) prompts.Found
	// Rejected are the finding's rejected proposals. Their reasons are in the prompt, and none is offered again.
	Rejected []proposal.Proposal
	// Revises, unless it is the zero proposal, is the fix to make another version of, as its Revision asks.
	Revises proposal.Proposal
	// Beside are the tests of other findings' fixes, which the base lacks but may come to share a branch with this one.
	Beside []proposal.Edit
	Config config.Fix
	// Language is the sandbox's preset, or empty. Where a trace crosses languages, the test is written in this one.
	Language string
	// Model names the model that Ask asks.
	Model    redact.Text
	Redactor *redact.Redactor
	Now      time.Time
	Ask      func(context.Context, prompts.Prompt) (string, error)
	// Prove is only ever given a change that meets the policy.
	Prove func(context.Context, verify.Trial) (report.Proof, error)
}

// Declined means that there is no fix to offer, though nothing went wrong.
type Declined struct{ Reason redact.Text }

func (d *Declined) Error() string { return d.Reason.String() }

// Preview returns the first prompt that [Fix] would send. It needs neither Ask nor Prove.
func Preview(request Request) (prompts.Prompt, error) {
	j, err := newJob(request)
	if err != nil {
		return prompts.Prompt{}, err
	}
	return j.prompt()
}

// Fix returns a pending proposal: the first attempt that is verified, or else the one that met the policy and came
// closest. With none, the error is a [*Declined], or what stopped the work.
func Fix(ctx context.Context, request Request) (proposal.Proposal, error) {
	j, err := newJob(request)
	if err != nil {
		return proposal.Proposal{}, err
	}
	for err == nil && j.failures <= request.Config.Repairs && !j.settled {
		err = j.round(ctx)
	}
	switch {
	case j.best.ID != "" && !errors.Is(err, context.Canceled):
		return j.best, nil
	case err != nil:
		return proposal.Proposal{}, err
	case j.last.unanswered != nil:
		return proposal.Proposal{}, j.last.unanswered
	}
	return proposal.Proposal{}, &Declined{redact.Sprintf("the model gave no usable fix (tries: %d); the last problem: %s", j.failures, j.last.problem)}
}

// job is the work on one request.
type job struct {
	Request
	tree   *tree
	places []locate.Place
	plan   testPlan
	// lead and rest are the source that bears on the finding.
	lead, rest []prompts.Excerpt
	// found is what came of the model's look-ups. unshown says which were too many, until the next answer.
	found        []prompts.Found
	unshown      redact.Text
	lookupRounds int
	failures     int
	last         failure
	// failed holds the changes that were tried in the sandbox, by hash.
	failed map[string]failure
	best   proposal.Proposal
	// settled is set once no further answer could be proved better.
	settled bool
}

// failure is what goes back to the model. unanswered is set if it gave no answer at all.
type failure struct {
	problem, tried, output redact.Text
	unanswered             error
}

func newJob(request Request) (*job, error) {
	repo, err := locate.Open(request.Base, request.Redactor)
	if err != nil {
		return nil, fmt.Errorf("list the files of commit %s: %w", request.Commit, err)
	}
	places := repo.Places(request.Finding, request.Around)
	if len(places) == 0 {
		return nil, &Declined{redact.Const("the finding does not map to this repository: neither its frames nor its message are in the source")}
	}
	j := &job{Request: request, tree: &tree{repo, request.Base}, places: places, failed: map[string]failure{}}
	testable := slices.IndexFunc(places, func(p locate.Place) bool { return dialectOf(p.Path).language == request.Language })
	j.plan = j.tree.planTest(places[max(testable, 0)].Path, request.Finding.ID)
	j.lead, j.rest = repo.Excerpts(request.Finding, places)
	return j, nil
}

// round puts one prompt to the model and acts on its answer. An error ends the job.
func (j *job) round(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	prompt, err := j.prompt()
	if err != nil {
		return err
	}
	content, err := j.Ask(ctx, prompt)
	failed, isModels := errors.AsType[*model.Error](err)
	switch {
	case isModels && failed.TooLong && j.Config.PromptTokens > prompts.SmallBudget:
		// The server's context is smaller than the config says.
		j.Config.PromptTokens = max(min(j.Config.PromptTokens, prompt.Tokens())/3, smallestRetry)
		return nil
	case isModels && !failed.General && failed.RetryAfter == 0:
		j.fail(failure{problem: redact.Const("no whole answer arrived; keep it short"), unanswered: err})
		return nil
	case err != nil:
		return err
	}
	j.unshown = redact.Text{}
	answer, err := prompts.CheckFix(j.Redactor, content)
	switch {
	case err != nil:
		j.fail(failure{problem: redact.Sprintf("the answer was thrown away because %s", j.Redactor.Text(err.Error()))})
	case len(answer.Edits) > 0:
		// They are for the next try, should this one fail.
		j.grant(answer.Lookups)
		return j.attempt(ctx, answer)
	case len(answer.Lookups) == 0:
		return &Declined{redact.Sprintf("the model declined: %s", answer.Why)}
	case j.mayAsk() == 0:
		j.fail(failure{problem: redact.Const("the answer asked to see more, and no more can be shown")})
	default:
		j.grant(answer.Lookups)
		j.lookupRounds++
	}
	return nil
}

func (j *job) fail(f failure) {
	j.failures++
	j.last = f
}

// attempt takes an answer through the policy and the sandbox.
func (j *job) attempt(ctx context.Context, answer prompts.FixAnswer) error {
	c, testFile, err := j.changeOf(answer)
	c.Repository = j.Config.Name
	if err == nil {
		err = change.Check(j.Base, c, j.Config.Policy, j.Redactor)
	}
	if refusal, ok := errors.AsType[*change.Refusal](err); ok {
		j.fail(failure{problem: j.Redactor.Text(refusal.Error())})
		return nil
	} else if err != nil {
		return err
	}
	if slices.ContainsFunc(j.Rejected, func(p proposal.Proposal) bool { return p.ID == c.Hash() }) {
		j.fail(failure{problem: redact.Const("a person has rejected exactly this change")})
		return nil
	}
	if c.Hash() == j.Revises.ID {
		j.fail(failure{problem: redact.Const("this is the earlier fix unchanged")})
		return nil
	}
	if earlier, repeated := j.failed[c.Hash()]; repeated {
		earlier.problem = redact.Sprintf("this same change failed before: %s", earlier.problem)
		j.fail(earlier)
		return nil
	}
	p, err := j.prove(ctx, c, testFile, answer)
	if err != nil {
		return err
	}
	if p.Proof.Verified || j.best.ID == "" || merit(p) >= merit(j.best) {
		j.best = p
	}
	j.settled = p.Proof.Verified || p.Proof.Incomplete || len(c.Test) > 0 && p.Proof.BaseFailed()
	if !j.settled {
		j.fail(failure{problem: p.Proof.Problem, tried: p.Diff, output: tellingOutput(p.Proof)})
		j.failed[p.ID] = j.last
	}
	return nil
}

func (j *job) prove(ctx context.Context, c proposal.Change, testFile string, answer prompts.FixAnswer) (proposal.Proposal, error) {
	trial := verify.Trial{TestName: c.TestName, TestFile: testFile}
	var err error
	trial.TestOnly, err = change.Apply(j.Base, c.Test)
	if err != nil {
		return proposal.Proposal{}, err
	}
	trial.WithFix, err = change.Apply(j.Base, c.Fix, c.Test)
	if err != nil {
		return proposal.Proposal{}, err
	}
	p := proposal.Proposal{
		ID: c.Hash(), Finding: j.Finding.ID, Fault: j.Finding.Title, Title: answer.Title, Why: answer.Why, Model: j.Model,
		Change: c, Base: j.Commit, Diff: j.Redactor.Diff(change.Diff(j.Base, trial.WithFix)),
		State: proposal.Pending, Created: j.Now, Changed: j.Now,
		Evidence: prompts.FaultOf(j.Finding),
	}
	if p.Title.IsZero() {
		p.Title = redact.Sprintf("Fix %s", j.Finding.Title.OneLine())
	}
	if len(c.Test) == 0 {
		p.Proof.Problem = redact.Const("the answer has no regression test")
		return p, nil
	}
	p.Proof, err = j.Prove(ctx, trial)
	if err != nil {
		return proposal.Proposal{}, fmt.Errorf("verify the fix: %w", err)
	}
	return p, nil
}

// merit ranks unverified attempts by how far their proof got. One with no test ranks last.
func merit(p proposal.Proposal) int {
	passed := min(len(p.Change.Test), 1)
	for _, step := range p.Proof.Steps {
		if step.Passed {
			passed++
		}
	}
	return passed
}

func tellingOutput(proof report.Proof) redact.Text {
	for _, step := range proof.Steps {
		if !step.Passed && !step.Output.IsZero() {
			return step.Output
		}
	}
	return redact.Text{}
}
