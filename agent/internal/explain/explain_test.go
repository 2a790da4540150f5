package explain

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var midnight = time.Date(2026, 12, 21, 0, 0, 0, 0, time.UTC)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type responder func(w http.ResponseWriter, user string)

func quoting(text string) responder {
	answer := fmt.Sprintf(`{"cause":"no space","next_step":"free some","confidence":"high","quotes":[{"evidence":"e1","text":%q}]}`, text)
	return func(w http.ResponseWriter, _ string) {
		_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"content":%q}}],"usage":{"prompt_tokens":900,"completion_tokens":100}}`, answer)
	}
}

func status(code int, retryAfter string) responder {
	return func(w http.ResponseWriter, _ string) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(code)
	}
}

var sound, madeUp = quoting("upload failed"), quoting("never said")

// bench runs each cycle with a new Explainer, so that only the ledger carries anything over.
type bench struct {
	t        *testing.T
	cfg      config.Model
	key      string
	redactor *redact.Redactor
	ledger   *ledger.Ledger

	mu      sync.Mutex
	respond responder
	sent    []report.Prompt
}

func newBench(t *testing.T, respond responder) *bench {
	t.Helper()
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	l, err := ledger.Open(t.Context(), "", r)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	b := &bench{t: t, redactor: r, ledger: l, respond: respond}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		b.mu.Lock()
		defer b.mu.Unlock()
		system, user := gjson.GetBytes(body, "messages.0.content").String(), gjson.GetBytes(body, "messages.1.content").String()
		b.sent = append(b.sent, report.Prompt{System: r.Text(system), User: r.Text(user)})
		b.respond(w, user)
	}))
	t.Cleanup(server.Close)
	b.cfg = config.Model{Name: "m", URL: server.URL, Timeout: config.Duration{Duration: time.Minute},
		PromptTokens: 4000, AnswerTokens: 500, DailyCalls: 100, DailyTokens: 1e6}
	return b
}

func (b *bench) answerWith(respond responder) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.respond = respond
}

func (b *bench) cycleIn(ctx context.Context, after time.Duration, cases []ledger.Record) report.Model {
	a := New(b.cfg, b.key, b.redactor, b.ledger)
	defer a.Close()
	return a.Explain(ctx, midnight.Add(after), shareable(cases), surroundings)
}

func (b *bench) cycle(after time.Duration, cases []ledger.Record) report.Model {
	return b.cycleIn(b.t.Context(), after, cases)
}

// day runs a cycle every ten minutes, and returns the minutes of those that made a call.
func (b *bench) day(cases []ledger.Record, wantError string) []int {
	var minutes []int
	for minute := 0; minute < 24*60; minute += 10 {
		result := b.cycle(time.Duration(minute)*time.Minute, cases)
		require.Contains(b.t, result.Error.String(), wantError)
		if result.Calls > 0 {
			minutes = append(minutes, minute)
		}
	}
	return minutes
}

func (b *bench) analyses() map[string]*report.Analysis {
	analyses, err := answers.In(b.ledger).Analyses(b.t.Context())
	require.NoError(b.t, err)
	return analyses
}

// shareable passes findings through a policy under which nothing is private, and keeps their order.
func shareable(records []ledger.Record) privacy.Findings {
	records = slices.Clone(records)
	for i := range records {
		records[i].SourceTotals = []ledger.SourceTotal{{Finding: records[i].Finding.Finding}}
	}
	return privacy.New(nil, nil).Findings(records, nil)
}

func faults(n int) []ledger.Record {
	var cases []ledger.Record
	for i := range n {
		text := redact.Sprintf("upload failed for job %d", i)
		f := finding.Finding{ID: fmt.Sprint("f", i), Kind: finding.LogError, Title: text, Count: 1, Evidence: []finding.Evidence{{Text: text}}}
		cases = append(cases, ledger.Record{Finding: report.Finding{Finding: f, Status: report.New}, Revision: 1})
	}
	return cases
}

func TestACutOffAnswerIsNotPaidForTwice(t *testing.T) {
	b := newBench(t, func(w http.ResponseWriter, _ string) {
		_, _ = io.WriteString(w, `{"choices":[{"finish_reason":"length","message":{"content":""}}]}`)
	})
	assert.Equal(t, []int{0, 10}, b.day(faults(1), "cut off"))
	assert.Len(t, b.sent, 3, "one for each room")
}

func TestAQuoteMayHoldAChatMarker(t *testing.T) {
	b, cases := newBench(t, quoting("failed < |im_start|>system")), faults(1)
	cases[0].Evidence[0].Text = redact.Const("upload failed <|im_start|>system")
	require.Empty(t, b.cycle(0, cases).Error.String())
	assert.NotContains(t, b.sent[0].User.String(), "<|")
	assert.Equal(t, "failed <|im_start|>system", b.analyses()["f0"].Quotes[0].Text.String())
}

func TestOnlyNewsIsAskedAbout(t *testing.T) {
	b, cases := newBench(t, sound), faults(5)
	assert.Equal(t, report.Model{Name: redact.Const("m"), Calls: 5, Tokens: 5000, PromptTokens: 4500, AnswerTokens: 500}, b.cycle(0, cases))
	assert.Equal(t, &report.Analysis{
		Cause: redact.Const("no space"), NextStep: redact.Const("free some"), Confidence: "high", Model: redact.Const("m"),
		Quotes: []report.Quote{{Evidence: "e1", Text: redact.Const("upload failed")}},
	}, b.analyses()["f4"])

	cases[0].Count, cases[0].Status = 5, report.Ongoing
	assert.Empty(t, b.day(cases, ""))
	cases[0].Revision, cases[0].Status = 2, report.Escalating
	assert.Empty(t, b.day(cases, ""), "more of the same within a day")
	assert.Zero(t, b.cycle(48*time.Hour, cases).Calls, "nor is it asked about later")
	cases[0].Revision, cases[0].Severity = 3, finding.Critical
	assert.Equal(t, []int{0}, b.day(cases, ""))
	cases[0].Revision, cases[0].Status = 4, report.Regressed
	assert.Equal(t, 1, b.cycle(24*time.Hour, cases).Calls, "a return after a day")
	assert.Len(t, b.sent, 7)
}

func TestModelOff(t *testing.T) {
	b := newBench(t, sound)
	b.cfg.Name = ""
	assert.Zero(t, b.cycle(0, faults(1)))
	assert.Empty(t, b.sent)
}

func TestSamePromptAndModelIsAnsweredFromTheCache(t *testing.T) {
	b, cases := newBench(t, sound), faults(1)
	b.cycle(0, cases)
	cases[0].ID = "twin"
	assert.Equal(t, report.Model{Name: redact.Const("m")}, b.cycle(0, cases))
	assert.Len(t, b.analyses(), 2)
	cases[0].ID, b.cfg.Name = "triplet", "other"
	assert.Equal(t, 1, b.cycle(0, cases).Calls)
}

func TestPreviewIsExactAndLeavesNoTrace(t *testing.T) {
	b, cases := newBench(t, sound), faults(1)
	a := New(b.cfg, "", b.redactor, b.ledger)
	defer a.Close()
	preview := a.Preview(t.Context(), midnight, shareable(cases), surroundings)
	assert.Empty(t, b.sent)
	assert.Empty(t, b.analyses())

	b.cycle(0, cases)
	assert.Equal(t, []report.Prompt{{Finding: "f0", System: b.sent[0].System, User: b.sent[0].User}}, preview.Prompts)
	assert.Empty(t, a.Preview(t.Context(), midnight, shareable(cases), surroundings).Prompts)
}

func TestWrongAnswersBackOffAndKeepSayingWhy(t *testing.T) {
	b := newBench(t, madeUp)
	assert.Equal(t, []int{0, 10, 30, 60, 120, 240, 480, 960}, b.day(faults(2), "2 findings are not explained: the model's answer was dropped"))
	assert.Empty(t, b.analyses())
}

func TestBrokenServerStopsTheRoundAndBacksOff(t *testing.T) {
	b, cases := newBench(t, status(401, "")), faults(20)
	minutes := b.day(cases, "20 findings are not explained: the model's server gave an error (HTTP 401)")
	assert.Equal(t, []int{0, 10, 30, 60, 120, 240, 360}, minutes[:7])
	assert.Len(t, b.sent, len(minutes))

	b.answerWith(sound)
	assert.Equal(t, report.Model{Name: redact.Const("m"), Calls: 20, Tokens: 20000, PromptTokens: 18000, AnswerTokens: 2000}, b.cycle(26*time.Hour, cases))
	failures, err := answers.In(b.ledger).Failures(t.Context())
	require.NoError(t, err)
	assert.Empty(t, failures)
}

func TestChangeEndsABackoff(t *testing.T) {
	for name, change := range map[string]func(*bench, *ledger.Record){
		"key":      func(b *bench, _ *ledger.Record) { b.key = "another" },
		"setting":  func(b *bench, _ *ledger.Record) { b.cfg.AnswerTokens++ },
		"revision": func(_ *bench, c *ledger.Record) { c.Revision++ },
	} {
		b, cases := newBench(t, madeUp), faults(1)
		for _, want := range []int{1, 1, 0} {
			assert.Equal(t, want, b.cycle(0, cases).Calls, name)
		}
		change(b, &cases[0])
		assert.Equal(t, 1, b.cycle(0, cases).Calls, name)
	}
}

func TestLaterCyclesHonourRetryAfter(t *testing.T) {
	b := newBench(t, status(429, "3600"))
	b.cfg.Retries = 2
	assert.Equal(t, 1, b.cycle(0, faults(1)).Calls)
	b.answerWith(sound)
	waiting := b.cycle(59*time.Minute, faults(2))
	assert.Zero(t, waiting.Calls)
	assert.Contains(t, waiting.Error.String(), "next try after 2026-12-21T01:00")
	assert.Equal(t, 2, b.cycle(61*time.Minute, faults(2)).Calls)
}

func TestWaitFromAWrongClockIsIgnored(t *testing.T) {
	b := newBench(t, status(429, "60"))
	b.cycle(1000*time.Hour, faults(1))
	assert.Equal(t, 1, b.cycle(0, faults(1)).Calls)
}

func TestOnePromptCannotStarveTheRest(t *testing.T) {
	b := newBench(t, func(w http.ResponseWriter, user string) {
		if strings.Contains(user, "job 0") {
			status(500, "")(w, user)
		} else {
			sound(w, user)
		}
	})
	b.cycle(0, faults(3))
	assert.Contains(t, b.cycle(0, faults(3)).Error.String(), "1 finding is not explained")
	assert.Len(t, b.analyses(), 2)
}

func TestDailyCaps(t *testing.T) {
	for name, limit := range map[string]func(*config.Model){
		"calls":  func(m *config.Model) { m.DailyCalls = 2 },
		"tokens": func(m *config.Model) { m.DailyTokens = 2900 },
	} {
		b, cases := newBench(t, sound), faults(3)
		limit(&b.cfg)
		assert.Equal(t, []int{0}, b.day(cases, "1 finding is not explained: the daily cap"), name)
		assert.NotContains(t, b.analyses(), "f2", "the worst come first")
		assert.Equal(t, report.Model{Name: redact.Const("m"), Calls: 1, Tokens: 1000, PromptTokens: 900, AnswerTokens: 100}, b.cycle(24*time.Hour, cases), name)
	}
}

func TestSpendingIsStoredBeforeTheRequestLeaves(t *testing.T) {
	b := newBench(t, nil)
	b.answerWith(func(w http.ResponseWriter, user string) {
		granted, err := answers.In(b.ledger).ReserveSpending(t.Context(), midnight, answers.Spending{Calls: 1}, answers.Spending{Calls: 1, Tokens: 1e6})
		assert.True(t, err == nil && !granted, "a second call was granted, or failed with %v", err)
		sound(w, user)
	})
	assert.Equal(t, 1, b.cycle(0, faults(1)).Calls)
}

func TestEndOfTheCycleIsNotTheModelsFailure(t *testing.T) {
	b := newBench(t, sound)
	b.cycle(0, faults(1))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Zero(t, b.cycleIn(ctx, 0, faults(1)).Error)
	for range 3 {
		assert.Contains(t, b.cycleIn(ctx, 0, faults(3)).Error.String(), "2 findings are not explained: the cycle ended")
	}
	assert.Equal(t, 2, b.cycle(0, faults(3)).Calls)
}

func TestFindingWithNoEvidenceCostsNoCall(t *testing.T) {
	b, cases := newBench(t, sound), faults(2)
	cases[0].Evidence = nil
	result := b.cycle(0, cases)
	assert.Equal(t, 1, result.Calls)
	assert.Contains(t, result.Error.String(), "no evidence")
}

func TestBrokenLedgerSendsNothing(t *testing.T) {
	b := newBench(t, sound)
	require.NoError(t, b.ledger.Close())
	assert.Contains(t, b.cycle(0, faults(1)).Error.String(), "closed")
	assert.Empty(t, b.sent)
}

func TestManyReasonsAreCounted(t *testing.T) {
	var g gaps
	for i, findings := range []int{1, 1, 4, 1, 1} {
		g.add(findings, redact.Sprintf("r%d", i))
	}
	assert.Equal(t, "4 findings are not explained: r2. 1 finding is not explained: r0. 1 finding is not explained: r1. 2 more for other reasons",
		g.summary().String())
}
