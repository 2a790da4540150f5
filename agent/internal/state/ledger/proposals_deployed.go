package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
)

// deploy resolves the finding whose fix was deployed at d.At. A deployment may be recorded late: if the fault has
// occurred since, the finding has regressed instead.
func deploy(ctx context.Context, tx sqldb.Executor, id string, d report.Move) error {
	standing, err := LifecycleOf(ctx, tx, id)
	if err != nil || standing.status == "" || standing.status == report.Resolved {
		return err
	}
	last, err := lastOccurrence(ctx, tx, id)
	if err != nil {
		return err
	}
	resolution, err := json.Marshal(d.Decision)
	if err != nil {
		return err
	}
	standing.status, standing.changedAt, standing.resolution = report.Resolved, d.At.UnixMilli(), string(resolution)
	if last.After(d.At) {
		standing.status, standing.changedAt = report.Regressed, max(standing.changedAt, standing.recordedAt)
		standing.countAtChange = standing.count
		standing.revision++
	}
	return putLifecycle(ctx, tx, id, standing)
}

// predatesFix reports whether all that is known of a finding happened before its fix was deployed, as when an old line
// is read late.
func predatesFix(ctx context.Context, tx sqldb.Executor, id string) (bool, error) {
	var deployed sql.NullInt64
	err := tx.QueryRowContext(ctx, `SELECT max(changed_at) FROM proposals
		WHERE state = 'deployed' AND (finding = $1 OR finding IN (SELECT alias FROM aliases WHERE finding = $1))`, id).Scan(&deployed)
	if err != nil || !deployed.Valid {
		return false, err
	}
	last, err := lastOccurrence(ctx, tx, id)
	return !last.IsZero() && last.UnixMilli() <= deployed.Int64, err
}

// lastOccurrence is by the sources' own clocks. It passes over a source total that cannot be read.
func lastOccurrence(ctx context.Context, tx sqldb.Executor, id string) (last time.Time, err error) {
	err = sqldb.Each(ctx, tx, `SELECT body FROM sightings WHERE finding = $1`, []any{id}, func(row *sql.Rows) error {
		var body []byte
		var sourceTotal struct {
			Finding struct {
				LastSeen time.Time `json:"last_seen"`
			} `json:"finding"`
		}
		if err := row.Scan(&body); err != nil {
			return err
		}
		if json.Unmarshal(body, &sourceTotal) == nil && sourceTotal.Finding.LastSeen.After(last) {
			last = sourceTotal.Finding.LastSeen
		}
		return nil
	})
	return last, err
}
