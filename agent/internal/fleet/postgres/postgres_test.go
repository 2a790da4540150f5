package postgres_test

import (
	"context"
	"database/sql"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
)

// release returns the schema of a release with this many migrations. Each would fail or count if it ran twice.
func release(version int) postgres.Schema {
	files := fstest.MapFS{"migrations/1.sql": {Data: []byte(`CREATE TABLE runs (n BIGINT); INSERT INTO runs VALUES (1)`)}}
	if version > 1 {
		files["migrations/2.sql"] = &fstest.MapFile{Data: []byte(`INSERT INTO runs VALUES (2); CREATE TABLE later (n BIGINT)`)}
	}
	rights := []postgres.Right{{Table: "runs", Commands: []string{"INSERT"}, After: "n = 9"}}
	return postgres.Schema{Migrations: files, Access: postgres.Access{Rights: rights}}
}

func open(t *testing.T, server postgres.Server, version int) *postgres.DB {
	t.Helper()
	db, err := postgres.Open(t.Context(), server, release(version))
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func refusal(t *testing.T, server postgres.Server, version int) string {
	t.Helper()
	_, err := postgres.Open(t.Context(), server, release(version))
	var refused *postgres.Refusal
	require.ErrorAs(t, err, &refused)
	return err.Error()
}

func one(t *testing.T, db *sql.DB, query string) (value string) {
	t.Helper()
	require.NoError(t, db.QueryRow(query).Scan(&value))
	return value
}

func insert(ctx context.Context, db *postgres.DB, table string) error {
	return db.WriteBeside(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO ` + table + ` VALUES (9)`)
		return err
	})
}

const runs = `SELECT string_agg(n::text, ' ' ORDER BY n) FROM runs`

func TestVersions(t *testing.T) {
	pg := pgtest.Start(t)
	admin, hub, host := pg.Connect(pgtest.Admin, "snagwatch"), pg.As(pgtest.Hub, "snagwatch"), pg.As(pgtest.Host, "snagwatch")
	together := func(server postgres.Server, version int) {
		var hosts sync.WaitGroup
		for range 12 {
			hosts.Go(func() {
				if db, err := postgres.Open(t.Context(), server, release(version)); assert.NoError(t, err) {
					assert.NoError(t, db.Close())
				}
			})
		}
		hosts.Wait()
	}

	_, err := admin.Exec(`GRANT CREATE ON SCHEMA public TO PUBLIC`) // as before PostgreSQL 15
	require.NoError(t, err)
	_, err = postgres.Open(t.Context(), host, release(1))
	require.ErrorContains(t, err, "has no tables yet, and this role may not create them")

	together(hub, 1)
	assert.Equal(t, "1", one(t, admin, runs), "twelve first hosts migrate once")
	old := open(t, host, 1)
	assert.Contains(t, refusal(t, host, 2), "run `snagwatch fleet upgrade` as a member of snagwatch_worker")

	_, err = admin.Exec(`CREATE ROLE second LOGIN PASSWORD '` + pgtest.Password + `' IN ROLE snagwatch_worker`)
	require.NoError(t, err)
	together(pg.As("second", "snagwatch"), 2)
	assert.Equal(t, postgres.WorkerRole, one(t, admin, `SELECT string_agg(DISTINCT tableowner, ' ') FROM pg_tables WHERE schemaname = 'public'`))
	assert.Equal(t, "0", one(t, open(t, host, 2).DB, `SELECT count(*) FROM later`), "reporters may read what a migration adds")

	assert.Contains(t, refusal(t, hub, 1), "too old for the fleet's tables (version 2, and it knows 1)")
	require.ErrorContains(t, insert(t.Context(), old, "runs"), "too old", "also one that was connected before")
	assert.Equal(t, "1 2", one(t, admin, runs))
	assert.Equal(t, "2", one(t, admin, `SELECT version FROM snagwatch`))
}

func TestRoles(t *testing.T) {
	pg := pgtest.Start(t)
	hub := open(t, pg.As(pgtest.Hub, "snagwatch"), 2)
	host := open(t, pg.As(pgtest.Host, "snagwatch"), 2)
	assert.True(t, hub.Worker)
	assert.False(t, host.Worker)
	assert.Equal(t, hub.ID, host.ID)
	require.NoError(t, insert(t.Context(), host, "runs"))
	require.ErrorIs(t, insert(t.Context(), host, "later"), postgres.ErrOnlyReports)
	_, err := host.Take(t.Context(), "job", "host", time.Minute)
	require.ErrorIs(t, err, postgres.ErrOnlyReports)

	t.Run("a fleet needs none, and may gain them later", func(t *testing.T) {
		admin := pg.Connect(pgtest.Admin, "postgres")
		_, err := admin.Exec(`ALTER ROLE snagwatch_reporter RENAME TO r; ALTER ROLE snagwatch_worker RENAME TO w`)
		require.NoError(t, err)
		assert.True(t, open(t, pg.As(pgtest.Admin, "postgres"), 1).Worker)
		assert.Contains(t, refusal(t, pg.As(pgtest.Host, "postgres"), 1), "make the user a member of")
		_, err = admin.Exec(`ALTER ROLE r RENAME TO snagwatch_reporter`)
		require.NoError(t, err)
		open(t, pg.As(pgtest.Admin, "postgres"), 1)
		require.NoError(t, insert(t.Context(), open(t, pg.As(pgtest.Host, "postgres"), 1), "runs"))
	})
}

func TestFailuresNameTheirCause(t *testing.T) {
	pg := pgtest.Start(t)
	with := func(password string) postgres.Server {
		return postgres.Server{URL: pg.URL(pgtest.Hub, "snagwatch"), Password: password, PasswordEnv: "THE_VARIABLE"}
	}
	t.Setenv("PGPASSWORD", "")
	t.Setenv("PGPASSFILE", t.TempDir())
	assert.Contains(t, refusal(t, with(""), 1), "wants a password: set THE_VARIABLE")
	assert.Contains(t, refusal(t, with("wrong"), 1), "the password in THE_VARIABLE")
	assert.Contains(t, refusal(t, pg.As(pgtest.Hub, "absent"), 1), "snagwatch fleet setup")
	strict := with(pgtest.Password)
	strict.URL += "?sslmode=require"
	assert.Contains(t, refusal(t, strict, 1), "offers no TLS")

	_, err := pg.Connect(pgtest.Hub, "snagwatch").Exec(`CREATE TABLE runs (theirs TEXT)`)
	require.NoError(t, err)
	assert.Contains(t, refusal(t, with(pgtest.Password), 1), "another program's tables")
	assert.Equal(t, "1", one(t, pg.Connect(pgtest.Admin, "snagwatch"), `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`))

	pg.Crash()
	_, err = postgres.Open(t.Context(), with(pgtest.Password), release(1))
	require.ErrorContains(t, err, "cannot be reached: dial tcp")
	assert.True(t, postgres.Unreachable(err))
	assert.NotErrorAs(t, err, new(*postgres.Refusal))
}

func TestLeases(t *testing.T) {
	pg := pgtest.Start(t)
	ctx, db := t.Context(), open(t, pg.As(pgtest.Hub, "snagwatch"), 1)
	expire := func(name string) {
		_, err := db.Exec(`UPDATE leases SET ends_at = now() - interval '1s' WHERE name = $1`, name)
		require.NoError(t, err)
	}

	t.Run("one of many gets it, and a successor shuts it out", func(t *testing.T) {
		won := make(chan *postgres.Lease, 20)
		var hosts sync.WaitGroup
		for range cap(won) {
			other := open(t, pg.As(pgtest.Hub, "snagwatch"), 1)
			hosts.Go(func() {
				if lease, err := other.Take(ctx, "race", "a", time.Hour); err == nil {
					won <- lease
				} else {
					assert.Equal(t, &sqldb.Held{By: "a"}, err)
				}
			})
		}
		hosts.Wait()
		require.Len(t, won, 1)
		first := <-won
		require.NoError(t, first.Renew(ctx, db))
		expire("race")
		_, err := db.Take(ctx, "race", "b", time.Hour)
		require.ErrorAs(t, err, new(*sqldb.Held), "the server started less than a term ago")
		_, err = db.Take(ctx, "race", "b", time.Millisecond)
		require.NoError(t, err)
		require.ErrorIs(t, first.Renew(ctx, db), postgres.ErrLost)
		_, release := first.Keep(ctx)
		release()
		assert.Equal(t, "b", one(t, db.DB, `SELECT holder FROM leases WHERE name = 'race'`), "it cannot give back another's")
	})

	t.Run("it outlasts a restart, and is free once given back", func(t *testing.T) {
		lease, err := db.Take(ctx, "restart", "a", time.Hour)
		require.NoError(t, err)
		holding, release := lease.Keep(ctx)
		pg.Crash()
		pg.Resume()
		err = postgres.Insist(ctx, func() error {
			_, err := db.Take(ctx, "restart", "b", time.Hour)
			return err
		})
		require.ErrorAs(t, err, new(*sqldb.Held))
		require.NoError(t, holding.Err())
		release()
		_, err = db.Take(ctx, "restart", "b", time.Hour)
		require.NoError(t, err)
	})

	t.Run("a holder that cannot renew stops", func(t *testing.T) {
		lease, err := db.Take(ctx, "cut off", "a", 300*time.Millisecond)
		require.NoError(t, err)
		holding, release := lease.Keep(ctx)
		defer release()
		pg.Crash()
		<-holding.Done()
		assert.ErrorIs(t, context.Cause(holding), postgres.ErrLost)
	})
}
