package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
)

const (
	issueTitle  = titlePrefix + "fixes that await a decision"
	issueMarker = "<!-- snagwatch:approvals -->"
	issueIntro  = issueMarker + "\n\nA model wrote these fixes from log text that anyone may have influenced, so read each diff. " +
		"Nothing is pushed until a listed approver, or someone with write access, approves it.\n\n" +
		"To decide, write a new comment that starts with the command under the fix, or with several, one to a line. An edited comment does not count. " +
		"snagwatch replies on its next cycle.\n"
	issueEmpty = issueMarker + "\n\nNo fix awaits a decision. snagwatch lists the next one here."
	// unshownRoom is kept free, in bytes, to name the proposals whose diffs do not fit.
	unshownRoom = 4000
)

// issue stands in for go-github's type, which cannot decode Gitea's issues.
type issue struct {
	Number             int
	Title, Body, State string
	User               struct{ Login string }
	PullRequest        *struct{} `json:"pull_request"`
}

func (c *Client) writeIssue(ctx context.Context, method, path string, fields github.IssueRequest) (written issue, err error) {
	request, err := c.api.NewRequest(method, "repos/"+c.cfg.Project+"/"+path, fields)
	if err == nil {
		_, err = c.api.Do(ctx, request, &written)
	}
	return written, err
}

func (c *Client) editIssue(ctx context.Context, number int, fields github.IssueRequest) error {
	_, err := c.writeIssue(ctx, http.MethodPatch, "issues/"+strconv.Itoa(number), fields)
	return err
}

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
func (c *Client) findIssue(ctx context.Context, self string) (*issue, error) {
	issues, err := list[issue](ctx, c, "issues", url.Values{"state": {"all"}, "creator": {self}, "created_by": {self}})
	if err == nil && c.Issue != 0 && !slices.ContainsFunc(issues, func(i *issue) bool { return i.Number == c.Issue }) {
		known := &issue{}
		_, err = c.get(ctx, "/issues/"+strconv.Itoa(c.Issue), known)
		if answered(err, http.StatusNotFound) || answered(err, http.StatusGone) || answered(err, http.StatusMovedPermanently) {
			err = nil // it was deleted or transferred
		}
		issues = append(issues, known)
	}
	if err != nil {
		return nil, c.explain("look for the approval issue", err)
	}
	issues = slices.DeleteFunc(issues, func(i *issue) bool {
		marked := strings.HasPrefix(i.Body, issueMarker) || i.Title == issueTitle
		return !marked || i.PullRequest != nil || i.User.Login != self
	})
	if len(issues) == 0 {
		return nil, nil
	}
	slices.SortFunc(issues, func(a, b *issue) int { return a.Number - b.Number })
	for _, double := range issues[1:] {
		if double.State == "open" && double.Number != issues[0].Number {
			if err := c.editIssue(ctx, double.Number, github.IssueRequest{State: new("closed")}); err != nil {
				return nil, c.explain("close a second approval issue", err)
			}
		}
	}
	c.Issue = issues[0].Number
	return issues[0], nil
}

// showPending brings the issue, which may be nil, up to date. It opens or reopens it only if there is something to show.
func (c *Client) showPending(ctx context.Context, current *issue, pending []proposal.Proposal) error {
	body := issueBody(pending)
	if current == nil {
		if len(pending) == 0 {
			return nil
		}
		opened, err := c.writeIssue(ctx, http.MethodPost, "issues", github.IssueRequest{Title: new(issueTitle), Body: &body})
		c.Issue = opened.Number
		return c.explain("open the approval issue", err)
	}
	edit := github.IssueRequest{Body: &body}
	if len(pending) > 0 && current.State != "open" {
		edit.State = new("open")
	} else if asWritten(current.Body) == body {
		return nil
	}
	return c.explain("update the approval issue", c.editIssue(ctx, current.Number, edit))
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

// whole is all of a fix that an approver must have been shown. It holds the diff exactly, so that is fenced but not made
// inert. It returns false if it cannot show it.
func whole(p proposal.Proposal) (string, bool) {
	diff, ok := fenced("diff", p.Diff.String())
	return heading(p) + account(p) + "\n" + diff, ok && !p.Diff.IsZero()
}

// issueSection is [whole] with what may change while the fix is pending, and the commands that decide it.
func issueSection(p proposal.Proposal) (string, bool) {
	section, ok := whole(p)
	if p.Seen.Count > 0 {
		section += "\nThe fault was seen " + seen(p.Seen) + ".\n"
	}
	approve := "/snagwatch approve " + short(p.ID)
	if !p.Proof.Verified {
		approve += " " + unverifiedFlag
	}
	const how = "\nComment `%s`, `/snagwatch reject %s REASON` or `/snagwatch revise %[2]s WHAT TO CHANGE`.\n"
	return section + fmt.Sprintf(how, approve, short(p.ID)), ok
}

// shows reports whether one of these texts, as people now see it, holds all of the proposal.
func shows(texts []string, p proposal.Proposal) bool {
	section, ok := whole(p)
	return ok && slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(asWritten(text), asWritten(section)) })
}
