package explain

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/explain/model"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/prompts"
)

// AskForFix puts one prompt of the fix lane within the daily caps, and adds what it cost to spent. The lane checks the
// answer and keeps its own pace, so nothing is cached and no backoff applies.
func (a *Explainer) AskForFix(ctx context.Context, prompt prompts.Prompt, spent *report.Model) (string, error) {
	meter := &round{Explainer: a, now: time.Now().UTC()}
	content, err := meter.put(ctx, prompt, meter)
	spent.AddCost(meter.result)
	if failure, ok := errors.AsType[*model.Error](err); ok {
		// The client names the limits of an explanation, but it was given the lane's.
		lane := strings.NewReplacer("model.answer_tokens", "fix.answer_tokens", "model.prompt_tokens", "fix.prompt_tokens")
		failure.Reason = a.redactor.Text(lane.Replace(failure.Reason.String()))
	}
	return content, err
}
