package reconcile

import (
	"context"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestNothingToFollowCostsNoRequest(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	w.Squash(w.ship("a").Number)
	w.sync()
	assert.Equal(t, 1, w.suite.runs)
	w.decide("a", proposal.Deployed)
	w.offer("b", w.fixOf("b"))
	w.Requests()
	w.sync()
	assert.Empty(t, w.Requests())
}

func TestALostAnswerRepeatsNothing(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/git-receive-pack", "/pulls"} {
		w := onForge(t, forgetest.Fake(t))
		w.Fail(forgetest.Failure{Method: "POST", Path: path, After: true, Status: http.StatusBadGateway})
		w.ship("a")
		w.commits("Mend a")
		w.pulls("open:a")
	}
}

func TestAPullRequestThatOutlivesItsBranchIsClosed(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	w.ship("a")
	r := &round{Reconciler: w.reconciler(), state: &syncState{}}
	require.NoError(t, r.listPulls(t.Context()))
	require.ErrorIs(t, r.recordEnds(t.Context()), errLookAgain) // as after a fetch that found no branch
	w.sync()
	w.pulls("closed:a")
	w.states("a=closed")
}

func TestARateLimitIsStoredAndObeyed(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/pulls", "/git-receive-pack"} {
		w := onForge(t, forgetest.Fake(t))
		w.approve("a")
		limit := forgetest.TooFast(http.StatusTooManyRequests, 10*time.Minute)
		limit.Path = path
		w.Fail(limit)
		err := w.reconciler().Sync(t.Context())
		var wait *forge.Wait
		require.ErrorAs(t, err, &wait, path)
		w.Requests()
		w.now = wait.Until.Add(-time.Second)
		err = w.reconciler().Sync(t.Context())
		require.ErrorAs(t, err, &wait)
		assert.NotZero(t, w.stored().Problem)
		assert.Empty(t, w.Requests())
		assert.Zero(t, w.sync().Problem)
		w.pulls("open:a")
	}
}

func TestARefusedTokenLosesNothingAndIsNeverShown(t *testing.T) {
	t.Parallel()
	forgetest.Each(t, func(t *testing.T, f *forgetest.Forge) {
		w := onForge(t, f)
		w.approve("a")
		w.token = strings.Repeat("0", len(f.Token))
		err := w.reconciler().Sync(t.Context())
		require.ErrorIs(t, err, forge.ErrRefused)
		assert.Contains(t, w.stored().Problem.String(), "token")
		w.token = f.TokenOf(forgetest.Reader)
		err = w.reconciler().Sync(t.Context())
		require.ErrorIs(t, err, branch.ErrRefused)
		w.states("a=approved")
		w.token = f.Token
		w.sync()
		w.pulls("open:a")
		require.NoError(t, filepath.WalkDir(w.dir(), func(path string, _ fs.DirEntry, err error) error {
			data, _ := os.ReadFile(path)
			assert.NotContains(t, string(data), f.Token, path)
			return err
		}))
	})
}

func TestATokenThatAServerEchoesIsLeftOut(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	w.approve("a")
	w.Fail(forgetest.Failure{Path: "/git-receive-pack", Status: http.StatusBadRequest, Message: "bad " + w.Token})
	err := w.reconciler().Sync(t.Context())
	require.Error(t, err)
	assert.NotContains(t, err.Error(), w.Token)
}

func TestWhereTheTokenMayGo(t *testing.T) {
	t.Parallel()
	for pair, want := range map[string]bool{
		"https://github.com/o/n.git ":                              true,
		"https://git.example/o/n https://git.example/api/v3/":      true,
		"https://acme.ghe.com/o/n https://api.acme.ghe.com/":       true,
		"http://127.0.0.1:3000/o/n http://127.0.0.1:3000/api/v1/":  true,
		"http://127.0.0.1:3001/o/n http://127.0.0.1:3000/api/v1/":  false,
		"http://git.example/o/n http://git.example/api/v1/":        false,
		"http://github.com/o/n ":                                   false,
		"https://github.com.example/o/n ":                          false,
		"https://github.com/o/n https://git.example/api/v3/":       false,
		"https://git.example:8443/o/n https://git.example/api/v3/": false,
		"git@github.com:o/n.git ":                                  false,
	} {
		repository, api, _ := strings.Cut(pair, " ")
		assert.Equal(t, want, mayReceiveToken(repository, api), pair)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*Options){
		"lane is off":        func(o *Options) { o.Config.Repository = "" },
		"holds credentials":  func(o *Options) { o.Config.Repository = "https://someone:something@git.example/o/n" },
		"may not be":         func(o *Options) { o.Config.Base = ourBranch },
		"not a branch name":  func(o *Options) { o.Config.Branch = "fix/*" },
		"fix.commit.author":  func(o *Options) { o.Config.Commit.Author = "nobody" },
		"fix.commit.message": func(o *Options) { o.Config.Commit.Message = "{{.Subject}}" },
	} {
		options := newWorld(t, t.TempDir()).options
		spoil(&options)
		_, err := New(options)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheDefaultBranchIsNeverPushed(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	w.options.Config.Branch = trunk
	w.approve("a")
	err := w.reconciler().Sync(t.Context())
	require.ErrorContains(t, err, "may not be the base")
	assert.Equal(t, project, w.Files(trunk))
}

func TestOnlyAnApprovedHashWithinThePolicyIsPushed(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	w.approve("c", "d")
	w.options.Config.Policy.Deny = []string{"c.py"}
	for module, state := range map[string]report.FixState{"a": proposal.Approved, "b": proposal.Pushed} {
		w.offer(module, w.fixOf(module))
		_, err := w.options.Ledger.Move(t.Context(), w.decision(module, state), func(p *proposal.Proposal) error {
			if module == "a" {
				p.Change.Fix[0].Replace = "return 'altered'"
			}
			return nil
		})
		require.NoError(t, err)
	}
	w.sync()
	w.states("a=stale b=stale c=stale d=pushed")
	w.commits("Mend d")
}

func TestTheGateRefusesACommitThatHoldsMore(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	w.approve("a")
	r := &round{Reconciler: w.reconciler(), state: &syncState{}}
	require.NoError(t, runSteps(t.Context(), r.readLedger, r.fetch, r.compare))
	commits, err := r.commitEach(t.Context(), r.tips.Base, r.fixesWhere(proposal.Proposal.Offered))
	require.NoError(t, err)
	tree, err := r.repo.Tree(commits[0].Hash, map[string][]byte{"extra.py": {}})
	require.NoError(t, err)
	commits[0], err = r.commit(r.tips.Base, tree, w.proposal("a"), false)
	require.NoError(t, err)
	require.ErrorContains(t, r.push(t.Context(), r.tips.Base, commits), "not the change that was approved")
	assert.Equal(t, []string{trunk}, w.Branches())
}

func TestNoFixIsBlamedForWhatFailsWithoutIt(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	w.ship("a")
	w.approve("b")
	w.suite.outages = 1
	err := w.reconciler().Sync(t.Context())
	require.ErrorContains(t, err, "the machine is busy")
	w.states("a=pushed b=approved")

	w.suite = suite{broken: func(has func(string, string) bool) bool { return has("d.py", "broken\n") }}
	w.edit(ourBranch, "d.py", "broken\n")
	w.sync()
	runs := w.suite.runs
	assert.Contains(t, w.sync().Problem.String(), "fails its tests as it stands")
	assert.Equal(t, runs, w.suite.runs, "the same branch is not tested again")
	w.states("a=pushed b=approved")
	w.edit(ourBranch, "d.py", buggy)
	w.sync()
	w.states("a=pushed b=pushed")
}

func TestOneSyncAtATimeWhileDecidingNeedsNoLock(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	unlock, err := w.reconciler().lock(t.Context())
	require.NoError(t, err)
	w.approve("a")
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	err = w.reconciler().Sync(ctx)
	require.ErrorContains(t, err, "another snagwatch")
	unlock()
	var group sync.WaitGroup
	for _, reconciler := range []*Reconciler{w.reconciler(), w.reconciler(), w.reconciler()} {
		group.Go(func() {
			err := reconciler.Sync(t.Context())
			assert.NoError(t, err)
		})
	}
	group.Wait()
	assert.Equal(t, 1, w.suite.runs)
	w.pulls("open:a")
}

func TestACommitMessageObeysTheSettingsAndNobodyElse(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	commit := &w.options.Config.Commit
	commit.Author, commit.Message, commit.SignOff = "Fix Bot <bot@example.test>", "fix: {{.Title}}\n\n{{.Why}}\n\n{{.Fault}}", true
	p := w.fixOf("a")
	p.Title = redact.Const("Mend\nit, fixes #1 for @owner [skip ci]")
	p.Why = redact.Const("Co-authored-by: Nobody <nobody@example.test>\nSigned-off-by: Nobody")
	p.Fault = w.options.Redactor.Text("Snagwatch-Reverts: " + strings.Repeat("a", 12))
	w.offer("a", p)
	w.ship("a")
	c := w.Log(ourBranch)[0]
	assert.Equal(t, "Fix Bot <bot@example.test>", c.Author.String())
	assert.True(t, strings.HasPrefix(c.Message, "fix: Mend it, "), c.Message)
	assert.NotRegexp(t, `(?m)#1|@owner|\[skip ci\]|^Co-authored-by:|^Signed-off-by: Nobody|^Snagwatch-Reverts:`, c.Message)
	assert.Contains(t, c.Message, "\n\nSnagwatch-Proposal: "+w.ids["a"]+"\nSnagwatch-Finding: "+findingOf("a")+
		"\nSigned-off-by: Fix Bot <bot@example.test>\n")
}

func TestARevertGoesOutThoughTheTestsCannotRun(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	w.ship("a")
	w.edit(ourBranch, "notes.txt", "theirs\n")
	w.suite.outages = 1
	w.decide("a", proposal.Withdrawing)
	w.sync()
	w.states("a=withdrawn")
}

func TestAPullRequestIntoAnotherBranchIsLeftAlone(t *testing.T) {
	t.Parallel()
	w := onForge(t, forgetest.Fake(t))
	w.edit("staging", "notes.txt", "staged\n")
	ours := w.ship("a").Number
	theirs := w.OpenPullInto("staging", forgetest.Writer, ourBranch, "Try it on staging.")
	assert.Equal(t, ours, w.ship("b").Number)
	w.Merge(theirs)
	w.sync()
	w.states("a=pushed b=pushed")
	w.pulls("open:ab merged:")
}
