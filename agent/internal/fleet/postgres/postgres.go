// Package postgres opens a fleet's database, and has the server do all the coordination: migrations, locks and leases.
//
// Nothing is tied to a connection beyond one transaction, so a pooler in transaction mode may stand in between.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// maxConnections lets a lease be renewed beside a query.
	maxConnections = 2
	// idleConnection is how long one stays open during a model call or a sandbox run.
	idleConnection = 10 * time.Second
	// statementWait bounds each statement on this side, where a server that has frozen cannot.
	statementWait = time.Minute
)

// DB is a fleet's database, at this release's version.
type DB struct {
	*sql.DB
	// ID tells this fleet from any other, also from an earlier one at the same address.
	ID string
	// Login is the database user.
	Login string
	// Worker says that it may do everything, and Decider that it may at least decide for the whole fleet.
	Worker, Decider bool
	// Started is when the server last did.
	Started time.Time

	version int
	// ahead is how far the server's clock is ahead of this machine's.
	ahead time.Duration
}

// Open connects, and creates or migrates the tables if the role allows it. An error that waiting will not cure is a
// [*Refusal].
func Open(ctx context.Context, server Server, schema Schema) (*DB, error) {
	config, err := server.config()
	if err != nil {
		return nil, &Refusal{err}
	}
	db := connect(config)
	if err := db.prepare(ctx, schema); err != nil {
		return nil, errors.Join(server.explain(err), db.Close())
	}
	return db, nil
}

func connect(config *pgx.ConnConfig) *DB {
	config.Tracer = deadlines{}
	db := &DB{DB: stdlib.OpenDB(*config)}
	db.SetMaxOpenConns(maxConnections)
	db.SetConnMaxIdleTime(idleConnection)
	return db
}

// Now is the time by the server's clock, which all hosts share.
func (db *DB) Now() time.Time { return time.Now().Add(db.ahead).UTC() }

// Ahead is how far the server's clock is ahead of this machine's.
func (db *DB) Ahead() time.Duration { return db.ahead }

// deadlines gives every statement one, unless its context is from [WithoutDeadlines].
type deadlines struct{}

type (
	cancelKey     struct{}
	noDeadlineKey struct{}
)

// WithoutDeadlines returns a context whose statements have no deadline of their own, for work on whole tables.
func WithoutDeadlines(ctx context.Context) context.Context {
	return context.WithValue(ctx, noDeadlineKey{}, true)
}

// TraceQueryStart implements [pgx.QueryTracer].
func (deadlines) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	if ctx.Value(noDeadlineKey{}) != nil {
		return ctx
	}
	ctx, cancel := context.WithTimeout(ctx, statementWait)
	return context.WithValue(ctx, cancelKey{}, cancel)
}

// TraceQueryEnd implements [pgx.QueryTracer].
func (deadlines) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	if cancel, ok := ctx.Value(cancelKey{}).(context.CancelFunc); ok {
		cancel()
	}
}
