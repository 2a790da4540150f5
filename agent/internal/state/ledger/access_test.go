package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/shared"
	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/outbox"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// The methods that take a context, by who may call them in a fleet. Each that writes has a call that would change
// something in [furnished].
var (
	readers = strings.Fields(`Audit ChangedStatus CountResolved DelayedFixes Expired Findings FixBranch FixStatus FixTries Groups Hosts IDsIn
		LocalMutes Mentioning MutedRows Mutes OpenSessions OthersSessions OwnTotals Proposals Rows StoredMutes
		answers.Analyses answers.Cached answers.Exchanges answers.Failures answers.Reviewed answers.Standings outbox.Get outbox.Revision`)
	// indirect ones write only through others, or in a host's own ledger.
	indirect = strings.Fields(`RetireBranches AddMutes AgeIfDue BringMutes ConfirmBranch MirrorMutes Record ReplaceMutes Rewind outbox.Prune`)

	reportersCalls = map[string]func(*shared.Client, *host) error{
		"CheckIn":      func(l *shared.Client, _ *host) error { return errorOf(l.CheckIn(ctx, t0, shared.Member{Host: "new"})) },
		"Expire":       func(l *shared.Client, _ *host) error { return l.Expire(ctx, []string{"cc"}, t0) },
		"NoteSilent":   func(l *shared.Client, _ *host) error { return l.NoteSilent(ctx, t0.Add(day), t0) },
		"ResolveQuiet": func(l *shared.Client, _ *host) error { return l.ResolveQuiet(ctx, t0.Add(day), day, nil) },
		"Share":        func(l *shared.Client, h *host) error { return errorOf(l.Share(ctx, t0, h.offer())) },
		"ShareSessions": func(l *shared.Client, h *host) error {
			return l.ShareSessions(ctx, h.Host, []finding.Session{{ID: "s"}}, 0)
		},
		"Withdraw": func(l *shared.Client, h *host) error { return l.Withdraw(ctx, t0, h.Host, h.Folder) },
	}

	decidersCalls = map[string]func(*shared.Client, *host) error{
		"Assign":      func(l *shared.Client, _ *host) error { return errorOf(l.Assign(ctx, "b", pgtest.Other)) },
		"Forget":      func(l *shared.Client, _ *host) error { return errorOf(l.Forget(ctx, t0, "b")) },
		"Mute":        func(l *shared.Client, _ *host) error { return l.Mute(ctx, []ledger.Mute{{Target: "aa"}}) },
		"Reopen":      func(l *shared.Client, _ *host) error { return errorOf(l.Reopen(ctx, []string{"cc"}, t0)) },
		"UndoResolve": func(l *shared.Client, _ *host) error { return errorOf(l.UndoResolve(ctx, []string{"aa"}, byHand(t0))) },
		"Resolve":     func(l *shared.Client, _ *host) error { return l.Resolve(ctx, []string{"aa"}, byHand(t0)) },
		"Unmute":      func(l *shared.Client, _ *host) error { return l.Unmute(ctx, []string{"ee"}) },
	}

	workersCalls = map[string]func(*shared.Client, *host) error{
		"answers.AddExchanges": func(l *shared.Client, _ *host) error {
			return answers.In(l.Ledger).AddExchanges(ctx, "aa", report.Exchange{})
		},
		"Age":           func(l *shared.Client, _ *host) error { return l.Age(ctx, t0.Add(99*day), ledger.DefaultTerms) },
		"Amend":         func(l *shared.Client, _ *host) error { return l.Amend(ctx, "p", func(*proposal.Proposal) {}) },
		"BringWork":     func(l *shared.Client, h *host) error { return l.BringWork(ctx, h.offer()) },
		"answers.Cache": func(l *shared.Client, _ *host) error { return answers.In(l.Ledger).Cache(ctx, t0, "prompt", 1) },
		"outbox.Change": func(l *shared.Client, _ *host) error {
			return errorOf(outbox.In(l.Ledger).Change(ctx, "chat", t0, func(box *outbox.Box) { box.More++ }))
		},
		"answers.ClearFailure": func(l *shared.Client, _ *host) error {
			return answers.In(l.Ledger).ClearFailure(ctx, answers.WholeModel)
		},
		"DelayFix": func(l *shared.Client, _ *host) error { return l.DelayFix(ctx, t0, day, "aa") },
		"outbox.Fill": func(l *shared.Client, _ *host) error {
			return errorOf(tell(l.Ledger, "chat", map[string]outbox.Notified{"aa": {}}))
		},
		"Holding": func(l *shared.Client, _ *host) error { return l.Holding(ctx, ledger.Branch, l.ConfirmBranch) },
		"answers.MarkReviewed": func(l *shared.Client, _ *host) error {
			return answers.In(l.Ledger).MarkReviewed(ctx, t0, []string{"aa"})
		},
		"MoveFrom": func(l *shared.Client, _ *host) error {
			return errorOf(l.MoveFrom(ctx, 1, moveOf("p", proposal.Approved, t0), fixing("aa")))
		},
		"Move": func(l *shared.Client, _ *host) error {
			return errorOf(l.Move(ctx, moveOf("p", proposal.Approved, t0), fixing("aa")))
		},
		"RedactAgain":   func(l *shared.Client, _ *host) error { return l.RedactAgain(ctx) },
		"answers.Prune": func(l *shared.Client, _ *host) error { return answers.In(l.Ledger).Prune(ctx, t0) },
		"Publish": func(l *shared.Client, _ *host) error {
			return l.Publish(ctx, t0, []ledger.SourceTotal{saw("dd", "s", 1)})
		},
		"answers.Renew":         func(l *shared.Client, _ *host) error { return answers.In(l.Ledger).Renew(ctx, "aa", 2) },
		"ReserveFixTry":         func(l *shared.Client, _ *host) error { return errorOf(l.ReserveFixTry(ctx, t0, 9)) },
		"answers.ReserveReview": func(l *shared.Client, _ *host) error { return errorOf(answers.In(l.Ledger).ReserveReview(ctx, t0, 9)) },
		"answers.ReserveSpending": func(l *shared.Client, _ *host) error {
			return errorOf(answers.In(l.Ledger).ReserveSpending(ctx, t0, answers.Spending{Calls: 1, Tokens: 1}, answers.Spending{Calls: 9, Tokens: 9}))
		},
		"answers.Save":  func(l *shared.Client, _ *host) error { return answers.In(l.Ledger).Save(ctx, answerFor("aa", 2)) },
		"SaveFixStatus": func(l *shared.Client, _ *host) error { return l.SaveFixStatus(ctx, "status") },
		"answers.SaveFailure": func(l *shared.Client, _ *host) error {
			return answers.In(l.Ledger).SaveFailure(ctx, "aa", answers.Failure{})
		},
		"answers.SettleSpending": func(l *shared.Client, _ *host) error {
			return answers.In(l.Ledger).SettleSpending(ctx, t0, answers.Spending{Calls: 1, Tokens: 1}, answers.Spending{})
		},
		"TryHolding": func(l *shared.Client, _ *host) error { return l.TryHolding(ctx, ledger.Branch, l.ConfirmBranch) },
	}
)

func errorOf[V any](_ V, err error) error { return err }

// furnished returns a fleet with a little of everything, and a reporter that has more to bring.
func furnished(t *testing.T) (*fleet, *host) {
	f := newFleet(t)
	h := f.reporter("a", saw("aa", "s", 1), saw("cc", "s", 1))
	reportAll(t, t0, h, f.reporter("b", saw("bb", "s", 1)))
	publish(t, h.own, t0, saw("aa", "s", 2))
	require.NoError(t, errors.Join(
		f.Resolve(ctx, []string{"cc"}, byHand(t0)),
		f.Mute(ctx, []ledger.Mute{{Target: "ee"}}), h.own.Mute(ctx, []ledger.Mute{{Target: "ff"}}),
		answers.In(f.Ledger).Save(ctx, answerFor("aa", 1)), answers.In(f.Ledger).Save(ctx, answerFor("dead", 1)), answers.In(f.Ledger).SaveFailure(ctx, answers.WholeModel, answers.Failure{}),
		errorOf(answers.In(f.Ledger).ReserveSpending(ctx, t0, answers.Spending{Calls: 1, Tokens: 1}, answers.Spending{Calls: 9, Tokens: 9})),
		errorOf(f.DB.ExecContext(ctx, `INSERT INTO upgrade_tasks VALUES ('redact-again')`)),
		errorOf(f.Move(ctx, moveOf("p", proposal.Pending, t0), fixing("aa"))),
		errorOf(h.own.Move(ctx, moveOf("own", proposal.Approved, t0), fixing("aa")))))
	return f, h
}

func TestEveryMethodHasItsAccessStated(t *testing.T) {
	var methods []string
	for prefix, owner := range map[string]any{"": new(shared.Client), "answers.": answers.Store{}, "outbox.": outbox.Store{}} {
		for m := range reflect.TypeOf(owner).Methods() {
			if m.Type.NumIn() > 1 && m.Type.In(1) == reflect.TypeFor[context.Context]() {
				methods = append(methods, prefix+m.Name)
			}
		}
	}
	assert.ElementsMatch(t, methods, slices.Concat(readers, indirect, slices.Collect(maps.Keys(reportersCalls)),
		slices.Collect(maps.Keys(decidersCalls)), slices.Collect(maps.Keys(workersCalls))),
		"list a new method at the top of this file, and test it with onBoth")
}

func TestAReporterIsRefusedAWorkersCalls(t *testing.T) {
	t.Parallel()
	f, h := furnished(t)
	before := f.dump()
	for name, call := range workersCalls {
		err := call(h.fleet, h)
		require.ErrorIs(t, err, postgres.ErrOnlyReports, name)
		assert.True(t, postgres.IsRefusal(err), name)
	}
	for name, call := range decidersCalls {
		require.ErrorIs(t, call(h.fleet, h), postgres.ErrNoDecider, name)
	}
	assert.Equal(t, before, f.dump())
	for _, name := range slices.Sorted(maps.Keys(reportersCalls)) {
		require.NoError(t, reportersCalls[name](h.fleet, h), name)
		after := f.dump()
		assert.NotEqual(t, before, after, name)
		before = after
	}
}

func TestADeciderDecidesAndIsNoWorker(t *testing.T) {
	t.Parallel()
	f, h := furnished(t)
	decider := f.open(pgtest.Decider, "admin")
	for _, name := range slices.Sorted(maps.Keys(decidersCalls)) {
		before := f.dump()
		require.NoError(t, decidersCalls[name](decider, h), name)
		assert.NotEqual(t, before, f.dump(), name)
	}
	require.ErrorIs(t, workersCalls["Move"](decider, h), postgres.ErrOnlyReports)
}

func TestAReportersLoginIsDeniedAllButAList(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	login := f.pg.Connect(pgtest.Host, f.database)
	login.SetMaxIdleConns(1)
	allowed := func(statement string) bool {
		_, err := login.ExecContext(ctx, statement)
		if denial, ok := errors.AsType[*pgconn.PgError](err); ok && denial.Code == "42501" {
			return false
		}
		require.NoError(t, err, statement)
		return true
	}
	may := map[string]string{}
	for _, table := range f.tables() {
		require.True(t, allowed(`SELECT * FROM `+table), table)
		columns := must(sqldb.Column(ctx, f.DB, `SELECT attname FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped`, table))(t)
		var can []string
		for _, try := range [][2]string{{"INSERT", `INSERT INTO %s (%s) SELECT NULL WHERE false`}, {"UPDATE", `UPDATE %s SET %s = DEFAULT WHERE false`}} {
			open := slices.DeleteFunc(slices.Clone(columns), func(c string) bool { return !allowed(fmt.Sprintf(try[1], table, c)) })
			if len(open) == len(columns) {
				can = append(can, try[0])
			} else if len(open) > 0 {
				can = append(can, fmt.Sprint(try[0], open))
			}
		}
		for _, verb := range []string{"DELETE FROM", "TRUNCATE", "DROP TABLE"} {
			if allowed(verb + " " + table) {
				can = append(can, strings.Fields(verb)[0])
			}
		}
		if len(can) > 0 {
			may[table] = strings.Join(can, " ")
		}
	}
	const rows = "INSERT UPDATE DELETE"
	assert.Equal(t, map[string]string{
		"findings": rows, "sightings": rows, "aliases": rows, "mutes": rows, "hosts": rows, "sessions": rows,
		"answers": "UPDATE[finding_id revision] DELETE", "model_setbacks": "UPDATE[finding_id]",
	}, may)
	for _, statement := range []string{
		`CREATE TABLE mine (n BIGINT)`, `CREATE TEMPORARY TABLE proposals (n BIGINT)`, `CREATE SCHEMA mine`, `UPDATE snagwatch SET version = 99`,
		`ALTER TABLE findings ADD COLUMN n BIGINT`, `SET ROLE ` + postgres.WorkerRole,
		`CREATE TRIGGER mine BEFORE UPDATE ON findings FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()`,
	} {
		assert.False(t, allowed(statement), statement)
	}
}

// A proposal's finding goes into a commit message as it is.
func TestADeciderCanOnlyRefileAProposalUnderAnotherID(t *testing.T) {
	t.Parallel()
	f, h := furnished(t)
	want := must(f.Proposals(ctx))(t)
	exec(t, f.open(pgtest.Decider, h.Host).DB, `INSERT INTO aliases VALUES ('aa', $1, 0)`, "bb\n\nCloses #1")
	want[0].Finding = "bb__Closes__1"
	assert.Equal(t, want, must(f.Proposals(ctx))(t))
}

// migrateFurther has several hosts of the next release start at once.
func (f *fleet) migrateFurther() {
	next := fstest.MapFS{"migrations/9999.sql": {Data: []byte(`CREATE TABLE later (n BIGINT); INSERT INTO later VALUES (1)`)}}
	for _, name := range must(fs.Glob(ledger.Migrations(), "migrations/*"))(f.t) {
		next[name] = &fstest.MapFile{Data: must(fs.ReadFile(ledger.Migrations(), name))(f.t)}
	}
	together(6, func(int) {
		if db, err := postgres.Open(ctx, f.pg.As(pgtest.Hub, f.database), postgres.Schema{Migrations: next}); assert.NoError(f.t, err) {
			assert.NoError(f.t, db.Close())
		}
	})
	assert.Equal(f.t, 1, count(f.t, f.Ledger, "later"))
}

func TestAnOlderReleaseChangesNothingOnceAnotherHasMigrated(t *testing.T) {
	t.Parallel()
	f, h := furnished(t)
	var before []string
	tooOld := func(name string, err error) {
		require.ErrorContains(t, err, "this snagwatch is too old", name)
		assert.True(t, postgres.IsRefusal(err), name)
	}
	require.NoError(t, f.Holding(ctx, ledger.Branch, func(holding context.Context) error {
		f.migrateFurther()
		before = f.dump()
		tooOld("ConfirmBranch", f.ConfirmBranch(holding))
		return nil
	}))
	for _, calls := range []map[string]func(*shared.Client, *host) error{reportersCalls, decidersCalls, workersCalls} {
		for name, call := range calls {
			tooOld(name, call(f.Client, h))
		}
	}
	tooOld("AgeIfDue", f.AgeIfDue(ctx, t0, ledger.DefaultTerms))
	tooOld("Record", f.Record(ctx, func(ctx context.Context) error { return answers.In(f.Ledger).Cache(ctx, t0, "prompt", 1) }))
	tooOld("Open", errorOf(shared.Open(ctx, f.pg.As(pgtest.Hub, f.database), shared.Identity{}, f.Redactor)))
	assert.Equal(t, before, f.dump())
}
