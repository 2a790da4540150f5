package store

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var (
	faultID = finding.ID(finding.LogError, "fault")
	quiet   = ledger.DefaultTerms.QuietPeriod
)

// books are a store and the ledger that it publishes to.
type books struct {
	*Store
	t      *testing.T
	ledger *ledger.Ledger
	now    time.Time
}

func newBooks(t *testing.T) *books {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	b := &books{t: t, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	b.Store, err = Open(t.Context(), "", r)
	require.NoError(t, err)
	b.ledger, err = ledger.Open(t.Context(), "", r)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, errors.Join(b.Close(), b.ledger.Close())) })
	return b
}

func occurs(source, key string, count int64) diagnostics.Batch {
	return diagnostics.Batch{
		Saved:       diagnostics.Saved{Source: source, Cursor: []byte("cursor"), Summary: []byte("summary")},
		Occurrences: []finding.Occurrence{{Finding: finding.Finding{ID: faultID, Count: count}, Key: key}},
	}
}

func forgotten(source string) diagnostics.Batch {
	return diagnostics.Batch{Saved: diagnostics.Saved{Source: source}, Forget: true}
}

func set(sources ...string) map[string]bool {
	in := map[string]bool{}
	for _, source := range sources {
		in[source] = true
	}
	return in
}

func (b *books) commit(batches ...diagnostics.Batch) *books {
	require.NoError(b.t, b.Commit(b.t.Context(), batches))
	return b
}

func (b *books) judge(verdict diagnostics.Verdict) *books {
	err := b.Judged(b.t.Context(), verdict, b.now, quiet)
	require.NoError(b.t, err)
	return b
}

func (b *books) tell(page []ledger.SourceTotal) error {
	return b.ledger.Publish(b.t.Context(), b.now, page)
}

func (b *books) records(sources ...string) []ledger.Record {
	require.NoError(b.t, b.Publish(b.t.Context(), b.tell))
	filter := ledger.Filter{Closed: true}
	if sources != nil {
		filter.Sources = ledger.IDsOf(set(sources...))
	}
	records, err := b.ledger.Findings(b.t.Context(), b.now, filter)
	require.NoError(b.t, err)
	return records
}

// shows publishes, and checks the one finding. An empty status means that there is none.
func (b *books) shows(count int64, status report.Status, sources ...string) {
	b.t.Helper()
	record := append(b.records(sources...), ledger.Record{})[0]
	merged, _ := ledger.Merge(record.SourceTotals)
	assert.Equal(b.t, count, merged.Count)
	assert.Equal(b.t, status, record.Status)
}

func TestOccurrencesAddUpAcrossBatchesAndSources(t *testing.T) {
	b := newBooks(t)
	b.commit(occurs("/a", "", 2), occurs("/a", "", 1)).shows(3, report.New)
	b.commit(occurs("/b", "", 4), occurs("/a", "", 1)).shows(8, report.New)
	b.shows(4, report.New, "/b")
}

func TestKeyedOccurrenceIsReplacedAndRetracted(t *testing.T) {
	b := newBooks(t)
	b.commit(occurs("/a", "call1", 1), occurs("/a", "call2", 1)).shows(2, report.New)
	b.commit(occurs("/a", "call1", 3)).shows(4, report.New)
	b.commit(occurs("/a", "call1", 0), occurs("/a", "unknown", 0)).shows(1, report.New)
	b.commit(occurs("/a", "call2", 0)).shows(0, "")
}

func TestCopiedOccurrenceCountsOnce(t *testing.T) {
	b := newBooks(t)
	b.commit(occurs("/a", "call", 1), occurs("/b", "call", 1), occurs("/c", "call", 1), occurs("/a", "call", 1)).shows(1, report.New)
	b.shows(1, report.New, "/b", "/c") // a copy that is looked at alone is not healthy
	b.commit(forgotten("/a")).shows(1, report.New)
	b.commit(occurs("/c", "call", 0)).shows(0, "")
}

func TestForgetDropsAllThatASourceGave(t *testing.T) {
	b := newBooks(t)
	b.commit(occurs("/a", "", 2), occurs("/a.1", "", 1), occurs("/b", "", 1)).judge(holding("/host", "/a")).shows(5, report.New)
	b.commit(diagnostics.Batch{Saved: diagnostics.Saved{Source: "/a", Summary: []byte("excluded")}, Forget: true}).shows(2, report.New)
	b.commit(forgotten("/a.1"), forgotten("/b")).shows(0, "")
	saved, err := b.Saved(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []diagnostics.Saved{{Source: "/a", Summary: []byte("excluded")}}, saved)
}

func TestFailedCommitMovesNoCursor(t *testing.T) {
	b := newBooks(t)
	_, err := b.db.Exec(`CREATE TRIGGER fails BEFORE INSERT ON tallies WHEN new.source = '/b' BEGIN SELECT raise(FAIL, 'disk full'); END`)
	require.NoError(t, err)
	require.ErrorContains(t, b.Commit(t.Context(), []diagnostics.Batch{occurs("/a", "", 1), occurs("/b", "", 1)}), "disk full")
	saved, err := b.Saved(t.Context())
	require.NoError(t, err)
	assert.Empty(t, saved)
	b.shows(0, "")
}

func TestAbsurdTimesAreStored(t *testing.T) {
	for _, at := range []time.Time{
		time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC),
		time.Date(-1, 1, 1, 0, 0, 0, 0, time.UTC),
		time.Date(2026, 1, 1, 0, 0, 0, 0, time.FixedZone("", 24*3600)),
	} {
		f := finding.Finding{ID: faultID, Count: 1, FirstSeen: at, LastSeen: at, Evidence: []finding.Evidence{{Time: at}}}
		batch, verdict := occurs("/a", "", 1), holding("/b")
		batch.Occurrences[0].Finding, verdict.Conditions[0].Finding = f, f
		newBooks(t).commit(batch).judge(verdict).shows(2, report.New)
	}
}

func TestCrashWhilePublishingIsHarmless(t *testing.T) {
	crash := errors.New("killed")
	for _, told := range []bool{false, true} {
		b := newBooks(t).commit(occurs("/a", "", 3))
		require.ErrorIs(t, b.Publish(t.Context(), func(page []ledger.SourceTotal) error {
			if told {
				require.NoError(t, b.tell(page))
			}
			return crash
		}), crash)
		b.shows(3, report.New)
	}
}

func TestPublishingInPagesKeepsAFindingWhole(t *testing.T) {
	b := newBooks(t)
	var batches []diagnostics.Batch
	for i := range publishPage + 1 {
		for source, count := range map[string]int64{"/a": 1, "/b": 50} {
			batch := occurs(source, "", count)
			batch.Occurrences[0].ID = finding.ID(finding.LogError, strconv.Itoa(i))
			batches = append(batches, batch)
		}
	}
	records := b.commit(batches...).records()
	require.Len(t, records, publishPage+1)
	for _, record := range records {
		require.Len(t, record.SourceTotals, 2)
		require.Equal(t, report.New, record.Status)
	}
}

func holding(basis ...string) diagnostics.Verdict {
	return diagnostics.Verdict{
		Conditions: []finding.Condition{{Finding: finding.Finding{ID: faultID, Count: 1}, Basis: basis}},
		Covered:    set(basis...), Settled: set(basis...),
	}
}

func TestConditionEndsOnlyWhenItsWholeBasisIsRead(t *testing.T) {
	const notUTF8 = "/b\xff"
	b, both := newBooks(t), set("/a", notUTF8)
	b.judge(holding("/a", notUTF8)).judge(holding("/a", notUTF8)).shows(1, report.New)
	b.judge(diagnostics.Verdict{Covered: both, Settled: set("/a")}).shows(1, report.New)
	b.judge(diagnostics.Verdict{}).shows(1, report.New)
	b.judge(diagnostics.Verdict{Covered: both, Settled: both}).shows(1, report.Resolved)
	b.judge(holding("/a", notUTF8)).judge(holding("/a", notUTF8)).shows(2, report.Regressed)
}

func TestConditionEndsWhenNobodyLooksForTheQuietPeriod(t *testing.T) {
	b := newBooks(t)
	b.judge(holding("/a")).shows(1, report.New)
	b.now = b.now.Add(2 * quiet)
	b.judge(diagnostics.Verdict{Covered: set("/a")}).shows(1, report.Ongoing) // looked at, though unreadable
	b.now = b.now.Add(quiet - time.Second)
	b.judge(diagnostics.Verdict{}).shows(1, report.Ongoing)
	b.now = b.now.Add(time.Second)
	b.judge(diagnostics.Verdict{}).shows(1, report.Resolved)
}

func TestPrivateLastsUntilTheSourceIsJudgedAgain(t *testing.T) {
	b := newBooks(t).judge(diagnostics.Verdict{Covered: set("/a", "/b"), Private: set("/a", "/b")})
	require.NoError(t, b.Judged(t.Context(), diagnostics.Verdict{Covered: set("/a")}, b.now, quiet))
	private, err := b.Private(t.Context())
	require.NoError(t, err)
	assert.Equal(t, set("/b"), set(private...))
}

func TestSessionsFollowTheVerdict(t *testing.T) {
	one, two := finding.Session{ID: "1", Source: "/a", State: "working"}, finding.Session{ID: "2", Source: "/b"}
	b := newBooks(t).judge(diagnostics.Verdict{Sessions: []finding.Session{one, two}})
	one.State = "idle"
	sessions, err := b.judge(diagnostics.Verdict{Sessions: []finding.Session{one}}).Sessions(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []finding.Session{one}, sessions)
}

func TestQuietCycleWritesOnlyItsTime(t *testing.T) {
	b, verdict := newBooks(t), holding("/a")
	verdict.Sessions, verdict.Private = []finding.Session{{ID: "1", Source: "/a"}}, set("/a")
	cycle := func() (rowsWritten int) {
		b.now = b.now.Add(10 * time.Minute)
		b.judge(verdict).shows(1, report.New)
		require.NoError(t, b.Finished(t.Context(), &Cycle{Ran: &b.now, Readings: []diagnostics.Reading{{Format: "text"}}}))
		require.NoError(t, b.db.QueryRow(`SELECT total_changes()`).Scan(&rowsWritten))
		return rowsWritten
	}
	before := cycle()
	assert.Equal(t, 1, cycle()-before)
}

func TestScanKeepsTheTimeOfTheLastWatch(t *testing.T) {
	b := newBooks(t)
	later := b.now.Add(time.Hour)
	require.NoError(t, b.Finished(t.Context(), &Cycle{Ran: &b.now, Watched: &b.now}))
	require.NoError(t, b.Finished(t.Context(), &Cycle{Ran: &later}))
	last, err := b.LastCycle(t.Context())
	require.NoError(t, err)
	assert.Equal(t, Cycle{Ran: &later, Watched: &b.now}, last)
}
