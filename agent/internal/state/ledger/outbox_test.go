package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/outbox"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// tell records that these subjects were told, and returns what had been before.
func tell(l *ledger.Ledger, notifier string, now map[string]outbox.Notified) (before map[string]outbox.Notified, err error) {
	_, err = outbox.In(l).Fill(ctx, notifier, t0, func(box *outbox.Box, notified map[string]outbox.Notified) map[string]outbox.Notified {
		box.Started, before = true, notified
		return now
	})
	return before, err
}

func TestNoChangeToAnOutboxIsLost(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, l *ledger.Ledger, open opener) {
		ledgers := []*ledger.Ledger{l, open(), open()}
		together(18, func(i int) {
			_, err := outbox.In(ledgers[i%len(ledgers)]).Change(ctx, "chat", t0, func(box *outbox.Box) { box.More++ })
			assert.NoError(t, err)
		})
		assert.Equal(t, outbox.Box{More: 18}, must(outbox.In(l).Get(ctx, "chat"))(t))
		assert.Zero(t, must(outbox.In(l).Change(ctx, "mail", t0, func(*outbox.Box) {}))(t))
		assert.Equal(t, 1, count(t, l, "outboxes"), "no change, no row")
	})
}

func TestWhatWasToldFollowsItsFinding(t *testing.T) {
	t.Parallel()
	widenAndPrune := func(t *testing.T, l *ledger.Ledger) (kept map[string]outbox.Notified) {
		first, second := outbox.Notified{Revision: 1, Severity: finding.Warning, At: t0}, outbox.Notified{Revision: t0.UnixMilli(), Severity: finding.Critical, At: t0}
		publish(t, l, t0, saw("a1", "s", 1), saw("a2", "s", 1))
		assert.Empty(t, must(tell(l, "chat", map[string]outbox.Notified{"a1": second, "a2": first, "dead": first}))(t))
		assert.Empty(t, must(tell(l, "mail", map[string]outbox.Notified{"a1": first}))(t))
		publish(t, l, t0, saw("bb", "s", 3).Absorbing("a1", "a2"))
		assert.Equal(t, map[string]outbox.Notified{"bb": second, "dead": first}, must(tell(l, "chat", nil))(t))

		require.NoError(t, outbox.In(l).Prune(ctx, []string{"chat"}, t0))
		return map[string]outbox.Notified{"bb": second}
	}
	t.Run("SQLite", func(t *testing.T) {
		l := openFile(t, "")
		kept := widenAndPrune(t, l)
		assert.False(t, must(outbox.In(l).Get(ctx, "mail"))(t).Started)
		assert.Equal(t, kept, must(tell(l, "chat", nil))(t))
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		f := newFleet(t)
		kept := widenAndPrune(t, f.Ledger)
		assert.True(t, must(outbox.In(f.Ledger).Get(ctx, "mail"))(t).Started, "it may be another host's")
		require.NoError(t, f.Age(ctx, t0.Add(ledger.DefaultTerms.Retention), ledger.DefaultTerms))
		assert.Equal(t, kept, must(tell(f.Ledger, "chat", nil))(t))
	})
}
