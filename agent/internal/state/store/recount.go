package store

import (
	"context"
	"database/sql"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// recountNote is there while the ledger may hold totals that this store did not give it.
const recountNote = "recount"

// Counted says which sources have been read, and in which of them each finding is counted.
type Counted struct {
	Sources  map[ledger.SourceID]bool
	Findings map[string]map[ledger.SourceID]bool
}

// StartRecount has the next Publish tell every total, after either database was replaced.
func (s *Store) StartRecount(ctx context.Context) error {
	return s.write(ctx, "start a recount", func(w *writer) {
		w.exec(`INSERT OR IGNORE INTO dirty SELECT finding, source FROM tallies UNION SELECT finding, source FROM conditions`)
		w.exec(`UPDATE aliases SET told = false`)
		w.putNote(recountNote, true)
	})
}

// Recounted returns nil unless a recount has started and not ended.
func (s *Store) Recounted(ctx context.Context) (*Counted, error) {
	var started bool
	if err := s.note(ctx, recountNote, &started); err != nil || !started {
		return nil, wrap("look for a recount", err)
	}
	c := &Counted{Sources: map[ledger.SourceID]bool{}, Findings: map[string]map[ledger.SourceID]bool{}}
	const query = `SELECT finding, source FROM tallies UNION SELECT finding, source FROM conditions UNION SELECT '', source FROM sources`
	err := sqldb.Each(ctx, s.db, query, nil, func(row *sql.Rows) error {
		var id, source string
		err := row.Scan(&id, &source)
		if c.Findings[id] == nil {
			c.Findings[id] = map[ledger.SourceID]bool{}
		}
		c.Sources[ledger.IDOf(source)], c.Findings[id][ledger.IDOf(source)] = true, true
		return err
	})
	return c, wrap("list what is counted", err)
}

// EndRecount records that the ledger holds nothing but what this store told it.
func (s *Store) EndRecount(ctx context.Context) error {
	return s.write(ctx, "end the recount", func(w *writer) { w.exec(`DELETE FROM notes WHERE name = $1`, recountNote) })
}
