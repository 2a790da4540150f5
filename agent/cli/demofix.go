package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/term"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/demo"
	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/fixes"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/sandbox"
)

// demoFix walks the lane. The folder stays once there is a fix, since every command that is printed needs it.
func (p *program) demoFix(ctx context.Context, opt agent.Options) error {
	if _, err := sandbox.New(ctx, "auto", ""); err != nil {
		return fmt.Errorf("this demo proves its fix in a sandbox, and never runs it outside one: %w", err)
	}
	shop, err := demo.OpenShop(ctx)
	if err != nil {
		return err
	}
	p.configFile, p.stateDir = pathFlag(shop.ConfigFile), pathFlag(shop.StateDir)
	l := &lane{program: p, format: "text", model: opt.Model, provider: opt.Provider, modelURL: opt.ModelURL}
	rep, err := l.demoProposal(ctx, shop)
	if err = errors.Join(err, shop.Close()); err != nil {
		return errors.Join(err, os.RemoveAll(shop.Dir))
	}

	fmt.Print("\n4. A person decides. This is what `snagwatch fix show` prints:\n\n")
	if err := render.Text(os.Stdout, fixes.Review(rep), l.terminal()); err != nil {
		return err
	}
	kept := fmt.Sprintf("The demo's folder is kept, so delete it when you are done: %s\nIts bare remote is %s", shop.Dir, shop.Remote)
	// Unless standard output is the terminal too, nobody has seen the diff.
	if onTerminal() && term.IsTerminal(int(os.Stdout.Fd())) && rep.Fix.Verified && l.confirm(ctx, rep) {
		fmt.Printf("5. The fixes are tested together, and go on one branch.\n%s\n\n", kept)
		return l.decide(ctx, fix.Order{Hash: rep.Fix.ID, State: proposal.Approved})
	}
	words := []string{"approve", rep.Fix.ID[:proposal.BindingDigits]}
	if !rep.Fix.Verified {
		words = append(words, "--unverified")
	}
	_, err = fmt.Printf("\n%s\nNothing has been pushed. To approve the fix and go on:\n\n%s\n", kept, l.view.FixCommand(words...))
	return err
}

// demoProposal crashes the program, scans its log and has the crash fixed, as the real commands would.
func (l *lane) demoProposal(ctx context.Context, shop *demo.Shop) (_ *report.FixReport, err error) {
	who := "The model " + l.model + " is asked for a fix and a test"
	if l.model == "" && l.provider == "" && l.modelURL == "" {
		who = "A SCRIPTED answer stands in for a model (--model asks a real one), with a fix and a test"
		if l.model, l.modelURL, err = shop.Script(); err != nil {
			return nil, err
		}
	}
	if err := l.load(); err != nil {
		return nil, err
	}
	l.view.Program = ownName()

	fmt.Printf("snagwatch: a demo of the fix lane, on a small %s program with a bug.\n\n1. `%s` runs, and crashes:\n", shop.Language, shop.Command)
	printed, err := shop.Crash(ctx)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(l.redactor.Text(printed).String()) {
		fmt.Print("  | ", line)
	}

	scanned, err := runOnce(ctx, agent.Options{ConfigFile: shop.ConfigFile, StateDir: shop.StateDir, Log: l.logger()})
	if err != nil {
		return nil, err
	}
	if len(scanned.Findings) == 0 {
		return nil, errors.New("the scan found nothing in the crashed program's log; please report this, with the lines above")
	}
	worst := scanned.Findings[0]
	fmt.Printf("\n2. A scan of its log finds:\n  %s %.8s: %s\n", worst.Kind, worst.ID, worst.Title.OneLine())

	fmt.Printf("\n3. %s.\n   They are held to the policy, and run in the sandbox.\n", who)
	result, err := l.propose(ctx, worst.ID, false, false)
	if err != nil {
		return nil, err
	}
	if len(result.Fixes) == 0 {
		return nil, fmt.Errorf("there is no fix to approve: %s\ntry again, or with a stronger model", result.Passed[0].Reason)
	}
	return l.fix(ctx, result.Fixes[0].ID)
}

// ownName is how a shell finds this program: by its usual name, or else by its path, as before it is installed.
func ownName() string {
	self, err := os.Executable()
	if err != nil {
		return ""
	}
	found, _ := exec.LookPath("snagwatch")
	mine, _ := os.Stat(self)
	if installed, err := os.Stat(found); err == nil && os.SameFile(mine, installed) {
		return ""
	}
	return self
}
