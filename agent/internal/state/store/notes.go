package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/sleep"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Cycle is what a report says about the last cycle.
type Cycle struct {
	// Readings is stored without those of dormant sources, which [Store.LastCycle] adds from their index.
	Readings []diagnostics.Reading
	Searched []redact.Text
	Model    report.Model
	// Notifications is stored by [Store.Notified], since the notifiers run last.
	Notifications []report.Notifier
	// Ran and Watched are when the last cycle, and the last scheduled one, ran. They are nil if none has.
	Ran, Watched *time.Time
}

// notes gives each field a row, so that a quiet cycle rewrites the times and not the list of sources.
func (c *Cycle) notes() map[string]any {
	return map[string]any{
		"readings": &c.Readings, "searched": &c.Searched, "model": &c.Model, "ran": &c.Ran, "watched": &c.Watched,
		notifiedNote: &c.Notifications,
	}
}

const digestNote, sleepNote = "reported", "sleep"

const notifiedNote = "notifications"

// Notified adds to the last cycle how its notifiers fared.
func (s *Store) Notified(ctx context.Context, notifiers []report.Notifier) error {
	return s.write(ctx, "save the notifiers' standing", func(w *writer) { w.putNote(notifiedNote, notifiers) })
}

// Finished stores a cycle. If c.Watched is nil, it is set to the stored time.
func (s *Store) Finished(ctx context.Context, c *Cycle) error {
	return s.write(ctx, "save the cycle", func(w *writer) {
		if c.Watched == nil {
			w.note("watched", &c.Watched)
		}
		for name, value := range c.notes() {
			w.putNote(name, value)
		}
	})
}

// LastCycle returns the last cycle that finished, or the zero Cycle.
func (s *Store) LastCycle(ctx context.Context) (Cycle, error) {
	var c Cycle
	for name, value := range c.notes() {
		if err := s.note(ctx, name, value); err != nil {
			return Cycle{}, wrap("read the last cycle", err)
		}
	}
	dormant, err := s.Archive(ctx).Dormant()
	c.Readings, _ = dormant.AddReadings(s.redactor, c.Readings, false)
	return c, err
}

// Reported returns the digest of the last dated report, or "".
func (s *Store) Reported(ctx context.Context) (digest string, err error) {
	err = s.note(ctx, digestNote, &digest)
	return digest, wrap("read the last report's digest", err)
}

// SetReported stores the digest of a dated report that has been written.
func (s *Store) SetReported(ctx context.Context, digest string) error {
	return s.write(ctx, "save the report's digest", func(w *writer) { w.putNote(digestNote, digest) })
}

// Sleep returns what is known of the machine's sleep.
func (s *Store) Sleep(ctx context.Context) (record sleep.Record, err error) {
	err = s.note(ctx, sleepNote, &record)
	return record, wrap("read the record of sleep", err)
}

// SetSleep stores it.
func (s *Store) SetSleep(ctx context.Context, record sleep.Record) error {
	return s.write(ctx, "save the record of sleep", func(w *writer) { w.putNote(sleepNote, record) })
}

const selectNote = `SELECT body FROM notes WHERE name = $1`

// note decodes a note into value, which it leaves alone if there is none.
func (s *Store) note(ctx context.Context, name string, value any) error {
	return sqldb.Each(ctx, s.db, selectNote, []any{name},
		func(row *sql.Rows) error { return row.Scan(decoded{s.redactor, value}) })
}

// note is [Store.note] within the transaction.
func (w *writer) note(name string, value any) {
	w.each(selectNote, []any{name}, func(row *sql.Rows) error { return row.Scan(decoded{w.redactor, value}) })
}

func (w *writer) putNote(name string, value any) {
	w.exec(`INSERT INTO notes VALUES ($1, $2) ON CONFLICT DO UPDATE SET body = $2 WHERE body <> $2`, name, w.encode(value))
}
