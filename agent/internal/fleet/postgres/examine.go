package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// Exam is what a login finds at a server.
type Exam struct {
	// Local says that the server is on this machine. Verified says that no connection is made without a certificate
	// that this host trusts.
	Local, Encrypted, Verified bool
	// Version is that of the tables, or 0 if there are none, and Wanted this release's.
	Version, Wanted int
	// Waits says that there are no tables, and that this role may not create them.
	Waits bool
}

// Examine is [Open] that changes nothing, and fails as that would. Unless the tables have the version that is wanted,
// the DB is good only for its fields.
func Examine(ctx context.Context, server Server, schema Schema) (*DB, Exam, error) {
	config, err := server.config()
	if err != nil {
		return nil, Exam{}, &Refusal{err}
	}
	unverified := func(f *pgconn.FallbackConfig) bool { return !verifies(f.TLSConfig) }
	exam := Exam{Local: isLocalHost(config.Host), Verified: verifies(config.TLSConfig) && !slices.ContainsFunc(config.Fallbacks, unverified)}
	db := connect(config)
	if err := db.examine(ctx, schema, &exam); err != nil {
		return nil, exam, errors.Join(server.explain(err), db.Close())
	}
	return db, exam, nil
}

// verifies is also true of sslmode=verify-ca, for which the driver checks the chain itself.
func verifies(c *tls.Config) bool {
	return c != nil && (!c.InsecureSkipVerify || c.VerifyPeerCertificate != nil)
}

func (db *DB) examine(ctx context.Context, schema Schema, exam *Exam) error {
	names, err := fs.Glob(schema.Migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	exam.Encrypted, err = db.encrypted(ctx)
	if err != nil {
		return err
	}
	s, err := db.look(ctx, db.DB)
	db.version, exam.Version, exam.Wanted = len(names), s.version, len(names)
	switch {
	case code(err) == codeNoTable:
		err = db.tryCreating(ctx, schema, names)
		db.Worker = err == nil
		exam.Waits = errors.Is(err, errNoTables)
		if exam.Waits {
			return nil
		}
	case err == nil && (s.version > db.version || s.version < db.version && !s.owner):
		return db.mismatch(s.version)
	}
	return err
}

// encrypted asks the driver, since a pooler would have the server speak of another connection.
func (db *DB) encrypted(ctx context.Context) (encrypted bool, err error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	err = conn.Raw(func(driver any) error {
		_, encrypted = driver.(*stdlib.Conn).Conn().PgConn().Conn().(*tls.Conn)
		return nil
	})
	return encrypted, err
}

// tryCreating makes the tables in a transaction that it takes back, which meets all that could stand in their way.
func (db *DB) tryCreating(ctx context.Context, schema Schema, names []string) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, beginAlone)
	if err == nil {
		err = db.migrate(ctx, tx, schema, names)
	}
	return errors.Join(err, tx.Rollback())
}
