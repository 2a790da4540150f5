package postgres

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// renewalsPerTerm leaves a holder several tries before its lease ends.
const renewalsPerTerm = 6

// ErrLost is the error of work whose lease has run out.
var ErrLost = errors.New("this host's turn ran out, as when it sleeps or loses the database, and another may have taken over")

// Lease is the sole right to one job, until a time by the server's clock. It is a row and not a session's lock, so it
// outlasts a restart of the server, and a holder that froze loses it while its connection is still open.
type Lease struct {
	db          *DB
	name, token string
	term        time.Duration
}

// Take returns the lease of this name for one term, or a [*sqldb.Held]. After the server starts, a holder has one more term
// in which to record what it did meanwhile.
func (db *DB) Take(ctx context.Context, name, holder string, term time.Duration) (*Lease, error) {
	if !db.Worker {
		return nil, &Refusal{ErrOnlyReports}
	}
	l := &Lease{db: db, name: name, token: rand.Text(), term: term}
	var token, by string
	err := db.WriteBeside(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO leases VALUES ($1, $2, $3, clock_timestamp() + make_interval(secs => $4)) ON CONFLICT (name)
			DO UPDATE SET token = $2, holder = $3, ends_at = excluded.ends_at
			WHERE greatest(leases.ends_at, pg_postmaster_start_time() + make_interval(secs => $4)) <= clock_timestamp()`,
			name, l.token, holder, term.Seconds())
		if err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, `SELECT token, holder FROM leases WHERE name = $1`, name).Scan(&token, &by)
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("take the fleet's lease %q: %w", name, err)
	case token != l.token:
		return nil, &sqldb.Held{By: by}
	}
	return l, nil
}

// Renew starts a new term, or fails with [ErrLost] if another has had the lease since, or with a [*Refusal] after a
// migration. In a transaction, nobody can take it over before that ends.
func (l *Lease) Renew(ctx context.Context, q sqldb.Querier) error {
	var version int
	var renewed bool
	err := q.QueryRowContext(ctx, `
		WITH renewed AS (UPDATE leases SET ends_at = clock_timestamp() + make_interval(secs => $4) WHERE `+stillHeld+` RETURNING name)
		SELECT version, EXISTS (SELECT 1 FROM renewed) FROM snagwatch`,
		l.name, l.token, l.db.version, l.term.Seconds()).Scan(&version, &renewed)
	switch {
	case err != nil || renewed:
		return err
	case version != l.db.version:
		return l.db.mismatch(version)
	}
	return ErrLost
}

// stillHeld checks the version itself, so that a renewal need not wait for the fleet's lock.
const stillHeld = `name = $1 AND token = $2 AND (SELECT version FROM snagwatch) = $3`

// Keep renews the lease until release is called. The context ends, with [ErrLost] as its cause, once a term has gone by
// without a renewal.
func (l *Lease) Keep(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	// Work goes on for a moment after its context, to store its outcome, and so must the lease.
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		l.keep(renewing)
		cancel(ErrLost)
	}()
	return ctx, func() {
		cancel(nil)
		stop()
		<-stopped
		ending, done := context.WithTimeout(context.WithoutCancel(ctx), connectWait)
		defer done()
		// If this fails, the term ends by itself.
		_, _ = l.db.ExecContext(ending, `DELETE FROM leases WHERE `+stillHeld, l.name, l.token, l.db.version)
	}
}

// keep goes by the wall clock, since the monotonic one stands still while a laptop sleeps.
func (l *Lease) keep(ctx context.Context) {
	for ends := time.Now().Round(0).Add(l.term); time.Now().Before(ends); {
		select {
		case <-ctx.Done():
			return
		case <-time.After(l.term / renewalsPerTerm):
		}
		asked := time.Now().Round(0)
		trying, cancel := context.WithTimeout(ctx, max(ends.Sub(asked), l.term/renewalsPerTerm))
		err := l.Renew(trying, l.db)
		cancel()
		if err == nil {
			ends = asked.Add(l.term)
		} else if errors.Is(err, ErrLost) || IsRefusal(err) {
			return
		}
	}
}
