package store

import (
	"database/sql"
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
}

// putConditions records those that hold, and ends the others where the verdict can show their absence.
func (w *writer) putConditions(verdict diagnostics.Verdict, now time.Time, quiet time.Duration) {
	holding := byPair(verdict.Conditions)
	for at, was := range w.liveConditions(verdict.Dormant) {
		switch found, holds := holding[at]; {
		case holds:
			w.hold(at, was, found, now)
			delete(holding, at)
		case all(was.Basis, verdict.Settled) && !stands(was.Basis, verdict.Dormant), !all(was.Basis, verdict.Covered) && now.Sub(was.checkedAt) >= quiet:
			w.exec(`UPDATE conditions SET live = false, checked_at = $3 WHERE finding = $1 AND source = $2`, at.id, at.source, now.UnixMilli())
			w.flag(at.id, at.source)
		case all(was.Basis, verdict.Covered):
			w.touch(at, was, now)
		}
	}
	for at, found := range holding {
		w.hold(at, w.conditions(`finding = $1 AND source = $2`, at.id, at.source)[at], found, now)
	}
}

// stands reports whether nothing that a condition rests on was judged.
func stands(basis []string, dormant *diagnostics.Dormant) bool {
	return !slices.ContainsFunc(basis, func(source string) bool { return !dormant.Stands(source) })
}

// liveConditions does not decode the finding of one that stands, since no verdict can hold it.
func (w *writer) liveConditions(dormant *diagnostics.Dormant) map[pair]condition {
	return w.conditionsBut(func(basis []string) bool { return stands(basis, dormant) }, `live`)
}

// hold records a condition that is true now. One that had ended carries its count and its start on.
func (w *writer) hold(at pair, was condition, found finding.Condition, now time.Time) {
	earlier := was.earlier
	if !was.live {
		earlier = was.Count
	}
	found.Count += earlier
	if earlier > 0 && was.FirstSeen.Before(found.FirstSeen) {
		found.FirstSeen = was.FirstSeen
	}
	body := w.encode(found.Numbered())
	if was.live && body == w.encode(was.Numbered()) && slices.Equal(was.Basis, found.Basis) {
		w.touch(at, was, now)
		return
	}
	w.exec(`INSERT OR REPLACE INTO conditions VALUES ($1, $2, $3, true, $4, $5, $6)`,
		at.id, at.source, joinBasis(found.Basis...), earlier, now.UnixMilli(), body)
	w.flag(at.id, at.source)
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
	w.each(`SELECT finding, source, basis, live, earlier, checked_at, body FROM conditions WHERE `+where, args, func(row *sql.Rows) error {
		var (
			at          pair
			c           condition
			basis, body string
			checkedAt   int64
		)
		err := row.Scan(&at.id, &at.source, &basis, &c.live, &c.earlier, &checkedAt, &body)
		c.Basis, c.checkedAt = strings.Split(strings.Trim(basis, "\x00"), "\x00"), time.UnixMilli(checkedAt)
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

// joinBasis is not JSON, which would change a path that is not UTF-8. The form for one source is found in the form
// for any list that holds it.
func joinBasis(sources ...string) []byte {
	return []byte("\x00" + strings.Join(sources, "\x00") + "\x00")
}

func all(sources []string, in map[string]bool) bool {
	return !slices.ContainsFunc(sources, func(source string) bool { return !in[source] })
}
