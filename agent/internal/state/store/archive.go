package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/diagnostics"
)

// sourcesPerQuery is how many sources one statement names.
const sourcesPerQuery = 100

// Archive is the store as one cycle's scan reads it.
type Archive struct {
	ctx   context.Context
	store *Store
}

// Archive returns what [diagnostics.Resume] takes.
func (s *Store) Archive(ctx context.Context) Archive { return Archive{ctx, s} }

// Dormant implements [diagnostics.Archive].
func (a Archive) Dormant() (index *diagnostics.Dormant, err error) {
	err = sqldb.Each(a.ctx, a.store.db, `SELECT body FROM dormant`, nil, func(row *sql.Rows) error {
		var body string
		err := row.Scan(&body)
		index = diagnostics.DecodeDormant(body)
		return err
	})
	return index, wrap("read the index of dormant sources", err)
}

// Each implements [diagnostics.Archive].
func (a Archive) Each(awakeOnly bool, show func(diagnostics.Saved) error) error {
	query := `SELECT source, cursor, summary FROM sources`
	if awakeOnly {
		query = `SELECT source, cursor, summary FROM awake LEFT JOIN sources USING (source)`
	}
	return a.each(query, nil, show)
}

// Load implements [diagnostics.Archive].
func (a Archive) Load(source string) (diagnostics.Saved, error) {
	found := diagnostics.Saved{Source: source}
	err := a.each(`SELECT source, cursor, summary FROM sources WHERE source = $1`, []any{source}, func(saved diagnostics.Saved) error {
		found.Cursor, found.Summary = saved.Cursor, saved.Summary
		return nil
	})
	return found, err
}

func (a Archive) each(query string, args []any, show func(diagnostics.Saved) error) error {
	return wrap("read the cursors", sqldb.Each(a.ctx, a.store.db, query, args, func(row *sql.Rows) error {
		var saved diagnostics.Saved
		if err := row.Scan(&saved.Source, &saved.Cursor, &saved.Summary); err != nil {
			return err
		}
		return show(saved)
	}))
}

// putDormant stores the verdict's index, and lists as awake what it judged and left out of that.
func (w *writer) putDormant(verdict diagnostics.Verdict) {
	if verdict.Partial {
		for list, args := range lists(verdict.Judged) {
			w.exec(`INSERT OR IGNORE INTO awake SELECT source FROM sources WHERE source IN `+list, args...)
		}
		return
	}
	if verdict.Dormant == nil {
		w.exec(`DELETE FROM dormant`)
		return
	}
	if body := verdict.Dormant.Encode(); body != nil {
		w.exec(`INSERT OR REPLACE INTO dormant VALUES (1, $1)`, body)
	}
	missing := map[string]bool{}
	for _, source := range verdict.Judged {
		if !verdict.Dormant.Has(source) {
			missing[source] = true
		}
	}
	var overflow []string
	for _, source := range w.column(`SELECT source FROM awake`) {
		if !missing[source] {
			overflow = append(overflow, source)
		}
		delete(missing, source)
	}
	for list, args := range lists(overflow) {
		w.exec(`DELETE FROM awake WHERE source IN `+list, args...)
	}
	for source := range missing {
		w.exec(`INSERT INTO awake SELECT source FROM sources WHERE source = $1`, source)
	}
}

// lists yields the sources a few at a time, as a list of parameters and its arguments.
func lists(sources []string) func(yield func(string, []any) bool) {
	return func(yield func(string, []any) bool) {
		for some := range slices.Chunk(sources, sourcesPerQuery) {
			args := make([]any, len(some))
			for i, source := range some {
				args[i] = source
			}
			if !yield("(?"+strings.Repeat(",?", len(some)-1)+")", args) {
				return
			}
		}
	}
}
