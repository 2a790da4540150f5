// Package scrub redacts the text in a database's rows again, after an upgrade to rules that mask more.
package scrub

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// rowsPerWrite bounds a transaction, so that other writers get their turn.
const rowsPerWrite = 200

// verbatim are the JSON members that must stay exactly as they are: keys of other rows, a mute's rule, and a proposal's
// change, whose hash is its id.
var verbatim = []string{"id", "source", "sessions", "parent", "basis", "subjects", "scope", "rule", "change"}

// Column holds JSON, or any other text.
type Column struct{ Table, Name string }

// Database is one to redact.
type Database struct {
	sqldb.Querier
	// RowID is the SQL for a row's place, as a value that the driver can give back: "rowid" in SQLite, "ctid" in PostgreSQL.
	RowID string
	// Write runs a transaction.
	Write func(context.Context, func(sqldb.Executor) error) error
}

// edit is a value that is to change.
type edit struct {
	row      any
	old, new string
}

// Columns redacts each value again. A row that another process changes meanwhile is left as that wrote it.
func (db Database) Columns(ctx context.Context, r *redact.Redactor, columns []Column) error {
	for _, c := range columns {
		if err := db.column(ctx, r, c); err != nil {
			return fmt.Errorf("redact %s.%s again: %w", c.Table, c.Name, err)
		}
	}
	return nil
}

func (db Database) column(ctx context.Context, r *redact.Redactor, c Column) error {
	var edits []edit
	err := sqldb.Each(ctx, db, fmt.Sprintf(`SELECT %s, %s FROM %s`, db.RowID, c.Name, c.Table), nil, func(row *sql.Rows) error {
		var e edit
		if err := row.Scan(&e.row, &e.old); err != nil {
			return err
		}
		e.new = again(r, e.old)
		if e.new != e.old {
			edits = append(edits, e)
		}
		return nil
	})
	if err != nil {
		return err
	}
	update := fmt.Sprintf(`UPDATE %[1]s SET %[2]s = $1 WHERE %[3]s = $2 AND %[2]s = $3`, c.Table, c.Name, db.RowID)
	for page := range slices.Chunk(edits, rowsPerWrite) {
		err := db.Write(ctx, func(tx sqldb.Executor) error {
			for _, e := range page {
				if _, err := tx.ExecContext(ctx, update, e.new, e.row, e.old); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func again(r *redact.Redactor, value string) string {
	masked, err := r.AgainInJSON([]byte(value), func(path []string) bool {
		return !slices.ContainsFunc(path, func(name string) bool { return slices.Contains(verbatim, name) })
	})
	switch {
	case err != nil:
		return r.Again(value)
	case masked == nil:
		return value
	}
	return string(masked)
}
