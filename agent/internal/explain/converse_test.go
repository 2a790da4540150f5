package explain

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

func wanting(more string) responder {
	return saying(`{"cause":"wants ` + more + `","next_step":"n","confidence":"low","quotes":[{"evidence":"e1","text":"upload failed"}],"more":"` + more + `"}`)
}

// curious asks for the first topic that is on offer.
func curious(w http.ResponseWriter, user string) {
	_, offer, _ := strings.Cut(user, `Offered under "more": `)
	wanting(offer[:max(strings.IndexAny(offer, ",."), 0)])(w, user)
}

// surroundings gives each finding of [linked] more log lines and commits than a first prompt shows, and any other none.
func surroundings(_ context.Context, f finding.Finding) (around prompts.Context) {
	if f.Severity != finding.Warning || !f.FirstSeen.Equal(midnight) {
		return around
	}
	for i := range 9 {
		text := redact.Sprintf("step %c", 'k'+i)
		around.Before, around.Commits = append(around.Before, diagnostics.ContextLine{Evidence: finding.Evidence{Text: text}}), append(around.Commits, text)
	}
	return around
}

// linked returns the findings of one incident.
func linked(n int) []ledger.Record {
	cases := faults(n)
	for i := range cases {
		f := &cases[i].Finding
		f.Severity, f.FirstSeen, f.LastSeen = finding.Warning, midnight, midnight
	}
	return cases
}

func (b *bench) exchanges(id string) []report.Exchange {
	exchanges, err := answers.In(b.ledger).Exchanges(b.t.Context(), id)
	require.NoError(b.t, err)
	return exchanges
}

func TestRoundsAreBounded(t *testing.T) {
	for rounds, calls := range []int{1, 2, 3, 3} {
		b := newBench(t, curious)
		b.cfg.MoreRounds = rounds
		assert.Equal(t, calls, b.cycle(0, linked(2)).Calls)
		assert.Equal(t, "wants", b.analyses()["f1"].Cause.String(), "the last answer stands")
		require.Len(t, b.exchanges("f1"), calls)
		for i, exchange := range b.exchanges("f1") {
			assert.Equal(t, report.Prompt{System: exchange.System, User: exchange.User}, b.sent[i])
		}
	}
}

func TestJoiningAnIncidentCostsOneCall(t *testing.T) {
	b := newBench(t, curious)
	b.cfg.MoreRounds = 2
	b.cycle(0, linked(2))
	assert.Equal(t, 1, b.cycle(time.Minute, linked(4)).Calls)
	assert.Zero(t, b.cycle(2*time.Minute, linked(4)).Calls)
	assert.Equal(t, "e1 of f0", b.analyses()["f3"].Quotes[0].Evidence)
}

func TestFailedRoundKeepsTheAnswerInHand(t *testing.T) {
	b := newBench(t, func(w http.ResponseWriter, user string) {
		if strings.Contains(user, "step k") && strings.Contains(user, "step m") {
			madeUp(w, user)
		} else {
			curious(w, user)
		}
	})
	b.cfg.MoreRounds = 1
	assert.Zero(t, b.cycle(0, linked(1)).Error)
	assert.Equal(t, "wants log_lines", b.analyses()["f0"].Cause.String())
	assert.Contains(t, b.exchanges("f0")[1].Dropped.String(), "does not stand")
}

func TestDroppedRepliesAreKeptRedactedAndBounded(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3dE5gH7", 4)
	b := newBench(t, saying("I think "+token+strings.Repeat(" and so on", 5000)))
	b.day(linked(2), "2 findings are not explained")
	require.Greater(t, len(b.sent), 6)
	exchanges := b.exchanges("f1")
	require.Len(t, exchanges, 6)
	assert.Contains(t, exchanges[5].Dropped.String(), "not one valid JSON object")
	assert.Contains(t, exchanges[5].Reply.String(), "I think [redacted")
	assert.LessOrEqual(t, len(exchanges[5].Reply.String()), 16<<10)
}

func TestFailingReviewKeepsToItsOwnBudget(t *testing.T) {
	b := newBench(t, saying("no idea"))
	b.cfg.DailyReviews = 2
	a := New(b.cfg, "", b.redactor, b.ledger)
	defer a.Close()
	review := func(after time.Duration) report.Model {
		return a.Review(t.Context(), midnight.Add(after), shareable(faults(3)), surroundings, func([]string) error { return assert.AnError })
	}
	assert.Len(t, a.PreviewReview(t.Context(), midnight, shareable(faults(3)), surroundings).Prompts, 1)
	assert.Contains(t, review(0).Error.String(), "was not reviewed: the model's answer was dropped")
	assert.Equal(t, 1, review(0).Calls)
	assert.Equal(t, report.Model{Name: redact.Const("m")}, review(0))

	b.answerWith(saying(`{"observations":[]}`))
	assert.Equal(t, 1, review(24*time.Hour).Calls)
	assert.Zero(t, review(24*time.Hour).Calls, "nothing is new")
	assert.Len(t, b.sent, 3)
}

func TestFixFirst(t *testing.T) {
	b := newBench(t, saying(`{"first":[{"fault":"f2","why":"it loses data"}]}`))
	a := New(b.cfg, "", b.redactor, b.ledger)
	defer a.Close()
	open := faults(2)
	for _, calls := range []int{1, 0} {
		priorities, cost := a.FixFirst(t.Context(), midnight, shareable(open))
		assert.Equal(t, []Priority{{"f1", redact.Const("it loses data")}}, priorities)
		assert.Equal(t, calls, cost.Calls)
	}
	priorities, cost := a.FixFirst(t.Context(), midnight, shareable(open[:1]))
	assert.Empty(t, priorities)
	assert.Contains(t, cost.Error.String(), "names a finding that was not sent")
}

func TestAPromptThatIsTooLongIsSentAgainInTheSmallForm(t *testing.T) {
	b := newBench(t, func(w http.ResponseWriter, user string) {
		if strings.Contains(user, "looked up") {
			http.Error(w, `{"error":{"message":"exceeds the available context size"}}`, http.StatusBadRequest)
			return
		}
		wanting("nothing")(w, user)
	})
	b.cfg.PromptTokens = 8000
	result := b.cycle(0, faults(2))
	assert.Zero(t, result.Error)
	assert.Equal(t, 3, result.Calls, "only the first is refused")
}

func TestLookupsAreAnsweredForABoundedNumberOfRounds(t *testing.T) {
	asked := 0
	b := newBench(t, func(w http.ResponseWriter, user string) {
		asked++
		saying(fmt.Sprintf(`{"no_cause":true,"next_step":"n","look_up":[{"kind":"logs","text":"word %d"}]}`, asked))(w, user)
	})
	b.cfg.PromptTokens, b.cfg.MoreRounds = 8000, 2
	a := New(b.cfg, "", b.redactor, b.ledger)
	defer a.Close()
	result := a.Explain(t.Context(), midnight, shareable(faults(1)), func(context.Context, finding.Finding) prompts.Context {
		return prompts.Context{InLogs: func(l prompts.Lookup) prompts.Found {
			line := finding.Evidence{Text: b.redactor.Text("a line with " + l.Text)}
			return prompts.Found{Lookup: l, Lines: []diagnostics.ContextLine{{Evidence: line}}}
		}}
	})
	assert.Zero(t, result.Error)
	require.Len(t, b.sent, 3)
	assert.Contains(t, b.sent[1].User.String(), "a line with word 1")
	assert.Contains(t, b.sent[2].User.String(), "Nothing more can be looked up")
	assert.Equal(t, "The evidence shows no cause.", b.analyses()["f0"].Cause.String())
}
