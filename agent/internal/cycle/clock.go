package cycle

import (
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/sleep"
	"github.com/snagwatch/snagwatch/diagnostics"
)

// readClocks records any sleep or jump since the last cycle. It returns all the sleeps that are known, and whether the
// date is believed. While it is not, nothing is resolved or deleted for its age, so a wrong date destroys nothing.
func (c Cycle) readClocks(ctx context.Context) (sleeps []diagnostics.Span, believed bool, err error) {
	if c.Clocks == nil {
		return nil, true, nil
	}
	was, err := c.State.Store.Sleep(ctx)
	if err != nil {
		return nil, false, err
	}
	is := was.Advance(c.Clocks())
	believed = is.Doubt == sleep.Doubt{}
	switch {
	case is.Doubt == was.Doubt:
	case believed:
		if err := c.rewind(ctx, was.Misdated(is.Last), is.Last.Wall); err != nil {
			return nil, false, err
		}
	default:
		c.Log.Warn("the clock was set, or the machine was off, so nothing resolves or expires by age for a day",
			"jump", is.Doubt.Jump.Round(time.Hour), "until", is.Doubt.Until.Format(time.RFC3339))
	}
	return is.Spans, believed, c.State.Store.SetSleep(ctx, is)
}

// rewind dates now what was recorded under a wrong date, or it would age too late or too soon.
func (c Cycle) rewind(ctx context.Context, wrong diagnostics.Span, now time.Time) error {
	if err := c.State.Store.Rewind(ctx, wrong, now); err != nil {
		return err
	}
	return c.State.Own.Rewind(ctx, wrong, now)
}
