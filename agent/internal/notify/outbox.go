package notify

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/httpclient"
	"github.com/snagwatch/snagwatch/agent/internal/state/outbox"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxNotices bounds what is held, and so a message. The least urgent of the rest are only counted.
	maxNotices = 100
	// maxPending bounds the messages that await a retry. There is one for each set of PATHs at most.
	maxPending = 10
	// maxAge is when a notice or a message is given up.
	maxAge = 72 * time.Hour
	// The wait after a failure doubles from firstBackoff to maxBackoff. A server may ask for up to maxRetryAfter.
	firstBackoff  = 30 * time.Second
	maxBackoff    = time.Hour
	maxRetryAfter = httpclient.MaxRetryAfter
	// claimSlack is how long a claim outlasts the delivery's timeout, for its outcome to be stored.
	claimSlack = time.Minute
)

// within reports whether a cycle of one scope may send what was recorded in another.
func within(cycle, recorded string) bool { return cycle == "" || cycle == recorded }

func size(m outbox.Message) int { return len(m.Notices) + m.More }

// urgency puts the digest first, as it must not be crowded out, and what needs a person between critical and warning.
func urgency(n outbox.Notice) int {
	switch {
	case n.Event == config.OnDigest:
		return 5
	case n.Event == config.OnFinished:
		return 1
	case n.Event != config.OnFindings:
		return 3
	case n.Status == string(report.Resolved):
		return 0
	case n.Severity == finding.Critical:
		return 4
	}
	return 1 + int(n.Severity)
}

// hold adds notices. One replaces an earlier one that is about nothing else.
func hold(box *outbox.Box, notices []outbox.Notice) {
	fresh := map[string]bool{}
	for _, notice := range notices {
		for _, subject := range notice.Subjects {
			fresh[subject] = true
		}
	}
	box.Held = append(slices.DeleteFunc(box.Held, func(old outbox.Notice) bool {
		return !slices.ContainsFunc(old.Subjects, func(subject string) bool { return !fresh[subject] })
	}), notices...)
	slices.SortStableFunc(box.Held, func(a, b outbox.Notice) int { return cmp.Compare(urgency(b), urgency(a)) })
	if over := len(box.Held) - maxNotices; over > 0 {
		box.Held = box.Held[:maxNotices]
		box.More += over
	}
}

// expire gives up what is too old or too much, and counts it.
func expire(box *outbox.Box, now time.Time) {
	held := len(box.Held)
	box.Held = slices.DeleteFunc(box.Held, func(n outbox.Notice) bool { return now.Sub(n.At) >= maxAge })
	box.Dropped += held - len(box.Held)
	if len(box.Held) == 0 {
		box.Dropped += box.More
		box.More = 0
	}
	for len(box.Pending) > 0 && (len(box.Pending) >= maxPending || now.Sub(box.Pending[0].At) >= maxAge) {
		box.Dropped += size(box.Pending[0])
		box.Pending = box.Pending[1:]
	}
}

// claim returns the message that the caller alone may now send, or the zero one. A retry comes before anything new.
func claim(box *outbox.Box, scope string, now time.Time, timeout time.Duration) outbox.Message {
	// A time that is further off than any that is ever set is from before the clock was put back.
	ahead := func(t time.Time) bool { return t.After(now) && t.Sub(now) <= maxRetryAfter }
	if ahead(box.ClaimedUntil) || ahead(box.NotBefore) {
		return outbox.Message{}
	}
	at := slices.IndexFunc(box.Pending, func(m outbox.Message) bool { return within(scope, m.Scope) })
	if at < 0 {
		m := outbox.Message{ID: newID(), At: now, Scope: scope, More: box.More, Dropped: box.Dropped}
		box.Held = slices.DeleteFunc(box.Held, func(n outbox.Notice) bool {
			if within(scope, n.Scope) {
				m.Notices = append(m.Notices, n)
			}
			return within(scope, n.Scope)
		})
		if len(m.Notices) == 0 {
			return outbox.Message{}
		}
		at = len(box.Pending)
		box.Pending = append(box.Pending, m)
		box.More = 0
	}
	box.ClaimedUntil = now.Add(timeout + claimSlack)
	return box.Pending[at]
}

// settle records how the delivery of a claimed message went.
func settle(box *outbox.Box, m outbox.Message, failure error, words redact.Text, now time.Time) {
	box.ClaimedUntil, box.Error = time.Time{}, words
	done := func(pending outbox.Message) bool { return pending.ID == m.ID }
	if failure == nil {
		box.Pending, box.Dropped = slices.DeleteFunc(box.Pending, done), max(0, box.Dropped-m.Dropped)
		box.Failures, box.NotBefore, box.LastSent = 0, time.Time{}, now
		return
	}
	const doublings = 10 // past maxBackoff, and far from an overflow
	wait := min(firstBackoff<<min(box.Failures, doublings), maxBackoff)
	if answer, ok := errors.AsType[*refusal](failure); ok {
		wait = max(wait, min(answer.retryAfter, maxRetryAfter))
		if answer.final {
			box.Pending, box.Dropped = slices.DeleteFunc(box.Pending, done), box.Dropped+size(m)
		}
	}
	box.Failures, box.NotBefore = box.Failures+1, now.Add(wait)
}
