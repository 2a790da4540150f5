package opencode

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

const (
	// A page ends at whichever of these comes first. Under a rollback journal, OpenCode cannot commit while it is read.
	pageRows = 32
	pageTime = 50 * time.Millisecond
	// A row over maxRowBytes loses its attachments and diffs, and its texts are cut to maxCutChars. If it is still too
	// large, or is over maxLoadBytes to begin with, or is not JSON, it becomes a record that the reader does not know.
	maxRowBytes  = 1 << 20
	maxLoadBytes = 32 << 20
	maxCutChars  = 32 << 10
	// maxLockedBytes takes the place of maxLoadBytes under a rollback journal, where OpenCode waits while a row is cut.
	maxLockedBytes = 4 << 20
	// stampedMessages is how many of a session's newest messages have their parts in its stamp. A part of an older one
	// is noticed when its message ends; stamping them all would read the largest table whole in each cycle.
	stampedMessages = 4
)

// boundedData selects a row's data within those limits.
var boundedData = func() string {
	var cuts strings.Builder
	for _, field := range []string{
		"text", "state.output", "state.error", "state.input.content", "state.input.oldString", "state.input.newString", "state.input.patchText",
	} {
		fmt.Fprintf(&cuts, ", '$.%[1]s', substr(data ->> '$.%[1]s', 1, %[2]d)", field, maxCutChars)
	}
	return fmt.Sprintf(`CASE WHEN octet_length(data) <= %[1]d THEN data
		WHEN octet_length(data) > iif((SELECT journal_mode FROM pragma_journal_mode) = 'delete', %[4]d, %[2]d) THEN ''
		WHEN NOT json_valid(data) THEN ''
		ELSE substr(CAST(json_replace(json_remove(data, '$.url', '$.system', '$.summary.diffs', '$.error.data.responseBody',
			'$.state.attachments', '$.state.metadata.output', '$.state.metadata.display', '$.state.metadata.diff',
			'$.state.metadata.filediff', '$.state.metadata.files', '$.state.metadata.diagnostics')%[3]s) AS BLOB), 1, %[1]d) END`,
		maxRowBytes, maxLoadBytes, cuts.String(), maxLockedBytes)
}()

// Each query for rows selects the same four columns. The limit is literal, since binding it makes SQLite compile again.
var (
	onePage      = fmt.Sprint(" LIMIT ", pageRows)
	selectRow    = "SELECT id, time_created, octet_length(data), " + boundedData
	messageByID  = selectRow + " FROM message WHERE id = ?"
	partByID     = selectRow + " FROM part WHERE id = ?"
	partsAfter   = selectRow + " FROM part WHERE message_id = ? AND id > ? ORDER BY id" + onePage
	messagesFrom = selectRow + ` FROM message WHERE session_id = ? AND (time_created, id) > (?, ?) AND (time_created, id) <= (?, ?)
		ORDER BY time_created, id` + onePage
)

const (
	newestMessage = "SELECT id, time_created, 0, '' FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 1"
	// A fork's copies keep their times, so the original has a message of the same instant.
	originalSession = `SELECT id, time_created, 0, '' FROM session s WHERE time_created <= ?1
		AND EXISTS (SELECT 1 FROM message WHERE session_id = s.id AND time_created = ?1) ORDER BY time_created, id LIMIT 1`
	// Worktrees share a project. The shortest folder of its first 200 sessions stands for the main checkout: to look at all
	// would take quadratic time.
	sessionByID = `SELECT coalesce(parent_id, ''), version, substr(directory, 1, 4096), substr(coalesce(title, ''), 1, 4096), time_created,
		coalesce((SELECT substr(directory, 1, 4096) FROM
			(SELECT directory, time_created FROM %[1]s WHERE project_id = s.project_id AND project_id <> 'global' ORDER BY rowid LIMIT 200)
			WHERE time_created <= s.time_created ORDER BY length(directory), directory LIMIT 1), '')
		FROM %[1]s s WHERE id = ?`
	// sessionsAfter takes two stamps of rows, the table of sessions, a further condition and the size of a page.
	sessionsAfter = `SELECT id, time_updated, %s, %s, octet_length(coalesce(title, '')) FROM %s s WHERE id > ? %s ORDER BY id LIMIT %d`
	// rowsStamp takes a query for the time_updated and the size of some rows.
	rowsStamp = `(SELECT json_array(max(time_updated), total(time_updated %% 1000000000), total(size)) FROM (%s))`
)

// sessionLists returns the queries that list, once each, the sessions that were updated since an instant or at any time.
func sessionLists(t tables, since time.Time) (lists []string) {
	of := func(table, condition string) string {
		return "SELECT time_updated, octet_length(data) AS size FROM " + table + " WHERE " + condition
	}
	list := func(table, condition, rows, otherRows string) {
		if !since.IsZero() {
			condition += fmt.Sprint(" AND time_updated >= ", since.UnixMilli())
		}
		lists = append(lists, fmt.Sprintf(sessionsAfter, fmt.Sprintf(rowsStamp, rows), fmt.Sprintf(rowsStamp, otherRows), table, condition, pageRows))
	}
	const own = "session_id = s.id"
	oldRows, notUpgraded := of("session_message", "false"), ""
	if t.first() {
		oldRows = of("message", own)
	}
	if t.second() { // a message's row is written whenever one of its parts is
		notUpgraded = "AND id NOT IN (SELECT id FROM session_v2)"
		list("session_v2", "", of("session_message", own), oldRows)
	}
	if t.first() {
		newest := fmt.Sprintf("message_id IN (SELECT id FROM message WHERE %s ORDER BY time_created DESC, id DESC LIMIT %d)", own, stampedMessages)
		list("session", notUpgraded, oldRows, of("part", newest))
	}
	return lists
}

// row is a message or a part. Its data is empty if it could not be read.
type row struct {
	id      string
	created int64
	data    jsonview.Value
	// unread is how many of its bytes are not in data.
	unread int64
}

// query is queryPage for a query of one row at most.
func query[T any](ctx context.Context, db *sql.DB, scan func(*sql.Rows) (T, error), text string, arguments ...any) ([]T, error) {
	found, _, err := queryPage(ctx, db, scan, text, arguments...)
	return found, err
}

// queryPage returns a whole page, so that no read stays open while records are folded, and whether more may follow.
func queryPage[T any](ctx context.Context, db *sql.DB, scan func(*sql.Rows) (T, error), text string, arguments ...any) ([]T, bool, error) {
	return collect(func() (*sql.Rows, error) { return db.QueryContext(ctx, text, arguments...) }, scan)
}

// rowsOf is queryPage for a prepared statement. It heeds ctx only between pages, which are short: watching it during one
// takes goroutines that cost a sixth of a scan.
func rowsOf(ctx context.Context, statement *sql.Stmt, arguments ...any) ([]row, bool, error) {
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	return collect(func() (*sql.Rows, error) { return statement.QueryContext(context.WithoutCancel(ctx), arguments...) }, scanRow)
}

func collect[T any](run func() (*sql.Rows, error), scan func(*sql.Rows) (T, error)) (page []T, more bool, err error) {
	start := time.Now()
	rows, err := run()
	if err != nil {
		return nil, false, err
	}
	defer rows.Close()
	for !more && rows.Next() {
		entry, err := scan(rows)
		if err != nil {
			return nil, false, err
		}
		page = append(page, entry)
		more = len(page) == pageRows || time.Since(start) > pageTime
	}
	return page, more, rows.Err()
}

func scanRow(rows *sql.Rows) (r row, err error) {
	var data string
	if err = rows.Scan(&r.id, &r.created, &r.unread, &data); err == nil && jsonview.Valid(data) {
		r.data, r.unread = jsonview.Loose(data), max(r.unread-int64(len(data)), 0)
	}
	return r, err
}

func scanAbout(rows *sql.Rows) (a about, err error) {
	err = rows.Scan(&a.Parent, &a.Version, &a.Folder, &a.Title, &a.Created, &a.Repository)
	return a, err
}

func scanStored(rows *sql.Rows) (s transcript.Stored, err error) {
	var updated, title int64
	var messages, parts string
	err = rows.Scan(&s.ID, &updated, &messages, &parts, &title)
	s.Updated = time.UnixMilli(max(updated, jsonview.Loose(messages).Get("0").Int(), jsonview.Loose(parts).Get("0").Int())).UTC()
	s.Stamp = fmt.Sprint(updated, title, messages, parts)
	return s, err
}

func eachSession(ctx context.Context, db *sql.DB, since time.Time, show func(transcript.Stored)) error {
	all, err := tablesOf(ctx, db)
	if err != nil {
		return err
	}
	for _, list := range sessionLists(all, since) {
		if err := eachListed(ctx, db, list, show); err != nil {
			return err
		}
	}
	return nil
}

func eachListed(ctx context.Context, db *sql.DB, list string, show func(transcript.Stored)) error {
	// Compiling the query for each page, or again for its bound limits, would be a third of the work.
	statement, err := db.PrepareContext(ctx, list)
	if err != nil {
		return fmt.Errorf("list OpenCode's sessions: %w", err)
	}
	defer statement.Close()
	for after := ""; ctx.Err() == nil; {
		page, more, err := collect(func() (*sql.Rows, error) { return statement.QueryContext(context.WithoutCancel(ctx), after) }, scanStored)
		if err != nil {
			return fmt.Errorf("list OpenCode's sessions: %w", err)
		}
		for _, stored := range page {
			show(stored)
			after = stored.ID
		}
		if !more {
			return nil
		}
	}
	return ctx.Err()
}
