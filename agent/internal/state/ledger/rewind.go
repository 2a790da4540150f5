package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/diagnostics"
)

// MaxFixDelay is the longest that a fix is put off. A later time is from before the clock was put back.
const MaxFixDelay = 7 * 24 * time.Hour

// Rewind moves to now each time of record that lies in the span of a wrong date. A mute that was made then keeps its
// length. It is only for a ledger whose times are all by this machine's clock.
func (l *Ledger) Rewind(ctx context.Context, wrong diagnostics.Span, now time.Time) error {
	mutes, err := l.StoredMutes(ctx, wrong.From)
	if err != nil {
		return err
	}
	mutes = slices.DeleteFunc(mutes, func(m Mute) bool { return !m.At.After(wrong.From) || m.At.After(wrong.To) })
	for i, m := range mutes {
		mutes[i].At = now
		if m.Until != nil {
			mutes[i].Until = new(now.Add(m.Until.Sub(m.At)))
		}
	}
	if err := l.Mute(ctx, mutes); err != nil {
		return err
	}
	at := []any{now.UnixMilli(), wrong.From.UnixMilli(), wrong.To.UnixMilli()}
	return sqldb.Apply(ctx, l.DB, "correct what was recorded under a wrong date", []sqldb.Statement{
		sqldb.Stmt(`UPDATE findings SET marked_at = $1 WHERE marked_at > $2 AND marked_at <= $3`, at...),
		sqldb.Stmt(`UPDATE findings SET recorded_at = $1 WHERE recorded_at > $2 AND recorded_at <= $3`, at...),
		sqldb.Stmt(`UPDATE told SET told_at = $1 WHERE told_at > $2 AND told_at <= $3`, at...),
	})
}
