package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Permitted says what the token lacks, as far as reading can tell: a forge does not reveal whether a token with
// permissions of its own may write pull requests and issues. It reads the CI result of commit, unless that is empty.
func (c *Client) Permitted(ctx context.Context, commit string) error {
	var repository struct {
		Archived, Private bool
		HasIssues         bool `json:"has_issues"`
		// Permissions are the account's. An app has none.
		Permissions struct{ Pull, Push bool }
	}
	header, err := c.get(ctx, "", &repository)
	if err != nil {
		return c.explain("read the repository", err)
	}
	var lacks []error
	if repository.Archived {
		lacks = append(lacks, fmt.Errorf("%s is archived: unarchive it", c.cfg.Project))
	}
	if repository.Permissions.Pull && !repository.Permissions.Push {
		lacks = append(lacks, fmt.Errorf("the token's account may only read %s: give it write access", c.cfg.Project))
	}
	if listed := header.Values("X-OAuth-Scopes"); listed != nil { // only a classic token has them
		scopes := strings.Fields(strings.ReplaceAll(listed[0], ",", " "))
		if !slices.Contains(scopes, "repo") && (repository.Private || !slices.Contains(scopes, "public_repo")) {
			lacks = append(lacks, fmt.Errorf("the token in %s lacks the scope repo: add it", c.cfg.TokenEnv))
		}
	}
	_, err = c.get(ctx, "/pulls?per_page=1&limit=1", nil)
	lacks = append(lacks, c.explain("read pull requests", err))
	if commit != "" {
		_, _, err = c.Checks(ctx, commit)
		lacks = append(lacks, err)
	}
	switch {
	case !c.cfg.ApprovalIssue:
	case !repository.HasIssues:
		lacks = append(lacks, fmt.Errorf("%s has no issues: turn them on, or fix.forge.approval_issue off", c.cfg.Project))
	default:
		_, unknown := c.whoAmI(ctx)
		_, err = c.get(ctx, "/issues?per_page=1&limit=1", nil)
		lacks = append(lacks, unknown, c.explain("read issues", err), c.canTellWriters(ctx))
	}
	return errors.Join(lacks...)
}

// canTellWriters fails if nobody but the owner could approve by comment. Gitea tells only a repository's administrators
// what access another account has.
func (c *Client) canTellWriters(ctx context.Context) error {
	if len(c.cfg.Approvers) > 0 {
		return nil
	}
	if _, _, err := c.api.Repositories.GetPermissionLevel(ctx, c.owner, c.name, c.owner); !answered(err, http.StatusForbidden) {
		return nil
	}
	return errors.New("the forge does not tell the token's account who has write access, so a writer cannot approve by comment: " +
		"list those who may in fix.forge.approvers, or make the account an administrator of the repository")
}

// get reads one answer about the repository into a value, which may be nil.
func (c *Client) get(ctx context.Context, path string, into any) (http.Header, error) {
	request, err := c.api.NewRequest(http.MethodGet, "repos/"+c.cfg.Project+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := c.api.Do(ctx, request, into)
	if err != nil {
		return nil, err
	}
	return response.Header, nil
}
