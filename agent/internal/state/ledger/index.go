package ledger

// A finding is indexed if it is made only of events, is in no session, and shows in few sources. Its row then repeats
// its kind, its last occurrence and its sources, which is enough to count, select and order it without decoding anything.
// A fleet's findings are never indexed, since selectors need the host and path of each source total.

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// maxIndexedSources bounds the source totals of an indexed finding.
	maxIndexedSources = 64
	// UnknownKind is stored for a fleet's findings, and for one that has no readable source total.
	UnknownKind finding.Kind = "unknown"
)

// SourceList is the ids of an indexed finding's sources, sorted and joined with spaces.
type SourceList string

// NotIndexed is the source list of every finding that is not indexed.
const NotIndexed SourceList = ""

// Totals returns a source total for each source in the list, with only its Source set.
func (list SourceList) Totals() []SourceTotal {
	var totals []SourceTotal
	for id := range strings.FieldsSeq(string(list)) {
		totals = append(totals, SourceTotal{Source: SourceID(id)})
	}
	return totals
}

// Group is the indexed columns that findings are counted by.
type Group struct {
	report.Class
	Sources SourceList
}

// Row is all the indexed columns of one finding. Rows share their Group, so it must not be changed.
type Row struct {
	*Group
	ID       string
	LastSeen time.Time
	Count    int64
	// Urgency is no column, and is 0 until the finding has been decoded.
	Urgency float64
}

// Compare orders rows worst first: by [Rank], then the most severe, the most urgent and the latest.
func (r Row) Compare(other Row) int {
	order := cmp.Or(cmp.Compare(Rank(r.Class), Rank(other.Class)), cmp.Compare(other.Severity, r.Severity),
		cmp.Compare(other.Urgency, r.Urgency), other.LastSeen.Compare(r.LastSeen))
	if order != 0 {
		return order
	}
	return strings.Compare(r.ID, other.ID)
}

// Ranks is the number of different results of [Rank].
const Ranks = 4

// Rank is 0 for current findings, 1 for history, 2 for muted ones and 3 for resolved ones.
func Rank(c report.Class) int {
	switch {
	case c.Status == report.Resolved:
		return 3
	case c.Status == report.Muted:
		return 2
	case c.History:
		return 1
	}
	return 0
}

// IndexFilter chooses findings by the columns of their own rows.
type IndexFilter struct {
	// Closed also takes the resolved ones.
	Closed bool
	// SeenSince leaves out the indexed findings that last occurred before it.
	SeenSince time.Time
	// ChangedSince leaves out the findings whose status last changed before it.
	ChangedSince time.Time
}

// where returns the filter as an SQL condition and its three arguments.
func (f IndexFilter) where() (string, []any) {
	leftOut := report.Resolved
	if f.Closed {
		leftOut = ""
	}
	return `mark <> $1 AND marked_at >= $2 AND (seen_in = '' OR last_seen >= $3)`, []any{leftOut, f.ChangedSince.UnixMilli(), f.SeenSince.UnixMicro()}
}

// Groups counts the indexed findings, with their status as of now. It applies no mutes.
func (l *Ledger) Groups(ctx context.Context, now time.Time, filter IndexFilter) (map[Group]int, error) {
	where, args := filter.where()
	counts := map[Group]int{}
	return counts, sqldb.Read(ctx, l.DB, "count findings", `
		SELECT seen_in, kind, severity, mark, marked_at, count(*) FROM findings WHERE seen_in > '' AND `+where+`
		GROUP BY seen_in, kind, severity, mark, marked_at`, args, func(rows *sql.Rows) error {
		var (
			g      Group
			stored Lifecycle
			n      int
		)
		err := rows.Scan(&g.Sources, &g.Kind, &g.Severity, &stored.status, &stored.changedAt, &n)
		g.Status = stored.statusAt(now)
		counts[g] += n
		return err
	})
}

// Rows calls next with indexed findings until it returns false. next must not use the ledger. With a kind it gets only
// those of that kind, the most severe and then the latest first. With none it gets all, in no order.
func (l *Ledger) Rows(ctx context.Context, now time.Time, filter IndexFilter, kind finding.Kind, next func(Row) bool) error {
	where, args := filter.where()
	if kind != "" {
		where += ` AND kind = $4 ORDER BY severity DESC, last_seen DESC, id`
		args = append(args, kind)
	}
	return l.rows(ctx, now, where, args, next)
}

// MutedRows is like [Ledger.Rows], for the indexed findings that have a mute of their own.
func (l *Ledger) MutedRows(ctx context.Context, now time.Time, filter IndexFilter, next func(Row) bool) error {
	where, args := filter.where()
	return l.rows(ctx, now, where+` AND id IN (SELECT target FROM mutes WHERE ends_at > $4)`, append(args, now.UnixMilli()), next)
}

var errEnough = errors.New("no more rows are wanted")

func (l *Ledger) rows(ctx context.Context, now time.Time, where string, args []any, next func(Row) bool) error {
	var (
		row    Row
		group  Group
		stored Lifecycle
	)
	shared := map[Group]*Group{}
	query := `SELECT id, seen_in, kind, severity, mark, marked_at, last_seen, total FROM findings WHERE seen_in <> '' AND ` + where
	err := sqldb.Read(ctx, l.DB, "rank findings", query, args, func(rows *sql.Rows) error {
		err := rows.Scan(&row.ID, &group.Sources, &group.Kind, &group.Severity, &stored.status, &stored.changedAt, &stored.lastSeen, &row.Count)
		if err != nil {
			return err
		}
		group.Status = stored.statusAt(now)
		if shared[group] == nil {
			shared[group] = new(group)
		}
		row.Group = shared[group]
		row.LastSeen = time.UnixMicro(stored.lastSeen).UTC()
		if !next(row) {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// IDsIn returns the findings that have one of these source lists, in no order. Unless host is empty, it takes only
// those that the hosts of this name have seen.
func (l *Ledger) IDsIn(ctx context.Context, filter IndexFilter, host string, lists ...SourceList) ([]string, error) {
	where, args := filter.where()
	if host != "" {
		var onHost string
		onHost, args = HostCondition(host, args...)
		where += ` AND id IN (SELECT finding FROM sightings WHERE host <> '' AND ` + onHost + `)`
	}
	var values []string
	for _, list := range lists {
		values = append(values, string(list))
	}
	found, err := sqldb.Pairs(ctx, l.DB, `SELECT id, '' FROM findings WHERE `+where+` AND seen_in IN `, values, args...)
	if err != nil {
		return nil, fmt.Errorf("list findings: %w", err)
	}
	return slices.Collect(maps.Keys(found)), nil
}

// Mentioning returns the findings that have a source total whose JSON holds word, in any case. The word must be lower-case
// ASCII letters and digits, which JSON never escapes. An id may come more than once.
func (l *Ledger) Mentioning(ctx context.Context, word string) ([]string, error) {
	return l.ids(ctx, `SELECT finding FROM sightings WHERE lower(body) LIKE $1`, "%"+word+"%")
}

// index is the part of a finding's row that repeats what its source totals say. lastSeen is in Unix microseconds.
type index struct {
	kind     finding.Kind
	lastSeen int64
	sources  SourceList
}

// indexOf works out a finding's index from its source totals. It stops decoding at the first that rules indexing out.
func indexOf(ctx context.Context, tx sqldb.Executor, id string) (index, error) {
	at := index{kind: UnknownKind, lastSeen: time.Time{}.UnixMicro()}
	indexable := true
	var sources []string
	err := sqldb.Each(ctx, tx, `SELECT source, state, body FROM sightings WHERE finding = $1 ORDER BY host, source LIMIT $2`,
		[]any{id, maxIndexedSources + 1}, func(row *sql.Rows) error {
			if !indexable {
				return nil
			}
			var (
				source string
				state  State
				body   sql.RawBytes
				total  struct {
					Finding struct {
						Kind     finding.Kind `json:"kind"`
						LastSeen time.Time    `json:"last_seen"`
						Sessions []string     `json:"sessions"`
					} `json:"finding"`
				}
			)
			if err := row.Scan(&source, &state, &body); err != nil {
				return err
			}
			indexable = json.Unmarshal(body, &total) == nil && total.Finding.Kind != ""
			if indexable {
				at.kind = total.Finding.Kind
				at.lastSeen = max(at.lastSeen, total.Finding.LastSeen.UnixMicro())
				sources = append(sources, source)
				indexable = state == Occurred && len(total.Finding.Sessions) == 0 && len(sources) <= maxIndexedSources
			}
			return nil
		})
	if indexable {
		slices.Sort(sources)
		at.sources = SourceList(strings.Join(slices.Compact(sources), " "))
	}
	return at, err
}
