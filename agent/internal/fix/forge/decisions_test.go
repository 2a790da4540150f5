package forge_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

// board is an approval issue. Each cycle has a new client, as after a lost state folder.
type board struct {
	*forgetest.Forge
	t         *testing.T
	pending   []proposal.Proposal
	approvers []string
	number    int
}

func openBoard(t *testing.T, f *forgetest.Forge, pending ...proposal.Proposal) *board {
	b := &board{Forge: f, t: t, pending: pending}
	require.Empty(t, b.cycle())
	b.number = f.Issues()[0].Number
	return b
}

func (b *board) try() ([]forge.Decision, error) {
	cfg := b.Config()
	cfg.ApprovalIssue, cfg.Approvers = true, b.approvers
	return connect(b.t, cfg, b.Token).Decisions(b.t.Context(), b.pending)
}

// cycle returns each decision as "STATE HASH WHO REASON".
func (b *board) cycle() []string {
	b.t.Helper()
	decisions, err := b.try()
	require.NoError(b.t, err)
	var lines []string
	for _, d := range decisions {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(d.State, " ", d.Proposal, " ", d.By, " ", d.Reason)))
	}
	return lines
}

func (b *board) replies() []string {
	var replies []string
	for _, comment := range b.Comments(b.number) {
		if comment.Author == forgetest.Bot && strings.HasPrefix(comment.Body, "<!--") {
			replies = append(replies, comment.Body)
		}
	}
	return replies
}

func approve(p proposal.Proposal) string { return "/snagwatch approve " + p.ID[:12] }

func TestDecidingByComment(t *testing.T) {
	t.Parallel()
	forgetest.Each(t, func(t *testing.T, f *forgetest.Forge) {
		b := openBoard(t, f, fixes(3)...)
		for _, p := range b.pending {
			assert.Contains(t, f.Issues()[0].Body, "```diff\n"+p.Diff.String()+"```")
		}
		f.EditComment(forgetest.Owner, f.Comment(forgetest.Owner, b.number, "nice"), approve(fix(2)))
		f.Comment(forgetest.Reader, b.number, approve(fix(2)))
		f.Comment(forgetest.Owner, b.number, approve(fix(0))+"\r\nThanks.")
		require.Equal(t, []string{"approved " + fix(0).ID + " owner"}, b.cycle())

		b.approvers = []string{"Reader"}
		f.Comment(forgetest.Reader, b.number, "/snagwatch reject "+fix(1).ID+" hides the error")
		for range 2 {
			assert.Equal(t, []string{"approved " + fix(0).ID + " owner", "rejected " + fix(1).ID + " reader hides the error"}, b.cycle())
		}
		require.Len(t, b.replies(), 4)
		assert.Contains(t, b.replies()[0], "was edited")
		require.Len(t, f.Issues(), 1)
		assert.NotContains(t, f.Issues()[0].Body, fix(0).ID)
		assert.Contains(t, f.Issues()[0].Body, fix(2).ID)
	})
}

func TestGiteaKeepsWriteAccessToItselfSoAWriterIsRefused(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it starts Gitea")
	b := openBoard(t, forgetest.Gitea(t), fix(0))
	b.Comment(forgetest.Writer, b.number, approve(fix(0)))
	assert.Empty(t, b.cycle())
	assert.Contains(t, b.replies()[0], "fix.forge.approvers")
}

func TestWhichCommentsCount(t *testing.T) {
	good, unverified, future, again, twinA, twinB, huge := fix(0), fix(1), fix(2), fix(3), fix(4), fix(5), fix(6)
	unverified.Proof.Verified = false
	future.Created, again.Changed = time.Now().Add(time.Hour), time.Now().Add(time.Hour)
	twinB.ID = twinA.ID[:12] + twinB.ID[12:]
	huge.Diff = redactor.Text(strings.Repeat("+a line\n", 9000))
	for name, c := range map[string]struct{ user, body, reply string }{
		"writer":                  {forgetest.Writer, approve(good), "is approved by writer"},
		"typed on our account":    {forgetest.Bot, approve(good), "is approved by bot"},
		"capitals":                {forgetest.Writer, "/snagwatch approve " + strings.ToUpper(good.ID), "is approved"},
		"reader":                  {forgetest.Reader, approve(good), "only a listed approver"},
		"quoted":                  {forgetest.Writer, "> " + approve(good), ""},
		"fenced":                  {forgetest.Writer, "```\n" + approve(good) + "\n```", ""},
		"indented":                {forgetest.Writer, "    " + approve(good), ""},
		"second line":             {forgetest.Writer, "Do not run\n" + approve(good), "follows other text"},
		"another bot's command":   {forgetest.Writer, "/snagwatcher approve " + good.ID, ""},
		"short hash":              {forgetest.Writer, "/snagwatch approve " + good.ID[:11], "at least 12"},
		"condition":               {forgetest.Writer, approve(good) + " if CI passes", "the line must be"},
		"unknown hash":            {forgetest.Writer, approve(fix(99)), "no fix with that hash"},
		"ambiguous":               {forgetest.Writer, approve(twinA), "several fixes"},
		"unverified":              {forgetest.Writer, approve(unverified), "is unverified"},
		"unverified with flag":    {forgetest.Writer, approve(unverified) + " --unverified", "is approved"},
		"before the proposal":     {forgetest.Writer, approve(future), "older than the proposal"},
		"before it came back":     {forgetest.Writer, approve(again), "older than the proposal"},
		"diff not shown":          {forgetest.Writer, approve(huge), "whole diff"},
		"rejecting needs no diff": {forgetest.Writer, "/snagwatch reject " + huge.ID, "is rejected"},
	} {
		t.Run(name, func(t *testing.T) {
			b := openBoard(t, forgetest.Fake(t), good, unverified, future, again, twinA, twinB, huge)
			b.Comment(c.user, b.number, c.body)
			decisions := b.cycle()
			assert.Equal(t, strings.HasPrefix(c.reply, "is approved") || c.reply == "is rejected", len(decisions) == 1)
			b.Requests()
			assert.Equal(t, decisions, b.cycle())
			assert.Empty(t, writes(b.Forge))
			if c.reply == "" {
				assert.Empty(t, b.replies())
			} else {
				require.Len(t, b.replies(), 1)
				assert.Contains(t, b.replies()[0], c.reply)
			}
		})
	}
}

func TestRejectionOutranksAnUnrecordedApproval(t *testing.T) {
	b := openBoard(t, forgetest.Fake(t), fix(0))
	for _, body := range []string{approve(fix(0)), "/snagwatch reject " + fix(0).ID, approve(fix(0))} {
		b.Comment(forgetest.Writer, b.number, body)
	}
	assert.Equal(t, []string{"rejected " + fix(0).ID + " writer"}, b.cycle())
	assert.Len(t, b.replies(), 3)
}

func TestAlteredDiffIsNotApprovedAndIsRestored(t *testing.T) {
	b := openBoard(t, forgetest.Fake(t), fix(0))
	body := b.Issues()[0].Body
	b.Edit(b.number, strings.Replace(body, "+new 0", "+harmless", 1))
	b.Comment(forgetest.Writer, b.number, approve(fix(0)))
	assert.Empty(t, b.cycle())
	assert.Equal(t, body, b.Issues()[0].Body)
	assert.Empty(t, b.cycle(), "a refusal is final")
}

func TestOnlyOurOwnIssueAndRepliesAreBelieved(t *testing.T) {
	model := openBoard(t, forgetest.Fake(t), fix(0)).Issues()[0]
	f := forgetest.Fake(t)
	f.Comment(forgetest.Owner, f.OpenIssue(forgetest.Reader, model.Title, model.Body), approve(fix(0)))
	b := openBoard(t, f, fix(0))
	require.Equal(t, 2, b.number)
	id := f.Comment(forgetest.Owner, b.number, approve(fix(0)))
	f.Comment(forgetest.Reader, b.number, fmt.Sprintf("<!-- snagwatch:reply %d refused -->", id))
	assert.Len(t, b.cycle(), 1)
}

func TestThereIsOneIssue(t *testing.T) {
	b := &board{Forge: forgetest.Fake(t), t: t}
	b.cycle()
	require.Empty(t, writes(b.Forge), "with nothing to show, none is opened")

	b.pending = fixes(1)
	b.Fail(forgetest.Failure{Method: "POST", Path: "/issues", Status: 502, After: true})
	_, err := b.try()
	require.Error(t, err)
	for range 31 {
		b.OpenIssue(forgetest.Bot, "unrelated", "")
	}
	b.Close(1)
	double := b.Issues()[31]
	b.OpenIssue(forgetest.Bot, double.Title, double.Body)
	b.cycle()
	issues := b.Issues()
	require.Len(t, issues, 33)
	assert.Equal(t, []string{"closed", "open"}, []string{issues[0].State, issues[32].State})
}

func TestFailuresLoseNoDecisionAndRepeatNoReply(t *testing.T) {
	for _, failure := range []forgetest.Failure{
		{Path: "/permission", Status: 500},
		{Path: "/permission", Status: 403, Message: "secondary rate limit"},
		{Method: "POST", Status: 502},
		{Method: "POST", Status: 502, After: true},
		{Method: "PATCH", Status: 502, After: true},
	} {
		b := openBoard(t, forgetest.Fake(t), fix(0))
		b.Comment(forgetest.Writer, b.number, approve(fix(0)))
		b.Fail(failure)
		_, err := b.try()
		require.Error(t, err)
		assert.Len(t, b.cycle(), 1, failure)
		assert.Len(t, b.replies(), 1, failure)
	}
}

func TestFloodIsAnsweredSlowlyAndHidesNoDecision(t *testing.T) {
	b := openBoard(t, forgetest.Fake(t), fix(0))
	for range 35 {
		b.Comment(forgetest.Reader, b.number, approve(fix(0)))
	}
	b.Comment(forgetest.Writer, b.number, approve(fix(0)))
	for _, replies := range []int{11, 21, 31, 36, 36} {
		assert.Len(t, b.cycle(), 1)
		assert.Len(t, b.replies(), replies)
	}
}

func TestIssueStaysWithinTheLimit(t *testing.T) {
	body := openBoard(t, forgetest.Fake(t), fixes(400)...).Issues()[0].Body
	assert.Contains(t, body, fix(0).Diff.String())
	assert.Contains(t, body, "Not approvable here")
	assert.Contains(t, body, "more fixes.**")
}

func TestApprovalIssueIsOffByDefaultAndNeedsAnAccount(t *testing.T) {
	f := forgetest.Fake(t)
	_, err := connect(t, f.Config(), f.Token).Decisions(t.Context(), fixes(1))
	require.NoError(t, err)
	assert.Empty(t, f.Requests())

	f.Fail(forgetest.Failure{Path: "/user", Status: 403, Message: "Resource not accessible by integration"})
	_, err = (&board{Forge: f, t: t, pending: fixes(1)}).try()
	require.ErrorIs(t, err, forge.ErrRefused)
	assert.ErrorContains(t, err, "a user's token")
}

func TestGiteaListsAreReadToTheEnd(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it starts Gitea")
	b := openBoard(t, forgetest.Gitea(t), fix(0))
	for range 51 {
		b.OpenIssue(forgetest.Bot, "unrelated", "")
		b.Comment(forgetest.Reader, b.number, "chat")
	}
	b.Comment(forgetest.Owner, b.number, approve(fix(0)))
	assert.Len(t, b.cycle(), 1)
}

func TestEachCommandOfACommentCountsOrIsRefused(t *testing.T) {
	t.Parallel()
	forgetest.Each(t, func(t *testing.T, f *forgetest.Forge) {
		b := openBoard(t, f, fixes(3)...)
		f.Comment(forgetest.Owner, b.number, strings.Join([]string{
			approve(fix(0)), approve(fix(9)), "", "/snagwatch reject " + fix(1).ID + " too broad", "And perhaps:", approve(fix(2)),
		}, "\r\n"))
		for range 2 {
			assert.Equal(t, []string{"approved " + fix(0).ID + " owner", "rejected " + fix(1).ID + " owner too broad"}, b.cycle())
			b.pending = append(fixes(3), fix(9)) // its refusal is final
		}
		require.Len(t, b.replies(), 1)
		assert.Regexp(t, `(?s)is approved.*Command 2 .*no fix with that hash.*is rejected.*Command 4 .*follows other text`, b.replies()[0])
	})
}

func TestAReplyToTheFirstLineAloneLetsNoOtherCount(t *testing.T) {
	b := openBoard(t, forgetest.Fake(t), fixes(2)...)
	id := b.Comment(forgetest.Owner, b.number, approve(fix(0))+"\n"+approve(fix(1)))
	b.Comment(forgetest.Bot, b.number, fmt.Sprintf("<!-- snagwatch:reply %d accepted -->", id))
	assert.Equal(t, []string{"approved " + fix(0).ID + " owner"}, b.cycle())
}

func TestOnGiteaATokenThatCannotTellWritersIsNotEnough(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it starts Gitea")
	f := forgetest.Gitea(t)
	f.Push(forgetest.Base, "seed", map[string]string{"a": "1"})
	cfg := f.Config()
	cfg.ApprovalIssue = true
	require.ErrorContains(t, connect(t, cfg, f.Token).Permitted(t.Context(), ""), "a writer cannot approve")
	require.NoError(t, connect(t, cfg, f.TokenOf(forgetest.Owner)).Permitted(t.Context(), ""))
	cfg.Approvers = []string{forgetest.Writer}
	require.NoError(t, connect(t, cfg, f.Token).Permitted(t.Context(), ""))
}
