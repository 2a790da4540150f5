package query

import (
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/report"
)

// Exchanges returns what a model was last asked about the one finding whose id starts with idPrefix, and what it said.
func (d *Reader) Exchanges(ctx context.Context, now time.Time, idPrefix string) (*report.Exchanges, error) {
	page, err := d.Find(ctx, Query{Now: now, IDs: []string{idPrefix}})
	if err != nil {
		return nil, err
	}
	id := page.Findings[0].ID
	stored, err := answers.In(d.state.Ledger).Exchanges(ctx, id)
	if err != nil {
		return nil, err
	}
	return &report.Exchanges{Schema: report.Schema, Now: now, Finding: id, Exchanges: stored}, nil
}
