package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
)

// storedResolution is the JSON in a finding's resolution column: the decision, and the status that it ended. The latter
// is missing if an earlier release or the deployment of a fix resolved the finding.
type storedResolution struct {
	report.Decision
	Ended report.StatusChange `json:"ended,omitzero"`
}

// Resolve closes those of the findings that are open.
func (l *Ledger) Resolve(ctx context.Context, ids []string, d report.Decision) error {
	_, err := l.changeStatus(ctx, "resolve findings", ids, func(row *Lifecycle) error {
		if row.status == report.Resolved {
			return nil
		}
		body, err := json.Marshal(storedResolution{d, row.lastChange()})
		row.status, row.changedAt, row.resolution = report.Resolved, d.At.UnixMilli(), string(body)
		return err
	})
	return err
}

// Reopen gives those of the findings that a person has resolved, by only this decision unless it is nil, the status that
// they had before. It returns their ids. That is no news, so their revision stays.
func (l *Ledger) Reopen(ctx context.Context, ids []string, only *report.Decision) ([]string, error) {
	return l.changeStatus(ctx, "reopen findings", ids, func(row *Lifecycle) error {
		if row.status != report.Resolved || row.resolution == "" {
			return nil
		}
		stored := storedResolution{Ended: report.StatusChange{Status: report.New, At: row.lastChange().At}}
		err := l.Redactor.Unmarshal([]byte(row.resolution), &stored)
		if only == nil || only.Equal(stored.Decision) {
			row.status, row.changedAt, row.resolution = stored.Ended.Status, stored.Ended.At.UnixMilli(), ""
		}
		return err
	})
}

// changeStatus lets change edit each finding's status, its time and its resolution, in one transaction. It returns the
// ids of those that it changed.
func (l *Ledger) changeStatus(ctx context.Context, what string, ids []string, change func(*Lifecycle) error) (changed []string, err error) {
	if err := l.DB.Role().NoDecisions; err != nil {
		return nil, err
	}
	err = l.DB.Write(ctx, func(tx sqldb.Executor) error {
		changed = nil
		for _, id := range ids {
			var was Lifecycle
			err := tx.QueryRowContext(ctx, `SELECT id, mark, marked_at, resolution FROM findings WHERE id = `+PresentID, id).
				Scan(&id, &was.status, &was.changedAt, &was.resolution)
			if errors.Is(err, sql.ErrNoRows) {
				continue
			} else if err != nil {
				return err
			}
			is := was
			if err := change(&is); err != nil {
				return err
			}
			if is == was {
				continue
			}
			update := sqldb.Stmt(`UPDATE findings SET mark = $2, marked_at = $3, resolution = $4 WHERE id = $1`, id, is.status, is.changedAt, is.resolution)
			if err := sqldb.Run(ctx, tx, update); err != nil {
				return err
			}
			changed = append(changed, id)
		}
		return nil
	})
	return changed, sqldb.Wrap(err, "%s", what)
}
