package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
)

// DelayFix has the schedule leave these findings alone for a while.
func (l *Ledger) DelayFix(ctx context.Context, now time.Time, delay time.Duration, findings ...string) error {
	statements := []sqldb.Statement{sqldb.Stmt(`DELETE FROM fix_delays WHERE not_before <= $1`, now.UnixMilli())}
	for _, id := range findings {
		statements = append(statements, sqldb.Stmt(
			`INSERT INTO fix_delays VALUES ($1, $2) ON CONFLICT (finding) DO UPDATE SET not_before = $2`,
			id, now.Add(delay).UnixMilli()))
	}
	return sqldb.Apply(ctx, l.DB, "put off a fix", statements)
}

// DelayedFixes returns the findings that the schedule is still to leave alone.
func (l *Ledger) DelayedFixes(ctx context.Context, now time.Time) (map[string]bool, error) {
	delayed := map[string]bool{}
	err := sqldb.Read(ctx, l.DB, "read the fixes that were put off", `SELECT coalesce(a.finding, d.finding) FROM fix_delays d
		LEFT JOIN aliases a ON a.alias = d.finding WHERE d.not_before > $1 AND d.not_before <= $2`,
		[]any{now.UnixMilli(), now.Add(MaxFixDelay).UnixMilli()}, func(row *sql.Rows) error {
			var id string
			err := row.Scan(&id)
			delayed[id] = true
			return err
		})
	return delayed, err
}

// FixStatus decodes what SaveFixStatus last stored into the struct that status points to, if anything was.
func (l *Ledger) FixStatus(ctx context.Context, status any) error {
	var body []byte
	err := l.DB.QueryRowContext(ctx, `SELECT body FROM fix_status`).Scan(&body)
	if err == nil {
		err = l.Redactor.Unmarshal(body, status)
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("read the branch's status: %w", err)
	}
	return nil
}

// FixBranch returns where the branch and its pull request stood at the last sync.
func (l *Ledger) FixBranch(ctx context.Context) (report.Branch, error) {
	var body branchBody
	err := l.FixStatus(ctx, &body)
	body.Name = cmp.Or(body.Name, body.FormerName)
	return body.Branch, err
}

// SaveFixStatus stores the fix lane's own record of its branch and pull request.
func (l *Ledger) SaveFixStatus(ctx context.Context, status any) error {
	body, err := json.Marshal(status)
	if err == nil {
		err = l.DB.Write(ctx, func(tx sqldb.Executor) error {
			if err := l.DB.Fence(ctx, tx); err != nil {
				return err
			}
			return sqldb.Run(ctx, tx, sqldb.Stmt(`INSERT INTO fix_status VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET body = $1`, string(body)))
		})
	}
	return sqldb.Wrap(err, "save the branch's status")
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
