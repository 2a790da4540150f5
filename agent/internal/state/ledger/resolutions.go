package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
)

// storedResolution is the JSON in a finding's resolution column: the decision, and what it replaced. The latter is
// missing if an earlier release or the deployment of a fix resolved the finding.
type storedResolution struct {
	report.Decision
	Ended report.StatusChange `json:"ended,omitzero"`
	// Earlier is the resolution after which the finding had come back.
	Earlier *report.Decision `json:"earlier,omitempty"`
}

// Resolve closes those of the findings that are open.
func (l *Ledger) Resolve(ctx context.Context, ids []string, d report.Decision) error {
	_, err := l.changeStatus(ctx, "resolve findings", ids, func(row *Lifecycle, _ bool) error {
		if row.status == report.Resolved {
			return nil
		}
		stored := storedResolution{Decision: d, Ended: row.lastChange()}
		if row.resolution != "" && l.Redactor.Unmarshal([]byte(row.resolution), &stored.Earlier) != nil {
			stored.Earlier = nil // what cannot be read must not keep the finding open
		}
		body, err := json.Marshal(stored)
		row.status, row.changedAt, row.resolution = report.Resolved, d.At.UnixMilli(), string(body)
		return err
	})
	return err
}

// Reopen gives those of the findings that a person has resolved the status that they had before, and returns their ids.
// That is no news, so their revision stays. Their quiet period starts again now. It leaves a condition that has ended.
func (l *Ledger) Reopen(ctx context.Context, ids []string, now time.Time) ([]string, error) {
	return l.reopen(ctx, ids, func(row *Lifecycle, _ report.Decision) bool {
		row.recordedAt = max(row.recordedAt, now.UnixMilli())
		return true
	})
}

// UndoResolve is like [Ledger.Reopen] for the findings that are resolved by this decision, but leaves their quiet period.
func (l *Ledger) UndoResolve(ctx context.Context, ids []string, d report.Decision) ([]string, error) {
	return l.reopen(ctx, ids, func(_ *Lifecycle, resolution report.Decision) bool { return d.Equal(resolution) })
}

func (l *Ledger) reopen(ctx context.Context, ids []string, take func(*Lifecycle, report.Decision) bool) ([]string, error) {
	return l.changeStatus(ctx, "reopen findings", ids, func(row *Lifecycle, ended bool) error {
		if row.status != report.Resolved || row.resolution == "" || ended {
			return nil
		}
		stored := storedResolution{Ended: report.StatusChange{Status: report.New, At: row.lastChange().At}}
		if err := l.Redactor.Unmarshal([]byte(row.resolution), &stored); err != nil || !take(row, stored.Decision) {
			return err
		}
		row.status, row.changedAt, row.resolution = stored.Ended.Status, stored.Ended.At.UnixMilli(), ""
		if stored.Earlier == nil {
			return nil
		}
		earlier, err := json.Marshal(stored.Earlier)
		row.resolution = string(earlier)
		return err
	})
}

// changeStatus lets change edit each finding's status, its times and its resolution, in one transaction. Change is told
// whether all of the finding's source totals have ended. It returns the ids of those that it changed.
func (l *Ledger) changeStatus(ctx context.Context, what string, ids []string, change func(row *Lifecycle, ended bool) error) (changed []string, err error) {
	if err := l.DB.Role().NoDecisions; err != nil {
		return nil, err
	}
	err = l.DB.Write(ctx, func(tx sqldb.Executor) error {
		changed = nil
		for _, id := range ids {
			var was Lifecycle
			var current bool
			err := tx.QueryRowContext(ctx, `
				SELECT id, mark, marked_at, recorded_at, resolution, EXISTS (SELECT 1 FROM sightings s WHERE s.finding = findings.id AND s.state <> 'ended')
				FROM findings WHERE id = `+PresentID, id).Scan(&id, &was.status, &was.changedAt, &was.recordedAt, &was.resolution, &current)
			if errors.Is(err, sql.ErrNoRows) {
				continue
			} else if err != nil {
				return err
			}
			is := was
			if err := change(&is, !current); err != nil {
				return err
			}
			if is == was {
				continue
			}
			update := sqldb.Stmt(`UPDATE findings SET mark = $2, marked_at = $3, recorded_at = $4, resolution = $5 WHERE id = $1`,
				id, is.status, is.changedAt, is.recordedAt, is.resolution)
			if err := sqldb.Run(ctx, tx, update); err != nil {
				return err
			}
			changed = append(changed, id)
		}
		return nil
	})
	return changed, sqldb.Wrap(err, "%s", what)
}
