package postgres

import (
	"context"
	"strings"
)

// Compact writes tables and their statistics anew, so that their files hold nothing that was changed or deleted. Each
// table is locked while it is written.
func (db *DB) Compact(ctx context.Context, tables []string) error {
	_, err := db.ExecContext(WithoutDeadlines(ctx), `VACUUM (FULL, ANALYZE) `+strings.Join(tables, ", "))
	return err
}
