package ledger

import (
	"context"
	"slices"
	"time"
)

// MaxFixDelay is the longest that a fix is put off. A later time is from before the clock was put back.
const MaxFixDelay = 7 * 24 * time.Hour

// Rewind moves to now each time of record that lies after it. A mute that was made then keeps its length. It is only
// for a ledger whose times are all by this machine's clock.
func (l *Ledger) Rewind(ctx context.Context, now time.Time) error {
	mutes, err := l.Mutes(ctx, now)
	if err != nil {
		return err
	}
	mutes = slices.DeleteFunc(mutes, func(m Mute) bool { return !m.At.After(now) })
	for i, m := range mutes {
		if mutes[i].At = now; m.Until != nil {
			mutes[i].Until = new(now.Add(m.Until.Sub(m.At)))
		}
	}
	if err := l.Mute(ctx, mutes); err != nil {
		return err
	}
	at := []any{now.UnixMilli()}
	return l.apply(ctx, "correct times that lie ahead", []statement{
		{`UPDATE findings SET marked_at = $1 WHERE marked_at > $1`, at},
		{`UPDATE findings SET recorded_at = $1 WHERE recorded_at > $1`, at},
		{`UPDATE told SET told_at = $1 WHERE told_at > $1`, at},
	})
}
