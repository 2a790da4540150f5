package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Runner puts cases to one model. All of its fields but Exchange are needed.
type Runner struct {
	// Config gives the model, the redaction, and the fix lane's limits and sandbox. Nothing else in it is used.
	Config   config.Config
	Redactor *redact.Redactor
	Getenv   func(string) string
	// Scan runs one cycle on a stage.
	Scan func(context.Context, Stage) (*report.Report, error)
	Log  *slog.Logger
	// Exchange is a folder that takes the model's place: prompts are written there, and answers read from there.
	Exchange string
}

// Run measures the cases that the journal lacks, and adds each to it. A wrong answer is a result; an error means that
// something could not be measured, as when the server is down.
func (r Runner) Run(ctx context.Context, cases []Case, journal *Journal) (*Outcome, error) {
	var results []Result
	for i, c := range cases {
		result, done := journal.find(c)
		if !done {
			var err error
			result, err = r.put(ctx, c)
			if err != nil {
				return nil, fmt.Errorf("case %s: %w", c.Name, err)
			}
			if err := journal.add(result); err != nil {
				return nil, err
			}
			r.Log.Info(fmt.Sprintf("%d of %d, %s: %s", i+1, len(cases), c.Name, result.verdict()))
		}
		results = append(results, result)
	}
	return summarise(r.Redactor.Text(r.Config.Model.Name), results), nil
}

// put measures a case, through the exchange if there is one.
func (r Runner) put(ctx context.Context, c Case) (Result, error) {
	if r.Exchange == "" {
		return r.measure(ctx, c)
	}
	e, err := openExchange(r.Exchange, c)
	if err != nil {
		return Result{}, err
	}
	r.Config.Model = e.inPlaceOf(r.Config.Model)
	result, err := r.measure(ctx, c)
	waiting, failure := e.close()
	if failure != nil || waiting == "" {
		return result, cmp.Or(failure, err)
	}
	// Whatever the pipeline made of the refusal is not the model's doing.
	return Result{Model: result.Model, Set: c.Set, Case: c.Name, Half: c.Half, Own: c.own, Waiting: r.Redactor.Text(waiting)}, context.Cause(ctx)
}

func (r Runner) measure(ctx context.Context, c Case) (result Result, err error) {
	stage, err := newStage(c, r.Config, r.Getenv)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(stage.dir)) }()

	result = Result{Model: r.Redactor.Text(r.Config.Model.Name), Set: c.Set, Case: c.Name, Half: c.Half, Own: c.own}
	began := time.Now()
	if c.Set == Fixes {
		err = r.fix(ctx, c, stage, &result)
	} else {
		err = r.explain(ctx, c, stage, &result)
	}
	result.Seconds = time.Since(began).Round(100 * time.Millisecond).Seconds()
	// An answer that an interruption cut short is not the model's failure.
	return result, errors.Join(err, context.Cause(ctx))
}
