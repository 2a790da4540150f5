package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/fixes"
	"github.com/snagwatch/snagwatch/agent/report"
)

func (p *program) fixApproveCommand() *cobra.Command {
	l, order := new(lane), fix.Order{State: proposal.Approved}
	cmd := &cobra.Command{
		Use:   "approve HASH",
		Short: "Approve a fix, and push it",
		Long: fmt.Sprintf(`Approve records that you approve exactly this change, and then syncs. On a terminal it shows the diff
and asks. Without one it asks nothing, and needs at least %d digits of the hash.

If the sync fails, the exit code is 1 but the approval stands, and the next sync pushes the fix.`, proposal.BindingDigits),
		Example: "  snagwatch fix approve 3f9a",
		Args:    oneHash,
	}
	cmd.Flags().BoolVar(&order.Unverified, "unverified", false, "approve it although the sandbox did not prove it")
	cmd.Flags().StringVar(&order.Reason, "reason", "", "keep this `TEXT` in the audit log")
	return p.fixVerb(cmd, l, func(ctx context.Context, args []string) error {
		if err := l.requireLedger(); err != nil {
			return err
		}
		rep, err := l.fix(ctx, args[0])
		if err != nil {
			return err
		}
		// Only an approval that can be given is worth a question. fix.Decide refuses the others.
		if order.Hash = args[0]; onTerminal() && fix.Approvable(rep.Fix.Fix, order.Unverified) {
			if err := render.Text(os.Stderr, fixes.Review(rep), l.terminal()); err != nil {
				return err
			}
			if !l.confirm(ctx, rep) {
				return fmt.Errorf("not approved, and nothing was changed. To reject it:\n  %s", l.view.FixCommand("reject", args[0], "--reason WHY"))
			}
			order.Hash = rep.Fix.ID
		}
		return l.decide(ctx, order)
	})
}

func (p *program) fixRejectCommand() *cobra.Command {
	return p.fixDecision(proposal.Rejected, &cobra.Command{
		Use:     "reject HASH",
		Short:   "Reject a fix",
		Long:    "Reject turns a fix down. Its finding gets no other until `fix propose --again`, when the model is told the reason.",
		Example: "  snagwatch fix reject 3f9a --reason 'an empty basket must be an error'",
	})
}

func (p *program) fixWithdrawCommand() *cobra.Command {
	return p.fixDecision(proposal.Withdrawing, &cobra.Command{
		Use:     "withdraw HASH",
		Short:   "Take an approved fix off the branch again",
		Long:    "Withdraw takes back an approval, and then syncs. The fix can be approved again later.",
		Example: "  snagwatch fix withdraw 3f9a --reason 'it slows the checkout'",
	})
}

func (p *program) fixDeployedCommand() *cobra.Command {
	return p.fixDecision(proposal.Deployed, &cobra.Command{
		Use:   "deployed HASH",
		Short: "Say that a merged fix is live",
		Long: `Deployed resolves a merged fix's finding, so that only a later occurrence is a regression. Without it,
a fix counts as deployed once fix.deploy_grace has passed.`,
		Example: "  snagwatch fix deployed 3f9a",
	})
}

func (p *program) fixDecision(to report.FixState, cmd *cobra.Command) *cobra.Command {
	l, order := new(lane), fix.Order{State: to}
	cmd.Args = oneHash
	cmd.Flags().StringVar(&order.Reason, "reason", "", "keep this `TEXT` in the audit log")
	return p.fixVerb(cmd, l, func(ctx context.Context, args []string) error {
		if err := l.requireLedger(); err != nil {
			return err
		}
		order.Hash = args[0]
		return l.decide(ctx, order)
	})
}

// decide records a decision, carries it out if it changes the branch, and prints where the fix then stands.
func (l *lane) decide(ctx context.Context, order fix.Order) error {
	order.By, order.Via, order.Now = osUser(), "command line", time.Now().UTC()
	hash, err := ask(ctx, l, func(d *query.Reader) (string, error) { return fix.Decide(ctx, d.State(), order) })
	if err != nil {
		return err
	}
	var unsynced error
	switch {
	case order.State != proposal.Approved && order.State != proposal.Withdrawing:
	case !l.cfg.Fix.On():
		fmt.Fprintln(os.Stderr, "snagwatch: the fix lane is off here, so a worker that has it carries this out in its next cycle")
	default:
		if err := l.sync(ctx); err != nil {
			unsynced = fmt.Errorf("your decision is recorded and stands, but the sync failed: %w", err)
		}
	}
	rep, err := l.fix(ctx, hash)
	if err == nil {
		err = printAs(l, rep, fixes.Decided)
	}
	return errors.Join(err, unsynced)
}

// osUser falls back on the user's number, as in a container whose user has no name.
func osUser() string {
	var name string
	if who, err := user.Current(); err == nil {
		name = who.Username
	}
	return cmp.Or(name, fmt.Sprint("uid ", os.Getuid()))
}

func onTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
}

// confirm asks on the terminal. Anything but a yes is a no.
func (l *lane) confirm(ctx context.Context, rep *report.FixReport) bool {
	what := "this change"
	if !rep.Fix.Verified {
		what = "this UNVERIFIED change"
	}
	fmt.Fprintf(os.Stderr, "\nApprove %s for the branch %s? [y/N] ", what, l.cfg.Fix.Branch)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	defer fmt.Fprintln(os.Stderr)
	select {
	case word := <-answer:
		return word == "y" || word == "yes"
	case <-ctx.Done():
		return false
	}
}
