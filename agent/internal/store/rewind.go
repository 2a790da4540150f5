package store

import (
	"context"
	"time"
)

// Rewind moves to now each time of record that lies after it.
func (s *Store) Rewind(ctx context.Context, now time.Time) error {
	return s.write(ctx, "correct times that lie ahead", func(w *writer) {
		w.exec(`UPDATE tallies SET kept_since = $1 WHERE kept_since > $1`, now.UnixMilli())
		w.exec(`UPDATE conditions SET checked_at = $1 WHERE checked_at > $1`, now.UnixMilli())
		w.exec(`UPDATE aliases SET orphaned = $1 WHERE orphaned > $1`, now.UnixMilli())
		w.exec(`UPDATE looks SET at = $1 WHERE at > $1`, now.UnixMilli())
	})
}
