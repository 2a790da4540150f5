// Package analyst decides what to ask a model, and when. A finding is asked about once for each revision, so a quiet
// cycle makes no call but a pending retry. Whatever goes wrong costs only the explanation.
package analyst

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/model"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// Case is an open finding that may reach a model.
type Case struct {
	Finding finding.Finding
	// Revision rises each time the finding is new, escalates or regresses.
	Revision int
	Status   report.Status
}

// Analyst explains findings with one model. While the model has no name it does nothing.
type Analyst struct {
	cfg      config.Model
	redactor *redact.Redactor
	ledger   *ledger.Ledger
	client   *model.Client
	// settings changes with the config and the key. It is stored, so it is too short to confirm a guess at the key.
	settings string
}

// New returns an analyst, and contacts nothing.
func New(cfg config.Model, key string, r *redact.Redactor, l *ledger.Ledger) *Analyst {
	return &Analyst{cfg: cfg, redactor: r, ledger: l, client: model.New(cfg, key, r), settings: digest(fmt.Sprint(cfg), key)[:6]}
}

// Close closes idle connections, after which no goroutine is left. The analyst can still be used.
func (a *Analyst) Close() { a.client.Close() }

// Explain asks about the cases that have no answer at their revision and are due a try, and saves the answers that
// pass the checks. Cases come worst first. The result's Error says why any of them is still unexplained.
func (a *Analyst) Explain(ctx context.Context, now time.Time, cases []Case) report.Model {
	return a.run(ctx, now, cases, (*round).explain)
}

// Preview returns the exact prompts for the cases that have no answer, in the ledger or its cache, including those that
// a backoff or a daily cap would put off. It sends and saves nothing.
func (a *Analyst) Preview(ctx context.Context, now time.Time, cases []Case) report.Model {
	return a.run(ctx, now, cases, (*round).preview)
}

func (a *Analyst) run(ctx context.Context, now time.Time, cases []Case, work func(*round, context.Context, []Case)) report.Model {
	r := &round{Analyst: a, now: now, began: time.Now(), result: report.Model{Name: a.redactor.Text(a.cfg.Name)}}
	if a.cfg.Name == "" || len(cases) == 0 {
		return r.result
	}
	pending, err := r.pending(ctx, cases)
	if err != nil {
		r.result.Error = r.reason(ctx, err)
		return r.result
	}
	work(r, ctx, pending)
	r.result.Error = r.missing.summary()
	return r.result
}

// word returns a case's prompt, and the hash that its answer is cached under.
func (a *Analyst) word(c Case) (*prompts.Explanation, string, error) {
	subject := prompts.Subject{Finding: c.Finding, Status: a.redactor.Text(string(c.Status))}
	prompt, err := prompts.Explain(a.redactor, subject, a.cfg.PromptTokens)
	if errors.Is(err, prompts.ErrBudget) {
		err = fmt.Errorf("%w; raise model.prompt_tokens", err)
	}
	if err != nil {
		return nil, "", err
	}
	return prompt, digest(a.cfg.URL, a.cfg.Name, string(prompt.Schema), prompt.System.String(), prompt.User.String()), nil
}

func (a *Analyst) analysis(answer prompts.Answer) report.Analysis {
	analysis := report.Analysis{Cause: answer.Cause, NextStep: answer.NextStep, Confidence: answer.Confidence, Model: a.redactor.Text(a.cfg.Name)}
	for _, quote := range answer.Quotes {
		analysis.Quotes = append(analysis.Quotes, report.Quote(quote))
	}
	return analysis
}

func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
