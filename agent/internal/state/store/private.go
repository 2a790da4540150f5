package store

import (
	"context"
	"database/sql"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// Private returns the sources that were private when a cycle last covered them.
func (s *Store) Private(ctx context.Context) (sources []string, err error) {
	err = sqldb.Each(ctx, s.db, `SELECT source FROM private`, nil, func(row *sql.Rows) error {
		var source string
		err := row.Scan(&source)
		sources = append(sources, source)
		return err
	})
	return sources, err
}
