package ledger

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// tell records that these subjects were told, and returns what had been before.
func tell(l *Ledger, notifier string, now map[string]Notified) (before map[string]Notified, err error) {
	_, err = l.FillOutbox(ctx, notifier, t0, func(box *Outbox, notified map[string]Notified) map[string]Notified {
		box.Started, before = true, notified
		return now
	})
	return before, err
}

func TestNoChangeToAnOutboxIsLost(t *testing.T) {
	onBoth(t, func(t *testing.T, l *Ledger, open opener) {
		ledgers := []*Ledger{l, open(), open()}
		together(18, func(i int) {
			_, err := ledgers[i%len(ledgers)].ChangeOutbox(ctx, "chat", t0, func(box *Outbox) { box.More++ })
			assert.NoError(t, err)
		})
		assert.Equal(t, Outbox{More: 18}, must(l.Outbox(ctx, "chat"))(t))
		assert.Zero(t, must(l.ChangeOutbox(ctx, "mail", t0, func(*Outbox) {}))(t))
		assert.Equal(t, 1, count(t, l, "outboxes"), "no change, no row")
	})
}

func TestWhatWasToldFollowsItsFinding(t *testing.T) {
	onBoth(t, func(t *testing.T, l *Ledger, _ opener) {
		first, second := Notified{1, finding.Warning, t0}, Notified{t0.UnixMilli(), finding.Critical, t0}
		publish(t, l, t0, saw("a1", "s", 1), saw("a2", "s", 1))
		assert.Empty(t, must(tell(l, "chat", map[string]Notified{"a1": second, "a2": first, "dead": first}))(t))
		assert.Empty(t, must(tell(l, "mail", map[string]Notified{"a1": first}))(t))
		publish(t, l, t0, saw("bb", "s", 3).absorbing("a1", "a2"))
		assert.Equal(t, map[string]Notified{"bb": second, "dead": first}, must(tell(l, "chat", nil))(t))

		require.NoError(t, l.PruneOutboxes(ctx, []string{"chat"}, t0))
		assert.Equal(t, l.Server() != nil, must(l.Outbox(ctx, "mail"))(t).Started, "in a fleet it may be another host's")
		if l.Server() != nil {
			require.NoError(t, l.Age(ctx, t0.Add(DefaultTerms.Retention), DefaultTerms))
		}
		assert.Equal(t, map[string]Notified{"bb": second}, must(tell(l, "chat", nil))(t))
	})
}
