package opencode

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
)

const (
	// maxOpen bounds the unfinished messages that are looked at again. Killed rounds stay unfinished for ever, so the
	// oldest makes room.
	maxOpen = 8
	// maxWaiting bounds the unfinished parts of one message, in the same way.
	maxWaiting = 64
)

// cursor says which steps of a session have been yielded.
type cursor struct {
	// About is a checksum of the last record about the session itself.
	About uint32 `json:"about"`
	// Created and Message name the newest message that has begun. Row ids would not do: an undo frees them for reuse.
	Created int64         `json:"created,omitempty"`
	Message string        `json:"message,omitempty"`
	Open    []openMessage `json:"open,omitempty"`
	// Next is the first seq of version 2 that has not been seen, and Pending its messages that may still yield steps.
	Next    int64            `json:"next,omitempty"`
	Pending []pendingMessage `json:"pending,omitempty"`
}

// openMessage is a message that may still yield steps.
type openMessage struct {
	ID     string `json:"id"`
	Author string `json:"author,omitempty"`
	// Part is the newest part that was seen. Waiting are those up to it that are unfinished.
	Part    string        `json:"part,omitempty"`
	Waiting []waitingPart `json:"waiting,omitempty"`
}

type waitingPart struct {
	ID    string `json:"id"`
	Taken stage  `json:"taken,omitempty"`
}

// walk is one reading of a session. Its cursor always covers exactly what was put on the timeline.
type walk struct {
	cursor
	db *sql.DB
	// parts and messages are partsAfter and messagesFrom, which run too often to be compiled each time.
	parts, messages *sql.Stmt
	about           about
	line            timeline
	skip            func(bytes int64)
	// newest is the last message that this reading takes in.
	newest row
}

func databaseRecords(ctx context.Context, db *sql.DB, id string, saved json.RawMessage, yield func(record string), skip func(bytes int64)) (json.RawMessage, error) {
	w := walk{db: db, skip: skip, line: timeline{yield: func(record string, _ int) { yield(record) }}}
	if len(saved) > 0 {
		if err := json.Unmarshal(saved, &w.cursor); err != nil {
			return saved, fmt.Errorf("decode the cursor of an OpenCode session: %w", err)
		}
	}
	err := w.session(ctx, id)
	if err != nil {
		err = fmt.Errorf("read an OpenCode session: %w", err)
	}
	w.line.flush()
	next, encodeErr := json.Marshal(w.cursor)
	return next, errors.Join(err, encodeErr)
}

func (w *walk) session(ctx context.Context, id string) error {
	all, err := tablesOf(ctx, w.db)
	if err != nil {
		return err
	}
	var found []about
	for _, table := range []string{"session_v2", "session"} {
		if len(found) == 0 && err == nil && all.has(table) {
			found, err = query(ctx, w.db, scanAbout, fmt.Sprintf(sessionByID, table), id)
		}
	}
	if len(found) == 0 || err != nil {
		return err
	}
	w.about = found[0]
	w.about.ID = id
	record := w.about.record()
	if sum := crc32.ChecksumIEEE([]byte(record)); sum != w.About {
		w.About = sum
		w.line.add(step{record: record})
	}
	if all.first() {
		err = w.firstVersion(ctx, id)
	}
	if all.second() && err == nil {
		err = w.secondVersion(ctx, all)
	}
	return err
}

// firstVersion takes what is new in the tables of version 1.
func (w *walk) firstVersion(ctx context.Context, id string) error {
	// No transaction spans these queries. With the last message fixed first, all that came before it is sure to be
	// seen, so a round that ends meanwhile cannot look as if the next had overtaken it.
	newest, err := query(ctx, w.db, scanRow, newestMessage, id)
	if len(newest) == 0 || err != nil {
		return err
	}
	w.newest = newest[0]
	if w.parts, err = w.db.PrepareContext(ctx, partsAfter); err != nil {
		return err
	}
	defer w.parts.Close()
	if w.messages, err = w.db.PrepareContext(ctx, messagesFrom); err != nil {
		return err
	}
	defer w.messages.Close()
	if err := w.revisit(ctx); err != nil {
		return err
	}
	return w.advance(ctx)
}

// revisit takes what the open messages have gained.
func (w *walk) revisit(ctx context.Context) error {
	for i := 0; i < len(w.Open); {
		found, err := query(ctx, w.db, scanRow, messageByID, w.Open[i].ID)
		if err != nil {
			return err
		}
		done := len(found) == 0 // undone
		if !done {
			if done, err = w.follow(ctx, &w.Open[i], newMessage(found[0].id, found[0].created, found[0].data)); err != nil {
				return err
			}
		}
		if done {
			w.Open = slices.Delete(w.Open, i, i+1)
		} else {
			i++
		}
	}
	return nil
}

// advance takes the new messages.
func (w *walk) advance(ctx context.Context) error {
	for {
		page, more, err := rowsOf(ctx, w.messages, w.about.ID, w.Created, w.Message, w.newest.created, w.newest.id)
		if err != nil {
			return err
		}
		for _, r := range page {
			if err := w.begin(ctx, r); err != nil {
				return err
			}
		}
		if !more {
			return nil
		}
	}
}

func (w *walk) begin(ctx context.Context, r row) error {
	m := newMessage(r.id, r.created, r.data)
	if m.created < w.about.Created {
		original, err := query(ctx, w.db, scanRow, originalSession, m.created)
		if err != nil {
			return err
		}
		if len(original) > 0 {
			m.author = original[0].id
		}
	}
	w.line.flushUntil(m.created)
	w.line.add(m.begin())
	w.skip(r.unread)
	w.Created, w.Message = m.created, m.id
	open := openMessage{ID: m.id, Author: m.author}
	done, err := w.follow(ctx, &open, m)
	if !done {
		w.Open = append(w.Open[max(len(w.Open)+1-maxOpen, 0):], open)
	}
	return err
}

// follow takes a message's new steps, and reports whether it can have no more. A prompt's parts are written one by
// one after its row, so it is whole only once another message follows.
func (w *walk) follow(ctx context.Context, open *openMessage, m *message) (done bool, err error) {
	m.author = open.Author
	for _, waiting := range slices.Clone(open.Waiting) {
		found, err := query(ctx, w.db, scanRow, partByID, waiting.ID)
		if err != nil {
			return false, err
		}
		open.Waiting = slices.DeleteFunc(open.Waiting, func(other waitingPart) bool { return other.ID == waiting.ID })
		if len(found) > 0 {
			w.take(open, m, found[0], waiting.Taken)
		}
	}
	for more := true; more; {
		page, full, err := rowsOf(ctx, w.parts, m.id, open.Part)
		if more = full; err != nil {
			return false, err
		}
		for _, part := range page {
			open.Part = part.id
			w.take(open, m, part, unseen)
		}
	}
	w.line.add(m.end()...)
	return m.completed > 0 || !m.assistant && m.id != w.newest.id, nil
}

func (w *walk) take(open *openMessage, m *message, part row, taken stage) {
	steps, taken := m.part(part.data, part.created, taken)
	w.line.add(steps...)
	if taken == finished {
		w.skip(part.unread + unknownBytes(part.data, partTypes))
	} else {
		open.Waiting = append(open.Waiting[max(len(open.Waiting)+1-maxWaiting, 0):], waitingPart{ID: part.id, Taken: taken})
	}
}
