package fix

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// recentPulls is how many of the branch's newest pull requests are looked at for an end that is not yet recorded.
const recentPulls = 5

// round is one look at the repository, and at most one push.
type round struct {
	*Lane
	memory *memory
	// notes say what is left for a person.
	notes []redact.Text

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

	fixes map[string]proposal.Proposal
	// on holds the fixes that are on the branch.
	on map[string]bool
	// shared is set if the branch may not be rewritten, and held if no pull request may be opened for it as it is.
	shared, held bool
	// proofs holds the outcome for each tree that was tested.
	proofs map[string]proposal.Proof
}

func (r *round) run(ctx context.Context) error {
	for _, step := range []func(context.Context) error{
		r.listPulls, r.fetch, r.survey, r.recordEnds, r.recordBase, r.recordBranch, r.update, r.publish,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) listPulls(ctx context.Context) (err error) {
	if !r.hasForge() {
		return nil
	}
	if r.forge, err = r.client(); err != nil {
		return err
	}
	if r.pulls, err = r.forge.Pulls(ctx, r.clone.Base, r.clone.Branch); err != nil {
		return err
	}
	r.open = newest(r.pulls, forge.Open)
	r.show(r.open)
	r.o.Log.Debug("listed the pull requests", "count", len(r.pulls))
	return nil
}

func newest(pulls []forge.PullRequest, state forge.State) forge.PullRequest {
	if i := slices.IndexFunc(pulls, func(pull forge.PullRequest) bool { return pull.State == state }); i >= 0 {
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

func (r *round) fetch(ctx context.Context) (err error) {
	r.compact()
	if r.repo, err = branch.Open(r.clone); err != nil {
		return err
	}
	if r.forge != nil && r.repo.Private() {
		return errors.New("fix.repository is a checkout, which is never pushed to: with fix.forge, set it to the repository's URL")
	}
	var numbers []int
	for _, pull := range r.recent() {
		if pull.State != forge.Open {
			numbers = append(numbers, pull.Number)
		}
	}
	if r.tips, err = r.repo.Fetch(ctx, numbers...); err == nil {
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

// survey reads the ledger and the branch's commits, and adopts the fixes that only the branch knows of.
func (r *round) survey(ctx context.Context) error {
	all, err := r.o.Ledger.Proposals(ctx)
	r.fixes, r.fork = map[string]proposal.Proposal{}, r.tips.Base
	for _, p := range all {
		r.fixes[p.ID] = p
	}
	if err != nil || r.tips.Head == "" {
		return err
	}
	landed, err := r.repo.HistoryOf(ctx, r.tips.Base)
	if err != nil {
		return err
	}
	if r.ahead, r.fork, err = r.repo.Ahead(r.tips.Head, landed); err != nil {
		return err
	}
	r.own = r.ahead
	if merged := r.lastCommit(newest(r.pulls, forge.Merged)); merged != "" {
		if err := r.repo.Extend(ctx, landed, merged); err != nil {
			return err
		}
		if r.own, _, err = r.repo.Ahead(r.tips.Head, landed); err != nil {
			return err
		}
	}
	return r.adopt(ctx)
}

// adopt follows the sealed commits that the ledger has never heard of, as after the loss of a state folder. Their
// approval cannot be checked, so they are kept and listed but never pushed again: see [intact].
func (r *round) adopt(ctx context.Context) error {
	for _, c := range r.ahead {
		if _, known := r.fixes[c.Proposal]; known || !c.Sealed || c.Reverts || lastAbout(r.ahead, c.Proposal) != c {
			continue
		}
		p, err := r.recovered(c)
		if misfits(err) {
			continue // no fix looks like this, so it is someone's own commit
		} else if err != nil {
			return err
		}
		r.fixes[p.ID] = p
		if err := r.set(ctx, p.ID, proposal.Pushed, redact.Const("found on the branch")); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) recovered(c branch.Commit) (proposal.Proposal, error) {
	edits, err := editsOf(r.repo, c)
	if err != nil {
		return proposal.Proposal{}, err
	}
	for _, edit := range edits { // edits are stored as they are
		if text := edit.Search + "\n" + edit.Replace; len(r.o.Redactor.Secrets([]byte(text))) > 0 {
			return proposal.Proposal{}, &change.Refusal{Path: edit.Path, Reason: "it holds a secret"}
		}
	}
	parent, err := r.repo.Files(c.Parent)
	if err != nil {
		return proposal.Proposal{}, err
	}
	files, err := change.Apply(parent, edits)
	return proposal.Proposal{
		ID: c.Proposal, Finding: c.Finding, Title: r.o.Redactor.Text(c.Subject).Clip(maxMessageField),
		Change: proposal.Change{Fix: edits}, Base: c.Parent, Diff: r.o.Redactor.Text(change.Diff(parent, files)),
		Proof: proposal.Proof{Problem: redact.Const("it was found on the branch, and this state folder has no record of its proof or its approval")},
	}, err
}

// lastAbout returns the last commit whose trailers name a fix, or the zero commit.
func lastAbout(commits []branch.Commit, id string) branch.Commit {
	for _, c := range slices.Backward(commits) {
		if c.Proposal == id {
			return c
		}
	}
	return branch.Commit{}
}

// where returns the chosen fixes: first those with a commit, in the branch's order, and then the rest, oldest first.
func (r *round) where(chosen func(proposal.Proposal) bool) []proposal.Proposal {
	place := func(p proposal.Proposal) int {
		if i := slices.Index(r.ahead, lastAbout(r.ahead, p.ID)); i >= 0 {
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
		if order := place(a) - place(b); order != 0 {
			return order
		}
		return a.Changed.Compare(b.Changed)
	})
	return fixes
}

func (r *round) set(ctx context.Context, id string, to proposal.State, why redact.Text) (err error) {
	r.fixes[id], err = r.move(ctx, r.fixes[id], to, why, r.o.Now())
	return err
}

// short is a proposal's id as people see it.
func (r *round) short(p proposal.Proposal) redact.Text { return r.o.Redactor.Text(p.ID[:12]) }
