package store

import (
	"context"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics"
)

// Rewind moves to now each time of record that lies in the span of a wrong date.
func (s *Store) Rewind(ctx context.Context, wrong diagnostics.Span, now time.Time) error {
	at := []any{now.UnixMilli(), wrong.From.UnixMilli(), wrong.To.UnixMilli()}
	return s.write(ctx, "correct what was recorded under a wrong date", func(w *writer) {
		w.exec(`UPDATE tallies SET kept_since = $1 WHERE kept_since > $2 AND kept_since <= $3`, at...)
		w.exec(`UPDATE conditions SET checked_at = $1 WHERE checked_at > $2 AND checked_at <= $3`, at...)
		w.exec(`UPDATE aliases SET orphaned = $1 WHERE orphaned > $2 AND orphaned <= $3`, at...)
		w.exec(`UPDATE looks SET at = $1 WHERE at > $2 AND at <= $3`, at...)
	})
}
