package store

import (
	"context"
	"database/sql"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// publishPage is how many findings are handed over at a time.
const publishPage = 2000

// Publish hands every changed total to tell, with all those of one finding in the same call. A change is forgotten
// only after tell has taken it, so after a failure it is told again.
func (s *Store) Publish(ctx context.Context, tell func([]ledger.SourceTotal) error) error {
	for {
		var page []ledger.SourceTotal
		err := s.write(ctx, "total the findings", func(w *writer) {
			for _, at := range w.dirtyPage() {
				sourceTotal := w.sourceTotal(at)
				if len(page) == 0 || page[len(page)-1].Finding.ID != at.id {
					sourceTotal.Absorbs = w.absorbed(at.id)
				}
				page = append(page, sourceTotal)
			}
		})
		if err != nil || len(page) == 0 {
			return err
		}
		if err := tell(page); err != nil {
			return err
		}
		err = s.write(ctx, "note what was published", func(w *writer) {
			last := page[len(page)-1].Finding.ID
			// The lower bound keeps each page from passing over the aliases of all the pages before it.
			w.exec(`UPDATE aliases SET told = true WHERE NOT told AND finding BETWEEN $1 AND $2`, page[0].Finding.ID, last)
			w.exec(`DELETE FROM dirty WHERE finding <= $1`, last)
		})
		if err != nil {
			return err
		}
	}
}

func (w *writer) dirtyPage() (page []pair) {
	w.each(`
		SELECT finding, source FROM dirty
		WHERE finding IN (SELECT DISTINCT finding FROM dirty ORDER BY finding LIMIT $1) ORDER BY finding`,
		[]any{publishPage}, func(row *sql.Rows) error {
			var at pair
			err := row.Scan(&at.id, &at.source)
			page = append(page, at)
			return err
		})
	return page
}

// source total totals one finding in one source. Its count is 0 if nothing is left of it there.
func (w *writer) sourceTotal(at pair) ledger.SourceTotal {
	var own, copies finding.Finding
	for _, t := range w.tallies(`source = $1 AND finding = $2`, at.source, at.id) {
		if t.copied {
			copies.Merge(t.Finding)
		} else {
			own.Merge(t.Finding)
		}
	}
	s := ledger.SourceTotal{Finding: own, Source: ledger.IDOf(at.source), State: ledger.Occurred}
	if c, ok := w.conditions(`finding = $1 AND source = $2`, at.id, at.source)[at]; ok {
		// A lost call is a condition only until a later line makes it an occurrence, which then stands for it.
		if c.Kind != finding.SessionToolLost || own.Count == 0 {
			s.Finding.Merge(c.Finding)
		} else if c.Count -= c.earlier; c.live {
			s.Finding.Merge(c.Finding)
		}
		for _, source := range c.Basis[1:] {
			s.Basis = append(s.Basis, ledger.IDOf(source))
		}
		if c.live {
			s.State = ledger.Live
		} else if own.Count == 0 {
			s.State = ledger.Ended
		}
	} else if own.Count == 0 {
		s.Finding, s.State = copies, ledger.Copied
	}
	s.Finding.ID = at.id
	return s
}
