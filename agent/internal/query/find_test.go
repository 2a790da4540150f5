package query_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// crowd is how many findings a crowded state has. Nine in ten are log errors, which is more than a page holds.
const crowd = query.ReportLimit * 5 / 4

func nth(i int) string { return finding.ID(finding.LogError, strconv.Itoa(i)) }

// crowded has findings in one log, in two, and in sessions; some are muted and some resolved. The later are the older.
func crowded(t *testing.T) (*query.Reader, *state.State) {
	var sourceTotals []ledger.SourceTotal
	for i := range crowd {
		at := now.Add(-time.Duration(i/2) * time.Minute)
		f := finding.Finding{
			ID: nth(i), Kind: finding.LogError, Severity: finding.Warning, Title: redact.Sprintf("fault %d.", i), Count: int64(1 + i%13), FirstSeen: at, LastSeen: at,
		}
		switch i % 20 {
		case 1:
			f.Kind, f.Severity = finding.Crash, finding.Critical
		case 2:
			f.Kind, f.Sessions = finding.SessionLoop, []string{sessions[i/20%2].ID}
		case 3:
			sourceTotals = append(sourceTotals, seen("/logs/public.log", f))
			f.Severity = finding.Info
		}
		sourceTotals = append(sourceTotals, seen(fmt.Sprintf("/logs/%d.log", i%7), f))
	}
	d, s := stocked(t, sourceTotals...)
	batches := []diagnostics.Batch{{Saved: diagnostics.Saved{Source: "/logs/public.log"}}}
	for i := range 7 {
		batches = append(batches, diagnostics.Batch{Saved: diagnostics.Saved{Source: fmt.Sprintf("/logs/%d.log", i)}})
	}
	require.NoError(t, s.Store.Commit(t.Context(), batches))
	_, err := decide.Mute(t.Context(), d, decide.Order{Now: now, IDs: []string{nth(0), nth(22), nth(crowd - 1)}})
	require.NoError(t, err)
	_, err = decide.Resolve(t.Context(), d, decide.Order{Now: now, IDs: []string{nth(4), nth(crowd - 2)}})
	require.NoError(t, err)
	return d, s
}

func reportOf(t *testing.T, d *query.Reader, q query.Query) *report.Report {
	rep, err := d.Report(t.Context(), q)
	require.NoError(t, err)
	return rep
}

func idsIn(findings []report.Finding) (ids []string) {
	for _, f := range findings {
		ids = append(ids, f.ID)
	}
	return ids
}

// agrees holds a bounded report against one that has read every finding.
func agrees(t *testing.T, d *query.Reader, q query.Query) {
	bounded := reportOf(t, d, q)
	q.Limit = query.NoLimit
	whole := reportOf(t, d, q)
	require.NotEmpty(t, whole.Findings)
	require.Nil(t, whole.Omitted)
	assert.Equal(t, whole.Counts(), bounded.Counts())
	assert.Equal(t, whole.Muted, bounded.Muted)
	assert.Equal(t, whole.Filtered, bounded.Filtered)

	errors := 0
	worst := slices.DeleteFunc(slices.Clone(whole.Findings), func(f report.Finding) bool {
		if f.Kind == finding.LogError {
			errors++
		}
		return f.Kind == finding.LogError && errors > query.ReportLimit
	})
	assert.True(t, slices.Equal(idsIn(worst), idsIn(bounded.Findings)), "it holds the worst, in order")

	var streamed, written bytes.Buffer
	whole.Incidents = bounded.Incidents
	require.NoError(t, view.WriteJSON(&streamed, bounded))
	require.NoError(t, view.WriteJSON(&written, whole))
	assert.True(t, bytes.Equal(written.Bytes(), streamed.Bytes()), "the JSON has every finding, byte for byte")
}

func TestManyFindings(t *testing.T) {
	d, s := crowded(t)
	logs := map[string]bool{}
	for i := range 7 {
		logs[fmt.Sprintf("/logs/%d.log", i)] = true
	}
	for name, q := range map[string]query.Query{
		"open":             {Now: now},
		"closed, a day on": {Now: now.Add(25 * time.Hour), Closed: true},
		"most sources":     {Now: now, Sources: logs},
		"one source":       {Now: now, Sources: map[string]bool{"/logs/3.log": true}},
		"filter by source": {Now: now, Filter: report.Filter{Source: "5.log", Kind: "log.*"}},
		"filter by age":    {Now: now, Filter: report.Filter{Within: crowd / 2 * time.Minute * 99 / 100, Severity: finding.Warning}},
	} {
		t.Run("agrees with a whole report/"+name, func(t *testing.T) { agrees(t, d, q) })
	}

	t.Run("decodes what it holds", func(t *testing.T) {
		before := s.Ledger.Decoded()
		page, err := query.Find(t.Context(), s, sessions, query.Query{Now: now, Sources: map[string]bool{"/logs/3.log": true}})
		require.NoError(t, err)
		assert.LessOrEqual(t, s.Ledger.Decoded()-before, int64(2*len(page.Findings)+10), "a narrow scope pays for its own findings")
	})

	t.Run("says what is not shown", func(t *testing.T) {
		var text bytes.Buffer
		rep := reportOf(t, d, query.Query{Now: now})
		require.NoError(t, render.Markdown(&text, view.New(rep, view.Options{}).Report()))
		const beyond = crowd*9/10 - query.ReportLimit - 4 // four of the log errors are closed
		assert.Contains(t, text.String(), fmt.Sprintf("%d further faults not shown.", beyond))
		assert.Regexp(t, `snagwatch show [0-9a-f]{12}\b`, text.String(), "an id must also differ from those that are not held")
	})

	t.Run("searches all of them", func(t *testing.T) {
		all := reportOf(t, d, query.Query{Now: now, Limit: query.NoLimit}).Findings
		for _, offset := range []int{0, len(all) - 30} {
			found, err := d.Search(t.Context(), query.Query{Now: now, Offset: offset, Limit: 50})
			require.NoError(t, err)
			assert.Equal(t, all[offset:min(offset+50, len(all))], found.Page)
			assert.Equal(t, []int{len(all), 3, 2}, []int{found.Count(""), found.Count("muted"), found.Count("resolved")})
		}
		found, err := d.Search(t.Context(), query.Query{Now: now, Words: fmt.Sprintf("fault %d.", crowd-3), Limit: 50})
		require.NoError(t, err)
		assert.Equal(t, []string{nth(crowd - 3)}, idsIn(found.Page))
		assert.Equal(t, 1, found.Count("all"))
		found, err = d.Search(t.Context(), query.Query{Now: now, Words: "FAULT", Limit: 50})
		require.NoError(t, err)
		assert.Equal(t, len(all), found.Count(""))
		found, err = d.Search(t.Context(), query.Query{Now: now, Words: strconv.Itoa(crowd-3) + ".", Limit: 50})
		require.NoError(t, err)
		assert.Equal(t, []string{nth(crowd - 3)}, idsIn(found.Page))

		slices.SortStableFunc(all, func(a, b report.Finding) int { return int(b.Count - a.Count) })
		found, err = d.Search(t.Context(), query.Query{Now: now, Order: "count", Limit: 500})
		require.NoError(t, err)
		assert.Equal(t, idsIn(all[:500]), idsIn(found.Page))
	})

	t.Run("digests all of them", func(t *testing.T) {
		digest := func(limit int) (*report.Digest, store.DigestMark) {
			page, err := query.Find(t.Context(), s, sessions, query.Query{Now: now, Closed: true, Limit: limit})
			require.NoError(t, err)
			made, mark, err := page.Digest(t.Context(), store.DigestMark{}, store.Cycle{}, privacy.New([]string{"/logs/3.log"}, nil))
			require.NoError(t, err)
			return made, mark
		}
		paged, pagedMark := digest(0)
		whole, wholeMark := digest(query.NoLimit)
		require.Greater(t, len(whole.New), query.ReportLimit)
		assert.True(t, reflect.DeepEqual(whole, paged))
		assert.True(t, reflect.DeepEqual(wholeMark, pagedMark))
	})

	t.Run("gives a project its own", func(t *testing.T) {
		public, err := d.Public(t.Context(), diagnostics.Settings{Now: now, Redactor: s.Redactor, Paths: []string{}})
		require.NoError(t, err)
		for folder, want := range map[string]int{"/logs/public.log": crowd / 20, "/elsewhere": 0} {
			own, beyond, err := public.Findings(t.Context(), public.ProjectAt(folder))
			require.NoError(t, err)
			assert.Len(t, own.All(), want)
			assert.Zero(t, beyond.Sum(nil))
		}
	})

	t.Run("tells news that ranks last", func(t *testing.T) {
		later, last := now.Add(time.Minute), finding.Finding{ID: nth(-1), Kind: finding.LogError, Severity: finding.Warning, LastSeen: now.AddDate(-1, 0, 0)}
		require.NoError(t, s.Ledger.Publish(t.Context(), later, []ledger.SourceTotal{seen("/logs/0.log", last)}))
		page, err := query.Find(t.Context(), s, sessions, query.Query{Now: later})
		require.NoError(t, err)
		isLast := func(e ledger.Record) bool { return e.ID == last.ID }
		require.False(t, slices.ContainsFunc(page.Findings, isLast))
		for private, policy := range map[bool]privacy.Policy{false: privacy.New(nil, nil), true: privacy.New([]string{"/logs/0.log"}, nil)} {
			news, err := page.News(t.Context(), policy)
			require.NoError(t, err)
			assert.Equal(t, !private, slices.ContainsFunc(news.All(), isLast))
			shares, err := page.OmitsShareable(t.Context(), last.ID, policy)
			require.NoError(t, err)
			assert.Equal(t, !private, shares)
		}
	})

	t.Run("mutes by rule", func(t *testing.T) {
		out, err := decide.Mute(t.Context(), d, decide.Order{Now: now, Rule: ledger.Rule{Source: "2.log", Kind: "crash"}})
		require.NoError(t, err)
		assert.Len(t, out.Changed, (crowd-121)/140+1) // 121 is the first that is 1 in 20 and 2 in 7
		agrees(t, d, query.Query{Now: now})
	})
}

func TestAPageDecodesNoMoreThanItHolds(t *testing.T) {
	var sourceTotals []ledger.SourceTotal
	for i := range crowd {
		sourceTotals = append(sourceTotals, seen("/app.log", finding.Finding{ID: nth(i), Kind: finding.LogError, LastSeen: now}))
	}
	_, s := stocked(t, sourceTotals...)
	_, err := query.Find(t.Context(), s, nil, query.Query{Now: now})
	require.NoError(t, err)
	assert.EqualValues(t, query.ReportLimit, s.Ledger.Decoded())
}
