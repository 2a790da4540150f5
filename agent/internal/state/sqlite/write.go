package sqlite

import (
	"context"
	"database/sql"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// Write runs change in one transaction, which is rolled back if it fails or panics, or if ctx ends before it does.
//
// It is made for many short statements. Each distinct one is parsed once, since that costs more than running it. It uses
// no [sql.Tx], which starts a goroutine for each query, and so it looks at ctx only between statements.
func Write(ctx context.Context, db *sql.DB, change func(sqldb.Executor) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	tx := &transaction{ctx: ctx, conn: conn, statements: map[string]*sql.Stmt{}}
	defer tx.close()
	if _, err := conn.ExecContext(ctx, `BEGIN IMMEDIATE`); err != nil {
		return err
	}
	if err := change(tx); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `COMMIT`)
	tx.committed = err == nil
	return err
}

type transaction struct {
	ctx        context.Context
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	committed  bool
}

// close reports no error. SQLite may have rolled back by itself, as on a full disk, and that failure is the one to tell.
func (t *transaction) close() {
	for _, statement := range t.statements {
		_ = statement.Close()
	}
	if !t.committed {
		_, _ = t.conn.ExecContext(context.WithoutCancel(t.ctx), `ROLLBACK`)
	}
	_ = t.conn.Close()
}

// statement returns nil if the query cannot be prepared, or the context has ended. Running it unprepared then gives the
// error.
func (t *transaction) statement(query string) *sql.Stmt {
	if t.ctx.Err() != nil {
		return nil
	}
	if t.statements[query] == nil {
		statement, err := t.conn.PrepareContext(t.ctx, query) //nolint:sqlclosecheck // close does
		if err != nil {
			return nil
		}
		t.statements[query] = statement
	}
	return t.statements[query]
}

func (t *transaction) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if s := t.statement(query); s != nil {
		return s.ExecContext(context.WithoutCancel(ctx), args...)
	}
	if err := t.ctx.Err(); err != nil {
		return nil, err
	}
	return t.conn.ExecContext(ctx, query, args...)
}

func (t *transaction) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if s := t.statement(query); s != nil {
		return s.QueryContext(context.WithoutCancel(ctx), args...)
	}
	return t.conn.QueryContext(t.ctx, query, args...)
}

func (t *transaction) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	if s := t.statement(query); s != nil {
		return s.QueryRowContext(context.WithoutCancel(ctx), args...)
	}
	return t.conn.QueryRowContext(t.ctx, query, args...)
}
