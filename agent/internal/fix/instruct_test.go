package fix

import (
	"context"
	"io/fs"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fix/verify"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func (*fakeVerifier) ProveClaim(context.Context, string, fs.FS, verify.Claim) (report.Proof, error) {
	return report.Proof{Verified: true}, nil
}

// teach proposes the line that says to use one file in place of another.
func (w *world) teach(wrong, right string) proposal.Proposal {
	w.cfg.Fix.Projects = []string{"shop"}
	text := w.state.Redactor.Text
	attempt := finding.Attempt{Project: text("shop"), Agent: "codex", Failed: text(wrong), Worked: text(right)}
	p, err := w.lane().proposeOne(w.t.Context(), report.Finding{Finding: finding.Finding{
		ID: finding.ID(finding.SessionFriction, wrong), Kind: finding.SessionFriction, Sessions: []string{"a", "b"}, Cost: finding.Cost{Tokens: 2000},
		Lesson: &finding.Lesson{Obstacle: finding.MissingFile, Subject: text(wrong), Attempts: []finding.Attempt{attempt, attempt}},
	}}, false)
	require.NoError(w.t, err)
	return p
}

func (w *world) sync() {
	w.t.Helper()
	require.NoError(w.t, w.lane().Sync(w.t.Context()))
}

func (w *world) merge(fixes ...proposal.Proposal) {
	w.t.Helper()
	for _, p := range fixes {
		_, err := Decide(w.t.Context(), w.state, Order{Hash: p.ID, State: proposal.Approved, Unverified: true, By: "maintainer", Now: w.now})
		require.NoError(w.t, err)
	}
	w.sync()
	w.Merge(len(w.Pulls()))
	w.sync()
}

func TestLinesShareTheBranchWithFixesAndLeaveItSingly(t *testing.T) {
	w := newWorld(t)
	first, second := w.teach("x.py", "a.py"), w.teach("y.py", "b.py")
	for _, p := range []proposal.Proposal{first, second, w.propose("c", false)} {
		w.decide(p.ID, proposal.Approved, "")
		w.sync()
	}
	branch := w.cfg.Fix.Branch
	assert.Contains(t, w.Files(branch)["AGENTS.md"], "- There is no `x.py`. Use `a.py`.\n- There is no `y.py`. Use `b.py`.\n")
	w.Push(branch, "Add a note", map[string]string{"NOTE": "mine"}) // so that the branch may not be rewritten
	w.decide(first.ID, proposal.Withdrawing, "")
	w.sync()
	assert.NotContains(t, w.Files(branch)["AGENTS.md"], "x.py")
	assert.Contains(t, w.Files(branch)["AGENTS.md"], "y.py")
	w.decide(second.ID, proposal.Withdrawing, "")
	w.sync()
	assert.NotContains(t, w.Files(branch), "AGENTS.md")
	assert.Equal(t, proposal.Withdrawn, w.stateOf(second.ID))
}

func TestALineIsMeasuredAndDroppedIfItIsNoUse(t *testing.T) {
	w := newWorld(t)
	helps, idle, outdated := w.teach("x.py", "a.py"), w.teach("y.py", "b.py"), w.teach("z.py", "c.py")
	w.merge(helps, idle, outdated)
	var sessions []finding.Session
	add := func(n int, started time.Duration, project redact.Text, met ...string) {
		for range n {
			s := finding.Session{Project: project, Started: w.now.Add(started), LastActive: w.now.Add(time.Hour), Obstacles: met}
			s.Health.Calls = 1
			sessions = append(sessions, s)
		}
	}
	add(3, -time.Hour, redact.Const("shop"), helps.Finding, idle.Finding)
	add(3, -time.Hour, redact.Const("shop"))
	add(6, time.Minute, redact.Const("shop"), idle.Finding)
	add(9, time.Minute, redact.Const("blog"), helps.Finding)
	l := w.lane()
	l.sessions = func(context.Context, time.Time) ([]finding.Session, error) { return sessions, nil }
	require.NoError(t, l.measure(t.Context()))
	sessions = nil // their transcripts are deleted
	require.NoError(t, l.measure(t.Context()))
	shown, err := Show(t.Context(), w.state, w.now, helps.ID)
	require.NoError(t, err)
	assert.Equal(t, report.Tally{Before: 6, MetBefore: 3, Since: 6}, shown.Fix.Effect.Tally)
	assert.EqualValues(t, 3000, shown.Fix.Effect.Saved.Tokens)

	w.Push(forgetest.Base, "Add z", map[string]string{"z.py": buggy})
	drops, err := l.offerDrops(t.Context(), true)
	require.NoError(t, err)
	require.Len(t, drops, 2)
	assert.ElementsMatch(t, []string{"It has not helped: 3 of 6 sessions met the fault before it, and 6 of 6 since.", "The repository now has `z.py`."},
		[]string{drops[0].Why.String(), drops[1].Why.String()})
	w.merge(drops...)
	assert.Regexp(t, "\n\n- There is no `x.py`. Use `a.py`.\n<!--", w.Files(forgetest.Base)["AGENTS.md"])
	drops, err = l.offerDrops(t.Context(), false)
	require.NoError(t, err)
	assert.Empty(t, drops)

	w.Push(forgetest.Base, "Add x", map[string]string{"x.py": buggy})
	drops, err = l.offerDrops(t.Context(), false)
	require.NoError(t, err)
	w.merge(drops...)
	assert.NotContains(t, w.Files(forgetest.Base), "AGENTS.md", "an empty file could hide another from an agent")
	assert.Equal(t, proposal.Merged, w.stateOf(drops[0].ID))
}
