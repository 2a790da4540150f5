package fix

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"path/filepath"
	"regexp"
	"testing"
	"testing/fstest"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fix/reconcile"
	"github.com/snagwatch/snagwatch/agent/internal/fix/verify"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

const buggy = "def f():\n    return 'bug'\n"

// fakeVerifier proves every fix. Together fails if the file at broken has been changed.
type fakeVerifier struct{ broken string }

func (*fakeVerifier) Check(context.Context, string, fs.FS) (report.Baseline, error) {
	return report.Baseline{}, nil
}

func (*fakeVerifier) Prove(context.Context, string, fs.FS, verify.Trial) (report.Proof, error) {
	return report.Proof{Verified: true}, nil
}

func (v *fakeVerifier) Together(_ context.Context, _ string, _, combined fs.FS) (report.Proof, error) {
	data, err := fs.ReadFile(combined, v.broken)
	if err == nil && string(data) != buggy {
		return report.Proof{Problem: redact.Const("test_total fails"), Steps: []report.Step{{}}}, nil
	}
	return report.Proof{Verified: true}, nil
}

// script is a model that has the crashing module return value, or declines if that is empty.
type script struct {
	value string
	err   error
	asked []string
}

func (s *script) ask(_ context.Context, prompt prompts.Prompt) (string, error) {
	s.asked = append(s.asked, prompt.User.String())
	if s.value == "" {
		return `{"why": "No idea.", "edits": [], "test": "", "title": "", "need_files": []}`, s.err
	}
	path := regexp.MustCompile(`/srv/(\w\.py)`).FindStringSubmatch(prompt.User.String())[1]
	return fmt.Sprintf(`{"why": "It is wrong.", "edits": [{"path": %q, "search": "'bug'", "replace": %q}],
		"test": "def test_f():\n    assert f()\n", "title": "Mend it", "need_files": []}`, path, s.value), nil
}

// world is a state folder, a clock, a scripted model, and a repository of four buggy modules on the fake forge.
type world struct {
	*forgetest.Forge
	t        *testing.T
	cfg      config.Config
	dir      string
	state    *state.State
	now      time.Time
	model    script
	verifier fakeVerifier
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{Forge: forgetest.Fake(t), t: t, cfg: config.Default(), now: time.Now(), model: script{value: "1"}}
	w.Push(forgetest.Base, "Start", map[string]string{"a.py": buggy, "b.py": buggy, "c.py": buggy, "d.py": buggy})
	w.cfg.Fix.Repository = w.CloneURL
	w.cfg.Fix.Forge = w.Config()
	w.loseState()
	return w
}

func (w *world) loseState() {
	r, err := redact.New(redact.Options{})
	require.NoError(w.t, err)
	w.dir = w.t.TempDir()
	st, err := state.Open(w.t.Context(), w.dir, r)
	require.NoError(w.t, err)
	w.t.Cleanup(func() { assert.NoError(w.t, st.Close()) })
	w.state = st
}

func (w *world) lane() *Lane {
	l, err := Open(w.t.Context(), Options{
		Config: w.cfg, StateDir: w.dir, State: w.state, Getenv: func(string) string { return w.Token }, Log: slog.New(slog.DiscardHandler),
	})
	require.NoError(w.t, err)
	w.t.Cleanup(l.Close)
	l.now = func() time.Time { return w.now }
	l.verifier = func() (verifier, error) { return &w.verifier, nil }
	l.ask = w.model.ask
	return l
}

func (w *world) subject(module string) report.Finding {
	trace := w.state.Redactor.Text(fmt.Sprintf("Traceback (most recent call last):\n  File \"/srv/%s.py\", line 2, in f\nValueError", module))
	return report.Finding{Finding: finding.Finding{
		ID: finding.ID(finding.Crash, module), Kind: finding.Crash, Title: redact.Const("ValueError"), Evidence: []finding.Evidence{{Text: trace}},
	}}
}

func (w *world) propose(module string, again bool) proposal.Proposal {
	w.t.Helper()
	p, err := w.lane().proposeOne(w.t.Context(), w.subject(module), again)
	require.NoError(w.t, err)
	return p
}

func (w *world) decide(id string, to report.FixState, reason string) {
	w.t.Helper()
	_, err := Decide(w.t.Context(), w.state, Order{Hash: id, State: to, By: "maintainer", Reason: reason, Now: w.now})
	require.NoError(w.t, err)
}

func (w *world) stateOf(id string) report.FixState {
	p, err := find(w.t.Context(), w.state, id)
	require.NoError(w.t, err)
	return p.State
}

func TestARejectedFixComesBackOnlyIfAskedFor(t *testing.T) {
	w := newWorld(t)
	first := w.propose("a", false)
	preview, err := w.lane().firstPrompt(t.Context(), w.subject("a"))
	require.NoError(t, err)
	assert.Contains(t, preview.User.String(), "return 'bug'")
	assert.Equal(t, first.ID, w.propose("a", true).ID)

	w.decide(first.ID, proposal.Rejected, "callers expect two")
	w.model = script{value: "2"}
	_, err = w.lane().proposeOne(t.Context(), w.subject("a"), false)
	require.ErrorContains(t, err, "--again")
	assert.Empty(t, w.model.asked)
	assert.NotEqual(t, first.ID, w.propose("a", true).ID)
	assert.Contains(t, w.model.asked[0], "callers expect two")
	assert.Equal(t, proposal.Rejected, w.stateOf(first.ID))
}

func TestTheScheduleKeepsToItsCapAndItsQueue(t *testing.T) {
	w := newWorld(t)
	w.now = w.now.Truncate(24 * time.Hour)
	w.cfg.Fix.DailyProposals = 2
	ids := map[string]string{}
	due := func(modules ...string) (got string) {
		var subjects []report.Finding
		for _, module := range modules {
			subjects = append(subjects, w.subject(module))
		}
		proposed, err := w.lane().proposeDue(t.Context(), subjects)
		require.ErrorIs(t, err, w.model.err)
		for _, p := range proposed {
			module := p.Change.Fix[0].Path[:1]
			ids[module] = p.ID
			got += module
		}
		return got
	}
	assert.Equal(t, "ab", due("z", "a", "b", "c"), "z is not in the repository")
	w.Requests()
	assert.Empty(t, due("c"))
	w.now = w.now.Add(23 * time.Hour)
	w.cfg.Fix.DailyProposals = 9
	assert.Empty(t, due("z", "a", "b"))
	assert.Empty(t, w.Requests())

	w.model = script{}
	assert.Empty(t, due("c"))
	w.model = script{err: errors.New("the model is down")}
	assert.Empty(t, due("d"))
	w.model = script{value: "1"}
	assert.Empty(t, due("c", "d"))
	w.now = w.now.Add(afterFailure)
	assert.Equal(t, "d", due("c", "d"))
	w.now = w.now.Add(afterDecline)
	assert.Equal(t, "c", due("c"))

	w.verifier.broken = "a.py"
	w.decide(ids["a"], proposal.Approved, "")
	w.decide(ids["b"], proposal.Approved, "")
	require.NoError(t, w.lane().Sync(t.Context()))
	assert.Equal(t, proposal.Stale, w.stateOf(ids["a"]))
	assert.Equal(t, proposal.Pushed, w.stateOf(ids["b"]))
	assert.Equal(t, "a", due("a", "b"), "a stale fix returns its finding to the queue")
	w.loseState()
	assert.Empty(t, due("b"), "its fix is found on the branch")
	w.loseState()
	_, err := w.lane().proposeOne(t.Context(), w.subject("b"), false)
	require.ErrorContains(t, err, "has proposal")
}

func TestARequestKnowsTheTestsThatMayShareItsBranch(t *testing.T) {
	w := newWorld(t)
	w.propose("a", false)
	other := w.propose("b", false)
	w.decide(w.propose("c", false).ID, proposal.Rejected, "")
	all, err := w.state.Ledger.Proposals(t.Context())
	require.NoError(t, err)
	assert.Equal(t, other.Change.Test, w.lane().request(t.Context(), reconcile.Snapshot{Files: fstest.MapFS{}}, w.subject("a"), all).Beside)
}

func TestOnlyItsOwnDeadlineIsBlamedOnTheTimeout(t *testing.T) {
	w := newWorld(t)
	w.decide(w.propose("a", false).ID, proposal.Approved, "")
	w.Fail(forgetest.Failure{Path: "/pulls", Status: http.StatusBadGateway, Message: context.DeadlineExceeded.Error()})
	err := w.lane().Sync(t.Context())
	require.ErrorContains(t, err, context.DeadlineExceeded.Error())
	assert.NotContains(t, err.Error(), "fix.timeout")

	lock := flock.New(filepath.Join(w.dir, reconcile.Folder, "lock"))
	require.NoError(t, lock.Lock())
	defer lock.Close()
	w.cfg.Fix.Timeout.Duration = 10 * time.Millisecond
	require.ErrorContains(t, w.lane().Sync(t.Context()), "longer than 10ms, raise fix.timeout")
}

func TestAPrefixOfTwoFixesDecidesNeither(t *testing.T) {
	w := newWorld(t)
	for _, id := range []string{"abcdefabcdef01", "abcdefabcdef02"} {
		_, err := w.state.Ledger.Move(t.Context(), report.Move{Proposal: id, State: proposal.Pending, Decision: report.Decision{At: w.now}}, func(*proposal.Proposal) error { return nil })
		require.NoError(t, err)
	}
	order := Order{Hash: "abcdefabcdef", State: proposal.Rejected, By: "me", Now: w.now}
	_, err := Decide(t.Context(), w.state, order)
	require.ErrorIs(t, err, ErrAmbiguous)

	order.Hash = "ABCDEFABCDEF02"
	_, err = Decide(t.Context(), w.state, order)
	require.NoError(t, err)
	for _, order.State = range []report.FixState{proposal.Approved, proposal.Rejected, proposal.Withdrawing, proposal.Deployed} {
		_, err = Decide(t.Context(), w.state, order)
		require.ErrorIs(t, err, ErrRefused)
		require.ErrorContains(t, err, "is rejected: `snagwatch fix propose --again`")
	}
}
