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
	"github.com/snagwatch/snagwatch/agent/report"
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
func (c *Client) Decisions(ctx context.Context, pending []proposal.Proposal) ([]report.Move, error) {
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
	var decisions []report.Move
	if current != nil {
		r := commentReader{Client: c, self: self, issue: current, pending: pending}
		decisions, err = r.decide(ctx)
		if err != nil {
			return nil, err
		}
	}
	undecided := slices.DeleteFunc(slices.Clone(pending), func(p proposal.Proposal) bool {
		return slices.ContainsFunc(decisions, func(d report.Move) bool { return d.Proposal == p.ID })
	})
	if err := c.showPending(ctx, current, undecided); err != nil {
		return nil, err
	}
	return decisions, nil
}

// commentReader turns the approval issue's comments into decisions.
type commentReader struct {
	*Client
	self    string
	issue   *issue
	pending []proposal.Proposal
}

// request is one command of a comment.
type request struct {
	command
	comment *github.IssueComment
	// replied says that an earlier call accepted it.
	replied bool
	// proposal is the id that it decides, unless it has a refusal.
	proposal string
}

// decide returns the decisions that the comments make, and replies to each new comment.
func (r commentReader) decide(ctx context.Context) ([]report.Move, error) {
	byComment, err := r.requests(ctx)
	if err != nil {
		return nil, err
	}
	requests := slices.Concat(byComment...)
	// The first valid command decides, except that a rejection outranks an approval that has not been recorded yet.
	deciding := map[string]*request{}
	for _, p := range requests {
		p.proposal, p.refusal = r.match(p)
		if p.refusal == "" {
			p.refusal, err = r.whyNotAllowed(ctx, p.comment.GetUser().GetLogin())
			if err != nil {
				return nil, err
			}
		}
		if first := deciding[p.proposal]; p.refusal == "" && (first == nil || (first.state == proposal.Approved && p.state == proposal.Rejected)) {
			deciding[p.proposal] = p
		}
	}
	var decisions []report.Move
	for _, p := range requests {
		if deciding[p.proposal] != p {
			p.refusal = cmp.Or(p.refusal, "another command decides that fix.")
			continue
		}
		decisions = append(decisions, report.Move{
			Proposal: p.proposal, State: p.state, Via: redact.Const("forge"),
			Decision: report.Decision{By: r.author(p), Reason: r.redactor.Text(p.reason).Clip(maxWhy), At: p.comment.GetCreatedAt().Time},
		})
	}
	return decisions, r.answer(ctx, byComment)
}

// answer writes one reply to each comment that has none.
func (r commentReader) answer(ctx context.Context, byComment [][]*request) error {
	refusals := 0
	for _, requests := range byComment {
		if requests[0].replied {
			continue
		}
		if !slices.ContainsFunc(requests, func(p *request) bool { return p.refusal == "" }) {
			refusals++
			if refusals > maxRefusals {
				continue
			}
		}
		if err := r.comment(ctx, r.issue.Number, r.reply(requests)); err != nil {
			return err
		}
	}
	return nil
}

// replyMarker has a comment's id, and the outcome of each of its commands in turn.
var replyMarker = lazy.MustCompile(`^<!-- snagwatch:reply (\d+)((?: accepted| refused)+) -->`)

// requests returns the commands of each comment that has any. Of a comment with a reply it returns only those that were
// accepted: a command that was once refused must never count later.
func (r commentReader) requests(ctx context.Context) (byComment [][]*request, err error) {
	comments, err := r.comments(ctx, r.issue.Number)
	if err != nil {
		return nil, err
	}
	replies := map[string][]string{}
	for _, comment := range comments {
		if match := replyMarker.FindStringSubmatch(comment.GetBody()); match != nil && comment.GetUser().GetLogin() == r.self {
			replies[match[1]] = strings.Fields(match[2])
		}
	}
	for _, comment := range comments {
		outcomes, replied := replies[strconv.FormatInt(comment.GetID(), 10)]
		var requests []*request
		for i, cmd := range parseCommands(comment.GetBody()) {
			if !replied || i < len(outcomes) && outcomes[i] == "accepted" {
				requests = append(requests, &request{command: cmd, comment: comment, replied: replied})
			}
		}
		if len(requests) > 0 {
			byComment = append(byComment, requests)
		}
	}
	return byComment, nil
}

// match returns the id of the proposal that a command decides, or why there is none.
func (r commentReader) match(p *request) (id, refusal string) {
	written := p.comment.GetCreatedAt().Time
	if !p.comment.GetUpdatedAt().Time.Equal(written) {
		return "", "it was edited. Write a new comment."
	}
	if p.refusal != "" {
		return "", p.refusal
	}
	matches := slices.DeleteFunc(slices.Clone(r.pending), func(other proposal.Proposal) bool { return !strings.HasPrefix(other.ID, p.hash) })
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
	case !p.replied && !shows(r.issue, fix):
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

func (r commentReader) author(p *request) redact.Text {
	return r.redactor.Text(p.comment.GetUser().GetLogin())
}

// reply repeats nothing that the comment said.
func (r commentReader) reply(requests []*request) string {
	comment, author := requests[0].comment, prose(r.author(requests[0]), maxName)
	var outcomes, sentences []string
	for i, p := range requests {
		outcome, sentence := "accepted", fmt.Sprintf("Fix `%s` is %s by %s.", short(p.proposal), p.state, author)
		if p.refusal != "" {
			subject := "The comment"
			if len(requests) > 1 {
				subject = fmt.Sprintf("Command %d of the comment", i+1)
			}
			written := comment.GetCreatedAt().UTC().Format(time.DateTime)
			outcome, sentence = "refused", fmt.Sprintf("%s by %s at %s UTC does not count: %s", subject, author, written, p.refusal)
		}
		outcomes, sentences = append(outcomes, outcome), append(sentences, sentence)
	}
	return fmt.Sprintf("<!-- snagwatch:reply %d %s -->\n\n%s", comment.GetID(), strings.Join(outcomes, " "), strings.Join(sentences, "\n\n"))
}
