package ledger

import (
	"context"
	"database/sql"
)

// OwnSightings lists this machine's sightings with no more than their ids and state, so that publishing one withdraws it.
func (l *Ledger) OwnSightings(ctx context.Context) (all []Sighting, err error) {
	err = l.each(ctx, "list the sightings", `SELECT finding, source, state FROM sightings WHERE host = ''`, nil, func(row *sql.Rows) error {
		var s Sighting
		err := row.Scan(&s.Finding.ID, &s.Source, &s.State)
		all = append(all, s)
		return err
	})
	return all, err
}
