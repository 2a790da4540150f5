package explain

import (
	"context"

	"github.com/snagwatch/snagwatch/agent/internal/explain/model"
	"github.com/snagwatch/snagwatch/prompts"
)

// put asks in the dialect that earlier cycles have learned from the server, and keeps what this request teaches.
func (r *round) put(ctx context.Context, prompt prompts.Prompt, meter model.Meter) (string, error) {
	r.recallDialect(ctx)
	known := r.client.Dialect
	content, err := r.client.Ask(ctx, prompt, meter)
	if r.client.Dialect != known {
		ctx, cancel := recording(ctx)
		defer cancel()
		_ = r.answers.Cache(ctx, r.now, r.dialectKey(), r.client.Dialect) // if it is lost, it is learned again
	}
	return content, err
}

// Worded returns a prompt as it would be sent: with chat markers escaped, and for some servers with the schema stated.
func (a *Explainer) Worded(ctx context.Context, prompt prompts.Prompt) prompts.Prompt {
	a.recallDialect(ctx)
	return a.client.Worded(prompt)
}

func (a *Explainer) recallDialect(ctx context.Context) {
	if a.ledger == nil { // a dry run may have no state
		return
	}
	var stored model.Dialect
	if found, _ := a.answers.Cached(ctx, a.dialectKey(), &stored); found {
		a.client.Dialect = stored
	}
}

func (a *Explainer) dialectKey() string { return digest("dialect", a.settings) }
