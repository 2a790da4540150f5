// Package explain decides what to ask a model, and when. An incident is asked about as a whole, when one of its findings
// is news, so a quiet cycle makes no call but a pending retry. Whatever goes wrong costs only the explanation.
package explain

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/explain/model"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// ContextReader reads what surrounds a finding. It is called only to word a prompt.
type ContextReader func(context.Context, finding.Finding) prompts.Context

// Explainer explains findings with one model. While the model has no name it does nothing.
type Explainer struct {
	cfg      config.Model
	redactor *redact.Redactor
	ledger   *ledger.Ledger
	answers  answers.Store
	client   *model.Client
	// settings changes with the config and the key. It is stored, so it is too short to confirm a guess at the key.
	settings string
}

// New returns an explainer, and contacts nothing.
func New(cfg config.Model, key string, r *redact.Redactor, l *ledger.Ledger) *Explainer {
	return &Explainer{
		cfg: cfg, redactor: r, ledger: l, answers: answers.In(l), client: model.New(cfg, key, r),
		settings: digest(fmt.Sprint(cfg), key)[:6],
	}
}

// Name is the model's.
func (a *Explainer) Name() redact.Text { return a.redactor.Text(a.cfg.Name) }

// Close closes idle connections, after which no goroutine is left. The explainer can still be used.
func (a *Explainer) Close() { a.client.Close() }

// Explain asks about the incidents and lone findings that lack an answer and are due a try, and saves the answers that
// pass the checks. Findings come worst first. The result's Error says why any of them is still unexplained.
func (a *Explainer) Explain(ctx context.Context, now time.Time, findings privacy.Findings, read ContextReader) report.Model {
	return a.run(ctx, now, findings.All(), read, (*round).explain)
}

// Preview returns the exact prompts for the findings that have no answer, in the ledger or its cache, including those that
// a backoff or a daily cap would put off. It sends and saves nothing.
func (a *Explainer) Preview(ctx context.Context, now time.Time, findings privacy.Findings, read ContextReader) report.Model {
	return a.run(ctx, now, findings.All(), read, (*round).preview)
}

func (a *Explainer) run(ctx context.Context, now time.Time, findings []ledger.Record, read ContextReader, work func(*round, context.Context, []group)) report.Model {
	r := a.newRound(now)
	r.readContext = read
	if a.cfg.Name == "" || len(findings) == 0 {
		return r.result
	}
	pending, err := r.pending(ctx, findings)
	if err != nil {
		r.result.Error = r.reason(ctx, err)
		return r.result
	}
	work(r, ctx, pending)
	r.result.Error = r.missing.summary()
	return r.result
}

func (a *Explainer) newRound(now time.Time) *round {
	return &round{Explainer: a, now: now, began: time.Now(), result: report.Model{Name: a.Name()}}
}

func (a *Explainer) style() prompts.Style {
	return prompts.Style{Budget: a.cfg.PromptTokens, Language: a.cfg.Language}
}

// hash returns what the answer to a prompt is cached under.
func (a *Explainer) hash(prompt prompts.Prompt) string {
	return digest(a.cfg.BaseURL(), a.cfg.Name, string(prompt.Schema), prompt.System.String(), prompt.User.String())
}

// advise says what to do about a prompt that does not fit.
func advise(err error) error {
	if errors.Is(err, prompts.ErrBudget) {
		return fmt.Errorf("%w; raise model.prompt_tokens", err)
	}
	return err
}

func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
