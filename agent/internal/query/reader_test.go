package query_test

import (
	"encoding/json"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var (
	now      = time.Date(2026, 1, 10, 0, 0, 0, 0, time.UTC)
	old      = now.Add(-24 * time.Hour)
	sessions = []finding.Session{
		{ID: "active", Source: "/active", LastActive: old.Add(time.Second)},
		{ID: "asleep", Source: "/asleep", LastActive: old},
	}
)

func seen(source string, f finding.Finding) ledger.SourceTotal {
	f.Count = max(f.Count, 1)
	f.Evidence = []finding.Evidence{{Text: redact.Const("a line")}}
	return ledger.SourceTotal{Finding: f, Source: ledger.IDOf(source), State: ledger.Occurred}
}

// stocked returns a reader, and the same state as a cycle holds it: open and locked.
func stocked(t *testing.T, sourceTotals ...ledger.SourceTotal) (*query.Reader, *state.State) {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	dir := t.TempDir()
	s, err := state.Open(t.Context(), dir, r)
	require.NoError(t, err)
	unlock, err := s.Lock(t.Context(), slog.Default())
	require.NoError(t, err)
	require.NoError(t, s.Ledger.Publish(t.Context(), now, sourceTotals))
	err = s.Store.Judged(t.Context(), diagnostics.Verdict{Sessions: sessions}, now, time.Hour)
	require.NoError(t, err)
	d, err := query.Open(t.Context(), dir, r)
	require.NoError(t, err)
	t.Cleanup(func() {
		unlock()
		assert.NoError(t, d.Close())
		assert.NoError(t, s.Close())
	})
	return d, s
}

func ids(t *testing.T, d *query.Reader, q query.Query) (list []string) {
	rep, err := d.Report(t.Context(), q)
	require.NoError(t, err)
	for _, f := range rep.Findings {
		list = append(list, f.ID)
	}
	return list
}

func TestMissingStateIsEmptyAndStaysMissing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	d, err := query.Open(t.Context(), dir, nil)
	require.NoError(t, err)
	defer d.Close()
	rep, err := d.Report(t.Context(), query.Query{Now: now})
	require.NoError(t, err)
	assert.Equal(t, &report.Report{
		Schema: 1, Now: now, Findings: []report.Finding{}, Incidents: []finding.Incident{}, MuteRules: []report.Mute{}, Sessions: []finding.Session{},
		Sources: []diagnostics.Reading{}, Searched: []redact.Text{}, Fixes: []report.Fix{},
	}, rep)
	assert.NoDirExists(t, dir)
}

func TestWorstComesFirst(t *testing.T) {
	ended := seen("/a", finding.Finding{ID: "a0", Severity: finding.Critical, LastSeen: now})
	ended.State = ledger.Ended
	d, _ := stocked(t, ended,
		seen("/a", finding.Finding{ID: "a1", Severity: finding.Critical, LastSeen: old, Sessions: []string{"asleep"}}),
		seen("/a", finding.Finding{ID: "a2", Severity: finding.Warning, LastSeen: old}),
		seen("/a", finding.Finding{ID: "a3", Severity: finding.Warning, LastSeen: now}),
		seen("/a", finding.Finding{ID: "a4", Severity: finding.Critical, LastSeen: old}))
	assert.Equal(t, []string{"a4", "a3", "a2", "a1"}, ids(t, d, query.Query{Now: now}))
	assert.Equal(t, []string{"a4", "a3", "a2", "a1", "a0"}, ids(t, d, query.Query{Now: now, Closed: true}))
}

func TestHistory(t *testing.T) {
	for name, c := range map[string]struct {
		finding.Finding
		want bool
	}{
		"all asleep":         {finding.Finding{LastSeen: old, Sessions: []string{"asleep"}}, true},
		"one active":         {finding.Finding{LastSeen: old, Sessions: []string{"asleep", "active"}}, false},
		"seen since":         {finding.Finding{LastSeen: now, Sessions: []string{"asleep"}}, false},
		"unknown and old":    {finding.Finding{LastSeen: old, Sessions: []string{"unknown"}}, true},
		"unknown and recent": {finding.Finding{LastSeen: now, Sessions: []string{"unknown"}}, false},
		"no sessions":        {finding.Finding{LastSeen: old}, false},
		"a secret":           {finding.Finding{LastSeen: old, Sessions: []string{"asleep"}, Kind: "transcript.secret"}, false},
	} {
		c.ID = "ab"
		d, _ := stocked(t, seen("/a", c.Finding))
		f, err := d.FindingOn(t.Context(), now, "", "a")
		require.NoError(t, err)
		assert.Equal(t, c.want, f.History, name)
	}
}

func TestScopeLimitsFindingsCountsAndSessions(t *testing.T) {
	ended, live := seen("/active", finding.Finding{ID: "c"}), seen("/asleep", finding.Finding{ID: "c"})
	ended.State, live.State = ledger.Ended, ledger.Live
	d, _ := stocked(t, ended, live, seen("/active", finding.Finding{ID: "a", Count: 2}),
		seen("/asleep", finding.Finding{ID: "a", Count: 5}), seen("/asleep", finding.Finding{ID: "b"}))
	rep, err := d.Report(t.Context(), query.Query{Now: now, Sources: map[string]bool{"/active": true}})
	require.NoError(t, err)
	require.Len(t, rep.Findings, 1)
	assert.EqualValues(t, 2, rep.Findings[0].Count)
	assert.Equal(t, "e1", rep.Findings[0].Evidence[0].ID)
	require.Len(t, rep.Sessions, 1)
	assert.Equal(t, "active", rep.Sessions[0].ID)
	encoded, err := json.Marshal(rep)
	require.NoError(t, err)
	assert.Equal(t, 7, strings.Count(string(encoded), "null"), "only location, mute, resolution, analysis and the three times: %s", encoded)

	assert.Empty(t, ids(t, d, query.Query{Now: now, Sources: map[string]bool{}}))
}

func TestFindingByPrefix(t *testing.T) {
	d, _ := stocked(t, seen("/a", finding.Finding{ID: "abc1"}), seen("/a", finding.Finding{ID: "abff"}))
	f, err := d.FindingOn(t.Context(), now, "", "ABF")
	require.NoError(t, err)
	assert.Equal(t, "abff", f.ID)

	_, err = d.FindingOn(t.Context(), now, "", "ab")
	require.ErrorIs(t, err, query.ErrAmbiguous)
	assert.Regexp(t, `(?s)abc1.*abff`, err.Error())

	for _, prefix := range []string{"ac", "a%", "abc12", ""} {
		_, err = d.FindingOn(t.Context(), now, "", prefix)
		require.ErrorIs(t, err, query.ErrNotFound, prefix)
	}
}

func TestShareableLeavesOutAllThatIsPrivate(t *testing.T) {
	judgedFromIt := seen("/host", finding.Finding{ID: "d"})
	judgedFromIt.Basis = []ledger.SourceID{ledger.IDOf("/active")}
	_, s := stocked(t, judgedFromIt,
		seen("/open", finding.Finding{ID: "a", Count: 2, Title: redact.Const("open")}),
		seen("/active", finding.Finding{ID: "a", Count: 5, Title: redact.Const("private"), Severity: finding.Critical}),
		seen("/active", finding.Finding{ID: "b"}),
		seen("/host", finding.Finding{ID: "c", Sessions: []string{"asleep", "active"}}))
	page, err := query.Find(t.Context(), s, sessions, query.Query{Now: now})
	require.NoError(t, err)
	entries := page.Shareable(privacy.New([]string{"/active"}, sessions)).All()
	require.Len(t, entries, 1)
	assert.Equal(t, "open", entries[0].Title.String())
	assert.EqualValues(t, 2, entries[0].Count)
	assert.Len(t, entries[0].Evidence, 1)
	assert.Len(t, page.Shareable(privacy.New(nil, nil)).All(), 4)
}

func TestAMuteOfOnePlaceHidesNothingElsewhere(t *testing.T) {
	d, s := stocked(t,
		seen("/logs/a", finding.Finding{ID: "a1", Sessions: []string{"one"}}),
		seen("/logs/a", finding.Finding{ID: "b1", Sessions: []string{"one"}}), seen("/logs2/b", finding.Finding{ID: "b1", Sessions: []string{"two"}}),
		seen("/logs2/b", finding.Finding{ID: "c1"}))
	require.NoError(t, s.Store.Commit(t.Context(), []diagnostics.Batch{{Saved: diagnostics.Saved{Source: "/logs/a"}}}))
	err := s.Store.Judged(t.Context(), diagnostics.Verdict{Sessions: []finding.Session{
		{ID: "one", Project: redact.Const("Shop")}, {ID: "two", Project: redact.Const("site")},
	}}, now, time.Hour)
	require.NoError(t, err)
	rules := []ledger.Rule{{Project: "shop"}, {Source: "a"}}
	if filepath.IsAbs("/logs") {
		rules = append(rules, ledger.Rule{Source: "/logs"}, ledger.Rule{Source: "/*/a"})
	}
	for _, rule := range rules {
		order := decide.Order{Rule: rule, Now: now}
		_, err := decide.Mute(t.Context(), d, order)
		require.NoError(t, err)
		assert.ElementsMatch(t, []string{"b1", "c1"}, ids(t, d, query.Query{Now: now}), rule)
		out, err := decide.Unmute(t.Context(), d, order)
		require.NoError(t, err)
		assert.Len(t, out.Changed, 1, rule)
	}
	for _, id := range []string{"a", "c"} {
		_, err = decide.Mute(t.Context(), d, decide.Order{IDs: []string{id}, Now: now})
		require.NoError(t, err)
	}
	_, err = decide.Unmute(t.Context(), d, decide.Order{IDs: []string{"c"}, Now: now})
	require.NoError(t, err)
	_, err = decide.Resolve(t.Context(), d, decide.Order{IDs: []string{"b", "f"}, Now: now})
	require.ErrorIs(t, err, query.ErrNotFound)
	assert.ElementsMatch(t, []string{"b1", "c1"}, ids(t, d, query.Query{Now: now}), "one bad id stops the whole order")
}
