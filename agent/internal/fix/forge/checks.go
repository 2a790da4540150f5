package forge

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/google/go-github/v62/github"
)

// Checks sums up a commit's CI as "failing", "pending", "passing" or "none", the worst first.
func (c *Client) Checks(ctx context.Context, commit string) (string, error) {
	statuses, err := pages[github.CombinedStatus](ctx, c, "commits/"+url.PathEscape(commit)+"/status", url.Values{})
	if err != nil {
		return "", c.explain("read commit statuses", err)
	}
	outcomes, err := c.conclusions(ctx, commit)
	if err != nil {
		return "", c.explain("read CI runs", err)
	}
	for _, page := range statuses {
		if len(page.Statuses) > 0 { // GitHub calls a commit with no status pending.
			outcomes = append(outcomes, page.GetState())
		}
	}
	for i, outcome := range outcomes {
		switch outcome {
		case "success", "neutral", "skipped":
			outcomes[i] = "passing"
		case "", "pending", "action_required":
			outcomes[i] = "pending"
		default:
			outcomes[i] = "failing"
		}
	}
	for _, worst := range []string{"failing", "pending", "passing"} {
		if slices.Contains(outcomes, worst) {
			return worst, nil
		}
	}
	return "none", nil
}

// conclusions returns that of each check run, which is empty while it runs.
func (c *Client) conclusions(ctx context.Context, commit string) ([]string, error) {
	var conclusions []string
	checks, err := pages[github.ListCheckRunsResults](ctx, c, "commits/"+url.PathEscape(commit)+"/check-runs", url.Values{})
	if answered(err, http.StatusNotFound) {
		return nil, nil // Gitea has only statuses.
	}
	if answered(err, http.StatusForbidden) {
		return c.workflowConclusions(ctx, commit)
	}
	for _, page := range checks {
		for _, run := range page.CheckRuns {
			conclusions = append(conclusions, run.GetConclusion())
		}
	}
	return conclusions, err
}

// workflowConclusions serves a fine-grained token, which may read GitHub Actions but cannot be allowed check runs.
func (c *Client) workflowConclusions(ctx context.Context, commit string) ([]string, error) {
	var conclusions []string
	workflows, err := pages[github.WorkflowRuns](ctx, c, "actions/runs", url.Values{"head_sha": {commit}})
	for _, page := range workflows {
		for _, run := range page.WorkflowRuns {
			conclusions = append(conclusions, run.GetConclusion())
		}
	}
	return conclusions, err
}
