package polypilot

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/foreigndb"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// The app drops a message that it cannot commit within a second, so a page ends at whichever limit comes first.
	pageRows = 500
	pageTime = 50 * time.Millisecond
	// maxChats bounds the sessions summarised. Those written last stay.
	maxChats = 500

	ticksPerSecond = 10_000_000
	unixEpochTicks = 621_355_968_000_000_000
	// maxYear is the last year that is taken for a real date.
	maxYear = 2399
)

// History summarises chat_history.db. It holds no message text.
type History struct {
	Path  redact.Text      `json:"path"`
	Chats map[string]*chat `json:"chats"`
	// Partial says that older sessions were left out, so that a session's absence proves nothing.
	Partial bool `json:"partial,omitempty"`
}

// chat is one session's rows. Its times are by the database's clock, which is local time in older builds.
type chat struct {
	Rows    int64     `json:"rows"`
	LastID  int64     `json:"last_id"`
	LastRow time.Time `json:"last_row"`
	// Turns are the newest, in the order of their rows.
	Turns []turn `json:"turns"`
}

// ReadHistory reads the times of every session's messages. The app deletes and reinserts rows, so there is no cursor.
func ReadHistory(ctx context.Context, env *fold.Env, path string) (History, error) {
	db, err := foreigndb.Open(path)
	if err != nil {
		return History{}, err
	}
	defer db.Close()
	history := History{Path: env.Redactor.Text(path), Chats: map[string]*chat{}}
	if err := history.read(ctx, db); err != nil {
		return History{}, fmt.Errorf("read %s: %w; if this lasts, check the file with sqlite3's PRAGMA integrity_check", path, err)
	}
	return history, nil
}

func (h *History) read(ctx context.Context, db *sql.DB) error {
	// The app creates the file before its table.
	var objects int
	if err := db.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_master`).Scan(&objects); err != nil || objects == 0 {
		return err
	}
	for after := int64(math.MinInt64); ; {
		last, err := h.page(ctx, db, after)
		if err != nil || last == after {
			return err
		}
		after = last
		h.trim()
	}
}

// page reads some rows after an id in one short transaction, and returns the last id that it read.
func (h *History) page(ctx context.Context, db *sql.DB, after int64) (int64, error) {
	rows, err := db.QueryContext(ctx, `
		SELECT Id, coalesce(substr(SessionId, 1, 65), ''), coalesce(substr(MessageType, 1, 16), ''),
			coalesce(CAST(Timestamp AS INTEGER), 0)
		FROM ChatMessageEntity WHERE Id > ? ORDER BY Id LIMIT ?`, after, pageRows)
	if err != nil {
		return after, err
	}
	defer rows.Close()
	for start := time.Now(); rows.Next(); {
		var sessionID, kind string
		var ticks int64
		if err := rows.Scan(&after, &sessionID, &kind, &ticks); err != nil {
			return after, err
		}
		h.add(after, sessionID, kind, ticks)
		if time.Since(start) > pageTime {
			break
		}
	}
	return after, rows.Err()
}

func (h *History) add(id int64, sessionID, kind string, ticks int64) {
	at := timeOf(ticks)
	if at.IsZero() {
		return
	}
	c := h.Chats[sessionID]
	if c == nil {
		if !idShape.MatchString(sessionID) {
			return
		}
		c = &chat{}
		h.Chats[sessionID] = c
	}
	c.Rows++
	c.LastID, c.LastRow = id, at
	switch {
	case kind == "User":
		c.Turns = bounded.Append(c.Turns, turn{Sent: at}, maxTurns)
	case kind == "Assistant" && len(c.Turns) > 0:
		c.Turns[len(c.Turns)-1].Answered = at
	}
}

// timeOf reads .NET ticks. It returns zero for what is no real date.
func timeOf(ticks int64) time.Time {
	at := time.Unix((ticks-unixEpochTicks)/ticksPerSecond, ticks%ticksPerSecond*100).UTC()
	if ticks <= unixEpochTicks || at.Year() > maxYear {
		return time.Time{}
	}
	return at
}

func (h *History) trim() {
	if len(h.Chats) <= maxChats {
		return
	}
	ids := slices.SortedFunc(maps.Keys(h.Chats), func(a, b string) int { return cmp.Compare(h.Chats[b].LastID, h.Chats[a].LastID) })
	for _, id := range ids[maxChats:] {
		delete(h.Chats, id)
	}
	h.Partial = true
}
