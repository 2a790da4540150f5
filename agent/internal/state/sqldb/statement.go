package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Statement is a query with its arguments.
type Statement struct {
	Query string
	Args  []any
}

// Stmt returns a [Statement].
func Stmt(query string, args ...any) Statement { return Statement{query, args} }

// Run runs statements in order, up to the first that fails.
func Run(ctx context.Context, tx Executor, statements ...Statement) error {
	for _, s := range statements {
		if _, err := tx.ExecContext(ctx, s.Query, s.Args...); err != nil {
			return err
		}
	}
	return nil
}

// Apply runs statements in one transaction. Its error starts with what.
func Apply(ctx context.Context, db Database, what string, statements []Statement) error {
	err := db.Write(ctx, func(tx Executor) error { return Run(ctx, tx, statements...) })
	return Wrap(err, "%s", what)
}

// ApplyBeside is [Apply] for statements that need no lock but that of the rows which they change.
func ApplyBeside(ctx context.Context, db Database, what string, statements ...Statement) error {
	err := db.WriteBeside(ctx, func(tx Executor, _ Locker) error { return Run(ctx, tx, statements...) })
	return Wrap(err, "%s", what)
}

// Reserve runs a statement that adds to a budget if there is room, and reports whether it changed a row. As it both tests
// and adds, processes that share the database cannot overspend together.
func Reserve(ctx context.Context, db Database, what, query string, args ...any) (bool, error) {
	var changed int64
	err := db.WriteBeside(ctx, func(tx Executor, _ Locker) error {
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

// Read is [Each] with an error that starts with what.
func Read(ctx context.Context, db Querier, what, query string, args []any, row func(*sql.Rows) error) error {
	err := Each(ctx, db, query, args, row)
	return Wrap(err, "%s", what)
}

// Column returns the values of a query for one column of text.
func Column(ctx context.Context, q Querier, query string, args ...any) (values []string, err error) {
	err = Each(ctx, q, query, args, func(row *sql.Rows) error {
		var value string
		err := row.Scan(&value)
		values = append(values, value)
		return err
	})
	return values, err
}

// maxListed bounds the values in one statement's list.
const maxListed = 500

// Listed ends a query that takes args with a list of values.
func Listed(query string, values []string, args ...any) Statement {
	marks := make([]string, len(values))
	args = slices.Clone(args)
	for i, value := range values {
		args = append(args, value)
		marks[i] = "$" + strconv.Itoa(len(args))
	}
	return Statement{query + "(" + strings.Join(marks, ", ") + ")", args}
}

// Pairs runs a query for two columns of text that ends in a list, and returns the second by the first.
func Pairs(ctx context.Context, q Querier, query string, values []string, args ...any) (map[string]string, error) {
	found := map[string]string{}
	for some := range slices.Chunk(values, maxListed) {
		s := Listed(query, some, args...)
		err := Each(ctx, q, s.Query, s.Args, func(row *sql.Rows) error {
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
