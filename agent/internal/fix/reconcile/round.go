package reconcile

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// recentPulls is how many of the branch's newest pull requests are looked at for an end that is not yet recorded.
const recentPulls = 5

// round is one look at the repository, and at most one push.
type round struct {
	*Reconciler
	// elsewhere holds the ids of the other repositories' fixes.
	elsewhere map[string]bool
	state     *syncState
	// scope says how much there is to look at.
	scope scope
	// notes say what is left for a person, and conflicts holds those of them that are conflicts.
	notes     []redact.Text
	conflicts []report.Trouble

	// forge is nil if none is configured. pulls is newest first, and open is zero unless one is open.
	forge *forge.Client
	pulls []forge.PullRequest
	open  forge.PullRequest

	repo *branch.Repo
	tips branch.Tips
	// ahead holds the branch's commits that the base lacks, and fork is where they left it. own is ahead without those
	// that a squash has since put in the base.
	ahead, own []branch.Commit
	fork       string
	// dropped is a commit that the branch stands on and the base no longer has, or empty.
	dropped string

	fixes map[string]proposal.Proposal
	// on holds the fixes that are on the branch.
	on map[string]bool
	// shared is set if the branch may not be rewritten, and held if no pull request may be opened for it as it is.
	shared, held bool
	// proofs holds the outcome for each tree that was tested.
	proofs map[string]report.Proof
}

func (r *round) run(ctx context.Context) error {
	return runSteps(ctx,
		r.readLedger, r.listPulls, r.stopIfIdle, r.fetch, r.compare, r.recoverFixes,
		r.recordEnds, r.recordBase, r.recordReverts, r.replaceRevised, r.recordBranch, r.update, r.publish,
	)
}

func runSteps(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) readLedger(ctx context.Context) error {
	all, err := r.o.Ledger.Whole().Proposals(ctx)
	r.elsewhere = map[string]bool{}
	all = slices.DeleteFunc(all, func(p proposal.Proposal) bool {
		r.elsewhere[p.ID] = p.Change.Repository != r.o.Config.Name
		return r.elsewhere[p.ID]
	})
	r.fixes = map[string]proposal.Proposal{}
	for _, p := range all {
		r.fixes[p.ID] = p
	}
	return err
}

func (r *round) listPulls(ctx context.Context) (err error) {
	if !r.hasForge() {
		return nil
	}
	r.forge, err = r.client()
	if err != nil {
		return err
	}
	r.pulls, err = r.forge.Pulls(ctx, r.clone.Base, r.clone.Branch)
	if err != nil {
		return err
	}
	r.open = newest(r.pulls, forge.Open)
	r.setPull(r.open)
	r.o.Log.Debug("listed the pull requests", "count", len(r.pulls))
	return nil
}

func newest(pulls []forge.PullRequest, state forge.State) forge.PullRequest {
	i := slices.IndexFunc(pulls, func(pull forge.PullRequest) bool { return pull.State == state })
	if i >= 0 {
		return pulls[i]
	}
	return forge.PullRequest{}
}

func (r *round) recent() []forge.PullRequest { return r.pulls[:min(len(r.pulls), recentPulls)] }

// confirmPulls fails with errLookAgain if a pull request was opened, merged or closed since the round began. It
// comes before every write to the forge, so it also fails if the branch has passed to another host of a fleet.
func (r *round) confirmPulls(ctx context.Context) error {
	if r.forge == nil {
		return nil
	}
	pulls, err := r.forge.Pulls(ctx, r.clone.Base, r.clone.Branch)
	switch {
	case err != nil:
		return err
	case !slices.EqualFunc(pulls, r.pulls, func(a, b forge.PullRequest) bool { return a.Number == b.Number && a.State == b.State }):
		return errLookAgain
	}
	return r.o.Ledger.ConfirmBranch(ctx)
}

func (r *round) openClone() (err error) {
	if r.repo != nil {
		return nil
	}
	r.compact()
	r.repo, err = branch.Open(r.clone)
	if err != nil {
		return err
	}
	if r.forge != nil && r.repo.Private() {
		return errors.New("fix.repository (or repository.url) is a checkout, which is never pushed to: with fix.forge, set it to the repository's URL")
	}
	return nil
}

func (r *round) fetch(ctx context.Context) (err error) {
	if err := r.openClone(); err != nil {
		return err
	}
	var numbers []int
	for _, pull := range r.endedPulls() {
		numbers = append(numbers, pull.Number)
	}
	r.tips, err = r.repo.Fetch(ctx, numbers...)
	if err == nil {
		r.o.Log.Debug("fetched", "base", r.tips.Base, "branch", r.tips.Head)
	}
	return err
}

// lastCommit returns the commit that an ended pull request ended on, or "" if that cannot be had. The forge's ref for
// it comes first, because an API may report wherever the branch has gone since.
func (r *round) lastCommit(pull forge.PullRequest) string {
	for _, hash := range []string{r.tips.Pulls[pull.Number], pull.Head} {
		if _, ok := r.repo.Find(hash); ok {
			return hash
		}
	}
	return ""
}

// lastCommitOf returns the last commit whose trailers name a fix, or the zero commit.
func lastCommitOf(commits []branch.Commit, id string) branch.Commit {
	for _, c := range slices.Backward(commits) {
		if c.Proposal == id {
			return c
		}
	}
	return branch.Commit{}
}

// fixesWhere returns the chosen fixes: first those with a commit, in the branch's order, and then the rest, oldest first.
func (r *round) fixesWhere(chosen func(proposal.Proposal) bool) []proposal.Proposal {
	place := func(p proposal.Proposal) int {
		i := slices.Index(r.ahead, lastCommitOf(r.ahead, p.ID))
		if i >= 0 {
			return i
		}
		return len(r.ahead)
	}
	var fixes []proposal.Proposal
	for _, id := range slices.Sorted(maps.Keys(r.fixes)) {
		if chosen(r.fixes[id]) {
			fixes = append(fixes, r.fixes[id])
		}
	}
	slices.SortStableFunc(fixes, func(a, b proposal.Proposal) int {
		return cmp.Or(place(a)-place(b), a.Changed.Compare(b.Changed))
	})
	return fixes
}

func (r *round) setState(ctx context.Context, id string, to report.FixState, why redact.Text) (err error) {
	r.fixes[id], err = r.move(ctx, r.fixes[id], to, why, r.o.Now())
	return err
}

// shortID is a proposal's id as people see it.
func (rc *Reconciler) shortID(p proposal.Proposal) redact.Text { return rc.o.Redactor.Text(p.ID[:12]) }
