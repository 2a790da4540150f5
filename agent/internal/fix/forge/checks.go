package forge

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/google/go-github/v62/github"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// check is one job of a commit's CI. Its outcome is in the forge's words, and may be empty while it runs.
type check struct{ name, outcome string }

func (c check) result() string {
	switch c.outcome {
	case "success", "neutral", "skipped":
		return "passing"
	case "", "pending", "action_required":
		return "pending"
	}
	return "failing"
}

// Checks sums up a commit's CI as "failing", "pending", "passing" or "none", the worst first, and names the checks that
// have failed.
func (c *Client) Checks(ctx context.Context, commit string) (result string, failed []redact.Text, err error) {
	statuses, err := pages[combinedStatus](ctx, c, "commits/"+url.PathEscape(commit)+"/status", url.Values{})
	if err != nil {
		return "", nil, c.explain("read commit statuses", err)
	}
	checks, err := c.checkRuns(ctx, commit)
	if err != nil {
		return "", nil, c.explain("read CI runs", err)
	}
	for _, page := range statuses {
		for _, status := range page.Statuses {
			checks = append(checks, check{status.Context, cmp.Or(status.State, status.Status)})
		}
	}
	var results []string
	for _, one := range checks {
		results = append(results, one.result())
		name := c.redactor.Text(one.name).OneLine().Clip(maxTitle)
		if one.result() == "failing" && !slices.Contains(failed, name) {
			failed = append(failed, name)
		}
	}
	for _, worst := range []string{"failing", "pending", "passing"} {
		if slices.Contains(results, worst) {
			return worst, failed, nil
		}
	}
	return "none", nil, nil
}

// combinedStatus stands in for go-github's type, which lacks Gitea's name for the state of one status.
type combinedStatus struct {
	Statuses []struct{ Context, State, Status string }
}

// checkRuns returns those of a commit.
func (c *Client) checkRuns(ctx context.Context, commit string) (checks []check, err error) {
	all, err := pages[github.ListCheckRunsResults](ctx, c, "commits/"+url.PathEscape(commit)+"/check-runs", url.Values{})
	if answered(err, http.StatusNotFound) {
		return nil, nil // Gitea has only statuses.
	}
	if answered(err, http.StatusForbidden) {
		return c.workflowRuns(ctx, commit)
	}
	for _, page := range all {
		for _, run := range page.CheckRuns {
			checks = append(checks, check{run.GetName(), run.GetConclusion()})
		}
	}
	return checks, err
}

// workflowRuns serves a fine-grained token, which may read GitHub Actions but cannot be allowed check runs.
func (c *Client) workflowRuns(ctx context.Context, commit string) (checks []check, err error) {
	all, err := pages[github.WorkflowRuns](ctx, c, "actions/runs", url.Values{"head_sha": {commit}})
	for _, page := range all {
		for _, run := range page.WorkflowRuns {
			checks = append(checks, check{run.GetName(), run.GetConclusion()})
		}
	}
	return checks, err
}
