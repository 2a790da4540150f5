package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Span chooses findings by what their own rows say.
type Span struct {
	// Closed also takes the resolved ones.
	Closed bool
	// SeenSince leaves out the plain findings that last occurred before it, and TurnedSince any whose last turn was.
	SeenSince, TurnedSince time.Time
	// Host, unless it is empty, has [Ledger.SomeIDs] and [Ledger.IDsIn] take only what the hosts of this name have seen.
	Host string
}

// inSpan takes its $1 to $3 from [Span.args].
const inSpan = `mark <> $1 AND marked_at >= $2 AND (seen_in = '' OR last_seen >= $3)`

func (s Span) args(more ...any) []any {
	leftOut := report.Resolved
	if s.Closed {
		leftOut = ""
	}
	return append([]any{leftOut, s.TurnedSince.UnixMilli(), s.SeenSince.UnixMicro()}, more...)
}

// Class is what plain findings that are counted together have in common.
type Class struct {
	Places   Places
	Kind     finding.Kind
	Severity finding.Severity
	Status   report.Status
}

// Head is a plain finding without its source totals.
type Head struct {
	Class
	ID       string
	LastSeen time.Time
	Count    int64
}

// SomeIDs returns the ids of up to limit findings, in no order. Of the span it goes only by Closed and Host.
func (l *Ledger) SomeIDs(ctx context.Context, span Span, limit int) ([]string, error) {
	query := `SELECT id FROM findings WHERE mark <> 'resolved'`
	if span.Closed {
		query = `SELECT id FROM findings WHERE true`
	}
	seen, args := span.onHost([]any{limit})
	return l.ids(ctx, query+seen+` LIMIT $1`, args...)
}

// IDsIn returns the findings that were seen in exactly these places. With none, it returns those that are not plain.
func (l *Ledger) IDsIn(ctx context.Context, span Span, places Places) ([]string, error) {
	seen, args := span.onHost(span.args(places))
	return l.ids(ctx, `SELECT id FROM findings WHERE seen_in = $4 AND `+inSpan+seen, args...)
}

// onHost returns a further condition on findings, and args with what it takes.
func (s Span) onHost(args []any) (string, []any) {
	if s.Host == "" {
		return "", args
	}
	chosen, args := ofName(s.Host, args...)
	return ` AND id IN (SELECT finding FROM sightings WHERE host <> '' AND ` + chosen + `)`, args
}

// CountResolved returns how many of these findings are resolved.
func (l *Ledger) CountResolved(ctx context.Context, ids []string) (int, error) {
	resolved, err := pairs(ctx, l.db, `SELECT id, mark FROM findings WHERE mark = 'resolved' AND id IN `, ids)
	if err != nil {
		return 0, fmt.Errorf("count resolved findings: %w", err)
	}
	return len(resolved), nil
}

func (l *Ledger) ids(ctx context.Context, query string, args ...any) ([]string, error) {
	ids, err := column(ctx, l.db, query, args...)
	if err != nil {
		return nil, fmt.Errorf("list findings: %w", err)
	}
	return ids, nil
}

// Census counts the plain findings by class, from an index alone. count must not use the ledger.
func (l *Ledger) Census(ctx context.Context, now time.Time, span Span, count func(Class, int)) error {
	err := sqldb.Each(ctx, l.db, `
		SELECT seen_in, kind, severity, mark, marked_at, count(*) FROM findings WHERE seen_in > '' AND `+inSpan+`
		GROUP BY seen_in, kind, severity, mark, marked_at`, span.args(), func(row *sql.Rows) error {
		var (
			c        Class
			standing lifecycle
			n        int
		)
		if err := row.Scan(&c.Places, &c.Kind, &c.Severity, &standing.mark, &standing.markedAt, &n); err != nil {
			return err
		}
		c.Status = standing.status(now)
		count(c, n)
		return nil
	})
	if err != nil {
		return fmt.Errorf("count findings: %w", err)
	}
	return nil
}

const selectHeads = `SELECT id, seen_in, kind, severity, mark, marked_at, last_seen, total FROM findings WHERE seen_in <> '' AND ` + inSpan

// Worst yields the plain findings of a kind, the most severe and then the latest first, until next returns false. next
// must not use the ledger.
func (l *Ledger) Worst(ctx context.Context, now time.Time, span Span, kind finding.Kind, next func(Head) bool) error {
	return l.heads(ctx, now, selectHeads+` AND kind = $4 ORDER BY severity DESC, last_seen DESC, id`, span.args(kind), next)
}

// Heads is like Worst, for all kinds and in no order.
func (l *Ledger) Heads(ctx context.Context, now time.Time, span Span, next func(Head) bool) error {
	return l.heads(ctx, now, selectHeads, span.args(), next)
}

// MutedHeads is like Heads, for the findings that have a mute of their own.
func (l *Ledger) MutedHeads(ctx context.Context, now time.Time, span Span, next func(Head) bool) error {
	return l.heads(ctx, now, selectHeads+` AND id IN (SELECT target FROM mutes WHERE ends_at > $4)`, span.args(now.UnixMilli()), next)
}

var errEnough = errors.New("no more rows are wanted")

func (l *Ledger) heads(ctx context.Context, now time.Time, query string, args []any, next func(Head) bool) error {
	err := sqldb.Each(ctx, l.db, query, args, func(row *sql.Rows) error {
		var (
			h        Head
			standing lifecycle
		)
		if err := row.Scan(&h.ID, &h.Places, &h.Kind, &h.Severity, &standing.mark, &standing.markedAt, &standing.lastSeen, &h.Count); err != nil {
			return err
		}
		if h.Status, h.LastSeen = standing.status(now), time.UnixMicro(standing.lastSeen).UTC(); !next(h) {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return fmt.Errorf("rank findings: %w", err)
	}
	return nil
}
