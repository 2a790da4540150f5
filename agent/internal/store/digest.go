package store

import (
	"context"
	"time"
)

const markNote = "digest"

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
	err = s.note(ctx, s.db, markNote, &mark)
	return mark, wrap("read when the last digest was made", err)
}

// SetDigestMark replaces it.
func (s *Store) SetDigestMark(ctx context.Context, mark DigestMark) error {
	return s.write(ctx, "record the digest", func(w *writer) { w.putNote(markNote, mark) })
}
