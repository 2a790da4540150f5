package shared

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// What a joining host brings never replaces what the fleet has, so bringing it twice changes nothing.

// BringWork adds a host's answers and proposals. That takes a worker.
func (cl *Client) BringWork(ctx context.Context, offer Offer) error {
	if err := cl.bringAnswers(ctx, offer); err != nil {
		return err
	}
	return cl.bringProposals(ctx, offer.Own)
}

// bringProposals adds them with their audit logs, and the host's record of the branch.
func (cl *Client) bringProposals(ctx context.Context, own *ledger.Ledger) error {
	proposals, err := own.Proposals(ctx)
	if err != nil || len(proposals) == 0 {
		return err
	}
	status, err := sqldb.Column(ctx, own.DB, `SELECT body FROM fix_status`)
	if err != nil {
		return err
	}
	for _, p := range proposals {
		log, err := own.Audit(ctx, p.ID)
		if err != nil {
			return err
		}
		err = cl.DB.Write(ctx, func(tx sqldb.Executor) error {
			known, err := sqldb.Column(ctx, tx, `SELECT id FROM proposals WHERE id = $1`, p.ID)
			for i := 0; err == nil && len(known) == 0 && i < len(log); i++ {
				err = ledger.PutProposal(ctx, tx, p, log[i], i+1)
			}
			if err != nil || len(status) == 0 {
				return err
			}
			return sqldb.Run(ctx, tx, sqldb.Stmt(`INSERT INTO fix_status VALUES (1, $1) ON CONFLICT (id) DO NOTHING`, status[0]))
		})
		if err != nil {
			return fmt.Errorf("bring proposal %.12s to the fleet: %w", p.ID, err)
		}
	}
	return nil
}

// bringAnswers adds a host's up-to-date answers, so that joining costs no model call. It leaves out the findings with
// a withheld source total, which the answer may quote.
func (cl *Client) bringAnswers(ctx context.Context, offer Offer) error {
	analyses, err := answers.In(offer.Own).Analyses(ctx)
	if err != nil || len(analyses) == 0 {
		return err
	}
	withheld := map[string]bool{}
	err = Offer{Own: offer.Own}.each(ctx, ` AND finding IN (SELECT finding_id FROM answers)`, nil, true, func(c copied) {
		withheld[c.Finding.ID] = withheld[c.Finding.ID] || offer.Withheld != nil && offer.Withheld(c.SourceTotal)
	})
	if err != nil {
		return err
	}
	var statements []sqldb.Statement
	err = sqldb.Each(ctx, offer.Own.DB, `
		SELECT a.finding_id, a.severity, a.asked_at FROM answers a JOIN findings f ON f.id = a.finding_id AND f.revision = a.revision`, nil,
		func(row *sql.Rows) error {
			var id string
			var severity, askedAt int64
			if err := row.Scan(&id, &severity, &askedAt); err != nil || withheld[id] || analyses[id] == nil {
				return err
			}
			body, err := json.Marshal(analyses[id])
			statements = append(statements, sqldb.Stmt(`
				INSERT INTO answers (finding_id, revision, severity, asked_at, analysis)
				SELECT id, revision, $2, $3, $4 FROM findings WHERE id = `+ledger.PresentID+` ON CONFLICT (finding_id) DO NOTHING`,
				id, severity, askedAt, string(body)))
			return err
		})
	if err != nil {
		return err
	}
	return sqldb.Apply(ctx, cl.DB, "bring the model's answers to the fleet", statements)
}
