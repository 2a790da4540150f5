package notify

import (
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/outbox"
	"github.com/snagwatch/snagwatch/agent/report"
)

// fate is what has become of a subject while a notice about it was waiting.
type fate int

const (
	stands fate = iota
	// resolved is still worth sending: what was down in the night is news in the morning.
	resolved
	// withdrawn is a finding that is now muted or private, a fix that was decided, or a wait or a trouble that is over.
	withdrawn
)

// fates holds them by subject.
type fates map[string]fate

// review looks again at the waiting notices that this cycle may send.
func (n *Notifiers) review(ctx context.Context, entry config.Notify, box outbox.Box, news News) (fates, error) {
	notices := slices.DeleteFunc(slices.Clone(box.Held), func(notice outbox.Notice) bool { return !within(news.Scope, notice.Scope) })
	for _, m := range box.Pending {
		if within(news.Scope, m.Scope) {
			notices = append(notices, m.Notices...)
		}
	}
	if len(notices) == 0 {
		return nil, nil
	}
	current, waits, found := news.subjects(), news.waits(entry), fates{}
	for _, notice := range notices {
		for _, subject := range notice.Subjects {
			var err error
			switch {
			case current[subject], notice.Event == config.OnDigest:
			case notice.At.After(news.At): // another process has seen more than this cycle
			case notice.Event == config.OnFindings:
				found[subject], err = n.fateOf(ctx, subject, current, news)
			case notice.Event == config.OnWaiting, notice.Event == config.OnFinished:
				found[subject] = news.fateOfWait(subject, notice.At, waits)
			default:
				found[subject] = withdrawn
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

func (n News) subjects() map[string]bool {
	subjects := map[string]bool{}
	for _, f := range n.Findings.All() {
		subjects[f.ID] = true
	}
	for _, fix := range n.awaiting() {
		subjects[fix.ID] = true
	}
	for _, t := range n.Troubles {
		subjects[t.ID] = true
	}
	return subjects
}

// fateOf finds out why a finding is not among the current ones.
func (n *Notifiers) fateOf(ctx context.Context, id string, current map[string]bool, news News) (fate, error) {
	records, err := n.Ledger.Findings(ctx, n.Now(), ledger.Filter{Prefix: id, Closed: true})
	if err != nil || len(records) == 0 {
		return withdrawn, err
	}
	if news.Unlisted != nil {
		if open, err := news.Unlisted(ctx, records[0].ID); err != nil || open {
			return stands, err
		}
	}
	switch record := records[0]; {
	case current[record.ID]: // it has become a part of another
		return stands, nil
	case record.Status == report.Resolved && !slices.ContainsFunc(record.SourceTotals, news.Privacy.Withholds):
		return resolved, nil
	}
	return withdrawn, nil
}

// apply takes out a notice if any of its subjects is withdrawn, since it quotes them all. The others then are news again.
func (f fates) apply(box *outbox.Box, notified map[string]outbox.Notified) {
	gone := func(notice outbox.Notice) bool {
		if !slices.ContainsFunc(notice.Subjects, func(subject string) bool { return f[subject] == withdrawn }) {
			return false
		}
		for _, subject := range notice.Subjects {
			delete(notified, subject)
		}
		return true
	}
	box.Held = slices.DeleteFunc(box.Held, gone)
	for i, notice := range box.Held {
		if !slices.ContainsFunc(notice.Subjects, func(subject string) bool { return f[subject] != resolved }) {
			box.Held[i].Status = string(report.Resolved)
		}
	}
	for i := range box.Pending {
		box.Pending[i].Notices = slices.DeleteFunc(box.Pending[i].Notices, gone)
	}
	box.Pending = slices.DeleteFunc(box.Pending, func(m outbox.Message) bool { return size(m) == 0 })
}
