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
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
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
