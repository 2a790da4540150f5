package explain

import (
	"context"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/prompts"
)

// RewordPrompt returns what Reword would send.
func (a *Explainer) RewordPrompt(note privacy.Checkpoint) (*prompts.Rewording, error) {
	prompt, err := prompts.Reword(a.redactor, note.Get(), a.style(), a.cfg.AnswerTokens)
	return prompt, advise(err)
}

// Reword has the model improve a checkpoint's prose, within the daily caps. If it fails, the note is as it was. A person
// is asking, so it neither heeds nor starts a backoff.
func (a *Explainer) Reword(ctx context.Context, now time.Time, note privacy.Checkpoint) error {
	prompt, err := a.RewordPrompt(note)
	if err != nil {
		return err
	}
	answer, err := askOnce(ctx, a.newRound(now), prompt.Prompt, prompt.Check)
	if err != nil {
		return err
	}
	answer.Apply(note.Get())
	note.Get().RewordedBy = a.redactor.Text(a.cfg.Name)
	return nil
}

// askOnce returns the cached answer to a prompt, or else asks for one, checks it and caches it.
func askOnce[T any](ctx context.Context, r *round, prompt prompts.Prompt, check func(content string) (T, error)) (answer T, err error) {
	hash := r.hash(prompt)
	if cached, err := r.answers.Cached(ctx, hash, &answer); cached || err != nil {
		return answer, err
	}
	content, err := r.put(ctx, prompt, r)
	if err != nil {
		return answer, err
	}
	answer, err = check(content)
	if err != nil {
		return answer, fmt.Errorf("the model's answer was dropped because %w", err)
	}
	ctx, cancel := recording(ctx)
	defer cancel()
	return answer, r.answers.Cache(ctx, r.now, hash, answer)
}
