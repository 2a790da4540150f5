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
	return s.write(ctx, "save what was read", func(w *writer) { w.putBatches(batches) })
}

func (w *writer) putBatches(batches []diagnostics.Batch) {
	forgotten := map[string]bool{}
	for _, batch := range batches {
		if batch.Forget {
			forgotten[batch.Source] = true
			w.forget(batch.Source)
			if batch.Summary == nil {
				continue
			}
		}
		w.exec(`INSERT INTO sources VALUES ($1, $2, $3) ON CONFLICT DO UPDATE SET cursor = $2, summary = $3`,
			batch.Source, batch.Cursor, batch.Summary)
		w.record(batch)
	}
	w.forgetConditions(forgotten)
}

// record applies a batch's renames, and then counts its occurrences under the findings that their ids stand for.
func (w *writer) record(batch diagnostics.Batch) {
	w.counted = 0
	for _, rename := range batch.Renames {
		w.rename(batch.Source, rename)
	}
	occurrences := slices.Clone(batch.Occurrences)
	for i := range occurrences {
		o := &occurrences[i]
		o.Finding = storable(o.Finding)
		if to := w.follow(o.ID); to.id != o.ID {
			o.ID, o.Title = to.id, to.title
		}
	}
	w.settleRetired(occurrences)
	for _, o := range occurrences {
		switch {
		case o.Key != "":
			w.recordEvent(batch.Source, hashKey(o.Key), o.Finding)
		case o.Count <= 0:
		case w.hasRoom(batch.Source, o.Finding):
			w.add(batch.Source, o.Finding)
		default:
			w.add(batch.Source, overflowed(o.Finding))
		}
	}
}

// recordEvent replaces a named event, or takes it back.
func (w *writer) recordEvent(source, key string, f finding.Finding) {
	w.retract(overflowID, key)
	if f.Count <= 0 {
		w.retract(f.ID, key)
		return
	}
	switch f = w.retired(f.ID, key).without(f); {
	case f.Count == 0:
	case w.hasRoom(source, f):
		w.put(source, key, f)
	default:
		w.put(source, key, overflowed(f))
	}
}

func (w *writer) put(source, key string, f finding.Finding) {
	w.exec(`
		INSERT INTO tallies VALUES ($1, $2, $3, EXISTS (SELECT 1 FROM tallies WHERE finding = $1 AND key = $2), NULL, $4)
		ON CONFLICT DO UPDATE SET kept_since = NULL, body = $4`, f.ID, key, source, w.encode(f))
	w.flag(f.ID, source)
}

// retract clears an event in all sources, since every copy is the same event.
func (w *writer) retract(id, key string) {
	w.exec(`INSERT OR IGNORE INTO dirty SELECT finding, source FROM tallies WHERE finding = $1 AND key = $2`, id, key)
	w.exec(`DELETE FROM tallies WHERE finding = $1 AND key = $2`, id, key)
}

// tally is a row of the tallies table.
type tally struct {
	finding.Finding
	key, source string
	copied      bool
}

// tallies returns rows in the order in which they were made.
func (w *writer) tallies(where string, args ...any) (found []tally) {
	w.each(`SELECT key, source, copied, body FROM tallies WHERE `+where+` ORDER BY rowid`, args, func(row *sql.Rows) error {
		var t tally
		err := row.Scan(&t.key, &t.source, &t.copied, decoded{w.redactor, &t.Finding})
		found = append(found, t)
		return err
	})
	return found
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
	f.CloneSlots()
	for _, slot := range f.Slots {
		for i, v := range slot.Values {
			slot.Values[i].FirstSeen, slot.Values[i].LastSeen = clamp(v.FirstSeen), clamp(v.LastSeen)
		}
	}
	f.Hours = slices.Clone(f.Hours)
	for i := range f.Hours {
		f.Hours[i].Start = clamp(f.Hours[i].Start)
	}
	return f
}

func hashKey(key string) string { return finding.ID("key", key) }

// add counts occurrences that have no key.
func (w *writer) add(source string, more finding.Finding) {
	var sum finding.Finding
	w.each(`SELECT body FROM tallies WHERE finding = $1 AND key = '' AND source = $2`, []any{more.ID, source},
		func(row *sql.Rows) error { return row.Scan(decoded{w.redactor, &sum}) })
	sum.Merge(more)
	w.exec(`INSERT INTO tallies VALUES ($1, '', $2, false, NULL, $3) ON CONFLICT DO UPDATE SET body = $3`, more.ID, source, w.encode(sum))
	w.flag(more.ID, source)
}

// forget drops all that was recorded from a source, but for what [writer.forgetConditions] does. An event that it had
// first passes to the next source with a copy.
func (w *writer) forget(source string) {
	const heirs = `
		SELECT min(heir.rowid) FROM tallies own JOIN tallies heir USING (finding, key)
		WHERE own.source = $1 AND NOT own.copied AND heir.copied GROUP BY finding, key`
	w.exec(`INSERT OR IGNORE INTO dirty SELECT finding, source FROM tallies WHERE source = $1 OR rowid IN (`+heirs+`)`, source)
	w.exec(`UPDATE tallies SET copied = false WHERE rowid IN (`+heirs+`)`, source)
	w.exec(`DELETE FROM tallies WHERE source = $1`, source)

	w.exec(`DELETE FROM sessions WHERE source = $1`, source)
	w.exec(`DELETE FROM retired WHERE source = $1`, source)
	w.exec(`DELETE FROM looks WHERE source = $1`, source)
	w.exec(`DELETE FROM sources WHERE source = $1`, source)
}
