package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// statement is a query with its arguments.
type statement struct {
	query string
	args  []any
}

func run(ctx context.Context, tx sqldb.Executor, statements ...statement) error {
	for _, s := range statements {
		if _, err := tx.ExecContext(ctx, s.query, s.args...); err != nil {
			return err
		}
	}
	return nil
}

// apply runs statements in one transaction.
func (l *Ledger) apply(ctx context.Context, what string, statements []statement) error {
	if err := l.write(ctx, func(tx sqldb.Executor) error { return run(ctx, tx, statements...) }); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

// applyBeside is apply for statements that need no lock but that of the rows which they change.
func (l *Ledger) applyBeside(ctx context.Context, what string, statements ...statement) error {
	if err := l.writeBeside(ctx, func(tx sqldb.Executor, _ locker) error { return run(ctx, tx, statements...) }); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

// reserve runs a statement that adds to a budget if there is room, and reports whether it changed a row. As it both tests
// and adds, processes that share the ledger cannot overspend together.
func (l *Ledger) reserve(ctx context.Context, what, query string, args ...any) (bool, error) {
	var changed int64
	err := l.writeBeside(ctx, func(tx sqldb.Executor, _ locker) error {
		result, err := tx.ExecContext(ctx, query, args...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	if err != nil {
		return false, fmt.Errorf("%s: %w", what, err)
	}
	return changed == 1, nil
}

// each calls row for every row of a query. row must not use the ledger.
func (l *Ledger) each(ctx context.Context, what, query string, args []any, row func(*sql.Rows) error) error {
	if err := sqldb.Each(ctx, l.db, query, args, row); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

// column returns the values of a query for one column of text.
func column(ctx context.Context, q sqldb.Querier, query string, args ...any) (values []string, err error) {
	err = sqldb.Each(ctx, q, query, args, func(row *sql.Rows) error {
		var value string
		err := row.Scan(&value)
		values = append(values, value)
		return err
	})
	return values, err
}

// maxListed bounds the values in one statement's list.
const maxListed = 500

// listed ends a query that takes args with a list of values.
func listed(query string, values []string, args ...any) statement {
	marks := make([]string, len(values))
	args = slices.Clone(args)
	for i, value := range values {
		args = append(args, value)
		marks[i] = "$" + strconv.Itoa(len(args))
	}
	return statement{query + "(" + strings.Join(marks, ", ") + ")", args}
}

// pairs runs a query for two columns of text that ends in a list, and returns the second by the first.
func pairs(ctx context.Context, q sqldb.Querier, query string, values []string, args ...any) (map[string]string, error) {
	found := map[string]string{}
	for some := range slices.Chunk(values, maxListed) {
		s := listed(query, some, args...)
		err := sqldb.Each(ctx, q, s.query, s.args, func(row *sql.Rows) error {
			var key, value string
			err := row.Scan(&key, &value)
			found[key] = value
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
