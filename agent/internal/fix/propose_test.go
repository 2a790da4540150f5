package fix

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

func (w *world) subject(module string) Subject {
	trace := w.options.Redactor.Text(fmt.Sprintf("Traceback (most recent call last):\n  File \"/srv/%s.py\", line 2, in f\nValueError", module))
	return Subject{Finding: finding.Finding{
		ID: findingOf(module), Kind: finding.Crash, Title: redact.Const("ValueError"), Evidence: []finding.Evidence{{Text: trace}},
	}}
}

// script is a model that has the crashing module return value, or declines if that is empty.
type script struct {
	value string
	err   error
	asked []string
}

func (s *script) model() Model {
	return Model{Name: redact.Const("scripted"), Ask: func(_ context.Context, prompt prompts.Prompt) (string, error) {
		s.asked = append(s.asked, prompt.User.String())
		if s.value == "" {
			return `{"why": "No idea.", "edits": [], "test": "", "title": "", "need_files": []}`, s.err
		}
		path := regexp.MustCompile(`/srv/(\w\.py)`).FindStringSubmatch(prompt.User.String())[1]
		return fmt.Sprintf(`{"why": "It is wrong.", "edits": [{"path": %q, "search": "'bug'", "replace": %q}],
			"test": "def test_f():\n    assert f()\n", "title": "Mend it", "need_files": []}`, path, s.value), nil
	}}
}

func TestARejectedFixComesBackOnlyIfAskedFor(t *testing.T) {
	w, s := newWorld(t, checkout(t)), script{value: "1"}
	first, err := w.lane().Propose(t.Context(), w.subject("a"), s.model(), false)
	require.NoError(t, err)
	preview, err := w.lane().Preview(t.Context(), w.subject("a"))
	require.NoError(t, err)
	assert.Contains(t, preview.User.String(), "return 'bug'")
	same, err := w.lane().Propose(t.Context(), w.subject("a"), s.model(), true)
	require.NoError(t, err)
	assert.Equal(t, first.ID, same.ID)

	w.ids["a"] = first.ID
	rejection := w.decision("a", proposal.Rejected)
	rejection.Reason = redact.Const("callers expect two")
	_, err = Decide(t.Context(), w.options.Ledger, rejection, false)
	require.NoError(t, err)
	s = script{value: "2"}
	_, err = w.lane().Propose(t.Context(), w.subject("a"), s.model(), false)
	require.ErrorContains(t, err, "--again")
	assert.Empty(t, s.asked)
	second, err := w.lane().Propose(t.Context(), w.subject("a"), s.model(), true)
	require.NoError(t, err)
	assert.Contains(t, s.asked[0], "callers expect two")
	assert.NotEqual(t, first.ID, second.ID)
	w.states("a=rejected")
}

func TestTheScheduleKeepsToItsCapAndItsQueue(t *testing.T) {
	w, s := onForge(t, forgetest.Fake(t)), script{value: "1"}
	w.now, w.options.Config.DailyProposals = w.now.Truncate(24*time.Hour), 2
	due := func(modules ...string) (got string) {
		var subjects []Subject
		for _, module := range modules {
			subjects = append(subjects, w.subject(module))
		}
		proposed, err := w.lane().ProposeDue(t.Context(), subjects, s.model())
		require.ErrorIs(t, err, s.err)
		for _, p := range proposed {
			module := p.Change.Fix[0].Path[:1]
			w.ids[module], got = p.ID, got+module
		}
		return got
	}
	assert.Equal(t, "ab", due("z", "a", "b", "c"), "z is not in the repository")
	w.Requests()
	assert.Empty(t, due("c"))
	w.now = w.now.Add(23 * time.Hour)
	w.options.Config.DailyProposals = 9
	assert.Empty(t, due("z", "a", "b"))
	assert.Empty(t, w.Requests())

	s = script{}
	assert.Empty(t, due("c"))
	s = script{err: errors.New("the model is down")}
	assert.Empty(t, due("d"))
	s = script{value: "1"}
	assert.Empty(t, due("c", "d"))
	w.now = w.now.Add(afterFailure)
	assert.Equal(t, "d", due("c", "d"))
	w.now = w.now.Add(afterDecline)
	assert.Equal(t, "c", due("c"))

	w.suite.broken = func(has func(string, string) bool) bool { return has("a.py", source("1")) }
	w.ship("a", "b")
	w.states("a=stale b=pushed")
	assert.Equal(t, "a", due("a", "b"), "a stale fix returns its finding to the queue")
	w.loseState()
	assert.Empty(t, due("b"), "its fix is found on the branch")
}

func TestARequestKnowsTheTestsThatMayShareItsBranch(t *testing.T) {
	w := newWorld(t, checkout(t))
	for _, module := range []string{"a", "b", "c"} {
		w.offer(module, w.fixOf(module))
	}
	w.decide("c", proposal.Rejected)
	all, err := w.options.Ledger.Proposals(t.Context())
	require.NoError(t, err)
	assert.Equal(t, w.fixOf("b").Change.Test, w.lane().request(snapshot{files: fstest.MapFS{}}, w.subject("a"), all).Beside)
}
