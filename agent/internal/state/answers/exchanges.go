package answers

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
)

const (
	// MaxExchanges is how many of a finding's exchanges are kept. The newest stay.
	MaxExchanges = 6
	// maxReplyBytes bounds what is kept of one reply. A prompt is bounded by model.prompt_tokens, and is kept whole.
	maxReplyBytes = 16 << 10
)

// Exchanges returns the last exchanges about a finding, oldest first, with those from before its template widened.
func (s Store) Exchanges(ctx context.Context, id string) ([]report.Exchange, error) {
	all := []report.Exchange{}
	err := sqldb.Each(ctx, s.ledger.DB, `
		SELECT exchanges FROM model_exchanges WHERE finding_id = $1 OR finding_id IN (SELECT alias FROM aliases WHERE finding = $1)
		ORDER BY finding_id`, []any{id}, func(row *sql.Rows) error {
		var (
			stored string
			some   []report.Exchange
		)
		err := row.Scan(&stored)
		if err == nil {
			err = s.ledger.Redactor.Unmarshal([]byte(stored), &some)
		}
		all = append(all, some...)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the prompts of finding %s: %w", id, err)
	}
	slices.SortStableFunc(all, func(a, b report.Exchange) int { return a.At.Compare(b.At) })
	return all[max(len(all)-MaxExchanges, 0):], nil
}

// AddExchanges records exchanges about a finding. One that is recorded already is not added again.
func (s Store) AddExchanges(ctx context.Context, id string, exchanges ...report.Exchange) error {
	all, err := s.Exchanges(ctx, id)
	if err != nil {
		return err
	}
	for _, e := range exchanges {
		e.At, e.Reply = e.At.UTC().Round(0), e.Reply.Clip(maxReplyBytes)
		if !slices.Contains(all, e) {
			all = append(all, e)
		}
	}
	stored, err := json.Marshal(all[max(len(all)-MaxExchanges, 0):])
	if err != nil {
		return err
	}
	return sqldb.Apply(ctx, s.ledger.DB, "save the prompts of finding "+id, []sqldb.Statement{
		sqldb.Stmt(`DELETE FROM model_exchanges WHERE finding_id IN (SELECT alias FROM aliases WHERE finding = $1)`, id),
		sqldb.Stmt(`INSERT INTO model_exchanges VALUES ($1, $2) ON CONFLICT (finding_id) DO UPDATE SET exchanges = $2`, id, string(stored)),
	})
}
