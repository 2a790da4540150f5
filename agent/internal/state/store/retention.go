package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// lookGrain is how far behind a source's time of last look may fall, so that most cycles need not write it.
	lookGrain = 24 * time.Hour
	// maxRetired is how many of a source's newest retired events are remembered.
	maxRetired = 100
)

// Expire deletes what is counted under these findings, and returns the ids of those that it deleted. It spares any
// with a change that the ledger has yet to hear of.
func (s *Store) Expire(ctx context.Context, ids []string) (deleted []string, err error) {
	err = s.write(ctx, "delete expired findings", func(w *writer) {
		for _, id := range ids {
			if w.column(`SELECT finding FROM dirty WHERE finding = $1`, id) != nil {
				continue
			}
			w.retire(w.tallies(`finding = $1 AND key <> ''`, id))
			w.exec(`DELETE FROM tallies WHERE finding = $1`, id)
			w.exec(`DELETE FROM conditions WHERE finding = $1`, id)
			deleted = append(deleted, id)
		}
	})
	return deleted, err
}

// Prune deletes what has outlived the retention: sources for which inUse has been false, ended conditions, aliases,
// and the rows of single events, whose counts stay. Publish must follow it.
func (s *Store) Prune(ctx context.Context, now time.Time, terms ledger.Terms, inUse func(source string) bool) error {
	return s.write(ctx, "delete expired state", func(w *writer) {
		w.pruneSources(now, max(terms.Retention, terms.QuietPeriod), inUse)

		cutoff := now.Add(-terms.Retention).UnixMilli()
		w.exec(`INSERT OR IGNORE INTO dirty SELECT finding, source FROM conditions WHERE NOT live AND checked_at <= $1`, cutoff)
		w.exec(`DELETE FROM conditions WHERE NOT live AND checked_at <= $1`, cutoff)

		old := w.tallies(`rowid IN (SELECT rowid FROM tallies WHERE key <> '' AND kept_since <= $1)`, cutoff)
		w.retire(old)
		for _, t := range old {
			if w.flag(t.ID, t.source); !t.copied {
				w.add(t.source, t.Finding)
			}
		}
		w.exec(`UPDATE tallies SET kept_since = $1 WHERE key <> '' AND kept_since IS NULL`, now.UnixMilli())
		w.pruneAliases(now.UnixMilli(), cutoff)
	})
}

// pruneSources drops a source's counts with its cursor, so that if it is ever read again nothing counts twice.
func (w *writer) pruneSources(now time.Time, keep time.Duration, inUse func(string) bool) {
	grain := min(lookGrain, keep/4)
	w.exec(`UPDATE looks SET at = $1 WHERE at = 0`, now.UnixMilli())
	due := map[string]time.Time{}
	w.each(`SELECT source, at FROM looks WHERE at <= $1 - $2 OR at >= $1 + $2`, []any{now.UnixMilli(), grain.Milliseconds()}, func(row *sql.Rows) error {
		var source string
		var at int64
		err := row.Scan(&source, &at)
		due[source] = time.UnixMilli(at)
		return err
	})
	var used []string
	forgotten := map[string]bool{}
	for source, at := range due {
		if inUse(source) {
			used = append(used, source)
		} else if now.Sub(at) >= keep+grain {
			forgotten[source] = true
			w.forget(source)
			w.exec(`DELETE FROM private WHERE source = $1`, source)
		}
	}
	w.forgetConditions(forgotten)
	for list, args := range lists(used) {
		w.exec(`UPDATE looks SET at = ? WHERE source IN `+list, append([]any{now.UnixMilli()}, args...)...)
	}
}

// retire replaces the rows of named events with a note that they were counted.
func (w *writer) retire(events []tally) {
	sources := map[string]bool{}
	for _, t := range events {
		w.exec(`INSERT INTO retired VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO UPDATE SET count = count + $4, last_seen = $5`,
			t.ID, t.key, t.source, t.Count, t.LastSeen.UnixMilli())
		w.exec(`DELETE FROM tallies WHERE finding = $1 AND key = $2 AND source = $3`, t.ID, t.key, t.source)
		sources[t.source] = true
	}
	for source := range sources {
		w.exec(`DELETE FROM retired WHERE rowid IN (SELECT rowid FROM retired WHERE source = $1 ORDER BY last_seen DESC LIMIT -1 OFFSET $2)`,
			source, maxRetired)
	}
}

// retiredEvent is what was counted of an event before its row went.
type retiredEvent struct {
	count    int64
	lastSeen time.Time
}

func (w *writer) retired(id, key string) (event retiredEvent) {
	w.each(`SELECT count, last_seen FROM retired WHERE finding = $1 AND key = $2 ORDER BY count`, []any{id, key}, func(row *sql.Rows) error {
		var at int64
		err := row.Scan(&event.count, &at)
		event.lastSeen = time.UnixMilli(at)
		return err
	})
	return event
}

// without returns f less an event that it repeats.
func (e retiredEvent) without(f finding.Finding) finding.Finding {
	f.Count, f.Hours = max(f.Count-e.count, 0), slices.Clone(f.Hours)
	hour := e.lastSeen.Truncate(time.Hour)
	if i := slices.IndexFunc(f.Hours, func(h finding.Hour) bool { return h.Start.Equal(hour) }); i >= 0 {
		if f.Hours[i].Count -= e.count; f.Hours[i].Count <= 0 {
			f.Hours = slices.Delete(f.Hours, i, i+1)
		}
	}
	return f
}

// settleRetired handles a log's last line, which is counted under a key until the next line comes, and is then taken
// back and added for good. If it was retired in between, it has been counted, and is taken out of that addition.
func (w *writer) settleRetired(occurrences []finding.Occurrence) {
	for _, back := range occurrences {
		if back.Key == "" || back.Count > 0 {
			continue
		}
		event := w.retired(back.ID, hashKey(back.Key))
		if event.count == 0 {
			continue
		}
		w.exec(`DELETE FROM retired WHERE finding = $1 AND key = $2`, back.ID, hashKey(back.Key))
		if i := slices.IndexFunc(occurrences, func(o finding.Occurrence) bool {
			return o.ID == back.ID && o.Key == "" && o.FirstSeen.UnixMilli() <= event.lastSeen.UnixMilli()
		}); i >= 0 {
			occurrences[i].Finding = event.without(occurrences[i].Finding)
		}
	}
}
