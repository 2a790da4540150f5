package explain

import (
	"context"
	"errors"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/explain/model"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// reviewName stands in for a finding's id in the preview of a review.
const reviewName = "review"

// errReviewsSpent is no failure: what is new waits for the next day.
var errReviewsSpent = errors.New("the day's reviews are spent")

// Review shows the model the oddities that it has not seen, in one prompt, and calls raise with the ids of those that
// it has something to say about. Each oddity is the observation that it would become, and gets that answer as
// its analysis. With nothing new, or none of the day's reviews left, it makes no call.
func (a *Explainer) Review(ctx context.Context, now time.Time, oddities privacy.Findings, read ContextReader, raise func(ids []string) error) report.Model {
	return a.reviewing(ctx, now, oddities.All(), read, func(r *round, prompt *prompts.Review, shown []ledger.Record) error {
		return r.review(ctx, prompt, shown, raise)
	})
}

// PreviewReview returns the exact prompt that Review would send, and sends and saves nothing.
func (a *Explainer) PreviewReview(ctx context.Context, now time.Time, oddities privacy.Findings, read ContextReader) report.Model {
	return a.reviewing(ctx, now, oddities.All(), read, func(r *round, prompt *prompts.Review, _ []ledger.Record) error {
		sent := r.Worded(ctx, prompt.Prompt)
		r.result.Prompts = []report.Prompt{{Finding: reviewName, System: sent.System, User: sent.User}}
		return nil
	})
}

func (a *Explainer) reviewing(
	ctx context.Context, now time.Time, oddities []ledger.Record, read ContextReader, work func(*round, *prompts.Review, []ledger.Record) error,
) report.Model {
	r := a.newRound(now)
	r.readContext = read
	if a.cfg.Name == "" || a.cfg.DailyReviews == 0 || len(oddities) == 0 || ctx.Err() != nil {
		return r.result
	}
	prompt, shown, err := r.wordReview(ctx, oddities)
	if err == nil && prompt != nil {
		err = work(r, prompt, shown)
	}
	if err != nil && !errors.Is(err, errReviewsSpent) {
		r.result.Error = redact.Sprintf("what no rule covers was not reviewed: %s", r.reason(ctx, err))
	}
	return r.result
}

// wordReview returns no prompt if there is nothing new, or the server is being waited for.
func (r *round) wordReview(ctx context.Context, oddities []ledger.Record) (*prompts.Review, []ledger.Record, error) {
	reviewed, err := r.answers.Reviewed(ctx)
	err = errors.Join(err, r.loadFailures(ctx, nil))
	if err != nil || r.waiting(r.failures[answers.WholeModel]) {
		return nil, nil, err
	}
	var (
		fresh []ledger.Record
		items []prompts.Oddity
	)
	for _, c := range oddities {
		if reviewed[c.ID] {
			continue
		}
		reviewed[c.ID] = true // several logs may have the same warning
		item := prompts.Oddity{Finding: c.Finding.Finding}
		if len(items) < prompts.MaxReviewed {
			item.Steps = r.readContext(ctx, item.Finding).Steps
		}
		fresh, items = append(fresh, c), append(items, item)
	}
	if len(fresh) == 0 {
		return nil, nil, nil
	}
	prompt, err := prompts.NewReview(r.redactor, items, r.style())
	if err != nil {
		return nil, nil, advise(err)
	}
	return prompt, fresh[:prompt.Shown], nil
}

// review marks the oddities as seen last, so that a failure on the way leaves them for another try.
func (r *round) review(ctx context.Context, prompt *prompts.Review, shown []ledger.Record, raise func(ids []string) error) error {
	var observations []prompts.Observation
	exchange, err := r.ask(ctx, prompt.Prompt, reviewMeter{r}, func(content string) (err error) {
		observations, err = prompt.Check(content)
		return err
	})
	if err != nil {
		return err
	}
	var raised, seen []string
	for _, o := range observations {
		raised = append(raised, shown[o.Oddity].ID)
	}
	if len(raised) > 0 {
		if err := raise(raised); err != nil {
			return err
		}
	}
	ctx, cancel := recording(ctx)
	defer cancel()
	for i, o := range observations {
		answer := answers.Answer{Finding: raised[i], Standing: answers.Standing{AskedAt: r.now}, Analysis: r.analysis(o.Answer, shown, o.Oddity)}
		if err := errors.Join(r.answers.Save(ctx, answer), r.answers.AddExchanges(ctx, raised[i], exchange)); err != nil {
			return err
		}
	}
	for _, c := range shown {
		seen = append(seen, c.ID)
	}
	return r.answers.MarkReviewed(ctx, r.now, seen)
}

// reviewMeter holds a review, and each retry of it, to the day's reviews as well as to the daily caps.
type reviewMeter struct{ *round }

// Reserve implements [model.Meter].
func (m reviewMeter) Reserve(ctx context.Context, most model.Usage) error {
	if err := m.round.Reserve(ctx, most); err != nil {
		return err
	}
	granted, err := m.answers.ReserveReview(ctx, m.now, m.cfg.DailyReviews)
	if granted {
		return nil
	}
	m.Settle(ctx, most, model.Usage{})
	if err != nil {
		return err
	}
	return errReviewsSpent
}
