package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/fix/patch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
	"github.com/snagwatch/snagwatch/agent/report"
)

// LaneOff says how to turn the fix lane on.
const LaneOff = `the fix lane is off, as the config names no repository. To turn it on, add the lines below to the config
  (` + "`snagwatch init`" + ` writes one), and then run ` + "`snagwatch fix check`" + `.
  [fix]
  repository = "URL or folder to clone"`

// RequireLane fails if the fix lane is off.
func (w *Workspace) RequireLane() error {
	if !w.Config.FixesOn() {
		return exit.Usagef("%s", LaneOff)
	}
	return nil
}

// RequireFixes fails if no lane could hold a fix. A fleet's may be on another host, which alone needs the token.
func (w *Workspace) RequireFixes() error {
	if w.Config.Fleet.On() {
		return nil
	}
	return w.RequireLane()
}

// Choose narrows the work to the repository of this name. With no name, it fails if one is needed
// and there are several.
func (w *Workspace) Choose(name string, needed bool) error {
	lanes := w.Config.Lanes()
	if name == "" && (!needed || len(lanes) < 2) || len(lanes) == 0 {
		return nil
	}
	var names []string
	for _, lane := range lanes {
		names = append(names, cmp.Or(lane.Name, firstRepository+" (the one under [fix])"))
		if name == cmp.Or(lane.Name, firstRepository) {
			w.only = &lane.Name
			return nil
		}
	}
	return exit.Usagef("say which repository with --repository, and one of these names: %s", strings.Join(names, ", "))
}

// firstRepository stands for the one under [fix], which has no name. No [[repository]] can be named so.
const firstRepository = "."

// WithLane hands work the fix lane of each chosen repository.
func (w *Workspace) WithLane(ctx context.Context, work func(*fix.Lane) error) (err error) {
	if err := w.RequireLane(); err != nil {
		return err
	}
	st, err := state.Open(ctx, w.StateDir, w.Redactor)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	return fix.Each(ctx, fix.Options{
		Config: w.Config, StateDir: w.StateDir, State: st, Getenv: os.Getenv, Settings: w.settings(time.Now().UTC()), Log: w.Log, Only: w.only,
	}, work)
}

// ask puts one question to a reader.
func ask[T any](ctx context.Context, w *Workspace, question func(*query.Reader) (T, error)) (answer T, err error) {
	reader, err := query.Open(ctx, w.StateDir, w.Redactor)
	if err != nil {
		return answer, err
	}
	defer func() { err = errors.Join(err, reader.Close()) }()
	if err := w.connect(ctx, reader); err != nil {
		return answer, err
	}
	return question(reader)
}

// Sync brings the branch and its pull request up to date.
func (w *Workspace) Sync(ctx context.Context) error {
	return w.WithLane(ctx, func(lane *fix.Lane) error { return lane.Sync(ctx) })
}

// Fixes lists the fixes.
func (w *Workspace) Fixes(ctx context.Context) (*report.FixList, error) {
	return ask(ctx, w, func(r *query.Reader) (*report.FixList, error) { return fix.List(ctx, r.State(), time.Now().UTC()) })
}

// Fix looks a fix up by the start of its hash. If there is none because the lane is off, the error says that.
func (w *Workspace) Fix(ctx context.Context, hash string) (*report.FixReport, error) {
	rep, err := ask(ctx, w, func(r *query.Reader) (*report.FixReport, error) {
		return fix.Show(ctx, r.State(), time.Now().UTC(), hash)
	})
	if errors.Is(err, fix.ErrNotFound) {
		return nil, cmp.Or(w.RequireFixes(), err)
	}
	return rep, err
}

// Propose asks for a fix to the finding whose id starts with idPrefix or, if that is empty, to each that may have one. A
// dry run only gathers the prompts. It returns what it has got so far even with an error.
func (w *Workspace) Propose(ctx context.Context, idPrefix string, again, dryRun bool) (result *report.Proposals, err error) {
	if err := w.RequireLane(); err != nil {
		return nil, err
	}
	settings := w.settings(time.Now().UTC())
	subjects, err := ask(ctx, w, func(r *query.Reader) (privacy.Findings, error) { return r.Subjects(ctx, settings, idPrefix) })
	if err != nil {
		return nil, err
	}
	err = w.WithLane(ctx, func(lane *fix.Lane) (err error) {
		propose := lane.Propose
		if dryRun {
			propose = lane.Preview
		}
		own, err := propose(ctx, subjects, again)
		if err == nil && idPrefix == "" && !dryRun {
			err = lane.ProposeDrops(ctx, own)
		}
		result = lane.Gather(result, own)
		return err
	})
	hasLesson := slices.ContainsFunc(subjects.All(), func(r ledger.Record) bool { return r.Lesson != nil })
	if err == nil && !dryRun && w.Config.FixModel().Name == "" && !hasLesson && len(result.Fixes) == 0 {
		return nil, exit.Usagef("a fix needs a model; pass --model NAME, or set name under [model] in the config")
	}
	return result, err
}

// Submit proves a patch as a fix to the finding whose id starts with idPrefix or, if that is empty, to none. It returns
// the fix if that was stored, even with an error.
func (w *Workspace) Submit(ctx context.Context, submitted patch.Patch, idPrefix string) (rep *report.FixReport, err error) {
	var subjects privacy.Findings
	if idPrefix != "" {
		settings := w.settings(time.Now().UTC())
		subjects, err = ask(ctx, w, func(r *query.Reader) (privacy.Findings, error) { return r.Subjects(ctx, settings, idPrefix) })
		if err != nil {
			return nil, err
		}
	}
	err = w.WithLane(ctx, func(lane *fix.Lane) (err error) {
		rep, err = lane.Submit(ctx, submitted, subjects)
		return err
	})
	return rep, err
}

// ConfirmFix asks the person at the terminal, who has been shown a fix, whether to approve it.
func (w *Workspace) ConfirmFix(ctx context.Context, f report.Fix) bool {
	what := "this change"
	if !f.Verified {
		what = "this UNVERIFIED change"
	}
	where := w.Config.Fix.Branch
	for _, lane := range w.Config.Lanes() {
		if lane.Name != "" && lane.Name == f.Repository {
			where = lane.Branch + " of " + lane.Name
		}
	}
	return terminal.Confirm(ctx, fmt.Sprintf("Approve %s for the branch %s?", what, where))
}

// DecideFix records the user's decision, and syncs if it changes the branch. It returns the fix as it then stands, even
// if the sync failed or did not carry the decision out, either of which is an error.
func (w *Workspace) DecideFix(ctx context.Context, order fix.Order) (*report.FixReport, error) {
	order.By = process.User()
	order.Via = "command line"
	order.Now = time.Now().UTC()
	hash, err := ask(ctx, w, func(r *query.Reader) (string, error) { return fix.Decide(ctx, r.State(), order) })
	if err != nil {
		return nil, err
	}
	decided, err := w.Fix(ctx, hash)
	if err != nil {
		return nil, err
	}
	w.only = &decided.Fix.Repository
	var unsynced error
	synced := false
	switch {
	case order.State != proposal.Approved && order.State != proposal.Withdrawing:
	case !w.Config.FixesOn():
		w.Warn(errors.New("the fix lane is off here, so a worker that has it carries this out in its next cycle"))
	case !slices.ContainsFunc(w.Config.Lanes(), func(f config.Fix) bool { return f.Name == *w.only }):
		unsynced = errors.New("your decision is recorded and stands, but this config does not name the fix's repository")
	default:
		err := w.Sync(ctx)
		synced = err == nil
		if err != nil {
			unsynced = fmt.Errorf("your decision is recorded and stands, but the sync failed: %w", err)
		}
	}
	rep, err := w.Fix(ctx, hash)
	if err != nil {
		return nil, errors.Join(err, unsynced)
	}
	if synced {
		return rep, notCarriedOut(order.State, rep)
	}
	return rep, unsynced
}

// notCarriedOut returns an error if a sync that ran to its end has not done with a fix what was decided.
func notCarriedOut(decided report.FixState, rep *report.FixReport) error {
	f, is := rep.Fix, report.FixState(rep.Fix.State)
	why := cmp.Or(f.Reason, rep.Branch.Problem)
	if is == decided { // the reason is then the person's own
		why = rep.Branch.Problem
	}
	switch {
	case decided == proposal.Approved && is != proposal.Pushed && is != proposal.Merged && is != proposal.Deployed:
		return fmt.Errorf("nothing was pushed for fix %.12s, which is %s: %s", f.ID, is, why)
	case decided == proposal.Withdrawing && is != proposal.Withdrawn:
		return fmt.Errorf("fix %.12s was not taken off the branch, and is %s: %s", f.ID, is, why)
	}
	return nil
}
