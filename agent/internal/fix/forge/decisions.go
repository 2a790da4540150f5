package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxRefusals is how many refused comments one call answers, so that a flood cannot use up GitHub's allowance for new
// content. The rest wait for the next call.
const maxRefusals = 10

// Decisions keeps the approval issue current, and returns the valid decisions on the pending proposals, at most one
// for each. An approval of an unverified proposal is returned only if it carried the flag. A decision comes again
// for as long as its proposal is passed in, so a caller that dies before recording it loses nothing.
//
// It does nothing unless the approval issue is turned on.
func (c *Client) Decisions(ctx context.Context, pending []proposal.Proposal) ([]proposal.Decision, error) {
	if !c.cfg.ApprovalIssue {
		return nil, nil
	}
	clear(c.access)
	self, err := c.whoAmI(ctx)
	if err != nil {
		return nil, err
	}
	current, err := c.findIssue(ctx, self)
	if err != nil {
		return nil, err
	}
	var decisions []proposal.Decision
	if current != nil {
		h := hearing{Client: c, self: self, issue: current, pending: pending}
		if decisions, err = h.hold(ctx); err != nil {
			return nil, err
		}
	}
	undecided := slices.DeleteFunc(slices.Clone(pending), func(p proposal.Proposal) bool {
		return slices.ContainsFunc(decisions, func(d proposal.Decision) bool { return d.Proposal == p.ID })
	})
	if err := c.showPending(ctx, current, undecided); err != nil {
		return nil, err
	}
	return decisions, nil
}

// hearing is one reading of the approval issue's comments.
type hearing struct {
	*Client
	self    string
	issue   *issue
	pending []proposal.Proposal
}

// plea is a comment that addresses snagwatch.
type plea struct {
	command
	comment *github.IssueComment
	// replied says that an earlier call accepted it.
	replied bool
	// refusal is why it does not count. Otherwise proposal is the id that it decides.
	refusal, proposal string
}

func (h hearing) hold(ctx context.Context) ([]proposal.Decision, error) {
	pleas, err := h.pleas(ctx)
	if err != nil {
		return nil, err
	}
	// The first valid comment decides, except that a rejection outranks an approval that has not been recorded yet.
	deciding := map[string]*plea{}
	for _, p := range pleas {
		if p.proposal, p.refusal = h.match(p); p.refusal == "" {
			if p.refusal, err = h.whyNotAllowed(ctx, p.comment.GetUser().GetLogin()); err != nil {
				return nil, err
			}
		}
		if first := deciding[p.proposal]; p.refusal == "" && (first == nil || (first.state == proposal.Approved && p.state == proposal.Rejected)) {
			deciding[p.proposal] = p
		}
	}
	var decisions []proposal.Decision
	refusals := 0
	for _, p := range pleas {
		if deciding[p.proposal] == p {
			decisions = append(decisions, proposal.Decision{
				Proposal: p.proposal, State: p.state, Who: h.author(p), Via: redact.Const("forge"),
				Reason: h.redactor.Text(p.reason).Clip(maxWhy), At: p.comment.GetCreatedAt().Time,
			})
		} else if !p.replied {
			p.refusal = cmp.Or(p.refusal, "another comment decides that fix.")
			refusals++
		}
		if !p.replied && (p.refusal == "" || refusals <= maxRefusals) {
			if err := h.comment(ctx, h.issue.Number, h.reply(p)); err != nil {
				return nil, err
			}
		}
	}
	return decisions, nil
}

var replyMarker = lazy.MustCompile(`^<!-- snagwatch:reply (\d+) (accepted|refused) -->`)

// pleas leaves out those that were refused before: what people were told does not count must never come to count.
func (h hearing) pleas(ctx context.Context) ([]*plea, error) {
	comments, err := h.comments(ctx, h.issue.Number)
	if err != nil {
		return nil, err
	}
	replies := map[string]string{}
	for _, comment := range comments {
		if match := replyMarker.FindStringSubmatch(comment.GetBody()); match != nil && comment.GetUser().GetLogin() == h.self {
			replies[match[1]] = match[2]
		}
	}
	var pleas []*plea
	for _, comment := range comments {
		reply := replies[strconv.FormatInt(comment.GetID(), 10)]
		if cmd, addressed := parseCommand(comment.GetBody()); addressed && reply != "refused" {
			pleas = append(pleas, &plea{command: cmd, comment: comment, replied: reply != ""})
		}
	}
	return pleas, nil
}

// match returns the id of the proposal that a comment decides, or why there is none.
func (h hearing) match(p *plea) (id, refusal string) {
	written := p.comment.GetCreatedAt().Time
	if !p.comment.GetUpdatedAt().Time.Equal(written) {
		return "", "it was edited. Write a new comment."
	}
	if p.state == "" {
		return "", "its first line must be `/snagwatch approve HASH` or `/snagwatch reject HASH REASON`, with at least 12 digits of the hash."
	}
	matches := slices.DeleteFunc(slices.Clone(h.pending), func(other proposal.Proposal) bool { return !strings.HasPrefix(other.ID, p.hash) })
	if len(matches) == 0 {
		return "", "no fix with that hash awaits a decision."
	}
	if len(matches) > 1 {
		return "", "several fixes start with those digits. Write a new comment with the whole hash."
	}
	fix := matches[0]
	switch {
	// A forge's times are whole seconds. Changed matters when the same change is proposed again.
	case written.Before(fix.Created.Truncate(time.Second)), written.Before(fix.Changed.Truncate(time.Second)):
		return "", "it is older than the proposal. Write a new comment."
	case p.state == proposal.Rejected:
	case !p.replied && !shows(h.issue, fix):
		return "", "this issue did not show that fix's whole diff. Write a new comment once it does, or use `snagwatch fix approve`."
	case !fix.Proof.Verified && !p.unverified:
		return "", "that fix is unverified. To approve it anyway, write a new comment with `" + unverifiedFlag + "` after the hash."
	}
	return fix.ID, ""
}

// whyNotAllowed returns "" for someone who may decide.
func (c *Client) whyNotAllowed(ctx context.Context, login string) (string, error) {
	is := func(name string) bool { return strings.EqualFold(strings.TrimPrefix(name, "@"), login) }
	if login != "" && (is(c.owner) || slices.ContainsFunc(c.cfg.Approvers, is)) {
		return "", nil
	}
	if why, known := c.access[login]; known {
		return why, nil
	}
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, c.owner, c.name, url.PathEscape(login))
	why := "only a listed approver, or someone with write access, can decide."
	switch {
	case answered(err, http.StatusForbidden):
		why = "the forge does not tell snagwatch whether its author has write access. Add them to `fix.forge.approvers`, then write a new comment."
	case answered(err, http.StatusNotFound):
	case err != nil:
		return "", c.explain("ask who has write access", err)
	case slices.Contains([]string{"write", "admin", "owner"}, level.GetPermission()):
		why = ""
	}
	c.access[login] = why
	return why, nil
}

func (h hearing) author(p *plea) redact.Text { return h.redactor.Text(p.comment.GetUser().GetLogin()) }

// reply repeats nothing that the comment said.
func (h hearing) reply(p *plea) string {
	author := prose(h.author(p), maxName)
	outcome, text := "accepted", fmt.Sprintf("Fix `%s` is %s by %s.", short(p.proposal), p.state, author)
	if p.refusal != "" {
		written := p.comment.GetCreatedAt().UTC().Format(time.DateTime)
		outcome, text = "refused", fmt.Sprintf("The comment by %s at %s UTC does not count: %s", author, written, p.refusal)
	}
	return fmt.Sprintf("<!-- snagwatch:reply %d %s -->\n\n%s", p.comment.GetID(), outcome, text)
}
