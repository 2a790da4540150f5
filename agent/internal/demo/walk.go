package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/view/fixes"
	"github.com/snagwatch/snagwatch/agent/internal/workspace"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/sandbox"
)

// Walk takes a person through the fix lane on a [Shop], printing each step.
type Walk struct {
	// Model is the zero Choice for the scripted one.
	Model    config.Choice
	Terminal render.Terminal
	// Open does for the shop's config and state what a verb of fix does, and Scan runs one cycle on them.
	Open func(*Shop, config.Choice) (*workspace.Workspace, view.Options, error)
	Scan func(context.Context) (*report.Report, error)

	workspace *workspace.Workspace
	view      view.Options
}

// Run walks the lane. The shop's folder stays once there is a fix, since every command that is printed needs it.
func (w *Walk) Run(ctx context.Context) error {
	if _, err := sandbox.New(ctx, "auto", ""); err != nil {
		return fmt.Errorf("this demo proves its fix in a sandbox, and never runs it outside one: %w", err)
	}
	shop, err := OpenShop(ctx)
	if err != nil {
		return err
	}
	rep, err := w.propose(ctx, shop)
	err = errors.Join(err, shop.Close())
	if err != nil {
		return errors.Join(err, os.RemoveAll(shop.Dir))
	}

	fmt.Print("\n4. A person decides. This is what `snagwatch fix show` prints:\n\n")
	if err := render.Text(os.Stdout, fixes.Review(rep), w.Terminal); err != nil {
		return err
	}
	kept := fmt.Sprintf("The demo's folder is kept, so delete it when you are done: %s\nIts bare remote is %s", shop.Dir, shop.Remote)
	// Unless standard output is the terminal too, nobody has seen the diff.
	if terminal.Is(os.Stdin, os.Stdout, os.Stderr) && rep.Fix.Verified && w.workspace.ConfirmFix(ctx, rep.Fix.Fix) {
		fmt.Printf("5. The fixes are tested together, and go on one branch.\n%s\n\n", kept)
		rep, err = w.workspace.DecideFix(ctx, fix.Order{Hash: rep.Fix.ID, State: proposal.Approved})
		if rep == nil {
			return err
		}
		return errors.Join(render.Text(os.Stdout, fixes.Decided(rep, w.view), w.Terminal), err)
	}
	words := []string{"approve", rep.Fix.ID[:proposal.BindingDigits]}
	if !rep.Fix.Verified {
		words = append(words, "--unverified")
	}
	_, err = fmt.Printf("\n%s\nNothing has been pushed. To approve the fix and go on:\n\n%s\n", kept, w.view.FixCommand(words...))
	return err
}

// propose crashes the program, scans its log and has the crash fixed, as the real commands would.
func (w *Walk) propose(ctx context.Context, shop *Shop) (_ *report.FixReport, err error) {
	who := "The model " + w.Model.Name + " is asked for a fix and a test"
	if w.Model == (config.Choice{}) {
		who = "A SCRIPTED answer stands in for a model (--model asks a real one), with a fix and a test"
		w.Model.Name, w.Model.URL, err = shop.Script()
		if err != nil {
			return nil, err
		}
	}
	w.workspace, w.view, err = w.Open(shop, w.Model)
	if err != nil {
		return nil, err
	}
	w.view.Program = process.PathUnlessInstalled()

	fmt.Printf("snagwatch: a demo of the fix lane, on a small %s program with a bug.\n\n1. `%s` runs, and crashes:\n", shop.Language, shop.Command)
	printed, err := shop.Crash(ctx)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(w.workspace.Redactor.Text(printed).String()) {
		fmt.Print("  | ", line)
	}

	scanned, err := w.Scan(ctx)
	if err != nil {
		return nil, err
	}
	if len(scanned.Findings) == 0 {
		return nil, errors.New("the scan found nothing in the crashed program's log; please report this, with the lines above")
	}
	worst := scanned.Findings[0]
	fmt.Printf("\n2. A scan of its log finds:\n  %s %.8s: %s\n", worst.Kind, worst.ID, worst.Title.OneLine())

	fmt.Printf("\n3. %s.\n   They are held to the policy, and run in the sandbox.\n", who)
	result, err := w.workspace.Propose(ctx, worst.ID, false, false)
	if err != nil {
		return nil, err
	}
	if len(result.Fixes) == 0 {
		return nil, fmt.Errorf("there is no fix to approve: %s\ntry again, or with a stronger model", result.Passed[0].Reason)
	}
	return w.workspace.Fix(ctx, result.Fixes[0].ID)
}
