package ledger

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/snagwatch/snagwatch/agent/internal/sqldb"
)

// OwnSightings lists this machine's sightings with no more than their ids and state, so that publishing one withdraws it.
func (l *Ledger) OwnSightings(ctx context.Context) (all []Sighting, err error) {
	err = sqldb.Each(ctx, l.db, `SELECT finding, source, state FROM sightings WHERE host = ''`, nil, func(row *sql.Rows) error {
		var s Sighting
		err := row.Scan(&s.Finding.ID, &s.Source, &s.State)
		all = append(all, s)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("list the sightings: %w", err)
	}
	return all, nil
}
