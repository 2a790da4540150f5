package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/fix/patch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/suggest"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/view/fixes"
	"github.com/snagwatch/snagwatch/agent/internal/workspace"
	"github.com/snagwatch/snagwatch/agent/report"
)

func (p *program) fixCommand() *cobra.Command {
	return parentCommand("fix",
		p.fixRepositoryCommand("check", true, (*fixVerb).check),
		p.fixProposeCommand(),
		p.fixSubmitCommand(),
		p.newFixVerb().command("list", cobra.NoArgs, (*fixVerb).list),
		p.newFixVerb().hashCommand("show", (*fixVerb).show),
		p.fixRepositoryCommand("sync", false, (*fixVerb).sync),
		p.fixDecisionCommand("approve", proposal.Approved),
		p.fixDecisionCommand("reject", proposal.Rejected),
		p.fixDecisionCommand("withdraw", proposal.Withdrawing),
		p.fixDecisionCommand("deployed", proposal.Deployed),
	)
}

// fixVerb holds the flags of one verb of fix and, once it runs, its workspace and its argument, if it has one.
type fixVerb struct {
	program  *program
	format   string
	opt      agent.Options
	again    bool
	order    fix.Order
	w        *workspace.Workspace
	argument string
	// repository is the one to work on. needsOne says that it may be left out only if the config has no other.
	repository string
	needsOne   bool
}

func (p *program) newFixVerb() *fixVerb { return &fixVerb{program: p} }

func (v *fixVerb) command(use string, args cobra.PositionalArgs, run func(*fixVerb, context.Context) error) *cobra.Command {
	cmd := command(use, args, func(ctx context.Context, args []string) (err error) {
		v.argument = strings.Join(args, "")
		v.w, err = v.program.fixWorkspace(chosenModel(v.opt))
		if err == nil {
			err = v.w.Choose(v.repository, v.needsOne)
		}
		if err != nil {
			return err
		}
		return runInLane(ctx, func(ctx context.Context) error { return run(v, ctx) })
	})
	addFormatFlag(cmd, &v.format)
	return cmd
}

// inRepository adds the flag that picks one of several repositories.
func (v *fixVerb) inRepository(cmd *cobra.Command, needsOne bool) *cobra.Command {
	v.needsOne = needsOne
	cmd.Flags().StringVar(&v.repository, "repository", "", "work on the [[repository]] of this `NAME`, or with . on the one under [fix]")
	return cmd
}

func (p *program) fixRepositoryCommand(name string, needsOne bool, run func(*fixVerb, context.Context) error) *cobra.Command {
	v := p.newFixVerb()
	return v.inRepository(v.command(name, cobra.NoArgs, run), needsOne)
}

// hashCommand returns a verb that is about one fix.
func (v *fixVerb) hashCommand(name string, run func(*fixVerb, context.Context) error) *cobra.Command {
	cmd := v.command(name+" HASH", oneArgument("fix "+name+" takes one fix's hash; `snagwatch fix list` lists them"), run)
	cmd.ValidArgsFunction = once(v.program.offer(suggest.Fixes))
	return cmd
}

func (p *program) fixDecisionCommand(name string, to report.FixState) *cobra.Command {
	v := p.newFixVerb()
	v.order.State = to
	cmd := v.hashCommand(name, (*fixVerb).decide)
	cmd.Flags().StringVar(&v.order.Reason, "reason", "", "keep this `TEXT` in the audit log")
	if to == proposal.Approved {
		cmd.Flags().BoolVar(&v.order.Unverified, "unverified", false, "approve it although the sandbox did not prove it")
	}
	return cmd
}

func (p *program) fixProposeCommand() *cobra.Command {
	v := p.newFixVerb()
	checkArgs := func(_ *cobra.Command, args []string) error {
		if len(args) > 1 || len(args) == 1 && strings.TrimSpace(args[0]) == "" {
			return errors.New("fix propose takes one finding's id, or none; `snagwatch report` lists them")
		}
		if v.again && len(args) == 0 {
			return errors.New("--again is for one finding, so give its id; `snagwatch fix list` shows each fix's finding")
		}
		return nil
	}
	cmd := v.command("propose [FINDING]", checkArgs, (*fixVerb).propose)
	cmd.ValidArgsFunction = once(p.offer(openFindings))
	cmd.Flags().BoolVar(&v.again, "again", false, "ask although a fix was proposed or rejected before; the reason for a rejection goes to the model")
	cmd.Flags().BoolVar(&v.opt.DryRun, "dry-run", false, "show the exact first prompt for each finding, and send none")
	addModelFlags(cmd, &v.opt, "ask the model of this `NAME`")
	return v.inRepository(cmd, false)
}

func (p *program) fixSubmitCommand() *cobra.Command {
	v := p.newFixVerb()
	var finding, title string
	takes := oneArgument("fix submit takes one patch file, or - for standard input")
	cmd := v.command("submit PATCH", takes, func(v *fixVerb, ctx context.Context) error { return v.submit(ctx, finding, title) })
	cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	cmd.Flags().StringVar(&finding, "finding", "", "it fixes the finding with this `ID`")
	cmd.Flags().StringVar(&title, "title", "", "give the fix and its commit this `TEXT` as their title")
	_ = cmd.RegisterFlagCompletionFunc("finding", p.offer(openFindings)) // the flag exists
	return v.inRepository(cmd, true)
}

// fixWorkspace is workspace with flags laid over the model that writes fixes.
func (p *program) fixWorkspace(model config.Choice) (*workspace.Workspace, error) {
	w, err := p.workspace()
	if err != nil {
		return nil, err
	}
	w.Config.ChooseForFixes(model)
	return w, w.Config.Validate()
}

// runInLane runs work of the fix lane until a signal comes, and tells the user's mistakes from failures.
func runInLane(ctx context.Context, work func(context.Context) error) error {
	err := process.Interruptible(ctx, "what was recorded stands, and `snagwatch fix list` shows it", work)
	return exit.UsageIf(err, fix.ErrNotFound, fix.ErrAmbiguous, fix.ErrRefused, query.ErrRefused, query.ErrNotFound, query.ErrAmbiguous)
}

// printAs prints a result as JSON, or else the document that word makes of it.
func printAs[T any](v *fixVerb, result T, word func(T, view.Options) render.Document) error {
	return v.program.printResult(v.format, result, word(result, v.program.viewOptions()))
}

func (v *fixVerb) check(ctx context.Context) error {
	return v.w.WithLane(ctx, func(lane *fix.Lane) error {
		baseline, err := lane.Check(ctx)
		if err != nil {
			return err
		}
		if err := printAs(v, baseline, fixes.Baseline); err != nil || baseline.Proof.Problem.IsZero() {
			return err
		}
		return errors.New("the check failed")
	})
}

func (v *fixVerb) propose(ctx context.Context) error {
	result, err := v.w.Propose(ctx, v.argument, v.again, v.opt.DryRun)
	if result == nil || err != nil && len(result.Fixes)+len(result.Model.Prompts) == 0 {
		return err
	}
	viewOpt := v.program.viewOptions()
	viewOpt.DryRun = v.opt.DryRun
	viewOpt.ProposeFlags = v.proposeFlags()
	return errors.Join(v.program.printResult(v.format, result, fixes.Proposals(result, viewOpt)), err)
}

func (v *fixVerb) submit(ctx context.Context, finding, title string) error {
	if err := v.w.RequireLane(); err != nil {
		return err
	}
	submitted, err := readPatch(v.argument)
	if err != nil {
		return exit.Usagef("%s", v.w.Redactor.Text(err.Error()))
	}
	submitted.Title = cmp.Or(title, submitted.Title)
	rep, err := v.w.Submit(ctx, submitted, finding)
	if rep == nil {
		return err
	}
	if !rep.Fix.Verified {
		err = errors.Join(err, fmt.Errorf("the patch is not verified: %s", rep.Fix.Proof.Problem.OneLine()))
	}
	return errors.Join(printAs(v, rep, fixes.Show), err)
}

func readPatch(name string) (_ patch.Patch, err error) {
	file := os.Stdin
	if name != "-" {
		file, err = os.Open(name)
		if err != nil {
			return patch.Patch{}, err
		}
		defer file.Close()
	}
	data, err := io.ReadAll(io.LimitReader(file, patch.MaxBytes+1))
	if err != nil {
		return patch.Patch{}, err
	}
	return patch.Parse(data)
}

// proposeFlags returns the flags that would send what a dry run showed.
func (v *fixVerb) proposeFlags() string {
	var flags []string
	if v.again {
		flags = append(flags, "--again")
	}
	if v.opt.Model != "" || v.w.Config.FixModel().Name == "" {
		flags = append(flags, "--model", cmp.Or(v.opt.Model, "NAME"))
	}
	if v.opt.Provider != "" {
		flags = append(flags, "--provider", v.opt.Provider)
	}
	if v.opt.ModelURL != "" {
		flags = append(flags, "--model-url", v.w.Redactor.Text(v.opt.ModelURL).String())
	}
	return shellquote.Join(flags...)
}

func (v *fixVerb) list(ctx context.Context) error {
	list, err := v.w.Fixes(ctx)
	if err != nil {
		return err
	}
	if !v.w.Config.FixesOn() {
		if len(list.Fixes) == 0 && v.format == "text" {
			return printLine("snagwatch: %s", workspace.LaneOff)
		}
		fmt.Fprintln(os.Stderr, "snagwatch:", workspace.LaneOff)
	}
	return printAs(v, list, fixes.List)
}

func (v *fixVerb) show(ctx context.Context) error {
	rep, err := v.w.Fix(ctx, v.argument)
	if err != nil {
		return err
	}
	return printAs(v, rep, fixes.Show)
}

func (v *fixVerb) sync(ctx context.Context) error {
	if err := v.w.RequireLane(); err != nil {
		return err
	}
	err := v.w.WithLane(ctx, func(lane *fix.Lane) error { return lane.Answer(ctx) })
	return errors.Join(err, v.list(ctx))
}

func (v *fixVerb) decide(ctx context.Context) error {
	if err := v.w.RequireFixes(); err != nil {
		return err
	}
	v.order.Hash = v.argument
	if v.order.State == proposal.Approved {
		if err := v.confirm(ctx); err != nil {
			return err
		}
	}
	rep, err := v.w.DecideFix(ctx, v.order)
	if rep == nil {
		return err
	}
	return errors.Join(printAs(v, rep, fixes.Decided), err)
}

// confirm shows the fix on a terminal and asks, and binds the order to what was shown. With no terminal it asks nothing.
func (v *fixVerb) confirm(ctx context.Context) error {
	rep, err := v.w.Fix(ctx, v.argument)
	// Only an approval that can be given is worth a question. fix.Decide refuses the others.
	if err != nil || !terminal.Is(os.Stdin, os.Stderr) || !fix.Approvable(rep.Fix.Fix, v.order.Unverified) {
		return err
	}
	if err := render.Text(os.Stderr, fixes.Review(rep), terminal.Stdout(v.program.color)); err != nil {
		return err
	}
	if !v.w.ConfirmFix(ctx, rep.Fix.Fix) {
		reject := v.program.viewOptions().FixCommand("reject", v.argument, "--reason WHY")
		return fmt.Errorf("not approved, and nothing was changed. To reject it:\n  %s", reject)
	}
	v.order.Hash, v.order.Revision = rep.Fix.ID, len(rep.Fix.Audit)
	return nil
}
