package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v62/github"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// State is where a pull request stands.
type State string

// The states of a pull request. Closed is without a merge.
const (
	Open   State = "open"
	Merged State = "merged"
	Closed State = "closed"
)

// PullRequest is a pull request from snagwatch's branch.
type PullRequest struct {
	Number int
	URL    string
	State  State
	// Head is its last commit. A forge may take a moment to notice a push.
	Head string
	// Into is the branch that it is to be merged into.
	Into        string
	Title, Body string
	MergedAt    time.Time
	// Proposals are the ids that its body lists, if its author is to be believed.
	Proposals []string
	// Declined are the fixes that it remembers as turned down, on the same terms. Each has only its id and its finding.
	Declined []proposal.Proposal
}

// Pulls returns the pull requests from this repository's own branch, in any state, newest first. Of those into another
// branch than base, which is empty for the default one, it returns only one that snagwatch kept before it was moved.
func (c *Client) Pulls(ctx context.Context, base, branch string) ([]PullRequest, error) {
	return c.pulls(ctx, base, branch, "all")
}

func (c *Client) pulls(ctx context.Context, base, branch, state string) (pulls []PullRequest, err error) {
	found, err := c.from(ctx, branch, state)
	if err != nil {
		return nil, err
	}
	for _, raw := range found {
		pull, into := c.pullRequest(raw), raw.GetBase()
		believed, err := c.believes(ctx, raw)
		if err != nil {
			return nil, err
		}
		if !believed {
			pull.Proposals, pull.Declined = nil, nil
		}
		if believed || into.GetRef() == cmp.Or(base, into.GetRepo().GetDefaultBranch(), into.GetRef()) {
			pulls = append(pulls, pull)
		}
	}
	return pulls, nil
}

// believes reports whether a pull request has our marker, and an author who is trusted with it.
func (c *Client) believes(ctx context.Context, pull *github.PullRequest) (bool, error) {
	if !proposalsMarker.MatchString(pull.GetBody()) {
		return false, nil
	}
	return c.trusts(ctx, pull.GetUser())
}

// trusts reports whether an author could not have typed one of our markers to mislead: one who may approve, as the
// token's own account may, or an app that the repository has installed.
func (c *Client) trusts(ctx context.Context, author *github.User) (bool, error) {
	if author.GetType() == "Bot" {
		return true, nil
	}
	why, err := c.whyNotAllowed(ctx, author.GetLogin())
	return why == "", err
}

func (c *Client) from(ctx context.Context, branch, state string) ([]*github.PullRequest, error) {
	pulls, err := list[github.PullRequest](ctx, c, "pulls", url.Values{"state": {state}, "head": {c.owner + ":" + branch}})
	if err != nil {
		return nil, c.explain("list pull requests", err)
	}
	// Gitea ignores the filter. Once a branch is deleted, it keeps the name in the label only.
	pulls = slices.DeleteFunc(pulls, func(pull *github.PullRequest) bool {
		head := pull.GetHead()
		name := head.GetRef()
		if strings.HasPrefix(name, "refs/pull/") {
			name = head.GetLabel()
		}
		return name != branch || !strings.EqualFold(head.GetRepo().GetFullName(), c.cfg.Project)
	})
	slices.SortFunc(pulls, func(a, b *github.PullRequest) int { return b.GetNumber() - a.GetNumber() })
	return pulls, nil
}

func (c *Client) pullRequest(pull *github.PullRequest) PullRequest {
	state := Closed
	if pull.GetState() == "open" {
		state = Open
	} else if pull.MergedAt != nil {
		state = Merged
	}
	return PullRequest{
		Number: pull.GetNumber(), URL: c.redactor.Text(pull.GetHTMLURL()).OneLine().String(), State: state,
		Head: pull.GetHead().GetSHA(), Into: pull.GetBase().GetRef(),
		Title: pull.GetTitle(), Body: pull.GetBody(), MergedAt: pull.GetMergedAt().Time,
		Proposals: listedProposals(pull.GetBody()), Declined: listedDeclined(pull.GetBody()),
	}
}

// Publish opens the pull request for a pushed branch, or brings the open one up to date. It writes nothing if nothing
// differs, and keeps what people wrote around its own part of the description. With no fixes it opens none.
// The declined fixes, oldest first, are only noted out of sight.
func (c *Client) Publish(ctx context.Context, base, branch string, fixes []proposal.Proposal, declined ...proposal.Proposal) (PullRequest, error) {
	if len(fixes) > maxFixes {
		return PullRequest{}, fmt.Errorf("a pull request holds at most %d fixes, not %d: withdraw some", maxFixes, len(fixes))
	}
	title, body := pullTitle(fixes), withOurPart("", fixes, declined)
	open, err := c.pulls(ctx, base, branch, "open")
	if err != nil || len(open)+len(fixes) == 0 {
		return PullRequest{}, err
	}
	if len(open) == 0 {
		pull, _, err := c.api.PullRequests.Create(ctx, c.owner, c.name, &github.NewPullRequest{Title: &title, Body: &body, Base: &base, Head: &branch})
		if err == nil {
			return c.pullRequest(pull), nil
		}
		// Another machine may have been quicker, or only the answer was lost.
		if rateLimit(err) == nil && !answered(err, http.StatusUnauthorized) {
			open, _ = c.pulls(ctx, base, branch, "open")
		}
		if len(open) == 0 {
			return PullRequest{}, c.explain("open the pull request", err)
		}
	}
	pull := open[0]
	if len(fixes) == 0 && !proposalsMarker.MatchString(pull.Body) {
		return pull, nil
	}
	if !strings.HasPrefix(pull.Title, titlePrefix) {
		title = pull.Title // A person chose it, or marked it as a draft.
	}
	body = withOurPart(pull.Body, fixes, declined)
	if pull.Title == title && asWritten(pull.Body) == asWritten(body) {
		return pull, nil
	}
	if utf8.RuneCountInString(body) > maxBody {
		return PullRequest{}, fmt.Errorf("the description of pull request %d has no room left for the list of fixes: shorten what was added to it", pull.Number)
	}
	edited, _, err := c.api.PullRequests.Edit(ctx, c.owner, c.name, pull.Number, &github.PullRequest{Title: &title, Body: &body})
	if err != nil {
		return PullRequest{}, c.explain("update the pull request", err)
	}
	return c.pullRequest(edited), nil
}

// Close closes a pull request and says why in a comment. It leaves one that is already closed or merged alone.
func (c *Client) Close(ctx context.Context, number int, why redact.Text) error {
	pull, _, err := c.api.PullRequests.Get(ctx, c.owner, c.name, number)
	if err != nil || pull.GetState() != "open" {
		return c.explain("read the pull request", err)
	}
	comments, err := c.comments(ctx, number)
	if err != nil {
		return err
	}
	note := "snagwatch is closing this: " + prose(why, maxWhy)
	if !slices.ContainsFunc(comments, func(old *github.IssueComment) bool { return asWritten(old.GetBody()) == asWritten(note) }) {
		if err := c.comment(ctx, number, note); err != nil {
			return err
		}
	}
	_, _, err = c.api.PullRequests.Edit(ctx, c.owner, c.name, number, &github.PullRequest{State: new("closed")})
	return c.explain("close the pull request", err)
}
