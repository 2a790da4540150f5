package reconcile

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/report"
)

func TestAnswers(t *testing.T) { runScenarios(t, answerScenarios) }

// said syncs twice, and returns snagwatch's comments on an issue or pull request.
func (w *world) said(number int) (bodies []string) {
	w.sync()
	w.sync()
	for _, c := range w.Comments(number) {
		if c.Author == forgetest.Bot {
			bodies = append(bodies, c.Body)
		}
	}
	return bodies
}

// offerLarger offers as b a revision of a that holds all of it.
func (w *world) offerLarger() {
	p := w.fixOf("a")
	p.Title, p.Revises, p.Origin = w.options.Redactor.Text("Mend more"), w.ids["a"], w.ids["a"]
	p.Change.Fix = slices.Concat(p.Change.Fix, w.fixOf("b").Change.Fix)
	w.offer("b", p)
}

var answerScenarios = map[string]func(*testing.T, *world){
	"a comment withdraws a fix, once": func(t *testing.T, w *world) {
		w.options.Config.Forge.ApprovalIssue = true
		w.offer("a", w.fixOf("a"))
		w.sync()
		number := w.ship("a", "b", "c").Number
		w.sync()
		w.Comment(forgetest.Owner, number, "/snagwatch withdraw "+w.ids["a"]+" too broad")
		w.Comment(forgetest.Owner, w.Issues()[0].Number, "/snagwatch withdraw "+w.ids["b"])
		w.Comment(forgetest.Reader, number, "/snagwatch withdraw "+w.ids["c"])
		assert.Len(t, w.said(number), 2)
		w.states("a=withdrawn b=withdrawn c=pushed")
		assert.Equal(t, "too broad", w.proposal("a").Reason.String())
		w.ship("a")
		w.sync()
		w.commits("Mend c", "Mend a")
	},
	"one version of a fix takes the place of another": func(_ *testing.T, w *world) {
		w.ship("a")
		w.offerLarger()
		w.ship("b")
		w.states("a=withdrawn b=pushed")
		w.commits("Mend more")
		w.edit(ourBranch, "notes.txt", "theirs\n")
		w.ship("a")
		w.states("a=pushed b=withdrawn")
		w.commits("Mend more", "Edit notes.txt", `Revert "Mend more"`, "Mend a")
		w.pulls("open:a")
	},
	"a failed check and a stale fix are told once": func(t *testing.T, w *world) {
		number := w.ship("a").Number
		w.SetStatus(w.Head(ourBranch), "build", "success")
		w.SetStatus(w.Head(ourBranch), "lint @all", "failure")
		said := w.said(number)
		require.Len(t, said, 1)
		assert.Contains(t, said[0], `"lint @ all" fails`)
		assert.NotContains(t, said[0], "build")
		w.edit(trunk, "a.py", source("'other'"))
		said = w.said(number)
		require.Len(t, said, 3, "one says why the pull request is closed")
		assert.Contains(t, said[2], w.ids["a"][:12]+" is stale")
		troubles := w.stored().Troubles
		require.Len(t, troubles, 1)
		assert.Equal(t, report.StaleFix, troubles[0].Kind)
		w.decide("a", proposal.Rejected)
		assert.Empty(t, w.sync().Troubles)
	},
	"only a real conflict is told": func(t *testing.T, w *world) {
		w.edit(trunk, "notes.txt", "1\n2\n3\n4\n")
		number := w.ship("a").Number
		w.edit(ourBranch, "notes.txt", "one\n2\n3\n4\n")
		w.edit(trunk, "notes.txt", "1\n2\n3\nfour\n")
		assert.Empty(t, w.said(number))
		w.edit(trunk, "notes.txt", "uno\n2\n3\nfour\n")
		said := w.said(number)
		require.Len(t, said, 1)
		assert.Regexp(t, `conflict.*notes\.txt`, said[0])
		w.edit(trunk, "notes.txt", "one\n2\n3\nfour\n")
		assert.Empty(t, w.sync().Troubles)
	},
}
