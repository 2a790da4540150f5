// Package outbox keeps, in a ledger's database, what each notifier has yet to deliver and what it has been given. In a
// fleet only a worker may write them.
package outbox

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Store is the outboxes in one ledger.
type Store struct{ ledger *ledger.Ledger }

// In returns the store in a ledger.
func In(l *ledger.Ledger) Store { return Store{l} }

// Box is all that one notifier has yet to deliver, and how its deliveries have gone.
type Box struct {
	// Started is false until a cycle has run with this notifier.
	Started bool `json:"started"`
	// Listening holds, for each event about waits, the first time that a cycle ran with this notifier wanting it.
	Listening map[string]time.Time `json:"listening,omitempty"`
	// Held holds the notices that are in no message yet. More counts those that it had no room for.
	Held []Notice `json:"held"`
	More int      `json:"more"`
	// Pending holds the messages that are not known to have arrived, oldest first.
	Pending []Message `json:"pending"`
	// Until ClaimedUntil one process is sending. Until NotBefore none may, after Failures failures in a row.
	ClaimedUntil time.Time   `json:"claimed_until,omitzero"`
	NotBefore    time.Time   `json:"not_before,omitzero"`
	Failures     int         `json:"failures"`
	Error        redact.Text `json:"error"`
	LastSent     time.Time   `json:"last_sent,omitzero"`
	// Dropped counts the notices that were given up since the last message that said so.
	Dropped int `json:"dropped"`
}

// Message is what is sent at once. Its ID is the same on every try.
type Message struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Scope   string    `json:"scope"`
	Notices []Notice  `json:"notices"`
	// More counts the notices that it had no room for, and Dropped the earlier ones that were given up.
	More    int `json:"more"`
	Dropped int `json:"dropped"`
}

// Notice is one item of a message.
type Notice struct {
	// Event is one of those that a notifier can ask for. Subjects holds the keys of what it is about, the main one first.
	Event    string   `json:"event"`
	Subjects []string `json:"subjects"`
	// Scope stands for the PATHs of the cycle that recorded it, and is empty if that had none.
	Scope string    `json:"scope"`
	At    time.Time `json:"at"`
	// First says that it is from the notifier's first cycle.
	First    bool             `json:"first"`
	Severity finding.Severity `json:"severity"`
	Status   string           `json:"status"`
	Title    redact.Text      `json:"title"`
	Where    redact.Text      `json:"where"`
	Details  []redact.Text    `json:"details"`
	Command  redact.Text      `json:"command"`
}

// Notified is the last time that a subject was put in an outbox.
type Notified struct {
	Revision int64
	Severity finding.Severity
	At       time.Time
}

// Get returns a notifier's outbox, which is the zero one if it has none yet.
func (s Store) Get(ctx context.Context, notifier string) (Box, error) {
	box, _, err := s.load(ctx, s.ledger.DB, notifier)
	return box, sqldb.Wrap(err, "read the outbox of %s", notifier)
}

// Revision returns that with which a subject other than a finding was last put in a notifier's outbox, or 0.
func (s Store) Revision(ctx context.Context, notifier, subject string) (revision int64, err error) {
	err = s.ledger.DB.QueryRowContext(ctx, `SELECT revision FROM told WHERE notifier = $1 AND subject = $2`, notifier, subject).Scan(&revision)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	}
	return revision, sqldb.Wrap(err, "read what %s was told", notifier)
}

func (s Store) load(ctx context.Context, db sqldb.Querier, notifier string) (box Box, version int64, err error) {
	var body []byte
	err = db.QueryRowContext(ctx, `SELECT version, body FROM outboxes WHERE notifier = $1`, notifier).Scan(&version, &body)
	if errors.Is(err, sql.ErrNoRows) {
		return box, 0, nil
	}
	if err == nil {
		err = s.ledger.Redactor.Unmarshal(body, &box)
	}
	return box, version, err
}

// Change stores what change makes of a notifier's outbox, in one transaction, and returns it.
func (s Store) Change(ctx context.Context, notifier string, now time.Time, change func(*Box)) (Box, error) {
	return s.update(ctx, notifier, now, func(_ sqldb.Executor, box *Box) error {
		change(box)
		return nil
	})
}

// Fill is like Change, but fill also gets the subjects that were put in it before, and returns those that
// it has put in now. A finding is named by its present id.
func (s Store) Fill(ctx context.Context, notifier string, now time.Time, fill func(*Box, map[string]Notified) map[string]Notified) (Box, error) {
	return s.update(ctx, notifier, now, func(tx sqldb.Executor, box *Box) error {
		notified, err := notifiedTo(ctx, tx, notifier)
		if err != nil {
			return err
		}
		for subject, t := range fill(box, notified) {
			if err := sqldb.Run(ctx, tx, putNotified(notifier, subject, t)); err != nil {
				return err
			}
		}
		return nil
	})
}

// update writes nothing if nothing has changed.
func (s Store) update(ctx context.Context, notifier string, now time.Time, change func(sqldb.Executor, *Box) error) (box Box, err error) {
	err = s.ledger.DB.WriteBeside(ctx, func(tx sqldb.Executor, lock sqldb.Locker) error {
		if err := lock(notifier); err != nil {
			return err
		}
		var version int64
		box, version, err = s.load(ctx, tx, notifier)
		if err != nil {
			return err
		}
		was, err := json.Marshal(box)
		if err != nil {
			return err
		}
		if err := change(tx, &box); err != nil {
			return err
		}
		is, err := json.Marshal(box)
		if err != nil || string(is) == string(was) {
			return err
		}
		result, err := tx.ExecContext(ctx, `INSERT INTO outboxes VALUES ($1, $2, $3, $4)
			ON CONFLICT (notifier) DO UPDATE SET version = $2, changed_at = $3, body = $4 WHERE outboxes.version = $5`,
			notifier, version+1, now.UnixMilli(), string(is), version)
		if err != nil {
			return err
		}
		if changed, err := result.RowsAffected(); err != nil || changed == 1 {
			return err
		}
		return errors.New("another process changed it meanwhile")
	})
	if err != nil {
		return Box{}, fmt.Errorf("change the outbox of %s: %w", notifier, err)
	}
	return box, nil
}

// notifiedTo also moves the rows of findings that have become a part of another, since an alias does not last for ever.
func notifiedTo(ctx context.Context, tx sqldb.Executor, notifier string) (map[string]Notified, error) {
	notified, moved := map[string]Notified{}, map[string]string{}
	err := sqldb.Each(ctx, tx, `
		SELECT t.subject, coalesce(a.finding, t.subject), t.revision, t.severity, t.told_at
		FROM told t LEFT JOIN aliases a ON a.alias = t.subject WHERE t.notifier = $1 ORDER BY t.revision, t.told_at`,
		[]any{notifier}, func(row *sql.Rows) error {
			var (
				former, present string
				t               Notified
				at              int64
			)
			err := row.Scan(&former, &present, &t.Revision, &t.Severity, &at)
			t.At = time.UnixMilli(at).UTC()
			notified[present] = t
			if former != present {
				moved[former] = present
			}
			return err
		})
	for former, present := range moved {
		if err == nil {
			err = sqldb.Run(ctx, tx, putNotified(notifier, present, notified[present]),
				sqldb.Stmt(`DELETE FROM told WHERE notifier = $1 AND subject = $2`, notifier, former))
		}
	}
	return notified, err
}

func putNotified(notifier, subject string, t Notified) sqldb.Statement {
	return sqldb.Stmt(
		`INSERT INTO told VALUES ($1, $2, $3, $4, $5) ON CONFLICT (notifier, subject) DO UPDATE SET revision = $3, severity = $4, told_at = $5`,
		notifier, subject, t.Revision, int64(t.Severity), t.At.UnixMilli())
}

// Prune deletes what has not changed since cutoff and is of no more use: the outboxes of all notifiers but these,
// and the record of having notified of something that is gone. It leaves a fleet's alone, where each host knows only its
// own notifiers.
func (s Store) Prune(ctx context.Context, notifiers []string, cutoff time.Time) error {
	if !s.ledger.DB.Role().Exclusive {
		return nil
	}
	outboxes := sqldb.Stmt(`DELETE FROM outboxes WHERE changed_at <= $1`, cutoff.UnixMilli())
	for _, name := range notifiers {
		outboxes.Args = append(outboxes.Args, name)
		outboxes.Query += fmt.Sprintf(` AND notifier <> $%d`, len(outboxes.Args))
	}
	return sqldb.Apply(ctx, s.ledger.DB, "prune the outboxes", []sqldb.Statement{outboxes, PruneNotified(cutoff)})
}

// PruneNotified deletes the old records of having notified of something that is gone.
func PruneNotified(cutoff time.Time) sqldb.Statement {
	return sqldb.Stmt(`
		DELETE FROM told WHERE told_at <= $1 AND (notifier NOT IN (SELECT notifier FROM outboxes)
			OR subject NOT IN (SELECT id FROM findings UNION ALL SELECT alias FROM aliases UNION ALL SELECT id FROM proposals))`,
		cutoff.UnixMilli())
}
