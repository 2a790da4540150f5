package store

import (
	"database/sql"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// wildcard stands for a varying part in a log template.
const wildcard = "<*>"

// target is the finding that an id stands for. Its title is zero unless the id is an alias.
type target struct {
	id    string
	title redact.Text
}

func (w *writer) follow(id string) target {
	to := target{id: id}
	w.each(`SELECT finding, title FROM aliases WHERE alias = $1`, []any{id},
		func(row *sql.Rows) error { return row.Scan(&to.id, decoded{w.redactor, &to.title}) })
	return to
}

func (t target) width() int { return strings.Count(t.title.String(), wildcard) }

// rename joins two findings. It follows both ids first, so a repeated rename, or one that would close a cycle, does nothing.
func (w *writer) rename(source string, r finding.Rename) {
	from, to := w.follow(r.From), w.follow(r.To)
	if from.id == to.id || r.Regrouped != nil && !w.mayRegroup(r) {
		return
	}
	if to.id == r.To {
		to.title = r.Title
	}
	if from.id != r.From && from.width() >= to.width() { // another log has already widened it as far
		from, to = to, from
	}
	moving := finding.Rename{From: from.id, To: to.id, Title: to.title}
	if from.id == r.From {
		moving.Words = r.Words
	}
	w.moveTallies(moving)
	w.exec(`UPDATE OR REPLACE retired SET finding = $2 WHERE finding = $1`, from.id, to.id)
	w.exec(`UPDATE OR REPLACE dirty SET finding = $2 WHERE finding = $1`, from.id, to.id)

	title := w.encode(to.title)
	w.exec(`UPDATE aliases SET finding = $2, title = $3 WHERE finding = $1`, from.id, to.id, title)
	w.exec(`INSERT INTO aliases VALUES ($1, $2, $3, false, NULL)`, from.id, to.id, title)
	w.flag(to.id, source)
}

func (w *writer) moveTallies(r finding.Rename) {
	moved := w.tallies(`finding = $1`, r.From)
	w.exec(`DELETE FROM tallies WHERE finding = $1`, r.From)
	for _, t := range moved {
		t.Finding = r.Apply(t.Finding)
		if t.key == "" {
			w.add(t.source, t.Finding)
		} else {
			w.put(t.source, t.key, t.Finding)
		}
	}
}

// absorbed returns the aliases of a finding that the ledger has yet to hear of.
func (w *writer) absorbed(id string) (aliases []string) {
	return w.column(`SELECT alias FROM aliases WHERE finding = $1 AND NOT told ORDER BY rowid`, id)
}

// pruneAliases keeps a finding's newest aliases for as long as it is kept, and until cutoff after that.
func (w *writer) pruneAliases(now, cutoff int64) {
	const counted = `EXISTS (SELECT 1 FROM tallies WHERE tallies.finding = aliases.finding)`
	w.exec(`UPDATE aliases SET orphaned = iif(orphaned IS NULL, $1, NULL) WHERE (orphaned IS NULL) <> `+counted, now)
	w.exec(`DELETE FROM aliases WHERE told AND (orphaned <= $1 OR rowid IN (
		SELECT id FROM (SELECT rowid AS id, row_number() OVER (PARTITION BY finding ORDER BY rowid DESC) AS n FROM aliases) WHERE n > $2))`,
		cutoff, ledger.MaxAliases)
}
