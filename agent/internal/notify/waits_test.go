package notify

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// waiter returns a session whose wait begins now.
func (w *world) waiter(id string, kind finding.WaitKind, text string) finding.Session {
	return finding.Session{
		ID: id, Agent: "claude", Source: "/t/" + id + ".jsonl", Project: w.text(id), Branch: w.text("main"), Title: w.text("Fix the cart"),
		LastActive: w.now, Wait: finding.Wait{Kind: kind, Since: w.now, Text: w.text(text)},
	}
}

func (w *world) next() time.Duration {
	w.t.Helper()
	at, ok := w.agenda.Next()
	require.True(w.t, ok, "nothing is on the agenda")
	return at.Sub(w.now)
}

func TestWaitsThatAreDueTogetherAreToldOnceInOneMessage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.sessions = []finding.Session{
		w.waiter("shop", finding.Approval, "git push"), w.waiter("api", finding.Question, "Which port?"), w.waiter("done", finding.Finished, ""),
	}
	w.sessions[0].Terminal.Pane = w.text("%3")
	assert.Empty(t, w.after(2*time.Minute-time.Second))
	assert.Equal(t, time.Second, w.next())
	assert.Equal(t, []string{"/t/api.jsonl", "/t/shop.jsonl"}, w.agenda.Take(w.now.Add(time.Second)))

	sent := w.oneAfter(time.Second)
	assert.Equal(t, `WAITING: Fix the cart (shop/main in claude, tmux %3)
  It waits for your approval of: git push
  Run: snagwatch sessions shop

WAITING: Fix the cart (api/main in claude)
  It asks: Which port?
  Run: snagwatch sessions api`, sent.Text)
	assert.Equal(t, "approval", sent.Items[0].Status)
	w.sessions[0].Wait.Since = w.sessions[0].Wait.Since.Add(6 * time.Second) // a hook has dated it anew
	assert.Empty(t, w.after(time.Hour))
	_, planned := w.agenda.Next()
	assert.False(t, planned)

	w.sessions[0] = w.waiter("shop", finding.Approval, "git push")
	assert.Len(t, w.oneAfter(2*time.Minute).Items, 1, "its next wait")
}

func TestWhichNotifiersHearOfWhichWaits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		entry config.Notify
		want  []string
	}{
		"the default":       {want: []string{"waiting"}},
		"finished turns":    {config.Notify{Events: []string{"waiting", "finished"}}, []string{"waiting", "finished"}},
		"only findings":     {config.Notify{Events: []string{"findings"}}, nil},
		"a pager":           {config.Notify{MinSeverity: "critical"}, nil},
		"a pager that asks": {config.Notify{MinSeverity: "critical", Events: []string{"waiting"}}, []string{"waiting"}},
		"a patient one":     {config.Notify{WaitingAfter: config.Duration{Duration: time.Hour}}, nil},
	} {
		w := newWorld(t, config.Webhook)
		w.entry.Events, w.entry.MinSeverity, w.entry.WaitingAfter = c.entry.Events, c.entry.MinSeverity, c.entry.WaitingAfter
		w.sessions = []finding.Session{w.waiter("a", finding.Finished, ""), w.waiter("b", finding.Question, "Why?")}
		var got []string
		for _, sent := range w.after(5 * time.Minute) {
			for _, item := range sent.Items {
				got = append(got, item.Event)
			}
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestAWaitFoundLongAfterTheFactIsNoNews(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.sessions = []finding.Session{w.waiter("old", finding.Question, "Why?")}
	assert.Empty(t, w.after(time.Hour), "at the first scan")
	assert.Empty(t, w.after(time.Minute), "or the second")
	w.sessions = append(w.sessions, w.waiter("new", finding.Question, "Why?"), w.waiter("done", finding.Finished, ""))
	assert.Equal(t, []string{"wait:new"}, w.oneAfter(3 * time.Hour).Items[0].IDs, "but a slow schedule loses none")
	w.entry.Events = []string{config.OnWaiting, config.OnFinished}
	assert.Empty(t, w.after(time.Minute), "nor when an event is turned on")
	w.sessions = []finding.Session{w.waiter("history", finding.Question, "Why?")}
	assert.Empty(t, w.after(config.MaxWait))
}

func TestAPersonWhoIsTypingIsToldOnlyAfterLeaving(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	var lastKey time.Time
	w.system.presence = func(finding.Terminal) presence { return presence{lastKey: lastKey, pane: "work:2.1"} }
	w.sessions = []finding.Session{w.waiter("shop", finding.Question, "Why?")}
	lastKey = w.now.Add(110 * time.Second)
	assert.Empty(t, w.after(2*time.Minute))
	assert.Equal(t, 50*time.Second, w.next())
	assert.Equal(t, "shop/main in claude, tmux work:2.1", w.oneAfter(50 * time.Second).Items[0].Where)

	w.sessions = []finding.Session{w.waiter("shop", finding.Question, "And now?")}
	lastKey = w.now.Add(16 * time.Minute)
	assert.Empty(t, w.after(16*time.Minute))
	lastKey = w.now.Add(time.Minute)
	w.oneAfter(time.Minute) // a terminal that always seems busy

	w.sessions = []finding.Session{w.waiter("shop", finding.Question, "Elsewhere?")}
	w.sessions[0].Host, lastKey = "other", w.now.Add(2*time.Minute)
	assert.Equal(t, "other, shop/main in claude", w.oneAfter(2 * time.Minute).Items[0].Where)
}

func TestAWaitThatCouldNotBeSent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		then func(*world)
		sent int
	}{
		"is tried again":                 {func(*world) {}, 1},
		"outlasts a pass that misses it": {func(w *world) { w.sessions, w.news.Partial = nil, true }, 1},
		"ends with its transcript":       {func(w *world) { w.sessions = nil }, 0},
		"ends with its answer":           {func(w *world) { w.sessions[0].Wait, w.news.Partial = finding.Wait{}, true }, 0},
		"gives way to the next":          {func(w *world) { w.sessions[0].Wait.Since = w.now.Add(time.Second) }, 0},
		"is private now":                 {func(w *world) { w.private, w.news.Partial = []string{"/t/shop.jsonl"}, true }, 0},
		"is muted now":                   {func(w *world) { w.muteRule(ledger.Rule{Project: "shop"}) }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, config.Webhook)
			w.answers(status(http.StatusServiceUnavailable, ""))
			w.sessions = []finding.Session{w.waiter("shop", finding.Question, "Why?")}
			w.oneAfter(2 * time.Minute)
			w.answers(nil)
			c.then(w)
			assert.Len(t, w.after(w.next()), c.sent)
			assert.Zero(t, w.notify().Waiting)
		})
	}
}

func TestASlowCycleTellsNoWaitThatWasYoungWhenItLooked(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.sessions, w.news.At = []finding.Session{w.waiter("shop", finding.Question, "Why?")}, w.now
	assert.Empty(t, w.after(5*time.Minute))
	assert.Negative(t, w.next(), "it is looked at again at once")
}

func TestTheEndOfALimitIsToldOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	for i, id := range []string{"shop", "api", "muted", "prompted"} {
		s := w.waiter(id, "", "")
		s.Limit = finding.Limit{Ends: w.now.Add(time.Hour + time.Duration(i+1)*time.Second), Finding: idOf("limit")}
		w.sessions = append(w.sessions, s)
	}
	w.muteRule(ledger.Rule{Kind: string(finding.SessionQuota), Project: "muted"})
	assert.Empty(t, w.after(time.Minute))
	w.sessions[3].LastActive = w.now.Add(time.Hour - time.Second)
	sent := w.oneAfter(w.next())
	assert.Len(t, sent.Items, 2)
	assert.Contains(t, sent.Text, "CAN GO ON: Fix the cart (shop/main in claude)\n  The usage limit that stopped it has reset.")
	assert.Empty(t, w.after(time.Minute))
}

func TestTheEndOfQuietHoursIsOnTheAgenda(t *testing.T) {
	t.Parallel()
	w := newWorld(t, config.Webhook)
	w.entry.QuietHours, w.entry.Timezone = "11:00-13:00", "UTC"
	w.sessions = []finding.Session{w.waiter("shop", finding.Question, "Why?")}
	assert.Empty(t, w.after(10*time.Minute))
	assert.Equal(t, 50*time.Minute, w.next())
}
