// Package fixer joins the fix lane to the state folder and the model, for the command line and the schedule alike.
package fixer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/explain"
	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/prompts"
)

// Progress is the level of what a waiting person is told and a log is spared.
const Progress = slog.LevelInfo - 1

// Options are all needed, but for Lazy.
type Options struct {
	Config   config.Config
	StateDir string
	State    *state.State
	Getenv   func(string) string
	// Lazy is as in [fix.Options].
	Lazy bool
	// Log is told of changes, and of [Progress].
	Log *slog.Logger
}

// Fixer is for one piece of work, on one goroutine.
type Fixer struct {
	o     Options
	lane  *fix.Lane
	model *explain.Explainer
	spent report.Model
}

// Open connects the state to the fleet, if the config names one. It touches neither the repository nor the forge.
func Open(ctx context.Context, o Options) (*Fixer, error) {
	if err := o.State.Connect(ctx, o.Config.Fleet, o.Getenv); err != nil {
		return nil, err
	}
	if err := o.State.Authority(ctx); err != nil {
		return nil, err
	}
	r, model := o.State.Redactor, o.Config.FixModel()
	o.Config.Fix.PromptTokens = model.PromptTokens
	lane, err := fix.Open(fix.Options{
		Config: o.Config.Fix, Dir: filepath.Join(o.StateDir, fix.Folder), Ledger: o.State.Ledger, Redactor: r, Getenv: o.Getenv, Now: o.State.Now, Log: o.Log,
		Lazy: o.Lazy,
	})
	if err != nil {
		return nil, err
	}
	return &Fixer{o, lane, explain.New(model, o.Getenv(model.KeyVariable()), r, o.State.Ledger), report.Model{Name: r.Text(model.Name)}}, nil
}

func now() time.Time { return time.Now().UTC() }

// Close closes the model's connections, but not the state. The lane holds nothing between calls.
func (f *Fixer) Close() { f.model.Close() }

// Check runs the base commit's set-up, linter and tests in the sandbox.
func (f *Fixer) Check(ctx context.Context) (*report.Baseline, error) {
	f.o.Log.Log(ctx, Progress, "fetching the repository, and running its tests in the sandbox")
	b, err := f.lane.Check(ctx)
	if err != nil {
		return nil, err
	}
	proof := proposal.Proof{Problem: b.Problem, Sandbox: b.Sandbox, Steps: b.Steps, AlreadyFailing: b.Failing, Flaky: b.Flaky}
	return &report.Baseline{
		Schema: report.Schema, Now: now(), Commit: b.Commit, Preset: b.Language, Passed: b.Passed, Skipped: b.Skipped, Proof: query.ProofOf(proof),
	}, nil
}

// Sync brings the branch and the pull request into line with the decisions. Its outcome is stored for the desk.
func (f *Fixer) Sync(ctx context.Context) error {
	f.o.Log.Log(ctx, Progress, "syncing; fixes are tested together before a push")
	_, err := f.lane.Sync(ctx)
	return err
}

// Run is the lane's part of a cycle: it syncs, and proposes for the subjects that are due within the daily cap. In a
// fleet it leaves either to a host that is already at it.
func (f *Fixer) Run(ctx context.Context, subjects []report.Finding) (report.Model, error) {
	unsynced := f.unlessHeld(ctx, ledger.Branch, f.Sync)
	if f.spent.Name.IsZero() || ctx.Err() != nil {
		return f.spent, unsynced
	}
	due := make([]fix.Subject, len(subjects))
	for i, s := range subjects {
		due[i] = subject(s)
	}
	var proposed []proposal.Proposal
	err := f.unlessHeld(ctx, ledger.Proposing, func(ctx context.Context) (err error) {
		proposed, err = f.lane.ProposeDue(ctx, due, f.asker())
		return err
	})
	for _, p := range proposed {
		f.o.Log.Info("a fix awaits your approval", "fix", p.ID[:query.BindingDigits], "verified", p.Proof.Verified, "title", p.Title.OneLine().String())
	}
	if len(proposed) > 0 && unsynced == nil && f.o.Config.Fix.Forge.ApprovalIssue {
		unsynced = f.Sync(ctx)
	}
	return f.spent, errors.Join(unsynced, err)
}

func (f *Fixer) unlessHeld(ctx context.Context, job ledger.Job, work func(context.Context) error) error {
	if err := f.o.State.Ledger.TryHolding(ctx, job, work); !ledger.IsHeld(err) {
		return err
	}
	return nil
}

func subject(f report.Finding) fix.Subject {
	return fix.Subject{Finding: f.Finding, Analysis: f.Analysis}
}

func (f *Fixer) asker() fix.Model {
	return fix.Model{Name: f.spent.Name, Ask: func(ctx context.Context, prompt prompts.Prompt) (string, error) {
		f.o.Log.Log(ctx, Progress, fmt.Sprintf("asking %s (about %d tokens)", f.spent.Name, prompt.Tokens()))
		answer, err := f.model.AskForFix(ctx, prompt, &f.spent)
		if err == nil {
			f.o.Log.Log(ctx, Progress, "checking the answer; the tests may take a while")
		}
		return answer, err
	}}
}
