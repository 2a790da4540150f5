package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// ownComment starts each comment that snagwatch must know again.
const ownComment = "<!-- snagwatch:"

// toldMarker holds the keys of what a comment tells.
var toldMarker = lazy.MustCompile(`^<!-- snagwatch:told ([\w -]+) -->`)

// ownAmong returns the bodies of snagwatch's own comments: those of the account self or, if that is empty because an
// app's token cannot learn it, of any trusted author.
func (c *Client) ownAmong(ctx context.Context, comments []*github.IssueComment, self string) (bodies []string, err error) {
	for _, comment := range comments {
		if !strings.HasPrefix(comment.GetBody(), ownComment) {
			continue
		}
		own := comment.GetUser().GetLogin() == self
		if self == "" {
			own, err = c.trusts(ctx, comment.GetUser())
			if err != nil {
				return nil, err
			}
		}
		if own {
			bodies = append(bodies, comment.GetBody())
		}
	}
	return bodies, nil
}

// told returns the keys of what an issue or pull request has been told. gone says that it no longer exists.
func (c *Client) told(ctx context.Context, thread int) (keys []string, gone bool, err error) {
	comments, err := list[github.IssueComment](ctx, c, fmt.Sprintf("issues/%d/comments", thread), url.Values{})
	if answered(err, http.StatusNotFound) || answered(err, http.StatusGone) {
		return nil, true, nil
	}
	if err != nil {
		return nil, false, c.explain("read comments", err)
	}
	ours, err := c.ownAmong(ctx, comments, "")
	for _, body := range ours {
		if match := toldMarker.FindStringSubmatch(body); match != nil {
			keys = append(keys, strings.Fields(match[1])...)
		}
	}
	return keys, false, err
}

func (c *Client) tell(ctx context.Context, thread int, keys []string, text string) error {
	return c.comment(ctx, thread, ownComment+"told "+strings.Join(keys, " ")+" -->\n\n"+strings.TrimSpace(text))
}

// troublesPerComment keeps a comment within maxBody, however its texts are escaped.
const troublesPerComment = 15

// TellTroubles comments on an issue or pull request with those of the troubles that it has not been told of.
func (c *Client) TellTroubles(ctx context.Context, thread int, troubles []report.Trouble) error {
	told, gone, err := c.told(ctx, thread)
	if err != nil || gone {
		return err
	}
	untold := slices.DeleteFunc(slices.Clone(troubles), func(t report.Trouble) bool { return slices.Contains(told, t.ID) })
	for some := range slices.Chunk(untold, troublesPerComment) {
		var keys []string
		for _, t := range some {
			keys = append(keys, t.ID)
		}
		if err := c.tell(ctx, thread, keys, troublesText(some)); err != nil {
			return err
		}
	}
	return nil
}

func troublesText(troubles []report.Trouble) string {
	var text strings.Builder
	for _, t := range troubles {
		text.WriteString("- " + prose(t.Text, maxWhy))
		switch {
		case t.Kind != report.StaleFix:
		case t.Finding == "":
			text.WriteString(" Send a patch that fits with `snagwatch fix submit PATCH`.")
		default:
			text.WriteString(" `snagwatch fix propose " + short(t.Finding) + "` asks for one that fits.")
		}
		text.WriteString("\n")
	}
	if slices.ContainsFunc(troubles, func(t report.Trouble) bool { return t.Kind == report.FailedCheck }) {
		text.WriteString("\nPush a commit that mends it. Or, if a fix is at fault, comment `/snagwatch revise HASH WHAT TO CHANGE` " +
			"or `/snagwatch withdraw HASH`.")
	}
	return text.String()
}

// TellRevision answers the request to revise a fix where it was made, once. revised is the new fix, if there is one.
func (c *Client) TellRevision(ctx context.Context, fix, revised proposal.Proposal) error {
	asked := fix.Revision
	key := fmt.Sprintf("revision-%d-%s", asked.Comment, short(fix.ID))
	told, gone, err := c.told(ctx, asked.Thread)
	if err != nil || gone || slices.Contains(told, key) {
		return err
	}
	return c.tell(ctx, asked.Thread, []string{key}, revisionText(fix, revised))
}

func revisionText(fix, revised proposal.Proposal) string {
	hash := short(fix.ID)
	if revised.ID == "" {
		submit := "snagwatch fix submit PATCH"
		text := "Fix `" + hash + "` was not revised, and stays as it is. " + prose(fix.Revision.Failure, maxWhy) + "\n\n"
		if fix.Finding != "" {
			submit += " --finding " + short(fix.Finding)
			text += "`snagwatch show " + short(fix.Finding) + " --format markdown` prints a brief for your own coding agent. "
		}
		text += "You can make the change yourself, and have it proved with `" + submit + "`."
		switch {
		case fix.Offered():
			text += " You can also push to the branch, or comment `/snagwatch withdraw " + hash + "`."
		case fix.State == proposal.Pending:
			text += " To turn this one down, comment `/snagwatch reject " + hash + " REASON`."
		}
		return text
	}
	text := fmt.Sprintf("Here is the revision of fix `%s` that %s asked for. It needs its own approval, and then takes the place of that fix.\n",
		hash, prose(fix.Revision.By, maxName))
	section, ok := issueSection(revised)
	if !ok || len(section) > maxBody-unshownRoom {
		return text + fmt.Sprintf("\nIts diff does not fit here. Read it with `snagwatch fix show %s`, and approve it with `snagwatch fix approve %[1]s`.",
			short(revised.ID))
	}
	return text + section
}
