package opencode

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// knownTables lists every table that the migrations of 1.19.5 and 2.2.5 make. Those that are not read hold no
// conversation, or only a copy or a queue of it.
var knownTables = strings.Fields(`
	session message part session_v2 session_message session_part
	__drizzle_migrations account account_state blob blob_ref control_account credential data_migration event
	event_sequence instruction_blob instruction_entry instruction_state job kv migration permission project
	project_directory schedule session_context_epoch session_entry session_inbox session_input session_pending
	session_share todo workspace worktree`)

// maxTables bounds the tables that are looked at.
const maxTables = 200

// tables holds the names of a database's tables.
type tables []string

func tablesOf(ctx context.Context, db *sql.DB) (tables, error) {
	var names string
	err := db.QueryRowContext(ctx, `SELECT coalesce(group_concat(name, char(10)), '') FROM
		(SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name LIMIT ?)`, maxTables).Scan(&names)
	if err != nil {
		return nil, fmt.Errorf("list the tables: %w", err)
	}
	return strings.FieldsFunc(names, func(c rune) bool { return c == '\n' }), nil
}

func (t tables) has(name string) bool { return slices.Contains(t, name) }

// second reports whether version 2 has used the file. Version 1.19 has a session_message too, which it leaves empty.
func (t tables) second() bool { return t.has("session_v2") }

// first reports whether the tables of version 1 are to be read. A file with neither's fails on them.
func (t tables) first() bool { return t.has("session") && t.has("message") || !t.second() }

// unreadTables returns the tables that have rows and are not understood.
func unreadTables(ctx context.Context, db *sql.DB) (unread []string, err error) {
	all, err := tablesOf(ctx, db)
	if err != nil {
		return nil, err
	}
	for _, name := range all {
		rows := `SELECT 1 FROM "` + strings.ReplaceAll(name, `"`, `""`) + `"`
		if name == "session_message" && !all.second() { // previews of version 2 kept their messages beside the old sessions
			rows += " m WHERE type = 'user' AND NOT EXISTS (SELECT 1 FROM message WHERE session_id = m.session_id)"
		} else if slices.Contains(knownTables, name) {
			continue
		}
		filled := false
		err := db.QueryRowContext(ctx, "SELECT EXISTS ("+rows+")").Scan(&filled)
		if filled || err != nil { // such as a virtual table whose module is missing
			unread = append(unread, name)
		}
	}
	return unread, ctx.Err()
}
