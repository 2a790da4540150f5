package polypilot

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/foreigndb"
)

// pageBytes ends a page of messages, which is held in memory so that the database is free while they are used.
const pageBytes = 4 << 20

// Message is a row of a chat. Its text is raw, and its time is by the database's clock.
type Message struct {
	// Type is User, Assistant, Reasoning, ToolCall or the like.
	Type, Content, Tool, Input string
	Time                       time.Time

	order, id int64
}

// EachMessage shows, in order, all that the database at path holds of one session.
func EachMessage(ctx context.Context, path, sessionID string, show func(Message) error) error {
	db, err := foreigndb.Open(path)
	if err != nil {
		return err
	}
	defer db.Close()
	for last := (Message{order: math.MinInt64}); ; {
		page, err := messagesAfter(ctx, db, sessionID, last)
		if err != nil {
			return fmt.Errorf("read %s: %w", path, err)
		}
		if len(page) == 0 {
			return nil
		}
		for _, last = range page {
			if err := show(last); err != nil {
				return err
			}
		}
	}
}

func messagesAfter(ctx context.Context, db *sql.DB, sessionID string, last Message) (page []Message, err error) {
	rows, err := db.QueryContext(ctx, `
		SELECT coalesce(OrderIndex, 0), Id, coalesce(MessageType, ''), coalesce(Content, ''), coalesce(ToolName, ''),
			coalesce(ToolInput, ''), coalesce(CAST(Timestamp AS INTEGER), 0)
		FROM ChatMessageEntity WHERE SessionId = ? AND (coalesce(OrderIndex, 0), Id) > (?, ?) ORDER BY OrderIndex, Id LIMIT ?`,
		sessionID, last.order, last.id, pageRows)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for start, size := time.Now(), 0; size < pageBytes && rows.Next(); {
		var m Message
		var ticks int64
		if err := rows.Scan(&m.order, &m.id, &m.Type, &m.Content, &m.Tool, &m.Input, &ticks); err != nil {
			return nil, err
		}
		m.Time = timeOf(ticks)
		page = append(page, m)
		size += len(m.Content) + len(m.Input)
		if time.Since(start) > pageTime {
			break
		}
	}
	return page, rows.Err()
}
