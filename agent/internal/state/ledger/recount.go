package ledger

import (
	"context"
	"database/sql"
)

// OwnTotals lists this machine's source totals with no more than their ids and state, so that publishing one withdraws it.
func (l *Ledger) OwnTotals(ctx context.Context) (all []SourceTotal, err error) {
	err = l.each(ctx, "list the sightings", `SELECT finding, source, state FROM sightings WHERE host = ''`, nil, func(row *sql.Rows) error {
		var s SourceTotal
		err := row.Scan(&s.Finding.ID, &s.Source, &s.State)
		all = append(all, s)
		return err
	})
	return all, err
}
