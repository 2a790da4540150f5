package store

import (
	"context"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/outbox"
)

const (
	markNote, untoldNote = "digest", "untold"
	// maxUntold bounds the digests that wait for the notifiers. The oldest give way.
	maxUntold = 10
)

// DigestMark is where the last digest left off. The zero DigestMark is that of a state that never had a schedule.
type DigestMark struct {
	// Began is when the running period did: at the last digest, or else at the first cycle that had a schedule.
	Began time.Time `json:"began"`
	// Made is false before the first digest.
	Made bool `json:"made"`
	// Open holds the ids of the findings that were open then, in order.
	Open []string `json:"open"`
}

// DigestMark returns the stored mark.
func (s *Store) DigestMark(ctx context.Context) (mark DigestMark, err error) {
	err = s.note(ctx, markNote, &mark)
	return mark, wrap("read when the last digest was made", err)
}

// SetDigestMark replaces it. The same transaction keeps the digest's notice for the notifiers, whose outboxes are in
// another database.
func (s *Store) SetDigestMark(ctx context.Context, mark DigestMark, untold ...outbox.Notice) error {
	return s.write(ctx, "record the digest", func(w *writer) {
		w.changeUntold(func(earlier []outbox.Notice) []outbox.Notice {
			all := append(earlier, untold...)
			return all[max(0, len(all)-maxUntold):]
		})
		w.putNote(markNote, mark)
	})
}

// UntoldDigests returns the notices that some notifier may not have yet, oldest first.
func (s *Store) UntoldDigests(ctx context.Context) (untold []outbox.Notice, err error) {
	err = s.note(ctx, untoldNote, &untold)
	return untold, wrap("read the digests that are to be sent", err)
}

// DigestsTold forgets these notices, and keeps any that another process has added since.
func (s *Store) DigestsTold(ctx context.Context, told []outbox.Notice) error {
	return s.write(ctx, "record that the notifiers have the digest", func(w *writer) {
		w.changeUntold(func(untold []outbox.Notice) []outbox.Notice {
			return slices.DeleteFunc(untold, func(n outbox.Notice) bool {
				return slices.ContainsFunc(told, func(t outbox.Notice) bool { return t.At.Equal(n.At) })
			})
		})
	})
}

func (w *writer) changeUntold(change func([]outbox.Notice) []outbox.Notice) {
	var untold []outbox.Notice
	w.note(untoldNote, &untold)
	w.putNote(untoldNote, change(untold))
}
