package explain

import (
	"context"
	"fmt"

	"github.com/snagwatch/snagwatch/agent/internal/explain/model"
	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/report"
)

// Reserve implements [model.Meter]. The reservation is stored before the request leaves, so a crash cannot overspend.
func (r *round) Reserve(ctx context.Context, most model.Usage) error {
	limit := answers.Spending{Calls: r.cfg.DailyCalls, Tokens: r.cfg.DailyTokens}
	if most.Tokens > limit.Tokens {
		return fmt.Errorf("one request may take %d tokens, over the daily cap of %d; raise model.daily_tokens", most.Tokens, limit.Tokens)
	}
	granted, err := r.answers.ReserveSpending(ctx, r.now, spending(most), limit)
	if err == nil && !granted {
		return fmt.Errorf("the daily cap of %d calls or %d tokens is reached; wait for 00:00 UTC, or raise model.daily_calls or model.daily_tokens",
			limit.Calls, limit.Tokens)
	}
	return err
}

// Settle implements [model.Meter].
func (r *round) Settle(ctx context.Context, reserved, used model.Usage) {
	input, output := used.PromptTokens, used.Tokens-used.PromptTokens
	r.result.AddCost(report.Model{Calls: used.Calls, Tokens: used.Tokens, PromptTokens: input, AnswerTokens: output, Cost: r.cfg.Cost(input, output)})
	ctx, cancel := recording(ctx)
	defer cancel()
	// If this fails the reservation stands, which errs towards spending less, and the write that follows reports the
	// broken ledger.
	_ = r.answers.SettleSpending(ctx, r.now, spending(reserved), spending(used))
}

func spending(u model.Usage) answers.Spending {
	return answers.Spending{Calls: u.Calls, Tokens: u.Tokens}
}
