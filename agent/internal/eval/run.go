package eval

import (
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

// Runner puts cases to one model. All of its fields are needed.
type Runner struct {
	// Config gives the model, and the fix lane's limits and sandbox. Nothing else in it is used.
	Config   config.Config
	Redactor *redact.Redactor
	Getenv   func(string) string
	// Scan runs one cycle on a stage.
	Scan func(context.Context, Stage) (*report.Report, error)
	Log  *slog.Logger
}

// Run measures the cases that the journal lacks, and adds each to it. A wrong answer is a result; an error means that
// something could not be measured, as when the server is down.
func (r Runner) Run(ctx context.Context, cases []Case, journal *Journal) (*Outcome, error) {
	var results []Result
	for i, c := range cases {
		result, done := journal.find(c)
		if !done {
			var err error
			result, err = r.measure(ctx, c)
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

func (r Runner) measure(ctx context.Context, c Case) (result Result, err error) {
	stage, err := newStage(c, r.Config.Model, r.Getenv)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(stage.dir)) }()

	result = Result{Model: r.Redactor.Text(r.Config.Model.Name), Set: c.Set, Case: c.Name, Half: c.Half}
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
