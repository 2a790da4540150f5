package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
)

// stampGrain is how much later than its time a line may have been written, since most logs leave out fractions.
const stampGrain = time.Second

// Publish replaces source totals and updates their findings' lifecycles, in one transaction. All the changed source totals of one
// finding belong in one call, or a part of them may be taken for a change of status. A finding with none left is deleted.
func (l *Ledger) Publish(ctx context.Context, now time.Time, sourceTotals []SourceTotal) error {
	err := l.DB.Write(ctx, func(tx sqldb.Executor) error {
		changed := map[string][]SourceTotal{}
		for _, s := range sourceTotals {
			changed[s.Finding.ID] = append(changed[s.Finding.ID], s)
			for _, former := range s.Absorbs {
				if err := Absorb(ctx, tx, former, s.Finding.ID, "", now); err != nil {
					return err
				}
			}
			if err := putTotal(ctx, tx, s); err != nil {
				return err
			}
		}
		for _, id := range slices.Sorted(maps.Keys(changed)) {
			if err := advanceFrom(ctx, tx, id, now, change{sourceTotals: changed[id]}, unadjusted); err != nil {
				return err
			}
		}
		return nil
	})
	return sqldb.Wrap(err, "record findings")
}

// ChangedStatus reports whether a call of Publish at this instant changed the status of any of these totals' findings.
func (l *Ledger) ChangedStatus(ctx context.Context, now time.Time, sourceTotals []SourceTotal) (bool, error) {
	for _, s := range sourceTotals {
		if is, err := LifecycleOf(ctx, l.DB, s.Finding.ID); err != nil || is.changedAt == now.UnixMilli() {
			return err == nil, sqldb.Wrap(err, "read a finding's status")
		}
	}
	return false, nil
}

func putTotal(ctx context.Context, tx sqldb.Executor, s SourceTotal) error {
	if s.Finding.Count == 0 {
		_, err := tx.ExecContext(ctx, `DELETE FROM sightings WHERE finding = $1 AND host = '' AND source = $2`, s.Finding.ID, s.Source)
		return err
	}
	body, err := json.Marshal(s)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO sightings (finding, source, state, severity, total, body) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (finding, host, source) DO UPDATE SET state = $3, severity = $4, total = $5, body = $6`,
		s.Finding.ID, s.Source, s.State, s.Finding.Severity, s.Finding.Count, string(body))
	return err
}

// Advance brings the rows of these findings into line with their source totals.
func Advance(ctx context.Context, tx sqldb.Executor, now time.Time, ids ...string) error {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if err := advanceFrom(ctx, tx, id, now, change{}, unadjusted); err != nil {
			return err
		}
	}
	return nil
}

func unadjusted(l Lifecycle, _ totals) Lifecycle { return l }

// change holds the source totals of one finding that have just changed. login is empty unless a fleet's reporter wrote them.
type change struct {
	sourceTotals []SourceTotal
	login        string
}

// advanceFrom is [Advance] for one finding, given the source totals that have just changed. from turns the stored
// lifecycle into the one that the new totals are compared with.
func advanceFrom(ctx context.Context, tx sqldb.Executor, id string, now time.Time, changed change, from func(Lifecycle, totals) Lifecycle) error {
	var t totals
	var shared bool
	err := tx.QueryRowContext(ctx, `
		SELECT coalesce(sum(total), 0), coalesce(max(severity) FILTER (WHERE state <> 'ended'), 0),
			count(*) FILTER (WHERE state = 'live'), count(*) FILTER (WHERE state <> 'ended'), coalesce(max(length(host)), 0) > 0
		FROM sightings WHERE finding = $1 AND state <> 'copied'`, id).Scan(&t.count, &t.severity, &t.live, &t.current, &shared)
	if err != nil {
		return err
	}
	if t.count == 0 {
		_, err := tx.ExecContext(ctx, `DELETE FROM findings WHERE id = $1`, id)
		return err
	}
	was, err := LifecycleOf(ctx, tx, id)
	if err != nil {
		return err
	}
	t.arrivals, err = arrivals(ctx, tx, changed, now)
	if err != nil {
		return err
	}
	is := from(was, t).next(t, now)
	if was.status == report.Resolved && is.status == report.Regressed && t.live == 0 {
		if old, err := predatesResolution(ctx, tx, id, was, is); err != nil {
			return err
		} else if old {
			is.status, is.changedAt, is.countAtChange, is.revision = was.status, was.changedAt, was.countAtChange, was.revision
			is.members = was.members
		}
	}
	if shared {
		is.index = index{kind: UnknownKind, lastSeen: was.lastSeen}
		for _, s := range changed.sourceTotals {
			is.lastSeen = max(is.lastSeen, s.Finding.LastSeen.UnixMicro())
		}
	} else {
		is.index, err = indexOf(ctx, tx, id)
		if err != nil {
			return err
		}
	}
	if is != was {
		return putLifecycle(ctx, tx, id, is)
	}
	return nil
}

// predatesResolution reports whether what has reopened a finding happened before a person resolved it, and holds
// nothing that they had not seen. An occurrence that is dated no later than the last may have no time of its own.
func predatesResolution(ctx context.Context, tx sqldb.Executor, id string, was, is Lifecycle) (bool, error) {
	if old, err := predatesFix(ctx, tx, id); old || err != nil || was.resolution == "" {
		return old, err
	}
	last, err := lastOccurrence(ctx, tx, id)
	dated := last.UnixMicro() > was.lastSeen && last.Add(stampGrain).UnixMilli() <= was.changedAt
	return dated && !decodeMembers(is.members).HasAfter(was.revision), err
}

// LifecycleOf returns the zero lifecycle for a finding that has no row.
func LifecycleOf(ctx context.Context, tx sqldb.Querier, id string) (l Lifecycle, err error) {
	err = tx.QueryRowContext(ctx, `
		SELECT mark, marked_at, marked_count, revision, severity, total, live, recorded_at, resolution, members, kind, last_seen, seen_in
		FROM findings WHERE id = $1`, id).
		Scan(&l.status, &l.changedAt, &l.countAtChange, &l.revision, &l.severity, &l.count, &l.live, &l.recordedAt,
			&l.resolution, &l.members, &l.kind, &l.lastSeen, &l.sources)
	if errors.Is(err, sql.ErrNoRows) {
		return Lifecycle{}, nil
	}
	return l, err
}

// putLifecycle writes a finding's row. An id that has one is no alias, whatever it once was.
func putLifecycle(ctx context.Context, tx sqldb.Executor, id string, l Lifecycle) error {
	return sqldb.Run(ctx, tx, sqldb.Stmt(`DELETE FROM aliases WHERE alias = $1`, id), sqldb.Stmt(`
		INSERT INTO findings (id, mark, marked_at, marked_count, revision, severity, total, live, recorded_at, resolution, kind, last_seen, seen_in, members)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
		ON CONFLICT (id) DO UPDATE SET mark = $2, marked_at = $3, marked_count = $4, revision = $5, severity = $6,
			total = $7, live = $8, recorded_at = $9, resolution = $10, kind = $11, last_seen = $12, seen_in = $13, members = $14`,
		id, l.status, l.changedAt, l.countAtChange, l.revision, l.severity, l.count, l.live, l.recordedAt, l.resolution, l.kind, l.lastSeen, l.sources, l.members))
}

// ResolveQuiet resolves the findings that have been quiet for the given time. It spares those with a live condition,
// and those seen in an unread source, whose silence proves nothing.
func (l *Ledger) ResolveQuiet(ctx context.Context, now time.Time, quiet time.Duration, unread map[SourceID]bool) error {
	err := l.DB.Write(ctx, func(tx sqldb.Executor) error {
		spared := map[string]bool{}
		err := sqldb.Each(ctx, tx, `
			SELECT f.id, s.source, s.unread <> 0 FROM findings f JOIN sightings s ON s.finding = f.id
			WHERE f.mark <> 'resolved' AND f.live = 0 AND f.recorded_at <= $1`,
			[]any{now.Add(-max(quiet, time.Millisecond)).UnixMilli()}, func(row *sql.Rows) error {
				var id string
				var source SourceID
				var unreadThere bool
				err := row.Scan(&id, &source, &unreadThere)
				spared[id] = spared[id] || unread[source] || unreadThere
				return err
			})
		for id, spare := range spared {
			if err == nil && !spare {
				_, err = tx.ExecContext(ctx, `UPDATE findings SET mark = 'resolved', marked_at = $2, resolution = '' WHERE id = $1`, id, now.UnixMilli())
			}
		}
		return err
	})
	return sqldb.Wrap(err, "resolve quiet findings")
}
