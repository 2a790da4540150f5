package store

import (
	"context"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const watchNote = "watch"

// Watch is what lets another process tell whether scheduled cycles still run. Its times are by the wall clock, also
// where a cycle's own time is made up.
type Watch struct {
	Schedule string        `json:"schedule"`
	Timeout  time.Duration `json:"timeout"`
	// Since is when the schedule came into force.
	Since time.Time `json:"since"`
	// Began is when the last cycle began, however it ended. Finished is when one last ran to its end.
	Began    time.Time `json:"began"`
	Finished time.Time `json:"finished"`
	// Error is why a cycle last failed, at Failed.
	Error  redact.Text `json:"error"`
	Failed time.Time   `json:"failed"`
}

// AsOf drops the times that lie well after now, which are from before the clock was put back.
func (w Watch) AsOf(now time.Time) Watch {
	for _, at := range []*time.Time{&w.Since, &w.Began, &w.Finished, &w.Failed} {
		if at.Sub(now) > time.Hour {
			*at = time.Time{}
		}
	}
	return w
}

// Watch returns the zero Watch if none has run on this state.
func (s *Store) Watch(ctx context.Context) (watch Watch, err error) {
	err = s.note(ctx, watchNote, &watch)
	return watch, wrap("read the schedule's record", err)
}

// UpdateWatch changes the record in one transaction.
func (s *Store) UpdateWatch(ctx context.Context, change func(*Watch)) error {
	return s.write(ctx, "save the schedule's record", func(w *writer) {
		var watch Watch
		w.note(watchNote, &watch)
		change(&watch)
		w.putNote(watchNote, watch)
	})
}
