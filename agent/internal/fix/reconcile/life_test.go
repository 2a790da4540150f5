package reconcile

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/agent/report"
)

func TestLife(t *testing.T) { runScenarios(t, scenarios) }

// samples are the scenarios that run in every way even if the run is not thorough.
var samples = []string{
	"only approved fixes go out, one commit each, in one pull request",
	"a squash takes only the fixes that were in it",
}

// runScenarios runs each on the fake. In a thorough run, or for a sample, it also runs it on Gitea, and on the fake with
// a crash after every step.
func runScenarios(t *testing.T, scenarios map[string]func(*testing.T, *world)) {
	t.Parallel()
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			t.Run("fake", func(t *testing.T) { scenario(t, onForge(t, forgetest.Fake(t))) })
			if !testenv.Thorough() && !slices.Contains(samples, name) {
				return
			}
			t.Run("gitea", func(t *testing.T) { scenario(t, onForge(t, forgetest.Gitea(t))) })
			t.Run("crashing", func(t *testing.T) {
				w := onForge(t, forgetest.Fake(t))
				w.crashes = true
				scenario(t, w)
			})
		})
	}
}

var scenarios = map[string]func(*testing.T, *world){
	"only approved fixes go out, one commit each, in one pull request": func(t *testing.T, w *world) {
		w.offer("a", w.fixOf("a"))
		w.offer("c", w.fixOf("c"))
		w.sync()
		assert.Equal(t, []string{trunk}, w.Branches())
		w.ship("a")
		first := w.Head(ourBranch)
		w.ship("b")
		w.commits("Mend a", "Mend b")
		assert.Equal(t, first, w.Log(ourBranch)[1].Hash.String(), "adding a fix is a fast-forward")
		w.SetStatus(w.Head(ourBranch), "ci", "failure")
		status := w.sync()
		w.pulls("open:ab")
		w.states("a=pushed b=pushed c=pending")
		assert.Equal(t, []string{ourBranch, trunk}, w.Branches())
		assert.Equal(t, []any{w.Pulls()[0].Number, "failing", ""}, []any{status.Number, status.Checks, status.Problem.String()})
		stored, err := w.options.Ledger.FixBranch(t.Context())
		require.NoError(t, err)
		assert.Equal(t, status.PullRequest, stored.PullRequest)
	},
	"a moved base is followed at the next push, or at once on a conflict": func(t *testing.T, w *world) {
		w.ship("a", "b")
		head := w.Head(ourBranch)
		w.edit(trunk, "notes.txt", "unrelated\n")
		w.sync()
		assert.Equal(t, head, w.Head(ourBranch))
		w.ship("c")
		w.onBase(3)
		w.edit(trunk, "a.py", source("'other'"))
		w.Push(trunk, "Take c", map[string]string{"c.py": mended, "tests/test_c.py": w.fixOf("c").Change.Test[0].Replace})
		w.sync()
		w.states("a=stale b=pushed c=merged")
		w.commits("Mend b")
		w.onBase(1)
		w.pulls("open:b")
	},
	"the fix that breaks the others is sent back alone": func(t *testing.T, w *world) {
		w.suite.broken = func(has func(string, string) bool) bool { return has("a.py", mended) && has("b.py", mended) }
		w.ship("a", "b", "c")
		w.states("a=pushed b=stale c=pushed")
		assert.Contains(t, w.proposal("b").Reason.String(), "test_total fails")
		w.commits("Mend a", "Mend c")
	},
	"a failure that was approved is pushed, and blames no other fix": func(t *testing.T, w *world) {
		w.suite.broken = func(has func(string, string) bool) bool { return has("a.py", mended) }
		p := w.fixOf("a")
		p.Proof = report.Proof{Steps: []report.Step{{Passed: true}, {}}}
		w.offer("a", p)
		_, err := w.record(w.decision("a", proposal.Approved), true)
		require.NoError(t, err)
		w.sync()
		w.ship("b")
		w.states("a=pushed b=pushed")
		w.commits("Mend b", "Mend a")
	},
	"withdrawing the last fix closes the pull request": func(t *testing.T, w *world) {
		w.ship("a", "b")
		w.decide("a", proposal.Withdrawing)
		w.sync()
		w.commits("Mend b")
		w.pulls("open:b")
		w.decide("b", proposal.Withdrawing)
		assert.Zero(t, w.sync().Number)
		w.states("a=withdrawn b=withdrawn")
		assert.Equal(t, []string{trunk}, w.Branches())
		w.ship("b")
		w.pulls("closed:b open:b")
	},
	"a person's commit is built on, and a fix below it is reverted": func(t *testing.T, w *world) {
		w.ship("a", "b")
		theirs := strings.Replace(mended, "limit = 1", "limit = 2", 1)
		w.edit(ourBranch, "a.py", theirs)
		w.edit(trunk, "b.py", source("'other'"))
		w.decide("a", proposal.Withdrawing)
		w.ship("c")
		w.commits("Mend a", "Mend b", "Edit a.py", `Revert "Mend b"`, `Revert "Mend a"`, "Mend c")
		w.states("a=withdrawn b=stale c=pushed")
		w.pulls("open:c")
		files := w.Files(ourBranch)
		assert.Equal(t, strings.Replace(buggy, "limit = 1", "limit = 2", 1), files["a.py"])
		assert.NotContains(t, files, "tests/test_a.py")
	},
	"a person may rework a fix or take it out": func(t *testing.T, w *world) {
		w.ship("a", "b")
		w.edit(ourBranch, "a.py", source("'better'"))
		head := w.edit(ourBranch, "b.py", buggy)
		w.sync()
		w.states("a=pushed b=withdrawn")
		w.decide("a", proposal.Withdrawing)
		assert.Contains(t, w.sync().Problem.String(), "take it out by hand")
		w.states("a=withdrawing")
		assert.Equal(t, head, w.Head(ourBranch))
	},
	"a person's commit with our trailers is neither approved nor rewritten": func(_ *testing.T, w *world) {
		w.ship("a")
		w.offer("b", w.fixOf("b"))
		ours := w.Log(ourBranch)[0].Message
		w.ids["d"] = strings.Repeat("d", 64)
		for _, module := range []string{"b", "d"} {
			message := strings.NewReplacer(w.ids["a"], w.ids[module], "Mend a", "Borrow "+module).Replace(ours)
			w.Push(ourBranch, message, map[string]string{module + ".txt": "theirs\n"})
		}
		w.edit(trunk, "notes.txt", "moved\n")
		w.ship("c")
		w.states("b=pending d=")
		w.pulls("open:ac")
		w.ship("b")
		w.commits("Mend a", "Borrow b", "Borrow d", "Mend c", "Mend b")
	},
	"after a merge the branch restarts from the base": func(t *testing.T, w *world) {
		w.Merge(w.ship("a").Number)
		assert.Zero(t, w.sync().Number)
		w.states("a=merged")
		w.ship("b")
		w.commits("Mend b")
		w.onBase(1)
		w.pulls("merged:a open:b")
	},
	"a squash takes only the fixes that were in it": func(_ *testing.T, w *world) {
		number := w.ship("a", "b", "c").Number
		w.edit(ourBranch, "b.py", buggy)
		w.decide("c", proposal.Withdrawing)
		w.Squash(number)
		w.edit(trunk, "a.py", source("'later'"))
		w.ship("d")
		w.states("a=merged b=withdrawn c=merged d=pushed")
		w.commits("Mend d")
		w.pulls("merged:abc open:d")
	},
	"a commit pushed after the squash is kept": func(_ *testing.T, w *world) {
		w.Squash(w.ship("a").Number)
		w.edit(ourBranch, "notes.txt", "late\n")
		w.ship("b")
		w.commits("Mend a", "Edit notes.txt", "Mend b")
		w.states("a=merged b=pushed")
	},
	"a closed pull request is not reopened for the same fixes": func(_ *testing.T, w *world) {
		w.Close(w.ship("a").Number)
		w.sync()
		w.sync()
		w.states("a=closed")
		w.pulls("closed:a")
		w.ship("b")
		w.commits("Mend b")
		w.ship("a")
		w.pulls("closed:a open:ab")
	},
	"a person may put closed fixes up again": func(_ *testing.T, w *world) {
		w.Close(w.ship("a").Number)
		w.sync()
		w.OpenPull(forgetest.Writer, ourBranch, "")
		w.ship("b")
		w.commits("Mend a", "Mend b")
		w.pulls("closed:a open:ab")
	},
	"a pull request stays open for a person's commit": func(t *testing.T, w *world) {
		w.ship("a")
		w.edit(ourBranch, "notes.txt", "theirs\n")
		w.decide("a", proposal.Withdrawing)
		status := w.sync()
		w.states("a=withdrawn")
		w.commits("Mend a", "Edit notes.txt", `Revert "Mend a"`)
		assert.NotZero(t, status.Number)
		assert.Contains(t, status.Problem.String(), "no fix left")
		w.pulls("open:")
		w.Edit(status.Number, "My notes.")
		w.sync()
		assert.Equal(t, "My notes.", w.Pulls()[0].Body)
	},
	"a closed fix below a person's commit is reverted before the next pull request": func(_ *testing.T, w *world) {
		number := w.ship("a").Number
		w.edit(ourBranch, "notes.txt", "theirs\n")
		w.Close(number)
		w.ship("b")
		w.commits("Mend a", "Edit notes.txt", `Revert "Mend a"`, "Mend b")
		w.pulls("closed:a open:b")
	},
	"deleting the branch turns its fixes down": func(t *testing.T, w *world) {
		w.ship("a")
		w.DeleteBranch(ourBranch)
		// Gitea gets round to this in the background, and would then close the next pull request too.
		for deadline := time.Now().Add(time.Minute); w.Pulls()[0].State == "open"; time.Sleep(100 * time.Millisecond) {
			require.True(t, time.Now().Before(deadline), "the forge left the pull request open")
		}
		w.sync()
		w.states("a=closed")
		assert.Equal(t, []string{trunk}, w.Branches())
		w.ship("b")
		w.pulls("closed:a open:b")
	},
	"a lost state folder drops and repeats nothing": func(t *testing.T, w *world) {
		w.ship("a", "b")
		w.loseState()
		w.sync()
		w.states("a=pushed b=pushed")
		assert.Equal(t, findingOf("a"), w.proposal("a").Finding)
		assert.Equal(t, "maintainer", w.proposal("a").Approver.String())
		w.edit(trunk, "notes.txt", "moved\n")
		w.decide("b", proposal.Withdrawing)
		number := w.ship("c").Number
		w.commits("Mend a", "Mend b", `Revert "Mend b"`, "Mend c")
		w.pulls("open:ac")
		w.Squash(number)
		w.loseState()
		w.ship("d")
		w.states("a=merged b=withdrawn c=merged d=pushed")
		w.commits("Mend d")
	},
	"a lost state folder does not reopen a closed pull request": func(_ *testing.T, w *world) {
		w.Close(w.ship("a").Number)
		w.loseState()
		w.sync()
		w.states("a=closed")
		w.pulls("closed:a")
	},
	"what happens during the tests is not overrun": func(_ *testing.T, w *world) {
		number := w.ship("a").Number
		w.suite.during = func() { w.decide("b", proposal.Withdrawing) }
		w.ship("b")
		w.commits("Mend a")
		w.edit(trunk, "notes.txt", "moved\n")
		w.suite.during = func() { w.edit(ourBranch, "theirs.txt", "theirs\n") }
		w.ship("c")
		w.commits("Mend a", "Edit theirs.txt", "Mend c")
		w.suite.during = func() { w.Squash(number) }
		w.ship("d")
		w.commits("Mend d")
		w.pulls("merged:ac open:d")
	},
	"a comment on the approval issue decides": func(t *testing.T, w *world) {
		w.options.Config.Forge.ApprovalIssue, w.options.Config.Forge.Approvers = true, []string{forgetest.Writer}
		w.offer("a", w.fixOf("a"))
		w.offer("b", w.fixOf("b"))
		w.sync()
		issue := w.Issues()[0].Number
		w.Comment(forgetest.Writer, issue, "/snagwatch approve "+w.ids["a"])
		w.Comment(forgetest.Reader, issue, "/snagwatch approve "+w.ids["b"])
		w.sync()
		w.states("a=pushed b=pending")
		assert.Contains(t, w.proposal("a").Approver.String(), forgetest.Writer)
		assert.Len(t, w.Issues(), 1)
	},
}
