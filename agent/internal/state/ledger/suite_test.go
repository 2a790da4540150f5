package ledger_test

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/shared"
	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const day = 24 * time.Hour

var (
	ctx = context.Background()
	t0  = time.Date(2026, 1, 10, 12, 0, 0, 0, time.UTC)
)

// The server's default isolation is not the usual one, as an administrator may have it.
var server = pgtest.Shared{Settings: []string{"max_connections=400", "shared_preload_libraries=pg_stat_statements", "default_transaction_isolation=repeatable read"}}

func TestMain(m *testing.M) {
	defer server.Stop()
	m.Run()
}

// opener opens one ledger again, as another process would, with these patterns to redact.
type opener func(patterns ...string) *ledger.Ledger

// onBoth runs a test on a new SQLite ledger and on a new PostgreSQL one.
func onBoth(t *testing.T, test func(t *testing.T, l *ledger.Ledger, open opener)) {
	t.Run("SQLite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "ledger.DB")
		open := func(patterns ...string) *ledger.Ledger { return openFile(t, path, patterns...) }
		test(t, open(), open)
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		f := newFleet(t)
		test(t, f.Ledger, func(patterns ...string) *ledger.Ledger { return f.open(pgtest.Hub, "hub", patterns...).Ledger })
	})
}

// cleaner is a test, or one case of a property.
type cleaner interface {
	require.TestingT
	Helper()
	Cleanup(func())
}

// must returns the value of a call that has to succeed: must(l.Mutes(ctx, now))(t).
func must[V any](value V, err error) func(cleaner) V {
	return func(t cleaner) V {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

var plainRedactor = sync.OnceValues(func() (*redact.Redactor, error) { return redact.New(redact.Options{}) })

func redactor(t cleaner, patterns ...string) *redact.Redactor {
	if len(patterns) == 0 {
		return must(plainRedactor())(t)
	}
	return must(redact.New(redact.Options{Patterns: patterns}))(t)
}

func openFile(t cleaner, path string, patterns ...string) *ledger.Ledger {
	l := must(ledger.Open(ctx, path, redactor(t, patterns...)))(t)
	t.Cleanup(func() { require.NoError(t, l.Close()) })
	return l
}

// fleet is a database of a test's own, as a worker has it open.
type fleet struct {
	*shared.Client
	t        *testing.T
	pg       *pgtest.Server
	database string
}

func newFleet(t *testing.T) *fleet {
	f := &fleet{t: t, pg: server.For(t)}
	f.database = f.pg.NewDatabase()
	f.Client = f.open(pgtest.Hub, "hub")
	return f
}

func (f *fleet) open(login, host string, patterns ...string) *shared.Client {
	identity := shared.Identity{Host: host, Name: host, Term: time.Hour}
	l := must(shared.Open(ctx, f.pg.As(login, f.database), identity, redactor(f.t, patterns...)))(f.t)
	f.t.Cleanup(func() { require.NoError(f.t, l.Close()) })
	return l
}

func (f *fleet) admin() *sql.DB { return f.pg.Connect(pgtest.Admin, f.database) }

func (f *fleet) tables() []string {
	return must(sqldb.Column(ctx, f.DB, `SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1`))(f.t)
}

// dump returns every row, with the transaction that wrote it.
func (f *fleet) dump() []string {
	var selects []string
	for _, table := range f.tables() {
		selects = append(selects, fmt.Sprintf(`SELECT concat('%[1]s ', xmin, t) FROM %[1]s t`, table))
	}
	return must(sqldb.Column(ctx, f.DB, strings.Join(selects, ` UNION ALL `)+` ORDER BY 1`))(f.t)
}

func exec(t cleaner, db sqldb.Executor, query string, args ...any) {
	t.Helper()
	must(db.ExecContext(ctx, query, args...))(t)
}

func count(t cleaner, l *ledger.Ledger, rows string) (n int) {
	t.Helper()
	require.NoError(t, l.DB.QueryRowContext(ctx, `SELECT count(*) FROM `+rows).Scan(&n))
	return n
}

// saw returns a source's source total of events that last occurred at t0.
func saw(id string, source ledger.SourceID, n int64) ledger.SourceTotal {
	return ledger.SourceTotal{Source: source, State: ledger.Occurred, Finding: finding.Finding{
		ID: id, Kind: finding.LogError, Severity: finding.Warning, Count: n, FirstSeen: t0, LastSeen: t0,
	}}
}

func publish(t cleaner, l *ledger.Ledger, now time.Time, sourceTotals ...ledger.SourceTotal) {
	t.Helper()
	require.NoError(t, l.Publish(ctx, now, sourceTotals))
}

// standings returns each finding's last change, revision and count, like "new r1 x3".
func standings(t cleaner, l *ledger.Ledger, filter ledger.Filter) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, r := range must(l.Findings(ctx, t0, filter))(t) {
		merged, _ := ledger.Merge(r.SourceTotals)
		all[r.ID] = fmt.Sprintf("%s r%d x%d", r.LastChange.Status, r.Revision, merged.Count)
	}
	return all
}

// expect compares the standings of all findings with pairs of an id and a standing.
func expect(t cleaner, l *ledger.Ledger, pairs ...string) {
	t.Helper()
	want := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		want[pairs[i]] = pairs[i+1]
	}
	require.Equal(t, want, standings(t, l, ledger.Filter{Closed: true}))
}

func byHand(at time.Time) report.Decision {
	return report.Decision{By: redact.Const("someone"), At: at}
}

func muted(t cleaner, l *ledger.Ledger, now time.Time) (targets []string) {
	t.Helper()
	for _, m := range must(l.Mutes(ctx, now))(t) {
		targets = append(targets, m.Target)
	}
	return targets
}

func answerFor(id string, revision int) answers.Answer {
	return answers.Answer{Finding: id, Standing: answers.Standing{Revision: revision, Severity: finding.Critical, AskedAt: t0}, Analysis: report.Analysis{Cause: redact.Const("a cause on orion")}}
}

func moveOf(id string, to report.FixState, at time.Time) report.Move {
	return report.Move{Proposal: id, State: to, Decision: report.Decision{At: at, By: redact.Const("someone")}}
}

// fixing lets a move through, and names the finding of a new proposal.
func fixing(id string) func(*proposal.Proposal) error {
	return func(p *proposal.Proposal) error {
		if p.ID == "" {
			p.Finding = id
		}
		return nil
	}
}

// together runs do for each of n numbers at once.
func together(n int, do func(i int)) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { do(i) })
	}
	group.Wait()
}
