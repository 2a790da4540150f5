package forge

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
)

const (
	issueTitle  = titlePrefix + "fixes that await a decision"
	issueMarker = "<!-- snagwatch:approvals -->"
	issueIntro  = issueMarker + "\n\nA model wrote these fixes from log text that anyone may have influenced, so read each diff. " +
		"Nothing is pushed until a listed approver, or someone with write access, approves it.\n\n" +
		"To decide, write a new comment that starts with the command under the fix. An edited comment does not count. " +
		"snagwatch replies on its next cycle.\n"
	issueEmpty = issueMarker + "\n\nNo fix awaits a decision. snagwatch lists the next one here."
	// unshownRoom is kept free, in bytes, to name the proposals whose diffs do not fit.
	unshownRoom = 4000
)

// whoAmI returns the login of the token's account.
func (c *Client) whoAmI(ctx context.Context) (string, error) {
	user, _, err := c.api.Users.Get(ctx, "")
	if answered(err, http.StatusForbidden) {
		return "", c.explain("find the token's account (the approval issue needs a user's token, not an app's)", err)
	}
	if err == nil && user.GetLogin() == "" {
		err = errors.New("the answer names no account")
	}
	return user.GetLogin(), c.explain("find the token's account", err)
}

// findIssue returns the oldest approval issue that self wrote, or nil. Two machines can each open one at the same
// moment, so it closes any other.
func (c *Client) findIssue(ctx context.Context, self string) (*github.Issue, error) {
	issues, err := list[github.Issue](ctx, c, "issues", url.Values{"state": {"all"}, "creator": {self}, "created_by": {self}, "type": {"issues"}})
	if err != nil {
		return nil, c.explain("look for the approval issue", err)
	}
	issues = slices.DeleteFunc(issues, func(issue *github.Issue) bool {
		marked := strings.HasPrefix(issue.GetBody(), issueMarker) || issue.GetTitle() == issueTitle
		return !marked || issue.IsPullRequest() || issue.GetUser().GetLogin() != self
	})
	if len(issues) == 0 {
		return nil, nil
	}
	slices.SortFunc(issues, func(a, b *github.Issue) int { return a.GetNumber() - b.GetNumber() })
	for _, double := range issues[1:] {
		if double.GetState() == "open" && double.GetNumber() != issues[0].GetNumber() {
			if _, _, err := c.api.Issues.Edit(ctx, c.owner, c.name, double.GetNumber(), &github.IssueRequest{State: new("closed")}); err != nil {
				return nil, c.explain("close a second approval issue", err)
			}
		}
	}
	return issues[0], nil
}

// showPending brings the issue, which may be nil, up to date. It opens or reopens it only if there is something to show.
func (c *Client) showPending(ctx context.Context, issue *github.Issue, pending []proposal.Proposal) error {
	body := issueBody(pending)
	if issue == nil {
		if len(pending) == 0 {
			return nil
		}
		_, _, err := c.api.Issues.Create(ctx, c.owner, c.name, &github.IssueRequest{Title: new(issueTitle), Body: &body})
		return c.explain("open the approval issue", err)
	}
	edit := &github.IssueRequest{Body: &body}
	if len(pending) > 0 && issue.GetState() != "open" {
		edit.State = new("open")
	} else if asWritten(issue.GetBody()) == body {
		return nil
	}
	_, _, err := c.api.Issues.Edit(ctx, c.owner, c.name, issue.GetNumber(), edit)
	return c.explain("update the approval issue", err)
}

// issueBody shows each proposal whole or not at all, oldest first.
func issueBody(pending []proposal.Proposal) string {
	if len(pending) == 0 {
		return issueEmpty
	}
	pending = slices.Clone(pending)
	slices.SortFunc(pending, func(a, b proposal.Proposal) int {
		return cmp.Or(a.Created.Compare(b.Created), strings.Compare(a.ID, b.ID))
	})
	body := issueIntro
	var unshown []string
	for _, p := range pending {
		if section, ok := issueSection(p); ok && len(body)+len(section) <= maxBody-unshownRoom {
			body += section
		} else {
			unshown = append(unshown, "- `"+short(p.ID)+"` "+prose(p.Title, maxTitle)+"\n")
		}
	}
	if len(unshown) > 0 {
		body += "\n### Not approvable here\n\nThese diffs do not fit. Read one with `snagwatch fix show HASH`, and approve it with `snagwatch fix approve HASH`.\n\n"
		names, named := fit(unshown, maxBody-len(body)-noteRoom)
		body += names + leftOut(len(unshown)-named, "")
	}
	return strings.TrimSpace(body)
}

// issueSection holds the diff exactly, so it is fenced but not made inert. It returns false if it cannot show it.
func issueSection(p proposal.Proposal) (string, bool) {
	diff, ok := fenced("diff", p.Diff.String())
	approve := "/snagwatch approve " + short(p.ID)
	if !p.Proof.Verified {
		approve += " " + unverifiedFlag
	}
	return heading(p) + account(p) + "\n" + diff + "\nComment `" + approve + "` or `/snagwatch reject " + short(p.ID) + " REASON`.\n", ok && !p.Diff.IsZero()
}

// shows reports whether the issue, as people now see it, holds all of the proposal.
func shows(issue *github.Issue, p proposal.Proposal) bool {
	section, ok := issueSection(p)
	return ok && strings.Contains(asWritten(issue.GetBody()), asWritten(section))
}
