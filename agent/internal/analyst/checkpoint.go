package analyst

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/prompts"
)

// noFinding stands in for a finding's id in the answer about a checkpoint, so that only the cache keeps it for long.
const noFinding = "checkpoint"

// RewordPrompt returns what Reword would send.
func (a *Analyst) RewordPrompt(note *diagnostics.Checkpoint) (*prompts.Rewording, error) {
	if note.Private {
		return nil, errors.New("the session is private (sources.private)")
	}
	prompt, err := prompts.Reword(a.redactor, note, a.cfg.PromptTokens, a.cfg.AnswerTokens)
	if errors.Is(err, prompts.ErrBudget) {
		err = fmt.Errorf("%w; raise model.prompt_tokens", err)
	}
	return prompt, err
}

// Reword has the model improve a checkpoint's prose, within the daily caps. If it fails, the note is as it was. A person
// is asking, so it neither heeds nor starts a backoff.
func (a *Analyst) Reword(ctx context.Context, now time.Time, note *diagnostics.Checkpoint) error {
	prompt, err := a.RewordPrompt(note)
	if err != nil {
		return err
	}
	hash := digest(a.cfg.URL, a.cfg.Name, string(prompt.Schema), prompt.System.String(), prompt.User.String())
	cached, err := a.ledger.CachedAnalysis(ctx, hash)
	if err == nil && cached == nil {
		cached, err = a.askToReword(ctx, now, prompt, hash)
	}
	if err != nil {
		return err
	}
	answer := prompts.Reworded{}
	for _, item := range cached.Quotes {
		answer[item.Evidence] = append(answer[item.Evidence], item.Text)
	}
	answer.Apply(note)
	note.RewordedBy = a.redactor.Text(a.cfg.Name)
	return nil
}

// askToReword returns the answer as the cache holds it: an analysis with a quote for each item, which cites its section.
func (a *Analyst) askToReword(ctx context.Context, now time.Time, prompt *prompts.Rewording, hash string) (*report.Analysis, error) {
	content, err := a.client.Ask(ctx, prompt.Prompt, &round{Analyst: a, now: now})
	if err != nil {
		return nil, err
	}
	answer, err := prompt.Check(content)
	if err != nil {
		return nil, fmt.Errorf("the model's answer was dropped because %w", err)
	}
	var analysis report.Analysis
	for _, section := range slices.Sorted(maps.Keys(answer)) {
		for _, item := range answer[section] {
			analysis.Quotes = append(analysis.Quotes, report.Quote{Evidence: section, Text: item})
		}
	}
	ctx, cancel := recording(ctx)
	defer cancel()
	return &analysis, a.ledger.SaveAnswer(ctx, now, ledger.Answer{Finding: noFinding, Prompt: hash, Analysis: analysis})
}
