package explain

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/explain/model"
	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

const (
	// recordTimeout bounds a write that goes on after the cycle has ended, because what it records was paid for.
	recordTimeout = 2 * time.Second
	// maxReasonBytes bounds the text of an unforeseen error.
	maxReasonBytes = 400
	// answerLasts is how long an answer stands for a finding that only grows in count or comes back. More of the same
	// has the same cause; a higher severity may not.
	answerLasts = 24 * time.Hour
)

// round is one cycle's dealings with the model.
type round struct {
	*Explainer
	// now is the cycle's time, and began is the same instant on the machine's clock.
	now, began time.Time
	// failures holds those that were met with the present settings and revisions.
	failures map[string]answers.Failure
	// renewed holds the findings whose answer is of an earlier revision, and still stands.
	renewed []ledger.Record
	// readContext is nil in a round that is not about findings.
	readContext ContextReader
	// small is set once the server has found a prompt too long. The rest of the round uses the small form.
	small   bool
	missing gaps
	result  report.Model
}

func (r *round) style() prompts.Style {
	style := r.Explainer.style()
	if r.small {
		style.Budget = min(style.Budget, prompts.SmallBudget)
	}
	return style
}

// pending returns the groups in which a finding lacks an answer. Those that have failed least come first, so that one
// prompt which upsets the server cannot keep the rest from being asked.
func (r *round) pending(ctx context.Context, findings []ledger.Record) ([]group, error) {
	// A cycle that has run out of time must still tell whether any explanation is missing.
	ctx, cancel := recording(ctx)
	defer cancel()
	standings, err := r.answers.Standings(ctx)
	if err != nil {
		return nil, err
	}
	lacking := map[string]bool{}
	for _, c := range findings {
		switch s, answered := standings[c.ID]; {
		case answered && s.Revision == c.Revision:
		case answered && c.Severity <= s.Severity && r.now.Sub(s.AskedAt).Abs() < answerLasts:
			r.renewed = append(r.renewed, c)
		default:
			lacking[c.ID] = true
		}
	}
	if len(lacking) == 0 {
		return nil, nil
	}
	var pending []group
	for _, g := range gather(findings) {
		g.waiting = slices.DeleteFunc(slices.Clone(g.findings), func(c ledger.Record) bool { return !lacking[c.ID] })
		if len(g.waiting) > 0 {
			pending = append(pending, g)
		}
	}
	if err := r.loadFailures(ctx, findings); err != nil {
		return nil, err
	}
	slices.SortStableFunc(pending, func(a, b group) int { return cmp.Compare(r.failure(a).Failures, r.failure(b).Failures) })
	return pending, nil
}

func (r *round) loadFailures(ctx context.Context, findings []ledger.Record) error {
	stored, err := r.answers.Failures(ctx)
	r.failures = map[string]answers.Failure{}
	adopt := func(id string, revision int) {
		if s := stored[id]; s.Settings == r.settings && s.Revision == revision {
			r.failures[id] = s
		}
	}
	adopt(answers.WholeModel, 0)
	for _, c := range findings {
		adopt(c.ID, c.Revision)
	}
	return err
}

func (r *round) failure(g group) answers.Failure { return r.failures[g.waiting[0].ID] }

func (r *round) explain(ctx context.Context, pending []group) {
	for _, c := range r.renewed {
		if err := r.answers.Renew(ctx, c.ID, c.Revision); err != nil {
			break // the old answer is still shown, and the next cycle renews it
		}
	}
	left := 0
	for _, g := range pending {
		left += len(g.waiting)
	}
	for _, g := range pending {
		if server := r.failures[answers.WholeModel]; r.waiting(server) {
			r.missing.add(left, r.describe(server))
			return
		}
		if own := r.failure(g); r.waiting(own) {
			r.missing.add(len(g.waiting), r.describe(own))
		} else if err := r.settle(ctx, g); err != nil {
			r.missing.add(left, r.reason(ctx, err))
			return
		}
		left -= len(g.waiting)
	}
}

func (r *round) preview(ctx context.Context, pending []group) {
	for _, g := range pending {
		prompt, err := prompts.Explain(r.redactor, r.subject(ctx, g), r.style())
		cached := false
		if err == nil {
			cached, err = r.answers.Cached(ctx, r.hash(prompt.Prompt), &conversation{})
		}
		if err != nil {
			r.missing.add(len(g.waiting), r.reason(ctx, advise(err)))
		} else if !cached {
			sent := r.Worded(ctx, prompt.Prompt)
			r.result.Prompts = append(r.result.Prompts, report.Prompt{Finding: g.findings[0].ID, System: sent.System, User: sent.User})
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
