package opencode

// This file walks the tables of version 2. A session's messages are numbered by seq, which an undo does not reuse.

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
)

// A fork's copies keep their times, so the original has a message of the same instant.
const originalV2Session = `SELECT s.id, s.time_created, 0, '' FROM session_message m JOIN session_v2 s ON s.id = m.session_id
	WHERE m.time_created = ?1 AND s.time_created <= ?1 ORDER BY s.time_created, s.id LIMIT 1`

// v2Row is a message. Its data is empty if it could not be read.
type v2Row struct {
	row
	seq  int64
	kind string
	// upgraded says that it is a copy of a message of version 1.
	upgraded bool
	// content holds its items, which lie in its data or, if it has any rows there, in session_part.
	content jsonview.Value
}

// v2Messages returns a query for a page of a session's messages (?1), from one seq (?2) to another (?3).
func v2Messages(t tables) string {
	limit := fmt.Sprintf("iif((SELECT journal_mode FROM pragma_journal_mode) = 'delete', %d, %d)", maxLockedBytes, maxLoadBytes)
	within := func(size string) string { return fmt.Sprintf("(%s <= %d OR %[1]s <= %[3]s)", size, maxRowBytes, limit) }
	upgraded, partBytes, parts := "false", "0", "NULL"
	if t.first() {
		upgraded = "EXISTS (SELECT 1 FROM message WHERE session_id = m.session_id AND time_created = m.time_created)"
	}
	if t.has("session_part") {
		partBytes = "(SELECT coalesce(sum(octet_length(data)), 0) FROM session_part WHERE message_id = m.id)"
		parts = "(SELECT '[' || group_concat(data, ',' ORDER BY ordinal) || ']' FROM session_part WHERE message_id = m.id)"
	}
	return fmt.Sprintf(`SELECT id, seq, type, time_created, %s, octet_length(data), iif(%s, data, ''), %s, coalesce(iif(%s, %s, ''), '')
		FROM session_message m WHERE session_id = ?1 AND seq BETWEEN ?2 AND ?3 ORDER BY seq%s`,
		upgraded, within("octet_length(data)"), partBytes, within(partBytes), parts, onePage)
}

func scanV2Row(rows *sql.Rows) (r v2Row, err error) {
	var data, parts string
	var dataBytes, partBytes int64
	if err = rows.Scan(&r.id, &r.seq, &r.kind, &r.created, &r.upgraded, &dataBytes, &data, &partBytes, &parts); err != nil {
		return r, err
	}
	if jsonview.Valid(data) {
		r.data = jsonview.Loose(data)
		r.content = r.data.Get("content")
	} else {
		r.unread = dataBytes
	}
	if jsonview.Valid(parts) {
		r.content = jsonview.Loose(parts)
	} else {
		r.unread += partBytes
	}
	return r, nil
}

// secondVersion takes what is new in the tables of version 2.
func (w *walk) secondVersion(ctx context.Context, t tables) error {
	// As in version 1, the last message is fixed first.
	var last int64
	err := w.db.QueryRowContext(ctx, "SELECT coalesce(max(seq), -1) FROM session_message WHERE session_id = ?", w.about.ID).Scan(&last)
	if err != nil {
		return err
	}
	statement, err := w.db.PrepareContext(ctx, v2Messages(t))
	if err != nil {
		return err
	}
	defer statement.Close()
	page := func(from, to int64) ([]v2Row, bool, error) {
		if err := ctx.Err(); err != nil {
			return nil, false, err
		}
		return collect(func() (*sql.Rows, error) {
			return statement.QueryContext(context.WithoutCancel(ctx), w.about.ID, from, to)
		}, scanV2Row)
	}
	for i := 0; i < len(w.Pending); {
		pending := &w.Pending[i]
		found, _, err := page(pending.Seq, pending.Seq)
		if err != nil {
			return err
		}
		if len(found) == 0 || w.translate(pending, found[0]) { // it was undone, or is over
			w.Pending = slices.Delete(w.Pending, i, i+1)
		} else {
			i++
		}
	}
	for more := true; more; {
		var rows []v2Row
		if rows, more, err = page(w.Next, last); err != nil {
			return err
		}
		for _, r := range rows {
			// Without the old tables, only its time tells that a message was read from them.
			if !r.upgraded && (t.first() || r.created > w.Created) {
				if err := w.beginV2(ctx, r); err != nil {
					return err
				}
			}
			w.Next = r.seq + 1
		}
	}
	return nil
}

func (w *walk) beginV2(ctx context.Context, r v2Row) error {
	pending := pendingMessage{ID: r.id, Seq: r.seq}
	if r.created < w.about.Created {
		original, err := query(ctx, w.db, scanRow, originalV2Session, r.created)
		if err != nil {
			return err
		}
		if len(original) > 0 {
			pending.Author = original[0].id
		}
	}
	w.line.flushUntil(r.created)
	if !w.translate(&pending, r) {
		w.Pending = append(w.Pending[max(len(w.Pending)+1-maxOpen, 0):], pending)
	}
	return nil
}

// translate takes a message's new steps, and reports whether it can have no more.
func (w *walk) translate(pending *pendingMessage, r v2Row) (done bool) {
	t := newTranslation(pending, r.created, r.data, &w.line)
	done = t.take(r.kind, r.content)
	if done {
		t.unknown += r.unread
	}
	w.skip(t.unknown)
	return done
}
