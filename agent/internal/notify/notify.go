// Package notify sends people what a cycle found: in Slack, Discord or ntfy, by e-mail or webhook, or on the desktop.
//
// Each notifier has an outbox in the ledger. One transaction puts news in it and records that it is there, a second
// makes a message of what is held and claims it, and after the delivery a third records how that went. So nothing is
// lost to a crash, and only a crash or a timeout during the delivery itself can repeat a message, under the same id.
package notify

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/outbox"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// remembered is how long the ledger keeps a notifier that has left the config, and having notified of what is gone.
	remembered    = 30 * 24 * time.Hour
	maxErrorBytes = 400
)

// Notifiers are those of one config. All exported fields but Agenda are needed.
type Notifiers struct {
	Entries   []config.Notify
	Heartbeat config.Heartbeat
	Ledger    *ledger.Ledger
	Redactor  *redact.Redactor
	Getenv    func(string) string
	// Command makes a command line of snagwatch's arguments.
	Command func(words string) string
	Now     func() time.Time
	// Log gets each failed try.
	Log *slog.Logger
	// Agenda, if set, is told when Notify should next be called.
	Agenda *Agenda

	system system
}

// Notify records the news, sends what is due and pings the heartbeat, all notifiers at once. It takes at most twice the
// longest of their timeouts. A failure is in the result, and costs nothing else.
func (n *Notifiers) Notify(ctx context.Context, news News) []report.Notifier {
	results := make([]report.Notifier, len(n.Entries))
	recorded := make([]bool, len(n.Entries))
	var work sync.WaitGroup
	for i, entry := range n.Entries {
		work.Go(func() { results[i], recorded[i] = n.notifyOne(ctx, entry, news) })
	}
	var heartbeat []report.Notifier
	if n.Heartbeat != (config.Heartbeat{}) && !news.Partial {
		heartbeat = append(heartbeat, n.beat(ctx))
	}
	work.Wait()
	if news.Recorded != nil && !slices.Contains(recorded, false) {
		news.Recorded()
	}
	if news.Partial {
		return results
	}
	var names []string
	for _, entry := range n.Entries {
		names = append(names, entry.Label())
	}
	if err := outbox.In(n.Ledger).Prune(ctx, names, n.Now().Add(-remembered)); err != nil && ctx.Err() == nil {
		n.Log.Warn("old notifications could not be deleted", "error", redacted(n.Redactor, err).String())
	}
	return slices.Concat(results, heartbeat)
}

// notifyOne records the news for one notifier, and delivers what is due.
func (n *Notifiers) notifyOne(ctx context.Context, entry config.Notify, news News) (result report.Notifier, recorded bool) {
	result = report.Notifier{Name: entry.Label(), Type: entry.Type}
	box, err := n.record(ctx, entry, news)
	recorded = err == nil
	if recorded {
		result.Sent, err = n.deliver(ctx, entry, news.Scope, &box)
	}
	result.Waiting, result.Dropped, result.Error = len(box.Held)+box.More, box.Dropped, box.Error
	for _, m := range box.Pending {
		result.Waiting += size(m)
	}
	if !box.LastSent.IsZero() {
		result.LastSent = &box.LastSent
	}
	if box.NotBefore.After(n.Now()) {
		result.NotBefore = &box.NotBefore
	}
	if result.Waiting > 0 {
		n.planRetry(entry, box)
	}
	if err != nil {
		result.Error = redacted(n.Redactor, err)
		n.warn(ctx, result)
	}
	return result, recorded
}

// planRetry puts on the agenda when what is still in an outbox may be sent.
func (n *Notifiers) planRetry(entry config.Notify, box outbox.Box) {
	now := n.Now()
	next := slices.MaxFunc([]time.Time{now, box.NotBefore, box.ClaimedUntil}, time.Time.Compare)
	for entry.Quiet(next) {
		next = next.Truncate(time.Minute).Add(time.Minute)
	}
	if next.After(now) {
		n.Agenda.note("", next)
	}
}

// record puts what is news to this notifier in its outbox, and takes out what may no longer be sent.
func (n *Notifiers) record(ctx context.Context, entry config.Notify, news News) (outbox.Box, error) {
	box, err := outbox.In(n.Ledger).Get(ctx, entry.Label())
	if err != nil {
		return box, err
	}
	fates, err := n.review(ctx, entry, box, news)
	if err != nil {
		return box, err
	}
	due, err := n.dueWaits(ctx, entry, box, news)
	if err != nil {
		return box, err
	}
	now := n.Now()
	return outbox.In(n.Ledger).Fill(ctx, entry.Label(), now, func(box *outbox.Box, notified map[string]outbox.Notified) map[string]outbox.Notified {
		fates.apply(box, notified)
		expire(box, now)
		listen(box, entry, now)
		c := chooser{
			Notifiers: n, entry: entry, news: news, now: now, first: !box.Started && !news.Partial,
			due: due, notified: notified, chosen: map[string]outbox.Notified{},
		}
		hold(box, c.notices())
		box.Started = box.Started || !news.Partial
		return c.chosen
	})
}

// deliver sends an earlier cycle's message that is due for a retry and then this cycle's, and keeps box up to date.
func (n *Notifiers) deliver(ctx context.Context, entry config.Notify, scope string, box *outbox.Box) (sent int, err error) {
	to, err := newRoute(entry, n.Getenv, n.system)
	if err != nil || entry.Quiet(n.Now()) {
		return 0, err
	}
	change := func(ctx context.Context, apply func(*outbox.Box, time.Time)) error {
		now := n.Now()
		changed, err := outbox.In(n.Ledger).Change(ctx, entry.Label(), now, func(b *outbox.Box) { apply(b, now) })
		if err == nil {
			*box = changed
		}
		return err
	}
	for sent < 2 && len(box.Held)+len(box.Pending) > 0 {
		var m outbox.Message
		if err := change(ctx, func(b *outbox.Box, now time.Time) { m = claim(b, scope, now, entry.Deadline()) }); err != nil || m.ID == "" {
			return sent, err
		}
		failure := to.send(ctx, message{m, n.command("report").String()})
		err := n.Ledger.Record(ctx, func(ctx context.Context) error {
			return change(ctx, func(b *outbox.Box, now time.Time) { settle(b, m, failure, redacted(n.Redactor, failure), now) })
		})
		if failure == nil {
			sent++
		}
		if err := errors.Join(failure, err); err != nil {
			return sent, err
		}
	}
	return sent, nil
}

// beat is never retried or held, as a late ping would say nothing true.
func (n *Notifiers) beat(ctx context.Context) report.Notifier {
	result := report.Notifier{Name: "heartbeat", Type: "heartbeat"}
	if err := ping(ctx, n.Heartbeat, n.Getenv); err != nil {
		result.Error = redacted(n.Redactor, err)
		n.warn(ctx, result)
		return result
	}
	result.Sent, result.LastSent = 1, new(n.Now())
	return result
}

func (n *Notifiers) warn(ctx context.Context, result report.Notifier) {
	if ctx.Err() == nil {
		n.Log.Warn("a notification failed", "notifier", result.Name, "error", result.Error.String())
	}
}

func (n *Notifiers) command(words string) redact.Text { return n.Redactor.Text(n.Command(words)) }

func redacted(r *redact.Redactor, err error) redact.Text {
	if err == nil {
		return redact.Text{}
	}
	return r.Text(err.Error()).OneLine().Clip(maxErrorBytes)
}

// Test sends one test message through a notifier, whatever its events and quiet hours, and stores nothing. The error is
// redacted, and says how to mend it where that is known.
func Test(ctx context.Context, entry config.Notify, getenv func(string) string, r *redact.Redactor) error {
	to, err := newRoute(entry, getenv, system{})
	if err == nil {
		notice := outbox.Notice{Event: onTest, Title: redact.Const("This notifier works. There is nothing to do.")}
		err = to.send(ctx, message{Message: outbox.Message{ID: newID(), At: time.Now().UTC(), Notices: []outbox.Notice{notice}}})
	}
	if err != nil {
		return fmt.Errorf("send a test message to %s: %s", entry.Label(), redacted(r, err))
	}
	return nil
}

func newID() string { return "msg_" + rand.Text() }
