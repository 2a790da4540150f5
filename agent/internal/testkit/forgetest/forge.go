// Package forgetest gives a test a repository on a forge, and the hands of the people who use it. The forge is a
// strict imitation of GitHub ([Fake]) or a real Gitea ([Gitea]); both listen on loopback only.
package forgetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-github/v62/github"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

// The accounts on every forge. Bot and Writer may push to the repository, and Reader may only read and comment.
const (
	Owner  = "owner"
	Bot    = "bot"
	Writer = "writer"
	Reader = "reader"
)

// Base is the default branch. The repository is empty until the first [Forge.Push] to it.
const Base = "main"

// Forge is one private repository. Its methods fail the test if they cannot do what they say, and act as Owner unless
// they take a user.
type Forge struct {
	// URL is the API's base, and Project is OWNER/NAME.
	URL, Project string
	// CloneURL takes a token as the password.
	CloneURL string
	// Token is Bot's.
	Token string

	t      testing.TB
	tokens map[string]string
	fake   *fake // nil on Gitea
}

// Issue is an issue or a pull request.
type Issue struct {
	Number              int
	Author, Title, Body string
	// State is open, closed or merged.
	State string
}

// Comment is a comment on an Issue.
type Comment struct{ Author, Body string }

// Each runs a test on the fake and, in a thorough run, on Gitea.
func Each(t *testing.T, test func(*testing.T, *Forge)) {
	t.Run("fake", func(t *testing.T) { test(t, Fake(t)) })
	t.Run("gitea", func(t *testing.T) {
		testenv.Costly(t, "Gitea starts several processes for each push")
		test(t, Gitea(t))
	})
}

// Config points a client at the repository.
func (f *Forge) Config() config.Forge {
	return config.Forge{Project: f.Project, URL: f.URL, TokenEnv: "FORGE_TOKEN"}
}

// TokenOf returns a user's token.
func (f *Forge) TokenOf(user string) string { return f.tokens[user] }

// Pulls returns every pull request, newest first.
func (f *Forge) Pulls() []Issue {
	f.t.Helper()
	var all []Issue
	for _, p := range list[*github.PullRequest](f, "pulls?state=all") {
		state := p.GetState()
		if p.MergedAt != nil {
			state = "merged"
		}
		all = append(all, Issue{p.GetNumber(), p.GetUser().GetLogin(), p.GetTitle(), p.GetBody(), state})
	}
	return all
}

// Issues returns every issue that is not a pull request, newest first.
func (f *Forge) Issues() []Issue {
	f.t.Helper()
	var all []Issue
	// go-github's type cannot decode Gitea's issues.
	type listed struct {
		Issue
		User        struct{ Login string }
		PullRequest *struct{} `json:"pull_request"`
	}
	for _, i := range list[listed](f, "issues?state=all") {
		if i.PullRequest == nil {
			all = append(all, Issue{i.Number, i.User.Login, i.Title, i.Body, i.State})
		}
	}
	return all
}

// Comments returns the comments on an issue or pull request, oldest first.
func (f *Forge) Comments(number int) []Comment {
	f.t.Helper()
	var comments []*github.IssueComment
	if path := fmt.Sprintf("issues/%d/comments", number); f.fake == nil {
		f.call(Owner, "GET", path, nil, &comments) // Gitea does not page this list.
	} else {
		comments = list[*github.IssueComment](f, path+"?sort=created")
	}
	var all []Comment
	for _, c := range comments {
		all = append(all, Comment{c.GetUser().GetLogin(), c.GetBody()})
	}
	return all
}

// OpenIssue opens an issue and returns its number.
func (f *Forge) OpenIssue(user, title, body string) int {
	f.t.Helper()
	var issue Issue
	f.call(user, "POST", "issues", github.IssueRequest{Title: &title, Body: &body}, &issue)
	return issue.Number
}

// OpenPull opens a pull request against Base and returns its number. On the fake, a head of OTHER:BRANCH is a fork's.
func (f *Forge) OpenPull(user, head, body string) int {
	f.t.Helper()
	return f.OpenPullInto(Base, user, head, body)
}

// OpenPullInto is OpenPull against another branch.
func (f *Forge) OpenPullInto(base, user, head, body string) int {
	f.t.Helper()
	var pull github.PullRequest
	f.call(user, "POST", "pulls", github.NewPullRequest{Title: &head, Head: &head, Base: &base, Body: &body}, &pull)
	return pull.GetNumber()
}

// Edit replaces the body of an issue or pull request.
func (f *Forge) Edit(number int, body string) {
	f.t.Helper()
	f.call(Owner, "PATCH", fmt.Sprintf("issues/%d", number), github.IssueRequest{Body: &body}, nil)
}

// Close closes an issue, or a pull request without merging it.
func (f *Forge) Close(number int) {
	f.t.Helper()
	f.call(Owner, "PATCH", fmt.Sprintf("issues/%d", number), github.IssueRequest{State: new("closed")}, nil)
}

// Reopen reopens a pull request.
func (f *Forge) Reopen(number int) {
	f.t.Helper()
	f.call(Owner, "PATCH", fmt.Sprintf("pulls/%d", number), github.IssueRequest{State: new("open")}, nil)
}

// Protect has the forge refuse pushes to a branch, and returns the words in which it says why. The fake refuses all pushes.
func (f *Forge) Protect(branch string) (why string) {
	f.t.Helper()
	if f.fake == nil {
		f.call(Owner, "POST", "branch_protections", map[string]string{"rule_name": branch}, nil)
		return "protected branch"
	}
	why = "Commits must have verified signatures."
	f.withFake(func(s *fake) { s.rule = why })
	return why
}

// Comment comments on an issue or pull request, and returns the comment's id.
func (f *Forge) Comment(user string, number int, body string) int64 {
	f.t.Helper()
	var comment github.IssueComment
	f.call(user, "POST", fmt.Sprintf("issues/%d/comments", number), github.IssueComment{Body: &body}, &comment)
	return comment.GetID()
}

// EditComment replaces a comment's text, at least a second after it was written.
func (f *Forge) EditComment(user string, id int64, body string) {
	f.t.Helper()
	if f.fake == nil {
		time.Sleep(time.Second)
	}
	f.call(user, "PATCH", fmt.Sprintf("issues/comments/%d", id), github.IssueComment{Body: &body}, nil)
}

// SetStatus reports a CI job's state on a commit: success, failure, error or pending.
func (f *Forge) SetStatus(commit, job, state string) {
	f.t.Helper()
	f.call(Owner, "POST", "statuses/"+commit, github.RepoStatus{Context: &job, State: &state}, nil)
}

// Merge merges a pull request with a merge commit, and keeps its branch.
func (f *Forge) Merge(number int) { f.t.Helper(); f.merge(number, "merge") }

// Squash merges a pull request as one new commit, and keeps its branch.
func (f *Forge) Squash(number int) { f.t.Helper(); f.merge(number, "squash") }

func (f *Forge) merge(number int, style string) {
	f.t.Helper()
	if f.fake != nil {
		f.mergeByHand(number, style == "squash")
		return
	}
	// Gitea refuses until it has worked out, in the background, that the branches can be merged.
	url := fmt.Sprintf("%srepos/%s/pulls/%d/merge", f.URL, f.Project, number)
	require.NoError(f.t, patiently(func() error {
		return send("POST", url, f.tokens[Owner], map[string]string{"Do": style}, nil)
	}))
}

// patience bounds a wait for Gitea.
const patience = 90 * time.Second

func patiently(try func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func list[T any](f *Forge, path string) []T {
	f.t.Helper()
	var all []T
	for page := 1; ; page++ {
		var items []T
		f.call(Owner, "GET", fmt.Sprintf("%s&page=%d", path, page), nil, &items)
		if len(items) == 0 {
			return all
		}
		all = append(all, items...)
	}
}

func (f *Forge) call(user, method, path string, in, out any) {
	f.t.Helper()
	require.NoError(f.t, send(method, f.URL+"repos/"+f.Project+"/"+path, f.tokens[user], in, out))
}

// byHand marks the test's own API requests and names its git user, so that the fake neither logs nor fails them.
const byHand = "forgetest"

func send(method, url, token string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", byHand)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode >= 300 {
		return fmt.Errorf("%s %s: %s: %s", method, request.URL.Path, response.Status, answer)
	}
	if out == nil {
		return nil
	}
	return json.Unmarshal(answer, out)
}
