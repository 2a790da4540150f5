package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// DelayFix has the schedule leave these findings alone for a while.
func (l *Ledger) DelayFix(ctx context.Context, now time.Time, delay time.Duration, findings ...string) error {
	statements := []sqldb.Statement{sqldb.Stmt(`DELETE FROM fix_delays WHERE not_before <= $1`, now.UnixMilli())}
	for _, id := range findings {
		statements = append(statements, sqldb.Stmt(
			`INSERT INTO fix_delays VALUES ($1, $2) ON CONFLICT (finding) DO UPDATE SET not_before = $2`,
			l.delayPrefix()+id, now.Add(delay).UnixMilli()))
	}
	return sqldb.Apply(ctx, l.DB, "put off a fix", statements)
}

// DelayedFixes returns the findings that the schedule is still to leave alone.
func (l *Ledger) DelayedFixes(ctx context.Context, now time.Time) (map[string]bool, error) {
	delayed := map[string]bool{}
	err := sqldb.Read(ctx, l.DB, "read the fixes that were put off", `SELECT d.finding, coalesce(a.finding, '') FROM fix_delays d
		LEFT JOIN aliases a ON a.alias = substr(d.finding, CAST($3 AS INTEGER)) WHERE d.not_before > $1 AND d.not_before <= $2`,
		[]any{now.UnixMilli(), now.Add(MaxFixDelay).UnixMilli(), len(l.delayPrefix()) + 1}, func(row *sql.Rows) error {
			var key, renamed string
			err := row.Scan(&key, &renamed)
			if id, ours := strings.CutPrefix(key, l.delayPrefix()); ours && !strings.Contains(id, ":") {
				delayed[cmp.Or(renamed, id)] = true
			}
			return err
		})
	return delayed, err
}

// delayPrefix keeps one repository from putting a finding off for the others.
func (l *Ledger) delayPrefix() string {
	if l.name() == "" {
		return ""
	}
	return l.name() + ":"
}

// FixTries returns how many fixes the schedule has tried on now's UTC day.
func (l *Ledger) FixTries(ctx context.Context, now time.Time) (tries int, err error) {
	err = l.DB.QueryRowContext(ctx, `SELECT coalesce(max(tries), 0) FROM fix_tries WHERE day = $1`, UsageDay(now)).Scan(&tries)
	if err != nil {
		return 0, fmt.Errorf("count today's fixes: %w", err)
	}
	return tries, nil
}

// ReserveFixTry counts one more try, unless the day has had its limit, which is at least 1.
func (l *Ledger) ReserveFixTry(ctx context.Context, now time.Time, limit int) (bool, error) {
	return sqldb.Reserve(ctx, l.DB, "count today's fixes", `
		INSERT INTO fix_tries VALUES ($1, 1) ON CONFLICT (day) DO UPDATE SET tries = fix_tries.tries + 1 WHERE fix_tries.tries < $2`,
		UsageDay(now), limit)
}

// UsageDay returns the start of now's UTC day, by which every budget is kept.
func UsageDay(now time.Time) int64 { return now.Truncate(24 * time.Hour).UnixMilli() }
