package eval

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing/fstest"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/explain/model"
	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fix/verify"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	programFolder, checkFolder, logsFolder = "program", "check", "logs"
	// crashTime bounds a program's run, which for Go includes its build.
	crashTime = 5 * time.Minute
)

// hiddenName finds the hidden test's name in any of the languages. In Python, TestHidden is only its class.
var hiddenName = regexp.MustCompile(`def (test_hidden)|func (TestHidden)|\b(hidden)\b`)

// fix crashes the program, scans its log, and has the fix lane propose and prove a fix.
func (r Runner) fix(ctx context.Context, c Case, stage Stage, result *Result) (err error) {
	findCrash := r.loggedCrash
	if !c.own {
		if _, err := exec.LookPath(c.Run[0]); err != nil {
			result.Skipped = r.Redactor.Text(c.Run[0] + " is not on PATH")
			return nil
		}
		findCrash = r.crash
	}
	crash, err := findCrash(ctx, c, stage)
	if err != nil {
		return err
	}
	cfg := r.laneConfig(stage.program())
	if err := commit(stage.program()); err != nil {
		return fmt.Errorf("commit the program: %w", err)
	}
	redactor, err := cfg.Redactor(stage.Getenv)
	if err != nil {
		return err
	}
	st, err := state.Open(ctx, stage.StateDir, redactor)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	if err := r.propose(ctx, fix.Options{Config: cfg, StateDir: stage.StateDir, State: st}, crash, result); err != nil {
		return err
	}
	proposals, err := st.Ledger.Proposals(ctx)
	if err != nil || len(proposals) == 0 {
		return err
	}
	p := proposals[0]
	result.Valid, result.Verified, result.Answer, result.Problem = true, p.Proof.Verified, p.Diff, p.Proof.Problem
	result.Right, err = r.passesHidden(ctx, c, stage, cfg.Fix.Sandbox, p)
	return err
}

func (s Stage) program() string { return filepath.Join(s.home, programFolder) }

// crash runs the built-in program, which needs no sandbox, and returns the finding that its output gives.
func (r Runner) crash(ctx context.Context, c Case, stage Stage) (report.Finding, error) {
	timed, cancel := context.WithTimeout(ctx, crashTime)
	defer cancel()
	cmd := exec.CommandContext(timed, c.Run[0], c.Run[1:]...)
	cmd.Dir = stage.program()
	cmd.Env = append(os.Environ(), "GOWORK=off", "GOFLAGS=", "GOTOOLCHAIN=local", "NO_COLOR=1", "PYTHONSAFEPATH=", "PYTHONDONTWRITEBYTECODE=1")
	printed, ended := cmd.CombinedOutput()
	if err := stage.write("logs/program.log", printed); err != nil {
		return report.Finding{}, err
	}
	rep, err := r.Scan(ctx, stage)
	if err != nil {
		return report.Finding{}, err
	}
	if ended == nil || len(rep.Findings) == 0 || rep.Findings[0].Kind != finding.Crash {
		return report.Finding{}, fmt.Errorf("the program did not get as far as its bug; check that %s works on this machine. It printed:\n%s", c.Run[0], printed)
	}
	return rep.Findings[0], nil
}

// loggedCrash returns the first fault in the logs of a user's case. Their program runs only in the sandbox.
func (r Runner) loggedCrash(ctx context.Context, _ Case, stage Stage) (report.Finding, error) {
	rep, err := r.Scan(ctx, stage)
	if err != nil {
		return report.Finding{}, err
	}
	if len(rep.Findings) == 0 {
		return report.Finding{}, errNoFinding
	}
	return firstCause(rep.Findings), nil
}

// laneConfig keeps the user's model, redaction, limits and way of sandboxing, and leaves out all that is about their project.
func (r Runner) laneConfig(repository string) config.Config {
	cfg, theirs := config.Default(), r.Config.Fix
	cfg.Model, cfg.Redact, cfg.Fix.Repository = r.Config.Model, r.Config.Redact, repository
	cfg.Fix.Repairs, cfg.Fix.ExtraFiles, cfg.Fix.Timeout = theirs.Repairs, theirs.ExtraFiles, theirs.Timeout
	cfg.Fix.PromptTokens, cfg.Fix.AnswerTokens = theirs.PromptTokens, theirs.AnswerTokens
	cfg.Fix.Sandbox.Mechanism, cfg.Fix.Sandbox.Image = theirs.Sandbox.Mechanism, theirs.Sandbox.Image
	return cfg
}

func commit(dir string) error {
	repo, err := git.PlainInit(dir, false)
	if err != nil {
		return err
	}
	tree, err := repo.Worktree()
	if err == nil {
		err = tree.AddWithOptions(&git.AddOptions{All: true})
	}
	if err == nil {
		_, err = tree.Commit("Add the program", &git.CommitOptions{Author: &object.Signature{Name: "snagwatch", Email: "eval@localhost", When: asOf}})
	}
	return err
}

// propose makes sure first that a fix could be verified here, so that a broken toolchain is not blamed on the model.
func (r Runner) propose(ctx context.Context, o fix.Options, crash report.Finding, result *Result) error {
	o.Getenv, o.Log = r.Getenv, slog.New(slog.DiscardHandler)
	lane, err := fix.Open(ctx, o)
	if err != nil {
		return err
	}
	defer lane.Close()
	baseline, err := lane.Check(ctx)
	if err != nil {
		return err
	}
	if baseline.Passed == 0 {
		return fmt.Errorf("the program's own test does not pass in the sandbox, so no fix could be verified: %s", baseline.Proof.Problem)
	}
	record := ledger.Record{Finding: crash, SourceTotals: []ledger.SourceTotal{{Finding: crash.Finding}}}
	subjects := privacy.New(nil, nil).Findings([]ledger.Record{record}, nil) // a case is there to be sent
	proposed, err := lane.Propose(ctx, subjects, false)
	result.Calls, result.Tokens = proposed.Model.Calls, proposed.Model.Tokens
	if failure, ok := errors.AsType[*model.Error](err); ok && !failure.General {
		result.Problem, err = failure.Reason, nil
	}
	if len(proposed.Passed) > 0 {
		result.Problem = proposed.Passed[0].Reason
	}
	return err
}

// passesHidden proves a fix, in the sandbox, with the test that the model never saw in place of its own.
func (r Runner) passesHidden(ctx context.Context, c Case, stage Stage, cfg config.Sandbox, p proposal.Proposal) (bool, error) {
	base := fstest.MapFS{}
	for name, data := range c.under(programFolder) {
		base[name] = &fstest.MapFile{Data: data, Mode: 0o644}
	}
	fixed, err := change.Apply(base, p.Change.Fix)
	if err != nil {
		return false, err
	}
	trial := verify.Trial{TestOnly: c.under(checkFolder), WithFix: fixed}
	for name, data := range trial.TestOnly {
		trial.TestFile, trial.TestName = name, strings.Join(hiddenName.FindStringSubmatch(string(data))[1:], "")
	}
	maps.Copy(trial.WithFix, trial.TestOnly)
	verifier, err := verify.New(cfg, filepath.Join(stage.StateDir, "hidden"), r.Getenv, r.Redactor)
	if err != nil {
		return false, err
	}
	proof, err := verifier.Prove(ctx, p.Base, base, trial)
	return proof.Verified, err
}
