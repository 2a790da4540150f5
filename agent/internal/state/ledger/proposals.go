package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
)

// selectProposals names each proposal's finding by its present id.
const selectProposals = `SELECT p.body, coalesce(a.finding, p.finding), p.lines FROM proposals p LEFT JOIN aliases a ON a.alias = p.finding`

// In returns the ledger as one repository's lane sees it: with only its own proposals, delays, branch and leases.
func (l *Ledger) In(repository string) *Ledger {
	return &Ledger{DB: l.DB, Redactor: l.Redactor, host: l.host, repository: &repository}
}

// Whole undoes [Ledger.In].
func (l *Ledger) Whole() *Ledger { return New(l.DB, l.host, l.Redactor) }

// name returns that of the repository, which is empty for the one under [fix].
func (l *Ledger) name() string {
	if l.repository == nil {
		return ""
	}
	return *l.repository
}

// Proposals returns them all, oldest first.
func (l *Ledger) Proposals(ctx context.Context) (all []proposal.Proposal, err error) {
	err = sqldb.Read(ctx, l.DB, "read the proposals", selectProposals+` ORDER BY p.created_at, p.id`, nil, func(row *sql.Rows) error {
		p, _, err := l.scanProposal(row.Scan)
		if l.repository == nil || *l.repository == p.Change.Repository {
			all = append(all, p)
		}
		return err
	})
	return all, err
}

func (l *Ledger) scanProposal(scan func(...any) error) (p proposal.Proposal, lines int, err error) {
	var body []byte
	var finding string
	if err := scan(&body, &finding, &lines); err != nil {
		return p, 0, err
	}
	p, err = l.decodeProposal(body)
	p.Change.Repository = SafeName(p.Change.Repository)
	p.Finding = SafeName(finding) // it goes into a commit message, and any host may have written the alias
	return p, lines, err
}

// Audit returns every move of a proposal, oldest first.
func (l *Ledger) Audit(ctx context.Context, id string) (log []report.Move, err error) {
	err = sqldb.Read(ctx, l.DB, "read the audit log", `SELECT body FROM audit WHERE proposal = $1 ORDER BY line`, []any{id}, func(row *sql.Rows) error {
		var body []byte
		if err := row.Scan(&body); err != nil {
			return err
		}
		move, err := l.decodeMove(body)
		log = append(log, move)
		return err
	})
	return log, err
}

// Amend changes what is noted on a stored proposal, and adds no audit line. So edit must leave its state and its change
// alone.
func (l *Ledger) Amend(ctx context.Context, id string, edit func(*proposal.Proposal)) error {
	err := l.DB.Write(ctx, func(tx sqldb.Executor) error {
		if err := l.DB.Fence(ctx, tx); err != nil {
			return err
		}
		// In a fleet this locks the row, so that what is read next is what is overwritten.
		if err := sqldb.Run(ctx, tx, sqldb.Stmt(`UPDATE proposals SET lines = lines WHERE id = $1`, id)); err != nil {
			return err
		}
		p, _, err := l.scanProposal(tx.QueryRowContext(ctx, selectProposals+` WHERE p.id = $1`, id).Scan)
		if err != nil {
			return err
		}
		edit(&p)
		body, err := encodeProposal(p)
		if err != nil {
			return err
		}
		return sqldb.Run(ctx, tx, sqldb.Stmt(`UPDATE proposals SET body = $2 WHERE id = $1`, id, string(body)))
	})
	if err != nil {
		return fmt.Errorf("make a note on proposal %.12s: %w", id, err)
	}
	return nil
}

// Move is the one way to store a proposal or change its state. In one transaction it hands allow the stored proposal,
// or the zero one, then stores what allow has made of it in the decision's state, with the audit line. A move to Deployed
// also settles the finding. If allow fails, its error is returned as it is, with the proposal as stored.
func (l *Ledger) Move(ctx context.Context, d report.Move, allow func(*proposal.Proposal) error) (proposal.Proposal, error) {
	return l.MoveFrom(ctx, 0, d, allow)
}

// ErrMoved is the error for a move that was decided on an earlier revision of its proposal.
var ErrMoved = errors.New("the fix has changed since you looked at it")

// MoveFrom is [Ledger.Move] for a proposal that must still be at a revision, unless that is 0. A proposal's revision is
// the length of its audit log.
func (l *Ledger) MoveFrom(ctx context.Context, revision int, d report.Move, allow func(*proposal.Proposal) error) (proposal.Proposal, error) {
	var was, is proposal.Proposal
	var refusal error
	err := l.DB.Write(ctx, func(tx sqldb.Executor) (err error) {
		if err := l.DB.Fence(ctx, tx); err != nil {
			return err
		}
		var lines int
		was, lines, err = l.scanProposal(tx.QueryRowContext(ctx, selectProposals+` WHERE p.id = $1`, d.Proposal).Scan)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if lines > 0 && l.repository != nil && *l.repository != was.Change.Repository {
			return errors.New("it is another repository's")
		}
		is = was
		refusal = ErrMoved
		if revision == 0 || revision == lines {
			refusal = allow(&is)
		}
		if refusal != nil {
			return nil
		}
		if l.repository != nil {
			is.Change.Repository = *l.repository
		}
		is.ID, is.State, is.Reason, is.Changed, is.Created = d.Proposal, d.State, d.Reason, d.At, was.Created
		if lines == 0 {
			is.Created = d.At
		}
		if err := PutProposal(ctx, tx, is, d, lines+1); err != nil || d.State != proposal.Deployed {
			return err
		}
		return deploy(ctx, tx, is.Finding, d)
	})
	switch {
	case err != nil:
		return was, fmt.Errorf("record proposal %.12s as %s: %w", d.Proposal, d.State, err)
	case refusal != nil:
		return was, refusal
	}
	return is, nil
}

// PutProposal stores a proposal, with a move as this line of its audit log.
func PutProposal(ctx context.Context, tx sqldb.Executor, p proposal.Proposal, d report.Move, line int) error {
	body, err := encodeProposal(p)
	if err != nil {
		return err
	}
	decision, err := encodeMove(d)
	if err != nil {
		return err
	}
	return sqldb.Run(ctx, tx,
		sqldb.Stmt(`INSERT INTO audit VALUES ($1, $2, $3)`, p.ID, line, string(decision)),
		sqldb.Stmt(
			`INSERT INTO proposals VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (id) DO UPDATE SET finding = $2, state = $3, changed_at = $5, lines = $6, body = $7`,
			p.ID, p.Finding, string(p.State), p.Created.UnixMilli(), p.Changed.UnixMilli(), line, string(body)))
}
