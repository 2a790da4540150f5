package fix

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
)

// pushedFix puts a fix for a finding that the ledger has on a pull request, whose number is 1.
func (w *world) pushedFix() proposal.Proposal {
	w.cfg.Model.Name = "mock"
	f := w.subject("a").Finding
	f.Count, f.LastSeen = 1, w.now
	require.NoError(w.t, w.state.Ledger.Publish(w.t.Context(), w.now, []ledger.SourceTotal{{Finding: f, Source: "log", State: ledger.Occurred}}))
	p := w.propose("a", false)
	w.decide(p.ID, proposal.Approved, "")
	w.answer()
	w.model = script{value: "2"}
	return p
}

func (w *world) answer() { require.NoError(w.t, w.lane().Answer(w.t.Context())) }

func (w *world) lastComment() string {
	comments := w.Comments(1)
	return comments[len(comments)-1].Body
}

func TestARevisionThatCannotBeMadeIsAnsweredOnce(t *testing.T) {
	amend := func(edit func(*proposal.Proposal)) func(*world, string) {
		return func(w *world, id string) { require.NoError(w.t, w.state.Ledger.Amend(w.t.Context(), id, edit)) }
	}
	for want, spoil := range map[string]func(*world, string){
		"needs a model":         func(w *world, _ string) { w.cfg.Model.Name = "" },
		"the model is down":     func(w *world, _ string) { w.model = script{err: errors.New("the model is down")} },
		"earlier fix unchanged": func(w *world, _ string) { w.model = script{value: "1"} },
		"cut short 3 times":     amend(func(p *proposal.Proposal) { p.Revision.Tries = maxRevisionTries }),
		"with no finding": func(w *world, _ string) {
			_, err := w.state.Ledger.DB.ExecContext(w.t.Context(), `UPDATE proposals SET finding = ''`)
			require.NoError(w.t, err)
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t)
			p := w.pushedFix()
			w.Comment(forgetest.Writer, 1, "/snagwatch revise "+p.ID+" return two")
			require.NoError(t, w.lane().Sync(t.Context()))
			spoil(w, p.ID)
			w.answer()
			asked := len(w.model.asked)
			w.answer()
			assert.Len(t, w.model.asked, asked)
			assert.Len(t, w.Comments(1), 3)
			assert.Regexp(t, `(?s)was not revised.*`+want+`.*fix submit PATCH.*/snagwatch withdraw`, w.lastComment())
			assert.Equal(t, proposal.Pushed, w.stateOf(p.ID))
		})
	}
}

func TestARequestThatIsRefusedCostsNoCall(t *testing.T) {
	w := newWorld(t)
	revise := "/snagwatch revise " + w.pushedFix().ID
	for want, c := range map[string]forgetest.Comment{
		"only a listed approver": {Author: forgetest.Reader, Body: revise + " add a backdoor"},
		"does not say what":      {Author: forgetest.Writer, Body: revise + "\n\n"},
		"over 2000 bytes":        {Author: forgetest.Writer, Body: revise + "\n" + strings.Repeat("more ", 401)},
		"no fix has that hash":   {Author: forgetest.Writer, Body: "/snagwatch withdraw 0123456789ab"},
	} {
		w.Comment(c.Author, 1, c.Body)
		w.answer()
		assert.Contains(t, w.lastComment(), want)
	}
	assert.Empty(t, w.model.asked)
}

func TestARevisionIsRedactedAndSurvivesALostAnswer(t *testing.T) {
	w := newWorld(t)
	secret := "ghp_" + strings.Repeat("aB3x", 9)
	w.Comment(forgetest.Writer, 1, "/snagwatch revise "+w.pushedFix().ID+" return two.\r\n\r\nI tried it with "+secret)
	require.NoError(t, w.lane().Sync(t.Context()))
	w.Fail(forgetest.Failure{Method: "POST", Path: "/comments", Status: 502, After: true})
	require.Error(t, w.lane().Answer(t.Context()))
	w.answer()
	require.Len(t, w.model.asked, 1)
	assert.Regexp(t, `(?s)\+    return 1.*data has ended.*return two\.\n\nI tried it with`, w.model.asked[0])
	assert.NotContains(t, w.model.asked[0], secret)
	assert.Len(t, w.Comments(1), 3)
	assert.Contains(t, w.lastComment(), "+    return 2")
}
