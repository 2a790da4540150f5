package store

import (
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// checkGrain is how far behind a condition's time of last check may fall, so that most cycles need not write it.
const checkGrain = time.Hour

// pair names one finding in one source.
type pair struct{ id, source string }

// condition is a row of the conditions table.
type condition struct {
	finding.Condition
	live      bool
	earlier   int64
	checkedAt time.Time
	unseen    string
}

// The values of the column unseen, beside "". A condition may come and go many times between cycles, and how many of
// those are noticed depends on when file events come. So its count grows only by the returns that cycles see.
const (
	// unseenRun says that its last run began between cycles, and that no cycle has found it true since.
	unseenRun = "run"
	// unseenEnd says that the last cycle found it true, and that it has ended since.
	unseenEnd = "end"
)

// putConditions records those that hold, and ends the others where the verdict can show their absence.
func (w *writer) putConditions(verdict diagnostics.Verdict, now time.Time, quiet time.Duration) {
	holding := byPair(verdict.Conditions)
	for at, was := range w.liveConditions(verdict) {
		switch found, holds := holding[at]; {
		case holds:
			w.hold(at, was, found, now, verdict.Partial)
			delete(holding, at)
		case !verdict.Decides(was.Kind):
		case all(was.Basis, verdict.Settled) && !stands(was.Basis, verdict.Dormant),
			!verdict.Partial && !all(was.Basis, verdict.Covered) && now.Sub(was.checkedAt) >= quiet:
			w.end(at, was, now, verdict.Partial)
		case all(was.Basis, verdict.Covered):
			w.touch(at, was, now)
		}
	}
	for at, found := range holding {
		w.hold(at, w.conditions(`finding = $1 AND source = $2`, at.id, at.source)[at], found, now, verdict.Partial)
	}
	if !verdict.Partial {
		w.exec(`UPDATE conditions SET unseen = '' WHERE unseen <> '' AND unseen = $1`, unseenEnd)
	}
}

// end records that a condition is no longer true.
func (w *writer) end(at pair, was condition, now time.Time, betweenCycles bool) {
	switch {
	case was.unseen == unseenRun && was.earlier > 0:
		was.Count, was.unseen = was.earlier, ""
		w.exec(`UPDATE conditions SET body = $3 WHERE finding = $1 AND source = $2`, at.id, at.source, w.encode(was.Numbered()))
	case was.unseen == "" && betweenCycles:
		was.unseen = unseenEnd
	}
	w.exec(`UPDATE conditions SET live = false, checked_at = $3, unseen = $4 WHERE finding = $1 AND source = $2`,
		at.id, at.source, now.UnixMilli(), was.unseen)
	w.flag(at.id, at.source)
	w.dropUnseen(at.id)
}

// dropUnseen deletes a finding's runs that began and ended between cycles. It spares one that is all there is of the
// finding, since a person may have been told of that and want to look it up. Left to itself, SQLite would go
// through all the finding's sources, for each one that changes.
func (w *writer) dropUnseen(id string) {
	const over = `finding = $1 AND NOT live AND unseen = $2`
	const drop = ` FROM conditions INDEXED BY unseen_conditions WHERE unseen <> '' AND ` + over + `
		AND EXISTS (SELECT 1 FROM conditions WHERE finding = $1 AND NOT (` + over + `))`
	w.exec(`INSERT OR IGNORE INTO dirty SELECT finding, source`+drop, id, unseenRun)
	w.exec(`DELETE`+drop, id, unseenRun)
}

// forgetConditions deletes those that rest on any of some sources. It reads the whole table, so gather the sources first.
func (w *writer) forgetConditions(sources map[string]bool) {
	if len(sources) == 0 {
		return
	}
	var resting []pair
	w.each(`SELECT finding, source, basis FROM conditions`, nil, func(row *sql.Rows) error {
		var at pair
		var basis string
		err := row.Scan(&at.id, &at.source, &basis)
		if slices.ContainsFunc(splitBasis(basis), func(source string) bool { return sources[source] }) {
			resting = append(resting, at)
		}
		return err
	})
	for _, at := range resting {
		w.flag(at.id, at.source)
		w.exec(`DELETE FROM conditions WHERE finding = $1 AND source = $2`, at.id, at.source)
	}
}

// stands reports whether nothing that a condition rests on was judged.
func stands(basis []string, dormant *diagnostics.Dormant) bool {
	return !slices.ContainsFunc(basis, func(source string) bool { return !dormant.Stands(source) })
}

// liveConditions returns those that a verdict may hold or end. It does not decode the finding of one that stands.
func (w *writer) liveConditions(verdict diagnostics.Verdict) map[pair]condition {
	if !verdict.Partial {
		return w.conditionsBut(func(basis []string) bool { return stands(basis, verdict.Dormant) }, `live`)
	}
	found := map[pair]condition{}
	for list, args := range lists(verdict.Judged) {
		maps.Copy(found, w.conditions(`live AND source IN `+list, args...))
	}
	return found
}

// hold records a condition that is true now. One that cycles saw begin and end carries its count and its start on.
func (w *writer) hold(at pair, was condition, found finding.Condition, now time.Time, betweenCycles bool) {
	earlier, unseen := was.earlier, ""
	returns := !was.live && was.unseen == ""
	if returns {
		earlier = was.Count
	}
	if betweenCycles && (returns || was.unseen == unseenRun) {
		unseen = unseenRun
	}
	found.Count += earlier
	if earlier > 0 && was.FirstSeen.Before(found.FirstSeen) {
		found.FirstSeen = was.FirstSeen
	}
	body := w.encode(found.Numbered())
	if was.live && was.unseen == unseen && body == w.encode(was.Numbered()) && slices.Equal(was.Basis, found.Basis) {
		w.touch(at, was, now)
		return
	}
	w.exec(`INSERT OR REPLACE INTO conditions VALUES ($1, $2, $3, true, $4, $5, $6, $7)`,
		at.id, at.source, joinBasis(found.Basis...), earlier, now.UnixMilli(), body, unseen)
	w.flag(at.id, at.source)
	if !was.live {
		w.dropUnseen(at.id)
	}
}

// touch notes that a condition's basis was looked at.
func (w *writer) touch(at pair, was condition, now time.Time) {
	if now.Sub(was.checkedAt).Abs() >= checkGrain {
		w.exec(`UPDATE conditions SET checked_at = $3 WHERE finding = $1 AND source = $2`, at.id, at.source, now.UnixMilli())
	}
}

func (w *writer) conditions(where string, args ...any) map[pair]condition {
	return w.conditionsBut(func([]string) bool { return false }, where, args...)
}

func (w *writer) conditionsBut(bare func(basis []string) bool, where string, args ...any) map[pair]condition {
	found := map[pair]condition{}
	w.each(`SELECT finding, source, basis, live, earlier, checked_at, unseen, body FROM conditions WHERE `+where, args, func(row *sql.Rows) error {
		var (
			at          pair
			c           condition
			basis, body string
			checkedAt   int64
		)
		err := row.Scan(&at.id, &at.source, &basis, &c.live, &c.earlier, &checkedAt, &c.unseen, &body)
		c.Basis, c.checkedAt = splitBasis(basis), time.UnixMilli(checkedAt)
		if err == nil && !bare(c.Basis) {
			err = decoded{w.redactor, &c.Finding}.Scan(body)
		}
		found[at] = c
		return err
	})
	return found
}

// byPair merges the conditions that are counted under the same finding and source.
func byPair(conditions []finding.Condition) map[pair]finding.Condition {
	merged := map[pair]finding.Condition{}
	for _, c := range conditions {
		at := pair{c.ID, c.Basis[0]}
		sum := merged[at]
		sum.Merge(storable(c.Finding))
		for _, source := range c.Basis {
			if !slices.Contains(sum.Basis, source) {
				sum.Basis = append(sum.Basis, source)
			}
		}
		merged[at] = sum
	}
	return merged
}

// joinBasis is not JSON, which would change a path that is not UTF-8.
func joinBasis(sources ...string) []byte {
	return []byte("\x00" + strings.Join(sources, "\x00") + "\x00")
}

func splitBasis(basis string) []string { return strings.Split(strings.Trim(basis, "\x00"), "\x00") }

func all(sources []string, in map[string]bool) bool {
	return !slices.ContainsFunc(sources, func(source string) bool { return !in[source] })
}
