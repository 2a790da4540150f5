package postgres

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// Schema is what a release wants of the database.
type Schema struct {
	// Migrations holds migrations/*.sql, which run in the order of their names. The version counts them.
	Migrations fs.FS
	Access     Access
	// KeepVersion refuses older tables, where they would be migrated.
	KeepVersion bool
}

// ownTables are this package's. The first must stay readable by every release, however old.
const ownTables = `
	CREATE TABLE snagwatch (version BIGINT NOT NULL, id TEXT NOT NULL);
	CREATE TABLE leases (
		name    TEXT PRIMARY KEY,
		token   TEXT NOT NULL, -- new for each holder
		holder  TEXT NOT NULL,
		ends_at TIMESTAMPTZ NOT NULL
	)`

// standing is what a login finds.
type standing struct {
	version int
	// owner says that it may migrate, and ungranted that the reporters' role exists and cannot read yet.
	owner, ungranted bool
}

func (db *DB) look(ctx context.Context, q sqldb.Querier) (s standing, err error) {
	var now time.Time
	err = q.QueryRowContext(ctx, `
		SELECT s.version, s.id, pg_has_role(c.relowner, 'USAGE'), has_table_privilege('leases', 'INSERT'), `+Decides+`, current_user,
			coalesce(NOT has_table_privilege(to_regrole('`+ReporterRole+`')::oid, c.oid, 'SELECT'), false),
			clock_timestamp(), pg_postmaster_start_time()
		FROM snagwatch s JOIN pg_class c ON c.oid = s.tableoid`).
		Scan(&s.version, &db.ID, &s.owner, &db.Worker, &db.Decider, &db.Login, &s.ungranted, &now, &db.Started)
	db.ahead = time.Until(now)
	return s, err
}

// prepare costs one query where there is nothing to do.
func (db *DB) prepare(ctx context.Context, schema Schema) error {
	names, err := fs.Glob(schema.Migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	db.version = len(names)
	s, err := db.look(ctx, db.DB)
	switch {
	case code(err) == codeNoTable:
	case err != nil:
		return err
	case s.version == db.version && (!s.owner || !s.ungranted):
		return nil
	case s.version > db.version || !s.owner || s.version < db.version && schema.KeepVersion:
		return db.mismatch(s.version)
	}
	ctx = WithoutDeadlines(ctx)
	err = sqldb.Write(ctx, db.DB, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, beginAlone); err != nil {
			return err
		}
		return db.migrate(ctx, tx, schema, names)
	})
	if err == nil {
		_, err = db.look(ctx, db.DB)
	}
	return err
}

func (db *DB) mismatch(version int) error {
	if version > db.version {
		return Refuse("this snagwatch is too old for the fleet's tables (version %d, and it knows %d), and leaves them as they are: upgrade it",
			version, db.version)
	}
	return Refuse("the fleet's tables have version %d, and this snagwatch needs %d: "+
		"run `snagwatch fleet upgrade` as a member of %s, or let one run a cycle",
		version, db.version, WorkerRole)
}

// migrate looks again, now that it has the lock.
func (db *DB) migrate(ctx context.Context, tx *sql.Tx, schema Schema, names []string) error {
	var created, mayCreate, worker, reporter, reporters bool
	err := tx.QueryRowContext(ctx, `
		SELECT EXISTS (SELECT 1 FROM pg_class WHERE relname = 'snagwatch' AND pg_table_is_visible(oid)),
			coalesce(has_schema_privilege(current_schema(), 'CREATE'), false),
			coalesce(pg_has_role(w, 'MEMBER') AND has_schema_privilege(w, current_schema(), 'CREATE'), false),
			coalesce(pg_has_role(r, 'MEMBER') AND NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user), false), r IS NOT NULL
		FROM (SELECT to_regrole('`+WorkerRole+`')::oid AS w, to_regrole('`+ReporterRole+`')::oid AS r) roles`).
		Scan(&created, &mayCreate, &worker, &reporter, &reporters)
	if err != nil {
		return err
	}
	var scripts []string
	var s standing
	switch {
	case created:
		s, err = db.look(ctx, tx)
		if err != nil {
			return err
		}
		if s.version > db.version || s.version < db.version && !s.owner {
			return db.mismatch(s.version)
		}
		if !s.owner {
			return nil
		}
		// New tables belong to the owner of the old ones.
		scripts = append(scripts, `SELECT set_config('role', pg_get_userbyid(relowner), true) FROM pg_class WHERE oid = 'snagwatch'::regclass`)
	case worker: // so that any other worker may migrate them later
		scripts = append(scripts, `SET LOCAL ROLE `+WorkerRole)
	case reporter || !mayCreate: // whoever creates the tables owns them, and could then approve fixes
		return errNoTables
	}
	if !created {
		scripts = append(scripts, ownTables, fmt.Sprintf(`INSERT INTO snagwatch VALUES (0, '%s')`, rand.Text()))
	}
	scripts = append(scripts, dropPolicies)
	for _, name := range names[s.version:] {
		script, err := fs.ReadFile(schema.Migrations, name)
		if err != nil {
			return err
		}
		scripts = append(scripts, byBytes(string(script)))
	}
	scripts = append(scripts, fmt.Sprintf(`UPDATE snagwatch SET version = %d`, db.version))
	scripts = append(scripts, schema.Access.scripts(reporters)...)
	for _, script := range scripts {
		if _, err := tx.ExecContext(ctx, script); err != nil {
			return err
		}
	}
	return nil
}

// byBytes has a migration's text columns sort as SQLite's do, whatever the database's locale.
func byBytes(script string) string { return strings.ReplaceAll(script, " TEXT", ` TEXT COLLATE "C"`) }
