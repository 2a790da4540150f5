// Package shared is a fleet's ledger in PostgreSQL: its hosts, the copies of their findings and sessions, and the rules
// by which the server keeps each login to its own rows. Its tests are in the suite of package ledger.
//
// Each host has a row of hosts, and a row of sightings for each source total that it shares:
//
//	hosts      host=web1  login=snagwatch_host  seen_at=…  due_at=…
//	sightings  finding=69d1…  host=web1  source=web1/4be0…  origin=69d1…:4be0…  digest=…  body={…}
package shared

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/scrub"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// retryFor allows for a restart of the server.
const retryFor = 30 * time.Second

// Identity is a host's place in a fleet.
type Identity struct {
	// Host is the key of the host that connects.
	Host string
	// Name is what other hosts are told while it holds a lease.
	Name string
	// Term is how long a lease outlasts its holder.
	Term time.Duration
	// Visiting is set for all but a cycle and an upgrade. A visitor never migrates, as that locks every older host out.
	Visiting bool
}

// Client is one host's connection to a fleet: the fleet's ledger, and the methods that only a fleet has.
type Client struct {
	*ledger.Ledger
	Server   *postgres.DB
	identity Identity
}

// Open connects to a fleet. Its errors are those of [postgres.Open].
func Open(ctx context.Context, server postgres.Server, identity Identity, r *redact.Redactor) (*Client, error) {
	db, err := postgres.Open(ctx, server, postgres.Schema{Migrations: ledger.Migrations(), Access: access, KeepVersion: identity.Visiting})
	if err != nil {
		return nil, err
	}
	return &Client{Ledger: ledger.New(backend{db, identity, r}, identity.Host, r), Server: db, identity: identity}, nil
}

// backend is the [ledger.Backend] of a fleet.
type backend struct {
	*postgres.DB
	identity Identity
	redactor *redact.Redactor
}

func (b backend) Role() ledger.Role {
	role := ledger.Role{Worker: b.Worker}
	if !b.Decider { // the server would pass over the rows in silence
		role.NoDecisions = &postgres.Refusal{Err: postgres.ErrNoDecider}
	}
	return role
}

func (b backend) StoredPath(path string) string { return b.redactor.Text(path).String() }

func (b backend) Write(ctx context.Context, change func(sqldb.Executor) error) error {
	return b.DB.Write(ctx, func(tx *sql.Tx) error { return change(tx) })
}

func (b backend) WriteBeside(ctx context.Context, change func(sqldb.Executor, sqldb.Locker) error) error {
	return b.DB.WriteBeside(ctx, func(tx *sql.Tx) error {
		return change(tx, func(keys ...string) error { return postgres.Lock(ctx, tx, keys...) })
	})
}

func (b backend) Retry(ctx context.Context, write func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, retryFor)
	defer cancel()
	return postgres.Insist(ctx, func() error { return write(ctx) })
}

func (b backend) WithLease(ctx context.Context, job ledger.Job, work func(context.Context) error) error {
	if ctx.Value(job.Kind()) != nil { // the caller holds it already
		return work(ctx)
	}
	lease, err := b.Take(ctx, string(job), b.identity.Name, b.identity.Term)
	if err != nil {
		return err
	}
	ctx, release := lease.Keep(context.WithValue(ctx, job.Kind(), lease))
	defer release()
	err = work(ctx)
	if err != nil && errors.Is(context.Cause(ctx), postgres.ErrLost) {
		return postgres.ErrLost
	}
	return err
}

func (backend) Fence(ctx context.Context, q sqldb.Querier) error {
	if lease, ok := ctx.Value(ledger.Branch).(*postgres.Lease); ok {
		return lease.Renew(ctx, q)
	}
	return nil
}

func (b backend) Scrub(ctx context.Context, r *redact.Redactor, columns []scrub.Column) error {
	rows := scrub.Database{Querier: b, RowID: "ctid", Write: b.Write}
	if err := rows.Columns(postgres.WithoutDeadlines(ctx), r, columns); err != nil {
		return err
	}
	var tables []string
	for _, c := range columns {
		tables = append(tables, c.Table)
	}
	err := b.Compact(ctx, tables)
	return sqldb.Wrap(err, "clear the ledger's files of old text")
}
