package cycle

import (
	"cmp"
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
)

func (c Cycle) terms() ledger.Terms {
	return ledger.Terms{
		QuietPeriod: cmp.Or(c.QuietPeriod, ledger.DefaultTerms.QuietPeriod),
		Retention:   cmp.Or(c.Retention, ledger.DefaultTerms.Retention),
	}
}

// expire deletes the findings that have outlived the retention. It comes before any reading, so that after a crash
// between the two databases it is finished before anything is counted again.
func (c Cycle) expire(ctx context.Context, now time.Time) error {
	if !c.ages {
		return nil
	}
	cutoff := now.Add(-c.terms().Retention)
	ids, err := c.State.Own.Expired(ctx, cutoff)
	if err != nil {
		return err
	}
	ids, err = c.State.Store.Expire(ctx, ids)
	if err != nil {
		return err
	}
	return c.State.Own.Expire(ctx, ids, cutoff)
}
