package forgetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v62/github"
)

// GitHub's limits, in characters.
const (
	maxBody  = 65536
	maxTitle = 256
)

// thread is an issue, or with a head a pull request. The two share their numbers.
type thread struct {
	number                       int
	author, title, body, state   string
	base, headOwner, head, shown string // shown is the head's commit, which stays once the pull request is closed
	merged                       *github.Timestamp
}

// fields is what any request may set.
type fields struct{ Title, Body, State, Base, Head, Context *string }

func (s *fake) routeAPI() {
	s.mux.HandleFunc("GET "+fakeAPI+"user", func(w http.ResponseWriter, r *http.Request) {
		answer(w, http.StatusOK, github.User{Login: new(s.user(r))})
	})
	for route, handle := range map[string]http.HandlerFunc{
		"GET pulls":                           s.listThreads,
		"GET issues":                          s.listThreads,
		"POST pulls":                          s.writing(s.openThread),
		"POST issues":                         s.writing(s.openThread),
		"GET pulls/{number}":                  s.onThread(func(*thread, fields) {}),
		"GET issues/{number}":                 s.onThread(func(*thread, fields) {}),
		"PATCH pulls/{number}":                s.onThread((*thread).edit),
		"PATCH issues/{number}":               s.onThread((*thread).edit),
		"GET issues/{number}/comments":        s.listComments,
		"POST issues/{number}/comments":       s.writing(s.addComment),
		"PATCH issues/comments/{id}":          s.writing(s.editComment),
		"POST statuses/{commit}":              s.writing(s.setStatus),
		"GET commits/{commit}/status":         s.combinedStatus,
		"GET commits/{commit}/check-runs":     s.checkRuns,
		"GET actions/runs":                    s.workflowRuns,
		"GET collaborators/{user}/permission": permission,
	} {
		s.mux.HandleFunc(strings.Replace(route, " ", " "+fakeAPI+"repos/"+fakeProject+"/", 1), handle)
	}
}

func (s *fake) writing(handle func(http.ResponseWriter, *http.Request, fields)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in fields
		switch {
		case r.Method != "GET" && json.NewDecoder(r.Body).Decode(&in) != nil:
			refuse(w, http.StatusBadRequest, "Problems parsing JSON")
		case utf8.RuneCountInString(value(in.Body)) > maxBody:
			invalid(w, "body is too long (maximum is 65536 characters)")
		case utf8.RuneCountInString(value(in.Title)) > maxTitle:
			invalid(w, "title is too long (maximum is 256 characters)")
		default:
			handle(w, r, in)
		}
	}
}

func value(field *string) string { return *cmp.Or(field, new("")) }

func asksForPulls(r *http.Request) bool { return strings.Contains(r.URL.Path, "/pulls") }

func (s *fake) view(r *http.Request, t *thread) any {
	author, url := &github.User{Login: &t.author}, fmt.Sprintf("%s/%s/issues/%d", s.url, fakeProject, t.number)
	if !asksForPulls(r) {
		issue := github.Issue{Number: &t.number, User: author, Title: &t.title, Body: &t.body, State: &t.state, HTMLURL: &url}
		if t.head != "" {
			issue.PullRequestLinks = &github.PullRequestLinks{}
		}
		return issue
	}
	return github.PullRequest{
		Number: &t.number, User: author, Title: &t.title, Body: &t.body, State: &t.state, MergedAt: t.merged,
		HTMLURL: new(strings.Replace(url, "/issues/", "/pull/", 1)),
		Base:    &github.PullRequestBranch{Ref: &t.base, Repo: &github.Repository{DefaultBranch: new(Base)}},
		Head:    &github.PullRequestBranch{Ref: &t.head, SHA: &t.shown, Repo: &github.Repository{FullName: new(t.headOwner + "/shop")}},
	}
}

func (s *fake) listThreads(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	state := cmp.Or(query.Get("state"), "open")
	owner, head, byHead := strings.Cut(query.Get("head"), ":") // GitHub ignores a bare branch name.
	var views []any
	for _, t := range slices.Backward(s.threads) {
		switch {
		case state != "all" && state != t.state:
		case asksForPulls(r) && t.head == "":
		case byHead && (owner != t.headOwner || head != t.head):
		case query.Has("creator") && query.Get("creator") != t.author:
		case query.Has("type") && query.Get("type") != "*" && query.Get("type") != "none": // the name of an issue type, which none has
		case s.unlisted && !asksForPulls(r):
		default:
			views = append(views, s.view(r, t))
		}
	}
	answer(w, http.StatusOK, page(s, w, r, views))
}

func (s *fake) openThread(w http.ResponseWriter, r *http.Request, in fields) {
	t := &thread{number: len(s.threads) + 1, author: s.user(r), state: "open"}
	t.edit(in)
	if t.title == "" {
		invalid(w, "title is missing")
		return
	}
	if asksForPulls(r) {
		t.headOwner, t.head = Owner, value(in.Head)
		if owner, head, ok := strings.Cut(t.head, ":"); ok {
			t.headOwner, t.head = owner, head
		}
		if why := s.whyNoPull(t); why != "" {
			invalid(w, why)
			return
		}
	}
	s.threads = append(s.threads, t)
	s.followBranches()
	answer(w, http.StatusCreated, s.view(r, t))
}

func (s *fake) whyNoPull(t *thread) string {
	for _, other := range s.threads {
		if other.state == "open" && other.headOwner == t.headOwner && other.head == t.head && other.base == t.base {
			return fmt.Sprintf("A pull request already exists for %s:%s.", t.headOwner, t.head)
		}
	}
	if t.headOwner != Owner {
		return ""
	}
	base, head := s.tip(t.base), s.tip(t.head)
	if base == nil || head == nil {
		return "base or head is invalid"
	}
	if behind, _ := head.IsAncestor(base); behind {
		return fmt.Sprintf("No commits between %s and %s", t.base, t.head)
	}
	return ""
}

func (t *thread) edit(in fields) {
	t.title, t.body = *cmp.Or(in.Title, &t.title), *cmp.Or(in.Body, &t.body)
	t.state, t.base = *cmp.Or(in.State, &t.state), *cmp.Or(in.Base, &t.base)
}

// thread answers 404 itself if there is none.
func (s *fake) thread(w http.ResponseWriter, r *http.Request) *thread {
	number, _ := strconv.Atoi(r.PathValue("number"))
	if number < 1 || number > len(s.threads) || (asksForPulls(r) && s.threads[number-1].head == "") {
		refuse(w, http.StatusNotFound, "Not Found")
		return nil
	}
	return s.threads[number-1]
}

func (s *fake) onThread(do func(*thread, fields)) http.HandlerFunc {
	return s.writing(func(w http.ResponseWriter, r *http.Request, in fields) {
		if t := s.thread(w, r); t != nil {
			do(t, in)
			answer(w, http.StatusOK, s.view(r, t))
		}
	})
}

func (s *fake) markMerged(number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.threads[number-1].state, s.threads[number-1].merged = "closed", now()
}

func now() *github.Timestamp { return &github.Timestamp{Time: time.Now().UTC().Truncate(time.Second)} }

func (s *fake) listComments(w http.ResponseWriter, r *http.Request) {
	if s.thread(w, r) == nil {
		return
	}
	since, _ := time.Parse(time.RFC3339, r.URL.Query().Get("since"))
	comments := slices.DeleteFunc(slices.Clone(s.comments), func(c *github.IssueComment) bool {
		return c.GetIssueURL() != r.URL.Path || c.UpdatedAt.Before(since)
	})
	answer(w, http.StatusOK, page(s, w, r, comments))
}

func (s *fake) addComment(w http.ResponseWriter, r *http.Request, in fields) {
	if s.thread(w, r) == nil {
		return
	}
	at := now()
	comment := &github.IssueComment{
		ID: new(int64(len(s.comments) + 1)), IssueURL: new(r.URL.Path), User: &github.User{Login: new(s.user(r))},
		Body: in.Body, CreatedAt: at, UpdatedAt: at,
	}
	s.comments = append(s.comments, comment)
	answer(w, http.StatusCreated, comment)
}

func (s *fake) editComment(w http.ResponseWriter, r *http.Request, in fields) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	if id < 1 || id > len(s.comments) {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	comment := s.comments[id-1]
	comment.Body, comment.UpdatedAt = in.Body, &github.Timestamp{Time: now().Add(time.Second)}
	answer(w, http.StatusOK, comment)
}

func (s *fake) setStatus(w http.ResponseWriter, r *http.Request, in fields) {
	commit, status := r.PathValue("commit"), &github.RepoStatus{Context: in.Context, State: in.State}
	others := slices.DeleteFunc(s.statuses[commit], func(old *github.RepoStatus) bool { return old.GetContext() == status.GetContext() })
	s.statuses[commit] = append(others, status)
	answer(w, http.StatusCreated, status)
}

// combinedStatus is pending for a commit with no status at all, as on GitHub.
func (s *fake) combinedStatus(w http.ResponseWriter, r *http.Request) {
	statuses, state := s.statuses[r.PathValue("commit")], "success"
	has := func(state string) bool {
		return slices.ContainsFunc(statuses, func(status *github.RepoStatus) bool { return status.GetState() == state })
	}
	if has("failure") || has("error") {
		state = "failure"
	} else if has("pending") || len(statuses) == 0 {
		state = "pending"
	}
	answer(w, http.StatusOK, github.CombinedStatus{State: &state, TotalCount: new(len(statuses)), Statuses: page(s, w, r, statuses)})
}

func (s *fake) checkRuns(w http.ResponseWriter, r *http.Request) {
	runs := s.runs[r.PathValue("commit")]
	answer(w, http.StatusOK, github.ListCheckRunsResults{Total: new(len(runs)), CheckRuns: page(s, w, r, runs)})
}

func (s *fake) workflowRuns(w http.ResponseWriter, r *http.Request) {
	var runs []*github.WorkflowRun
	for _, run := range s.runs[r.URL.Query().Get("head_sha")] {
		runs = append(runs, &github.WorkflowRun{Name: run.Name, Status: run.Status, Conclusion: run.Conclusion})
	}
	answer(w, http.StatusOK, github.WorkflowRuns{TotalCount: new(len(runs)), WorkflowRuns: page(s, w, r, runs)})
}

func permission(w http.ResponseWriter, r *http.Request) {
	level := map[string]string{Owner: "admin", Bot: "write", Writer: "write", Reader: "read"}[r.PathValue("user")]
	answer(w, http.StatusOK, github.RepositoryPermissionLevel{Permission: new(cmp.Or(level, "none"))})
}
