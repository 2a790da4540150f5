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

// Decision is a valid command of a comment. Its State may be [Revise], and its Reason then says what to change.
type Decision struct {
	report.Move
	// Thread is the number of the issue or pull request, and Comment is the comment's id.
	Thread  int
	Comment int64
}

// Decisions keeps the approval issue current, and returns the valid commands there: for each of the fixes at most one
// decision and one request for a revision. An approval of an unverified proposal is returned only if it carried the flag.
// A command comes again until its fix shows that it was recorded, so a caller that dies before then loses nothing.
//
// It does nothing unless the approval issue is turned on.
func (c *Client) Decisions(ctx context.Context, fixes []proposal.Proposal) ([]Decision, error) {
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
	var decisions []Decision
	if current != nil {
		r := commentReader{Client: c, self: self, thread: current.Number, shown: []string{current.Body}, fixes: fixes}
		decisions, err = r.decide(ctx)
		if err != nil {
			return nil, err
		}
	}
	undecided := slices.DeleteFunc(slices.Clone(fixes), func(p proposal.Proposal) bool {
		decides := func(d Decision) bool { return d.Proposal == p.ID && d.State != Revise }
		return p.State != proposal.Pending || slices.ContainsFunc(decisions, decides)
	})
	if err := c.showPending(ctx, current, undecided); err != nil {
		return nil, err
	}
	return decisions, nil
}

// PullDecisions is like [Client.Decisions] for the comments on a pull request. A fix can be approved there only if one
// of snagwatch's comments shows it, as the answer to a request for a revision does.
func (c *Client) PullDecisions(ctx context.Context, number int, fixes []proposal.Proposal) ([]Decision, error) {
	r := commentReader{Client: c, thread: number, fixes: fixes}
	return r.decide(ctx)
}

// commentReader turns the comments on an issue or a pull request into decisions.
type commentReader struct {
	*Client
	// self is the token's account, or empty if that was not asked.
	self   string
	thread int
	// shown holds the texts in which snagwatch shows fixes there.
	shown []string
	fixes []proposal.Proposal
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

// subject is what only one command may decide: a fix's state, or its revision.
type subject struct {
	proposal string
	revision bool
}

func (p *request) subject() subject { return subject{p.proposal, p.state == Revise} }

// decide returns the decisions that the comments make, and replies to each new comment.
func (r *commentReader) decide(ctx context.Context) ([]Decision, error) {
	byComment, err := r.requests(ctx)
	if err != nil {
		return nil, err
	}
	requests := slices.Concat(byComment...)
	// The first valid command decides, except that a rejection outranks an approval that has not been recorded yet.
	deciding := map[subject]*request{}
	for _, p := range requests {
		p.proposal, p.refusal = r.match(p)
		if p.refusal == "" {
			p.refusal, err = r.whyNotAllowed(ctx, p.comment.GetUser().GetLogin())
			if err != nil {
				return nil, err
			}
		}
		first := deciding[p.subject()]
		if p.refusal == "" && (first == nil || (first.state == proposal.Approved && p.state == proposal.Rejected)) {
			deciding[p.subject()] = p
		}
	}
	var decisions []Decision
	for _, p := range requests {
		if deciding[p.subject()] != p {
			p.refusal = cmp.Or(p.refusal, "another command decides that fix.")
			continue
		}
		reason := r.redactor.Text(strings.TrimSpace(p.reason))
		if p.state != Revise { // whose words have been held to their own limit
			reason = reason.Clip(maxWhy)
		}
		move := report.Move{
			Proposal: p.proposal, State: p.state, Via: redact.Const("forge"),
			Decision: report.Decision{By: r.author(p), Reason: reason, At: p.comment.GetCreatedAt().Time},
		}
		decisions = append(decisions, Decision{Move: move, Thread: r.thread, Comment: p.comment.GetID()})
	}
	return decisions, r.answer(ctx, byComment)
}

// answer writes one reply to each comment that has none.
func (r *commentReader) answer(ctx context.Context, byComment [][]*request) error {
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
		if err := r.comment(ctx, r.thread, r.reply(requests)); err != nil {
			return err
		}
	}
	return nil
}

// replyMarker has a comment's id, and the outcome of each of its commands in turn.
var replyMarker = lazy.MustCompile(`^<!-- snagwatch:reply (\d+)((?: accepted| refused)+) -->`)

// requests returns the commands of each comment that has any. Of a comment with a reply it returns only those that were
// accepted: a command that was once refused must never count later.
func (r *commentReader) requests(ctx context.Context) (byComment [][]*request, err error) {
	comments, err := r.comments(ctx, r.thread)
	if err != nil {
		return nil, err
	}
	replies := map[string][]string{}
	ours, err := r.ownAmong(ctx, comments, r.self)
	if err != nil {
		return nil, err
	}
	r.shown = append(r.shown, ours...)
	for _, body := range ours {
		if match := replyMarker.FindStringSubmatch(body); match != nil {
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

// match returns the id of the proposal that a command is about, or why it does not count.
func (r *commentReader) match(p *request) (id, refusal string) {
	if !p.comment.GetUpdatedAt().Time.Equal(p.comment.GetCreatedAt().Time) {
		return "", "it was edited. Write a new comment."
	}
	if p.refusal != "" {
		return "", p.refusal
	}
	gates := p.state == proposal.Approved || p.state == proposal.Rejected
	matches := slices.DeleteFunc(slices.Clone(r.fixes), func(other proposal.Proposal) bool {
		return !strings.HasPrefix(other.ID, p.hash) || gates && other.State != proposal.Pending
	})
	switch {
	case len(matches) == 0 && gates:
		return "", "no fix with that hash awaits a decision."
	case len(matches) == 0:
		return "", "no fix has that hash."
	case len(matches) > 1:
		return "", "several fixes start with those digits. Write a new comment with the whole hash."
	}
	fix := matches[0]
	// Changed matters when the same change is proposed or approved again. A push, which changes it too, must not outdate a
	// new request. A forge's times are whole seconds.
	since := fix.Created
	if (gates || p.replied) && fix.Changed.After(since) {
		since = fix.Changed
	}
	if p.comment.GetCreatedAt().Before(since.Truncate(time.Second)) || p.replied && p.comment.GetID() <= fix.Comments[p.state] {
		return "", "it is older than the proposal. Write a new comment."
	}
	if refusal := r.whyUnfit(p, fix); refusal != "" {
		return "", refusal
	}
	return fix.ID, ""
}

// whyUnfit returns "" if a command fits its fix as that stands.
func (r *commentReader) whyUnfit(p *request, fix proposal.Proposal) string {
	approves, withdraws, revises := p.state == proposal.Approved, p.state == proposal.Withdrawing, p.state == Revise
	words := strings.TrimSpace(p.reason)
	switch {
	case approves && !p.replied && !shows(r.shown, fix):
		return "this page did not show that fix's whole diff. Write a new comment once it does, or use `snagwatch fix approve`."
	case approves && !fix.Proof.Verified && !p.unverified:
		return "that fix is unverified. To approve it anyway, write a new comment with `" + unverifiedFlag + "` after the hash."
	case withdraws && fix.State == proposal.Pending:
		return "that fix is not approved yet. To turn it down, comment `/snagwatch reject " + short(fix.ID) + " REASON`."
	case (withdraws || revises) && fix.State != proposal.Pending && !fix.Offered():
		return fmt.Sprintf("that fix is %s. `snagwatch fix show %s` says what can be done with it.", fix.State, short(fix.ID))
	case revises && words == "":
		return "it does not say what to change. Write that after the hash."
	case revises && len(words) > proposal.MaxRevisionBytes:
		return fmt.Sprintf("what to change is over %d bytes. Write a shorter comment.", proposal.MaxRevisionBytes)
	case revises && fix.Revision != proposal.Revision{}:
		return "a revision of that fix is under way. Write a new comment once it has been answered."
	}
	return ""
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

func (r *commentReader) author(p *request) redact.Text {
	return r.redactor.Text(p.comment.GetUser().GetLogin())
}

// acceptances word a reply from a fix's hash and a command's author.
var acceptances = map[report.FixState]string{
	proposal.Approved:    "Fix `%s` is approved by %s.",
	proposal.Rejected:    "Fix `%s` is rejected by %s.",
	proposal.Withdrawing: "Fix `%s` is withdrawn by %s. It comes off the branch, unless that has been merged.",
	Revise:               "A revision of fix `%s` is asked for by %s. The answer will follow here.",
}

// reply repeats nothing that the comment said.
func (r *commentReader) reply(requests []*request) string {
	comment, author := requests[0].comment, prose(r.author(requests[0]), maxName)
	var outcomes, sentences []string
	for i, p := range requests {
		outcome, sentence := "accepted", fmt.Sprintf(acceptances[p.state], short(p.proposal), author)
		if p.refusal != "" {
			which := "The comment"
			if len(requests) > 1 {
				which = fmt.Sprintf("Command %d of the comment", i+1)
			}
			written := comment.GetCreatedAt().UTC().Format(time.DateTime)
			outcome, sentence = "refused", fmt.Sprintf("%s by %s at %s UTC does not count: %s", which, author, written, p.refusal)
		}
		outcomes, sentences = append(outcomes, outcome), append(sentences, sentence)
	}
	return fmt.Sprintf("<!-- snagwatch:reply %d %s -->\n\n%s", comment.GetID(), strings.Join(outcomes, " "), strings.Join(sentences, "\n\n"))
}
