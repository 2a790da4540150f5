package notify

// Sessions that wait for their person: for an approval, an answer or the next prompt, or because a usage limit that
// stopped them has ended. Each wait is told once, and the ledger knows it by the time at which it came due.

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/state/outbox"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// lookBack is how long before a notifier first listened for waits one may have come due, and still be news.
	lookBack = 30 * time.Minute
	// A person is at a session until typingPause after their last key in it. That puts a wait off by maxPutOff at most.
	typingPause = time.Minute
	maxPutOff   = 15 * time.Minute

	// waitKind stands for a wait in the mutes by kind, so that "session.*" covers it. No finding has it.
	waitKind finding.Kind = "session.waiting"
	// limitOver is the status of a notice that sessions can go on. That of any other wait is its kind.
	limitOver = "limit-over"

	waitPrefix, limitPrefix = "wait:", "limit:"
)

// wait is one thing that a root session waits for.
type wait struct {
	session                finding.Session
	subject, event, status string
	// since is when it began, and due is when a notifier is to hear of it.
	since, due time.Time
	// pane is its tmux pane as a person would name it, once that has been looked up.
	pane redact.Text
}

// waits returns those that a notifier wants to hear of, now or later, the oldest first.
func (n News) waits(entry config.Notify) []wait { return n.waitsAmong(n.Sessions.All(), entry) }

func (n News) waitsAmong(sessions []finding.Session, entry config.Notify) (waits []wait) {
	for _, s := range sessions {
		w := wait{session: s, subject: waitPrefix + s.ID, event: config.OnWaiting, status: string(s.Wait.Kind)}
		kind := waitKind
		switch {
		case s.Wait.Kind != "":
			w.since, w.due = s.Wait.Since, s.Wait.Since.Add(entry.Patience())
			if s.Wait.Kind == finding.Finished {
				w.event = config.OnFinished
			}
		case s.Limit.Ends.After(s.LastActive):
			// Readings of one reset differ by seconds, and its sessions should make one message.
			w.subject, w.status, kind = limitPrefix+s.ID, limitOver, finding.SessionQuota
			w.since, w.due = s.Limit.Ends, s.Limit.Ends.Add(time.Minute-1).Truncate(time.Minute)
		default:
			continue
		}
		if s.Parent == "" && entry.Wants(w.event) && n.At.Sub(w.since) < config.MaxWait && (n.Muted == nil || !n.Muted(kind, s)) {
			waits = append(waits, w)
		}
	}
	slices.SortStableFunc(waits, func(a, b wait) int { return a.since.Compare(b.since) })
	return waits
}

// toldBefore allows for a wait's start to be dated anew, as when a hook's word arrives. Its successor cannot have begun
// before it came due.
func (w wait) toldBefore(revision int64) bool { return w.since.UnixMilli() <= revision }

// dueWaits returns the waits to tell now, and puts the later ones on the agenda. It goes by when the sessions were
// looked at, since a wait may have ended while a slow cycle was asking its model.
func (n *Notifiers) dueWaits(ctx context.Context, entry config.Notify, box outbox.Box, news News) (due []wait, err error) {
	now := n.Now()
	for _, w := range news.waits(entry) {
		if w.due.After(news.At) {
			n.Agenda.note(w.session.Source, w.due)
			continue
		}
		if w.due.Before(cmp.Or(box.Listening[w.event], now).Add(-lookBack)) {
			continue
		}
		revision, err := outbox.In(n.Ledger).Revision(ctx, entry.Label(), w.subject)
		if err != nil {
			return nil, err
		}
		if w.toldBefore(revision) {
			continue
		}
		var seen presence
		if w.session.Host == news.Host {
			seen = n.system.presenceAt(ctx, w.session.Terminal)
		}
		if leaves := seen.lastKey.Add(typingPause); seen.lastKey.After(w.since) && leaves.After(now) && now.Sub(w.due) < maxPutOff {
			n.Agenda.note(w.session.Source, slices.MinFunc([]time.Time{leaves, w.due.Add(maxPutOff)}, time.Time.Compare))
			continue
		}
		w.pane = cmp.Or(n.Redactor.Text(seen.pane), w.session.Terminal.Pane)
		due = append(due, w)
	}
	return due, nil
}

// listen notes since when a notifier has been listening for each event about waits.
func listen(box *outbox.Box, entry config.Notify, now time.Time) {
	for _, event := range []string{config.OnWaiting, config.OnFinished} {
		if since, known := box.Listening[event]; !entry.Wants(event) || known && !since.After(now) {
			continue
		}
		if box.Listening == nil {
			box.Listening = map[string]time.Time{}
		}
		box.Listening[event] = now
	}
}

// waits words the due waits of one event.
func (c chooser) waits(event string) (notices []outbox.Notice) {
	for _, w := range c.due {
		if w.event != event || w.toldBefore(c.notified[w.subject].Revision) { // another process may have told it meanwhile
			continue
		}
		c.chosen[w.subject] = outbox.Notified{Revision: w.due.UnixMilli(), At: c.now}
		notices = append(notices, outbox.Notice{
			Subjects: []string{w.subject}, Status: w.status, Title: task(w.session), Where: c.placeOf(w),
			Details: []redact.Text{w.words()}, Command: c.command("sessions " + w.session.ID),
		})
	}
	return notices
}

func (w wait) words() redact.Text {
	switch wait := w.session.Wait; {
	case w.status == limitOver:
		return redact.Const("The usage limit that stopped it has reset.")
	case wait.Kind == finding.Finished:
		return redact.Const("It has finished its turn.")
	case wait.Kind == finding.Question && wait.Text.IsZero():
		return redact.Const("It has a question for you.")
	case wait.Kind == finding.Question:
		return redact.Sprintf("It asks: %s", wait.Text)
	case wait.Text.IsZero():
		return redact.Const("It waits for your approval.")
	default:
		return redact.Sprintf("It waits for your approval of: %s", wait.Text)
	}
}

// task is short enough to leave room on a phone's screen for what the session wants.
func task(s finding.Session) redact.Text {
	const maxTask = 72
	return cmp.Or(s.Title.OneLine().Clip(maxTask), redact.Const("A session"))
}

func (c chooser) placeOf(w wait) redact.Text {
	place := redact.Join([]redact.Text{c.Redactor.Text(w.session.Host), c.sessionName(w.session)}, ", ")
	if w.pane.IsZero() {
		return place
	}
	return redact.Sprintf("%s, tmux %s", place, w.pane)
}

// fateOfWait says what has become of a wait whose notice was recorded at some time and has not been sent. A pass that
// did not look at its session knows nothing of it.
func (n News) fateOfWait(subject string, recorded time.Time, current []wait) fate {
	_, id, _ := strings.Cut(subject, ":")
	switch {
	case slices.ContainsFunc(current, func(w wait) bool { return w.subject == subject && !w.since.After(recorded) }):
		return stands
	case n.Partial && !n.Judged[id] && !n.Privacy.WithholdsSession(id) && n.At.Sub(recorded) < config.MaxWait:
		return stands
	}
	return withdrawn
}
