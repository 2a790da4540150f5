package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Commit stores all the batches or none.
func (s *Store) Commit(ctx context.Context, batches []diagnostics.Batch) error {
	return s.write(ctx, "save what was read", func(w *writer) {
		for _, batch := range batches {
			if batch.Forget {
				w.forget(batch.Source)
				if batch.Summary == nil {
					continue
				}
			}
			w.exec(`INSERT INTO sources VALUES ($1, $2, $3) ON CONFLICT DO UPDATE SET cursor = $2, summary = $3`,
				batch.Source, batch.Cursor, batch.Summary)
			for _, occurrence := range batch.Occurrences {
				w.record(batch.Source, occurrence)
			}
		}
	})
}

func (w *writer) record(source string, o finding.Occurrence) {
	o.Finding = storable(o.Finding)
	switch {
	case o.Key == "" && o.Count > 0:
		w.add(source, o.Finding)
	case o.Key != "" && o.Count > 0:
		w.exec(`
			INSERT INTO tallies VALUES ($1, $2, $3, EXISTS (SELECT 1 FROM tallies WHERE finding = $1 AND key = $2), $4)
			ON CONFLICT DO UPDATE SET body = $4`, o.ID, hashKey(o.Key), source, w.encode(o.Finding))
		w.flag(o.ID, source)
	case o.Key != "":
		// Every copy is the same event, so what clears it in one source clears it in all.
		w.exec(`INSERT OR IGNORE INTO dirty SELECT finding, source FROM tallies WHERE finding = $1 AND key = $2`, o.ID, hashKey(o.Key))
		w.exec(`DELETE FROM tallies WHERE finding = $1 AND key = $2`, o.ID, hashKey(o.Key))
	}
}

// storable keeps a finding's times within the years that JSON can hold. They come from watched text, and one absurd
// stamp would otherwise fail this commit, and with it every cycle to come.
func storable(f finding.Finding) finding.Finding {
	clamp := func(t time.Time) time.Time {
		switch t = t.UTC(); {
		case t.Year() < 1:
			return time.Time{}
		case t.Year() > 9999:
			return time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)
		}
		return t
	}
	f.FirstSeen, f.LastSeen, f.Evidence = clamp(f.FirstSeen), clamp(f.LastSeen), slices.Clone(f.Evidence)
	for i := range f.Evidence {
		f.Evidence[i].Time = clamp(f.Evidence[i].Time)
	}
	return f
}

func hashKey(key string) string { return finding.ID("key", key) }

// add counts occurrences that have no key.
func (w *writer) add(source string, more finding.Finding) {
	var tally finding.Finding
	w.each(`SELECT body FROM tallies WHERE finding = $1 AND key = '' AND source = $2`, []any{more.ID, source},
		func(row *sql.Rows) error { return row.Scan(decoded{w.redactor, &tally}) })
	tally.Merge(more)
	w.exec(`INSERT INTO tallies VALUES ($1, '', $2, false, $3) ON CONFLICT DO UPDATE SET body = $3`, more.ID, source, w.encode(tally))
	w.flag(more.ID, source)
}

// forget drops all that was recorded from a source. An event that it had first passes to the next source with a copy.
func (w *writer) forget(source string) {
	const heirs = `
		SELECT min(heir.rowid) FROM tallies own JOIN tallies heir USING (finding, key)
		WHERE own.source = $1 AND NOT own.copied AND heir.copied GROUP BY finding, key`
	w.exec(`INSERT OR IGNORE INTO dirty SELECT finding, source FROM tallies WHERE source = $1 OR rowid IN (`+heirs+`)`, source)
	w.exec(`UPDATE tallies SET copied = false WHERE rowid IN (`+heirs+`)`, source)
	w.exec(`DELETE FROM tallies WHERE source = $1`, source)

	w.exec(`INSERT OR IGNORE INTO dirty SELECT finding, source FROM conditions WHERE instr(basis, $1)`, joinBasis(source))
	w.exec(`DELETE FROM conditions WHERE instr(basis, $1)`, joinBasis(source))

	w.exec(`DELETE FROM sessions WHERE source = $1`, source)
	w.exec(`DELETE FROM sources WHERE source = $1`, source)
}
