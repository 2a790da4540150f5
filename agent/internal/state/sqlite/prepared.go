package sqlite

import (
	"context"
	"database/sql"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// Prepare returns tx as one that parses each distinct statement once. Parsing costs more than running a short one. The
// statements end with the transaction. Only its own context cancels them, which spares a goroutine for each.
func Prepare(tx *sql.Tx) sqldb.Executor { return prepared{tx, map[string]*sql.Stmt{}} }

type prepared struct {
	tx         *sql.Tx
	statements map[string]*sql.Stmt
}

// statement returns nil if the query cannot be prepared. Running it unprepared then gives the error.
func (p prepared) statement(ctx context.Context, query string) *sql.Stmt {
	if p.statements[query] == nil {
		p.statements[query], _ = p.tx.PrepareContext(ctx, query) //nolint:sqlclosecheck // the transaction closes it
	}
	return p.statements[query]
}

func (p prepared) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if s := p.statement(ctx, query); s != nil {
		return s.ExecContext(context.WithoutCancel(ctx), args...)
	}
	return p.tx.ExecContext(ctx, query, args...)
}

func (p prepared) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if s := p.statement(ctx, query); s != nil {
		return s.QueryContext(context.WithoutCancel(ctx), args...)
	}
	return p.tx.QueryContext(ctx, query, args...)
}

func (p prepared) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	if s := p.statement(ctx, query); s != nil {
		return s.QueryRowContext(context.WithoutCancel(ctx), args...)
	}
	return p.tx.QueryRowContext(ctx, query, args...)
}
