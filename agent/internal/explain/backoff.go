package explain

import (
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/explain/model"
	"github.com/snagwatch/snagwatch/agent/internal/httpclient"
	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// firstBackoff follows the second failure in a row, and doubles with each further one. The first has none.
	firstBackoff = 15 * time.Minute
	// maxServerBackoff is short because servers come back. maxFindingBackoff is long because a model that keeps
	// getting one finding wrong is paid each time.
	maxServerBackoff  = 2 * time.Hour
	maxFindingBackoff = 24 * time.Hour
	// maxHonoured is beyond any wait that is ever stored. A longer one comes from a clock that was wrong, or from --now.
	maxHonoured = 2 * max(maxFindingBackoff, httpclient.MaxRetryAfter)
)

// fail records a failed try. It returns an error if the round cannot go on.
func (r *round) fail(ctx context.Context, g group, failure *model.Error) error {
	c := g.waiting[0]
	ctx, cancel := recording(ctx)
	defer cancel()
	if !failure.General {
		own, err := r.recordFailure(ctx, c.ID, c.Revision, failure, maxFindingBackoff)
		if err == nil {
			err = r.serverWorks(ctx)
		}
		if err == nil {
			r.missing.add(len(g.waiting), r.describe(own))
		}
		return err
	}
	server, err := r.recordFailure(ctx, answers.WholeModel, 0, failure, maxServerBackoff)
	if err == nil {
		_, err = r.recordFailure(ctx, c.ID, c.Revision, failure, maxServerBackoff)
	}
	if err != nil {
		return err
	}
	return &model.Error{Reason: r.describe(server)}
}

func (r *round) recordFailure(ctx context.Context, id string, revision int, failure *model.Error, longest time.Duration) (answers.Failure, error) {
	s := answers.Failure{Revision: revision, Settings: r.settings, Failures: r.failures[id].Failures + 1, Reason: failure.Reason}
	wait := backoff(s.Failures, longest)
	if failure.Lasting {
		wait = longest
	}
	if failure.RetryAfter > 0 {
		// The server counts from its answer, not from the start of the cycle.
		wait = max(wait, time.Since(r.began)+failure.RetryAfter)
	}
	if wait > 0 {
		s.NotBefore = r.now.Add(wait)
	}
	r.failures[id] = s
	return s, r.answers.SaveFailure(ctx, id, s)
}

// serverWorks ends the server's run of failures.
func (r *round) serverWorks(ctx context.Context) error {
	ctx, cancel := recording(ctx)
	defer cancel()
	delete(r.failures, answers.WholeModel)
	return r.answers.ClearFailure(ctx, answers.WholeModel)
}

func backoff(failures int, longest time.Duration) time.Duration {
	if failures < 2 {
		return 0
	}
	return min(firstBackoff<<min(failures-2, 10), longest)
}

func (r *round) waiting(s answers.Failure) bool {
	return s.NotBefore.After(r.now) && s.NotBefore.Sub(r.now) <= maxHonoured
}

func (r *round) describe(s answers.Failure) redact.Text {
	if !r.waiting(s) {
		return redact.Sprintf("%s (the next cycle tries again)", s.Reason)
	}
	return redact.Sprintf("%s (next try after %s)", s.Reason, r.redactor.Text(s.NotBefore.UTC().Format(time.RFC3339)))
}
