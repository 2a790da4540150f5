package reconcile

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// TestOtherPeoplesDoings is TestLife for what people do to the base, the commits and the description.
func TestOtherPeoplesDoings(t *testing.T) { runScenarios(t, doings) }

var leak = map[string]string{"leak.txt": "to be purged\n"}

// purge drops the base's newest commit.
func (w *world) purge() {
	w.Rewrite(trunk, 1, "Go on without it", map[string]string{"notes.txt": "clean\n"})
}

// guarded is a fix that only adds a line, so that its search text is there with it and without.
func (w *world) guarded(module string) proposal.Proposal {
	p := w.fixOf(module)
	p.Change.Fix = []proposal.Edit{{Path: module + ".py", Search: "    return 'bug'", Replace: "    check()\n    return 'bug'"}}
	return p
}

// documented is a fix with every text that a description shows.
func (w *world) documented(module string) proposal.Proposal {
	p := w.fixOf(module)
	p.Fault, p.Evidence = redact.Const("KeyError in *total* | sum"), redact.Const("File \"<stdin>\", line 1\n### not a heading")
	p.Why, p.Model = redact.Const("The key may be missing, see #3."), redact.Const("small-model")
	p.Proof.Sandbox, p.Proof.Steps = redact.Const("bubblewrap"), []report.Step{{Name: redact.Const("the new test fails"), Passed: true}}
	return p
}

var doings = map[string]func(*testing.T, *world){
	"a commit that the base drops leaves the branch too": func(t *testing.T, w *world) {
		for _, module := range []string{"a", "b"} {
			w.Push(trunk, "Leak", leak)
			w.ship(module)
			require.Contains(t, w.Files(ourBranch), "leak.txt")
			w.purge()
			if module == "b" {
				w.options.StateDir = t.TempDir() // the clone is gone, as on a fresh runner
			}
			assert.Zero(t, w.sync().Problem)
			require.NotContains(t, w.Files(ourBranch), "leak.txt")
		}
		w.onBase(2)
		w.pulls("open:ab")
	},
	"a dropped commit below a person's closes the pull request until the branch is mended": func(t *testing.T, w *world) {
		number := w.ship("a").Number
		dropped := w.Push(trunk, "Leak", leak)
		head := w.MergeInto(ourBranch, leak)
		w.sync()
		w.purge()
		w.ship("b")
		assert.Contains(t, w.sync().Problem.String(), "git rebase --onto main "+dropped[:12])
		assert.Contains(t, w.Comments(number)[0].Body, dropped[:12])
		assert.Equal(t, head, w.Head(ourBranch))
		w.pulls("closed:a")
		w.states("a=pushed b=approved")

		w.Rewrite(ourBranch, 1, "Keep my notes", map[string]string{"mine.txt": "kept\n"})
		assert.Zero(t, w.sync().Problem)
		w.pulls("closed:a open:ab")
		assert.NotContains(t, w.Files(ourBranch), "leak.txt")
	},
	"a dropped commit is known after the state folder is lost": func(t *testing.T, w *world) {
		w.Push(trunk, "Leak", leak)
		w.ship("a")
		w.loseState()
		w.purge()
		assert.Contains(t, w.sync().Problem.String(), "the base was rewritten")
		w.pulls("closed:a")
	},
	"a base that moves far is no rewritten base": func(t *testing.T, w *world) {
		w.ship("a")
		w.edit(ourBranch, "notes.txt", "theirs\n")
		w.Lengthen(trunk, 70)
		assert.Zero(t, w.sync().Problem)
		w.options.StateDir = t.TempDir()
		assert.Zero(t, w.ship("b").Problem)
		w.commits("Mend a", "Edit notes.txt", "Mend b")
		w.pulls("open:ab")
	},
	"a fix whose line and test are amended stays": func(_ *testing.T, w *world) {
		amended := func(module string) map[string]string {
			return map[string]string{
				module + ".py":                 strings.Replace(buggy, "    return", "    check(strict=True)\n    return", 1),
				"tests/test_" + module + ".py": "def test_f():\n    assert f()\n",
			}
		}
		w.offer("a", w.guarded("a"))
		w.offer("b", w.guarded("b"))
		w.ship("a")
		w.Rewrite(ourBranch, 1, w.Log(ourBranch)[0].Message, amended("a"))
		number := w.ship("b").Number
		w.states("a=pushed b=pushed")
		w.Rewrite(ourBranch, 1, "Guard b, in my words", amended("b"))
		w.sync()
		w.pulls("open:ab")
		w.Squash(number)
		w.sync()
		w.states("a=merged b=merged")
	},
	"an added guard that is taken out is withdrawn": func(_ *testing.T, w *world) {
		w.offer("a", w.guarded("a"))
		w.ship("a", "b")
		w.Push(ourBranch, "Take a out", map[string]string{"a.py": strings.Replace(buggy, "limit = 1", "limit = 2", 1), "tests/test_a.py": ""})
		w.sync()
		w.states("a=withdrawn b=pushed")
	},
	"a closed pull request may be reopened and squashed between two syncs": func(_ *testing.T, w *world) {
		number := w.ship("a").Number
		w.Close(number)
		w.sync()
		w.states("a=closed")
		w.Reopen(number)
		w.Squash(number)
		w.sync()
		w.states("a=merged")
	},
	"a fix that is reverted on the base awaits no deployment": func(t *testing.T, w *world) {
		w.Merge(w.ship("a", "b").Number)
		w.sync()
		w.Push(trunk, "Revert a", map[string]string{"a.py": buggy, "tests/test_a.py": ""})
		w.sync()
		w.states("a=withdrawn b=merged")
		assert.Contains(t, w.proposal("a").Reason.String(), "reverted on the base")
		w.ship("a")
		w.pulls("merged:ab open:a")
		assert.Equal(t, mended, w.Files(ourBranch)["a.py"])
	},
	"a lost state folder is made good from the commits and the descriptions": func(t *testing.T, w *world) {
		w.Squash(w.ship("a").Number)
		w.Close(w.ship("b").Number)
		w.offer("d", w.fixOf("d"))
		w.decide("d", proposal.Rejected)
		w.offer("c", w.documented("c"))
		w.ship("c")
		before := w.Pulls()[0].Body
		w.loseState()

		base, err := w.reconciler().FetchBase(t.Context(), true)
		require.NoError(t, err)
		require.NoError(t, base.Close())
		w.states("a=merged b=closed c=pushed d=rejected") // so no model is asked about them
		w.sync()
		w.states("a=merged b=closed c=pushed d=rejected")
		assert.Equal(t, before, w.Pulls()[0].Body)
		got, want := w.proposal("c"), w.documented("c")
		assert.Equal(t, []any{want.Fault, want.Evidence, want.Proof, "maintainer"}, []any{got.Fault, got.Evidence, got.Proof, got.Approver.String()})
	},
	"with its description gone too, a fix is not said to lack proof": func(t *testing.T, w *world) {
		w.Edit(w.ship("a").Number, "")
		w.loseState()
		w.sync()
		assert.Contains(t, w.Pulls()[0].Body, "Not recorded")
		assert.NotContains(t, w.Pulls()[0].Body, "UNVERIFIED")
	},
	"what people add to the description stays": func(t *testing.T, w *world) {
		number := w.ship("a").Number
		w.Edit(number, "Ship on Monday.\r\n\r\n"+w.Pulls()[0].Body+"\r\n\r\n- [x] Reviewed")
		w.ship("b")
		w.pulls("open:ab")
		assert.Regexp(t, `(?s)^Ship on Monday\.\n\n<!--.*-->\n\n- \[x\] Reviewed$`, w.Pulls()[0].Body)
	},
}

func TestARuleThatRefusesAPushIsQuoted(t *testing.T) {
	t.Parallel()
	forgetest.Each(t, func(t *testing.T, f *forgetest.Forge) {
		w := onForge(t, f)
		why := w.Protect(ourBranch)
		w.approve("a")
		err := w.reconciler().Sync(t.Context())
		require.ErrorContains(t, err, why)
		assert.NotContains(t, err.Error(), "Resolving deltas")
	})
}

func TestADroppedCommitGoesThoughTheNewBaseCannotBeTested(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	w.Push(trunk, "Leak", leak)
	w.ship("a")
	w.purge()
	w.suite.outages = 10
	err := w.reconciler().Sync(t.Context())
	require.ErrorContains(t, err, "cannot be tested")
	assert.Equal(t, []string{trunk}, w.Branches())
	w.suite.outages = 0
	w.sync()
	w.pulls("closed:a open:a")
}

func TestABranchWhoseCommitsNameNoBaseLosesADroppedCommitToo(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	w.Push(trunk, "Leak", leak)
	w.approve("a")
	// The branch and the clone are as a release left them that wrote no Snagwatch-Base, and kept no bases in its status.
	r := &round{Reconciler: w.reconciler()}
	require.NoError(t, runSteps(t.Context(), r.readLedger, r.fetch))
	draft, err := r.committer.draft(w.proposal("a"), false, w.now)
	require.NoError(t, err)
	draft.Parent = r.tips.Base
	draft.Tree, err = r.treeWith(draft.Parent, w.proposal("a"))
	require.NoError(t, err)
	c, err := r.repo.Commit(draft)
	require.NoError(t, err)
	require.NoError(t, r.repo.Push(t.Context(), "", c.Hash))

	w.purge()
	w.sync()
	w.onBase(1)
	assert.NotContains(t, w.Files(ourBranch), "leak.txt")
}

func TestTheApprovalIssueIsRememberedByItsNumber(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	w.options.Config.Forge.ApprovalIssue = true
	w.offer("a", w.fixOf("a"))
	w.sync()
	w.Comment(forgetest.Writer, w.Issues()[0].Number, "/snagwatch approve "+w.ids["a"])
	w.UnlistIssues(true)
	w.sync()
	w.UnlistIssues(false)
	w.states("a=pushed")
	assert.Len(t, w.Issues(), 1)
}

func TestAClosedPullRequestCostsOneListForAMonth(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	w.Close(w.ship("a").Number)
	w.sync()
	w.Requests()
	w.sync()
	for _, request := range w.Requests() {
		assert.Regexp(t, "^GET .*/(pulls|permission)$", request)
	}
	w.now = w.now.Add(reopenWindow)
	w.sync()
	assert.Empty(t, w.Requests())
}

func TestALazySyncClonesOnlyForAFix(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	packs := func() []string {
		found, _ := filepath.Glob(filepath.Join(w.dir(), cloneFolder, "objects", "pack", "*.pack"))
		return found
	}
	w.options.Lazy = true
	assert.NotNil(t, w.sync().SyncedAt)
	w.Requests()
	w.sync()
	assert.Empty(t, w.Requests())
	assert.Empty(t, packs())

	w.options.Lazy = false
	w.sync()
	assert.NotEmpty(t, packs())

	w.ship("a")
	w.loseState()
	w.options.Lazy = true
	w.sync()
	w.states("a=pushed")
}
