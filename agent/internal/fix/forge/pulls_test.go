package forge_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/forge"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// pushed gives the repository a base and a branch that is one commit ahead.
func pushed(t *testing.T, f *forgetest.Forge) (c *forge.Client, head string) {
	f.Push(forgetest.Base, "seed", map[string]string{"cart.go": "old\n"})
	return connect(t, f.Config(), f.Token), f.Push(branch, "fix", map[string]string{"cart.go": "new\n"})
}

func TestPullRequestsLife(t *testing.T) {
	t.Parallel()
	forgetest.Each(t, func(t *testing.T, f *forgetest.Forge) {
		c, head := pushed(t, f)
		f.Push("theirs", "other work", map[string]string{"other": "x"})
		f.OpenPull(forgetest.Writer, "theirs", "")

		first, err := c.Publish(t.Context(), forgetest.Base, branch, fixes(1))
		require.NoError(t, err)
		assert.Equal(t, forge.Open, first.State)
		assert.Equal(t, head, first.Head)
		assert.Equal(t, "snagwatch: Handle missing coupon 0", f.Pulls()[0].Title)

		updated, err := c.Publish(t.Context(), forgetest.Base, branch, fixes(2))
		require.NoError(t, err)
		assert.Equal(t, first.Number, updated.Number)
		assert.Equal(t, []string{fix(0).ID, fix(1).ID}, updated.Proposals)

		for range 2 {
			require.NoError(t, c.Close(t.Context(), first.Number, redact.Const("every fix was withdrawn")))
		}
		assert.Equal(t, []forgetest.Comment{{Author: forgetest.Bot, Body: "snagwatch is closing this: every fix was withdrawn"}}, f.Comments(first.Number))

		second, err := c.Publish(t.Context(), forgetest.Base, branch, fixes(1))
		require.NoError(t, err)
		f.Squash(second.Number)
		f.DeleteBranch(branch)

		pulls, err := c.Pulls(t.Context(), "", branch)
		require.NoError(t, err)
		require.Len(t, pulls, 2)
		assert.Equal(t, []forge.State{forge.Merged, forge.Closed}, []forge.State{pulls[0].State, pulls[1].State})
		assert.Equal(t, head, pulls[0].Head)
		assert.Equal(t, []string{fix(0).ID}, pulls[0].Proposals)
		assert.WithinDuration(t, time.Now(), pulls[0].MergedAt, time.Minute)
	})
}

func TestPublishWritesOnlyWhatDiffers(t *testing.T) {
	f := forgetest.Fake(t)
	c, _ := pushed(t, f)
	pull, err := c.Publish(t.Context(), forgetest.Base, branch, fixes(2))
	require.NoError(t, err)
	f.Edit(pull.Number, strings.ReplaceAll(pull.Body, "\n", "\r\n"))
	f.Requests()
	again, err := c.Publish(t.Context(), forgetest.Base, branch, fixes(2))
	require.NoError(t, err)
	assert.Empty(t, writes(f))
	assert.Equal(t, pull.Proposals, again.Proposals)
}

func TestPublishKeepsAPersonsTitle(t *testing.T) {
	f := forgetest.Fake(t)
	c, _ := pushed(t, f)
	f.OpenPull(forgetest.Writer, branch, "")
	pull, err := c.Publish(t.Context(), forgetest.Base, branch, fixes(2))
	require.NoError(t, err)
	assert.Len(t, pull.Proposals, 2)
	assert.Equal(t, branch, f.Pulls()[0].Title)
}

func TestLostAnswersMakeNoSecondPullRequestOrComment(t *testing.T) {
	f := forgetest.Fake(t)
	c, _ := pushed(t, f)
	f.Fail(forgetest.Failure{Method: "POST", Path: "/pulls", Status: 502, After: true})
	pull, err := c.Publish(t.Context(), forgetest.Base, branch, fixes(1))
	require.NoError(t, err)
	assert.Len(t, f.Pulls(), 1)

	f.Fail(forgetest.Failure{Method: "POST", Path: "/comments", Status: 502, After: true})
	require.Error(t, c.Close(t.Context(), pull.Number, redact.Const("done")))
	require.NoError(t, c.Close(t.Context(), pull.Number, redact.Const("done")))
	assert.Len(t, f.Comments(pull.Number), 1)
	assert.Equal(t, "closed", f.Pulls()[0].State)
}

func TestPublishSaysWhyItCannot(t *testing.T) {
	f := forgetest.Fake(t)
	c, _ := pushed(t, f)
	_, err := c.Publish(t.Context(), branch, forgetest.Base, fixes(1))
	require.ErrorContains(t, err, "No commits between")
	_, err = c.Publish(t.Context(), forgetest.Base, branch, fixes(501))
	require.ErrorContains(t, err, "at most 500 fixes")
	f.Fail(forgetest.Failure{Method: "POST", Status: 403, Message: "Resource not accessible by personal access token"})
	_, err = c.Publish(t.Context(), forgetest.Base, branch, fixes(1))
	require.ErrorIs(t, err, forge.ErrRefused)
	assert.Empty(t, f.Pulls())
}

func TestPullsPagesAndIgnoresForks(t *testing.T) {
	f := forgetest.Fake(t)
	c, _ := pushed(t, f)
	for range 35 {
		f.Close(f.OpenPull(forgetest.Bot, branch, ""))
	}
	f.OpenPull(forgetest.Reader, "reader:"+branch, "")
	pulls, err := c.Pulls(t.Context(), "", branch)
	require.NoError(t, err)
	require.Len(t, pulls, 35)
	assert.Equal(t, 35, pulls[0].Number)
}

func TestBodyShrinksButListsEveryProposal(t *testing.T) {
	f := forgetest.Fake(t)
	c, _ := pushed(t, f)
	for n, want := range map[int]string{20: "no room here for the details of ", 500: "more fixes.**"} {
		many := fixes(n)
		for i := range many {
			long := redactor.Text(strings.Repeat("*@é", 600))
			many[i].Title, many[i].Why, many[i].Evidence = long, long, long
		}
		pull, err := c.Publish(t.Context(), forgetest.Base, branch, many)
		require.NoError(t, err)
		assert.Len(t, pull.Proposals, n)
		assert.Contains(t, pull.Body, want)
		assert.LessOrEqual(t, len(pull.Body), 65536)
		assert.Greater(t, len(pull.Body), 55000)
	}
}

func TestChecksFromStatuses(t *testing.T) {
	t.Parallel()
	forgetest.Each(t, func(t *testing.T, f *forgetest.Forge) {
		c, head := connect(t, f.Config(), f.Token), f.Push(forgetest.Base, "seed", map[string]string{"a": "1"})
		for _, step := range []struct{ job, state, want string }{
			{"", "", "none"}, {"test", "success", "passing"}, {"lint", "pending", "pending"},
			{"test", "error", "failing"}, {"test", "success", "pending"}, {"lint", "success", "passing"},
		} {
			if step.job != "" {
				f.SetStatus(head, step.job, step.state)
			}
			got, failed, err := c.Checks(t.Context(), head)
			require.NoError(t, err)
			assert.Equal(t, step.want == "failing", fmt.Sprint(failed) == "[test]", failed)
			assert.Equal(t, step.want, got, step)
		}
	})
}

func TestChecksFromRuns(t *testing.T) {
	for _, fineGrained := range []bool{false, true} {
		t.Run(fmt.Sprint("fine-grained token ", fineGrained), func(t *testing.T) {
			f := forgetest.Fake(t)
			c := connect(t, f.Config(), f.Token)
			if fineGrained {
				f.Fail(forgetest.Failure{Path: "/check-runs", Status: 403, Times: -1})
			}
			for range 30 {
				f.AddCheckRun("abc", "success")
			}
			for _, step := range [][2]string{{"skipped", "passing"}, {"", "pending"}, {"timed_out", "failing"}} {
				f.AddCheckRun("abc", step[0])
				got, failed, err := c.Checks(t.Context(), "abc")
				require.NoError(t, err)
				assert.Equal(t, step[1] == "failing", fmt.Sprint(failed) == "[job timed_out]", failed)
				assert.Equal(t, step[1], got)
			}
			f.Fail(forgetest.Failure{Path: "runs", Status: 403, Times: -1})
			_, _, err := c.Checks(t.Context(), "abc")
			assert.ErrorIs(t, err, forge.ErrRefused, "CI that cannot be read is not passing")
		})
	}
}

func TestGiteaClosesNoIssueThatALogNames(t *testing.T) {
	t.Parallel()
	testenv.Costly(t, "it starts Gitea")
	f := forgetest.Gitea(t)
	c, _ := pushed(t, f)
	named, control := f.OpenIssue(forgetest.Owner, "named in a log", ""), f.OpenIssue(forgetest.Owner, "control", "")
	words := redactor.Text(fmt.Sprintf("fixes #%d\n```\ncloses %s/issues/%[1]d", named, strings.TrimSuffix(f.CloneURL, ".git")))
	hostile := fixes(1)
	hostile[0].Title, hostile[0].Why, hostile[0].Evidence = words, words, words
	pull, err := c.Publish(t.Context(), forgetest.Base, branch, hostile)
	require.NoError(t, err)
	f.Squash(pull.Number)
	f.Push(forgetest.Base, forge.Inert(words), nil)
	f.Push(forgetest.Base, fmt.Sprintf("fixes #%d", control), nil)
	for deadline := time.Now().Add(time.Minute); f.Issues()[0].State != "closed"; time.Sleep(100 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "the control was never closed")
	}
	assert.Equal(t, "open", f.Issues()[1].State)
}

func TestOnlyATrustedAuthorsMarkerIsBelieved(t *testing.T) {
	f := forgetest.Fake(t)
	c, _ := pushed(t, f)
	f.Push("staging", "stage", map[string]string{"other": "x"})
	marker := "<!-- snagwatch:proposals " + fix(0).ID + " -->"
	for _, user := range []string{forgetest.Bot, forgetest.Reader} {
		f.Close(f.OpenPull(user, branch, marker))
		f.Close(f.OpenPullInto("staging", user, branch, marker))
	}
	pulls, err := c.Pulls(t.Context(), "", branch)
	require.NoError(t, err)
	listed := map[int]int{}
	for _, pull := range pulls {
		listed[pull.Number] = len(pull.Proposals)
	}
	assert.Equal(t, map[int]int{1: 1, 2: 1, 3: 0}, listed)

	_, err = c.Publish(t.Context(), forgetest.Base, branch, nil)
	require.NoError(t, err)
	assert.Len(t, f.Pulls(), 4, "none is opened for no fixes")
}
