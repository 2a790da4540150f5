package postgres

import (
	"context"
	"strings"
)

// Patient returns a context whose statements have no deadline of their own, for work on whole tables.
func Patient(ctx context.Context) context.Context { return patient(ctx) }

// Compact writes tables and their statistics anew, so that their files hold nothing that was changed or deleted. Each
// table is locked while it is written.
func (db *DB) Compact(ctx context.Context, tables []string) error {
	_, err := db.ExecContext(patient(ctx), `VACUUM (FULL, ANALYZE) `+strings.Join(tables, ", "))
	return err
}
