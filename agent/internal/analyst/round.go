package analyst

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/model"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// recordTimeout bounds a write that goes on after the cycle has ended, because what it records was paid for.
	recordTimeout = 2 * time.Second
	// maxReasonBytes bounds the text of an unforeseen error.
	maxReasonBytes = 400
)

// round is one cycle's dealings with the model.
type round struct {
	*Analyst
	// now is the cycle's time, and began is the same instant on the machine's clock.
	now, began time.Time
	// setbacks holds those that were met with the present settings and revisions.
	setbacks map[string]ledger.Setback
	missing  gaps
	result   report.Model
}

// pending returns the cases with no answer. Those that have failed least come first, so that one prompt which upsets
// the server cannot keep the rest from being asked.
func (r *round) pending(ctx context.Context, cases []Case) ([]Case, error) {
	// A cycle that has run out of time must still tell whether any explanation is missing.
	ctx, cancel := recording(ctx)
	defer cancel()
	answered, err := r.ledger.AnsweredRevisions(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := r.ledger.Setbacks(ctx)
	if err != nil {
		return nil, err
	}
	r.setbacks = map[string]ledger.Setback{}
	adopt := func(id string, revision int) {
		if s := stored[id]; s.Settings == r.settings && s.Revision == revision {
			r.setbacks[id] = s
		}
	}
	adopt(ledger.WholeModel, 0)
	var pending []Case
	for _, c := range cases {
		if revision, ok := answered[c.Finding.ID]; !ok || revision != c.Revision {
			pending = append(pending, c)
			adopt(c.Finding.ID, c.Revision)
		}
	}
	slices.SortStableFunc(pending, func(a, b Case) int {
		return cmp.Compare(r.setbacks[a.Finding.ID].Failures, r.setbacks[b.Finding.ID].Failures)
	})
	return pending, nil
}

func (r *round) explain(ctx context.Context, pending []Case) {
	for i, c := range pending {
		if server := r.setbacks[ledger.WholeModel]; r.waiting(server) {
			r.missing.add(len(pending)-i, r.describe(server))
			return
		}
		if own := r.setbacks[c.Finding.ID]; r.waiting(own) {
			r.missing.add(1, r.describe(own))
		} else if err := r.settle(ctx, c); err != nil {
			r.missing.add(len(pending)-i, r.reason(ctx, err))
			return
		}
	}
}

// settle finds one case an answer, or notes why it has none. An error ends the round.
func (r *round) settle(ctx context.Context, c Case) error {
	prompt, hash, err := r.word(c)
	if err != nil {
		r.missing.add(1, r.redactor.Text(err.Error()))
		return nil
	}
	cached, err := r.ledger.CachedAnalysis(ctx, hash)
	if err != nil {
		return err
	}
	if cached != nil {
		return r.save(ctx, c, hash, *cached)
	}
	content, err := r.client.Ask(ctx, prompt.Prompt, r)
	var failure *model.Error
	if errors.As(err, &failure) {
		return r.fail(ctx, c, failure)
	} else if err != nil {
		return err
	}
	answer, err := prompt.Check(content)
	if err != nil {
		reason := redact.Sprintf("the model's answer was dropped because %s; if this lasts, try a stronger model", r.redactor.Text(err.Error()))
		return r.fail(ctx, c, &model.Error{Reason: reason})
	}
	return errors.Join(r.save(ctx, c, hash, r.analysis(answer)), r.serverWorks(ctx))
}

func (r *round) save(ctx context.Context, c Case, hash string, analysis report.Analysis) error {
	ctx, cancel := recording(ctx)
	defer cancel()
	return r.ledger.SaveAnswer(ctx, r.now, ledger.Answer{Finding: c.Finding.ID, Revision: c.Revision, Prompt: hash, Analysis: analysis})
}

func (r *round) preview(ctx context.Context, pending []Case) {
	for _, c := range pending {
		prompt, hash, err := r.word(c)
		var cached *report.Analysis
		if err == nil {
			cached, err = r.ledger.CachedAnalysis(ctx, hash)
		}
		if err != nil {
			r.missing.add(1, r.reason(ctx, err))
		} else if cached == nil {
			r.result.Prompts = append(r.result.Prompts, report.Prompt{Finding: c.Finding.ID, System: prompt.System, User: prompt.User})
		}
	}
}

// reason puts an error that ended the round in the user's terms.
func (r *round) reason(ctx context.Context, err error) redact.Text {
	var failure *model.Error
	switch {
	case errors.As(err, &failure):
		return failure.Reason
	case ctx.Err() != nil:
		return redact.Const("the cycle ended before the model had answered; the next one goes on, or raise cycle_timeout")
	}
	return r.redactor.Text(err.Error()).OneLine().Clip(maxReasonBytes)
}

func recording(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
}
