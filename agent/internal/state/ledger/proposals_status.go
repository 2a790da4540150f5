package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// The one row of fix_status holds the status of the repository under [fix], and the others' under one more key:
//
//	{"name": "fix/crashes", "number": 7, "repositories": {"web": {"name": "fix/crashes", "number": 2}}}
const repositoriesKey = "repositories"

// readStatuses returns each repository's stored JSON by its name.
func readStatuses(ctx context.Context, db sqldb.Querier) (map[string]json.RawMessage, error) {
	statuses := map[string]json.RawMessage{}
	err := sqldb.Each(ctx, db, `SELECT body FROM fix_status`, nil, func(row *sql.Rows) error {
		var body []byte
		if err := row.Scan(&body); err != nil {
			return err
		}
		var nested struct {
			Repositories map[string]json.RawMessage `json:"repositories"`
		}
		err := json.Unmarshal(body, &nested)
		maps.Copy(statuses, nested.Repositories)
		statuses[""] = body
		return err
	})
	return statuses, err
}

// FixStatus decodes what SaveFixStatus last stored into the struct that status points to, if anything was.
func (l *Ledger) FixStatus(ctx context.Context, status any) error {
	statuses, err := readStatuses(ctx, l.DB)
	if body := statuses[l.name()]; err == nil && body != nil {
		err = l.Redactor.Unmarshal(body, status)
	}
	if err != nil {
		return fmt.Errorf("read the branch's status: %w", err)
	}
	return nil
}

// FixBranch returns where the branch and its pull request stood at the last sync. Unless the ledger is that of one
// repository, it has the others too.
func (l *Ledger) FixBranch(ctx context.Context) (branch report.Branch, _ error) {
	statuses, err := readStatuses(ctx, l.DB)
	for _, name := range slices.Sorted(maps.Keys(statuses)) {
		var body branchBody
		err = cmp.Or(err, l.Redactor.Unmarshal(statuses[name], &body))
		body.Name, body.Repository, body.Others = cmp.Or(body.Name, body.FormerName), SafeName(name), nil
		if name == l.name() {
			branch = body.Branch
		} else if l.repository == nil {
			branch.Others = append(branch.Others, l.withNamedTroubles(body.Branch))
		}
	}
	if err != nil {
		return report.Branch{}, fmt.Errorf("read the branch's status: %w", err)
	}
	return branch, nil
}

// withNamedTroubles has each trouble of a named repository say which that is, and share no id with another's.
func (l *Ledger) withNamedTroubles(b report.Branch) report.Branch {
	for i, t := range b.Troubles {
		b.Troubles[i].ID = finding.ID(finding.Kind(t.Kind), b.Repository, t.ID)
		b.Troubles[i].Text = redact.Sprintf("In %s: %s", l.Redactor.Text(b.Repository), t.Text)
	}
	return b
}

// RetireBranches drops what is wrong with each repository that is not among those named, since no sync will clear it.
// In a fleet it does nothing, as another host may have that repository.
func (l *Ledger) RetireBranches(ctx context.Context, configured []string) error {
	if !l.DB.Role().Exclusive {
		return nil
	}
	branches, err := l.FixBranch(ctx)
	if err != nil {
		return err
	}
	for _, b := range branches.All() {
		if slices.Contains(configured, b.Repository) || b.Problem.IsZero() && len(b.Troubles) == 0 {
			continue
		}
		var status map[string]json.RawMessage
		if err := l.In(b.Repository).FixStatus(ctx, &status); err != nil {
			return err
		}
		for _, key := range []string{"problem", "troubles", "checks"} {
			delete(status, key)
		}
		if err := l.In(b.Repository).SaveFixStatus(ctx, status); err != nil {
			return err
		}
	}
	return nil
}

// SaveFixStatus stores the fix lane's own record of its branch and pull request. In a fleet it needs the lease on [Branch].
func (l *Ledger) SaveFixStatus(ctx context.Context, status any) error {
	err := l.DB.Write(ctx, func(tx sqldb.Executor) error {
		if err := l.DB.Fence(ctx, tx); err != nil {
			return err
		}
		// In a fleet this locks the row, which the other repositories' lanes may be writing too.
		if err := sqldb.Run(ctx, tx, sqldb.Stmt(`INSERT INTO fix_status VALUES (1, '{}') ON CONFLICT (id) DO UPDATE SET body = fix_status.body`)); err != nil {
			return err
		}
		statuses, err := readStatuses(ctx, tx)
		if err != nil && l.name() != "" { // the first repository's status may replace one that is damaged
			return err
		}
		body, err := withStatus(statuses, l.name(), status)
		if err != nil {
			return err
		}
		return sqldb.Run(ctx, tx, sqldb.Stmt(`INSERT INTO fix_status VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET body = $1`, string(body)))
	})
	return sqldb.Wrap(err, "save the branch's status")
}

// withStatus returns the row's JSON once a repository has a new status.
func withStatus(statuses map[string]json.RawMessage, name string, status any) (_ []byte, err error) {
	statuses[name], err = json.Marshal(status)
	first := statuses[""]
	delete(statuses, "")
	if err != nil || len(statuses) == 0 {
		return first, err
	}
	row := map[string]json.RawMessage{}
	if first != nil {
		err = json.Unmarshal(first, &row)
	}
	others, othersErr := json.Marshal(statuses)
	row[repositoriesKey] = others
	body, rowErr := json.Marshal(row)
	return body, errors.Join(err, othersErr, rowErr)
}
