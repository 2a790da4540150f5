package explain

import (
	"context"
	"errors"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/explain/model"
	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// conversation is what came of asking about a group. It is cached under the hash of its first prompt.
type conversation struct {
	// Answer is the last that passed the checks.
	Answer    prompts.Answer    `json:"answer"`
	Exchanges []report.Exchange `json:"exchanges"`
}

// settle gets an answer for one group, or notes why it has none. An error ends the round.
func (r *round) settle(ctx context.Context, g group) error {
	subject := r.subject(ctx, g)
	prompt, err := prompts.Explain(r.redactor, subject, r.style())
	if err != nil {
		r.missing.add(len(g.waiting), r.redactor.Text(advise(err).Error()))
		return nil
	}
	hash := r.hash(prompt.Prompt)
	var talk conversation
	if cached, err := r.answers.Cached(ctx, hash, &talk); err != nil {
		return err
	} else if cached {
		return r.save(ctx, g, hash, talk)
	}
	if err := r.exchange(ctx, prompt, &talk); err != nil {
		failure, ok := errors.AsType[*model.Error](err)
		if !ok {
			return err
		}
		if failure.TooLong && r.style().Budget > prompts.SmallBudget {
			r.small = true
			return r.settle(ctx, g)
		}
		if err := r.record(ctx, g.findings, talk.Exchanges); err != nil {
			return err
		}
		return r.fail(ctx, g, failure)
	}
	if err := errors.Join(r.save(ctx, g, hash, talk), r.serverWorks(ctx)); err != nil {
		return err
	}
	// The answer in hand is saved, so a further round that fails or meets a cap costs only itself.
	for rounds := 1; widen(&subject, talk.Answer); rounds++ {
		subject.MayAsk = rounds < r.cfg.MoreRounds
		wider, err := prompts.Explain(r.redactor, subject, r.style())
		if err != nil || r.exchange(ctx, wider, &talk) != nil {
			return r.record(ctx, g.findings, talk.Exchanges)
		}
		if err := r.save(ctx, g, hash, talk); err != nil {
			return err
		}
	}
	return nil
}

// widen adds to a subject what an answer asks for, and reports whether any of that is new.
func widen(subject *prompts.Subject, answer prompts.Answer) bool {
	if answer.More != "" {
		subject.Asked = append(subject.Asked, answer.More)
		return true
	}
	known := len(subject.Found)
	for _, l := range answer.Lookups {
		switch {
		case slices.ContainsFunc(subject.Found, func(f prompts.Found) bool { return f.Lookup == l }):
		case l.Kind == prompts.LookupLogs:
			subject.Found = append(subject.Found, subject.Context.InLogs(l))
		default:
			subject.Found = append(subject.Found, subject.Context.InRepository(l))
		}
	}
	return len(subject.Found) > known
}

// exchange adds one exchange to a conversation, and its answer if that passes the checks.
func (r *round) exchange(ctx context.Context, prompt *prompts.Explanation, talk *conversation) error {
	exchange, err := r.ask(ctx, prompt.Prompt, r, func(content string) error {
		answer, err := prompt.Check(content)
		if err == nil {
			talk.Answer = answer
		}
		return err
	})
	if err == nil || !exchange.Dropped.IsZero() {
		talk.Exchanges = append(talk.Exchanges, exchange)
	}
	return err
}

// ask puts a prompt, and has check look at the reply. If the error is the model's or check's, it is a [*model.Error]
// and the exchange gives its reason.
func (r *round) ask(ctx context.Context, prompt prompts.Prompt, meter model.Meter, check func(content string) error) (report.Exchange, error) {
	content, err := r.put(ctx, prompt, meter)
	exchange := report.Exchange{
		At: r.now, Model: r.redactor.Text(r.cfg.Name), System: r.client.Last.Sent.System, User: r.client.Last.Sent.User,
		Schema: r.redactor.Text(string(prompt.Schema)), Reply: r.redactor.Text(r.client.Last.Reply),
	}
	if err == nil {
		if wrong := check(content); wrong != nil {
			why := r.redactor.Text(wrong.Error())
			err = &model.Error{Reason: redact.Sprintf("the model's answer was dropped because %s; if this lasts, try a stronger model", why)}
		}
	}
	if failure, ok := errors.AsType[*model.Error](err); ok {
		exchange.Dropped = failure.Reason
	}
	return exchange, err
}

// save makes the answer that of every finding. The cache comes first, so that after a crash the next cycle finds it there.
func (r *round) save(ctx context.Context, g group, hash string, talk conversation) error {
	return r.ledger.Record(ctx, func(ctx context.Context) error {
		if err := r.answers.Cache(ctx, r.now, hash, talk); err != nil {
			return err
		}
		for i, c := range g.findings {
			standing := answers.Standing{Revision: c.Revision, Severity: c.Severity, AskedAt: r.now}
			if err := r.answers.Save(ctx, answers.Answer{Finding: c.ID, Standing: standing, Analysis: r.analysis(talk.Answer, g.findings, i)}); err != nil {
				return err
			}
			if err := r.answers.AddExchanges(ctx, c.ID, talk.Exchanges...); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *round) record(ctx context.Context, findings []ledger.Record, exchanges []report.Exchange) error {
	ctx, cancel := recording(ctx)
	defer cancel()
	for _, c := range findings {
		if err := r.answers.AddExchanges(ctx, c.ID, exchanges...); err != nil {
			return err
		}
	}
	return nil
}
