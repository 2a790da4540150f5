package forgetest

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/memory"
	"github.com/google/go-github/v62/github"
	"github.com/stretchr/testify/require"
)

const (
	fakeProject = Owner + "/shop"
	fakeAPI     = "/api/v3/"
)

// fake imitates GitHub from its documentation. It serves one request at a time.
type fake struct {
	url   string
	users map[string]string // by token
	mux   *http.ServeMux

	mu       sync.Mutex
	git      *memory.Storage
	threads  []*thread // by number, from 1
	comments []*github.IssueComment
	statuses map[string][]*github.RepoStatus
	runs     map[string][]*github.CheckRun
	failures []*Failure
	requests []string
	// unlisted empties the list of issues, and rule is why pushes are refused, if they are.
	unlisted bool
	rule     string
}

// Fake starts an imitation of GitHub that lasts as long as the test, and needs no other program.
func Fake(t testing.TB) *Forge {
	t.Helper()
	s := &fake{
		users: map[string]string{}, mux: http.NewServeMux(), git: memory.NewStorage(),
		statuses: map[string][]*github.RepoStatus{}, runs: map[string][]*github.CheckRun{},
	}
	require.NoError(t, s.git.SetReference(plumbing.NewSymbolicReference(plumbing.HEAD, plumbing.NewBranchReferenceName(Base))))
	tokens := map[string]string{}
	for _, user := range []string{Owner, Bot, Writer, Reader} {
		tokens[user] = rand.Text()
		s.users[tokens[user]] = user
	}
	s.routeAPI()
	s.routeGit()
	server := httptest.NewUnstartedServer(s)
	s.url = "http://" + server.Listener.Addr().String()
	server.Start()
	t.Cleanup(server.Close)
	return &Forge{
		URL: s.url + fakeAPI, Project: fakeProject, CloneURL: s.url + "/" + fakeProject + ".git", Token: tokens[Bot],
		t: t, tokens: tokens, fake: s,
	}
}

// Failure makes the fake fail requests of the code under test, to the API or to git.
type Failure struct {
	// Method, and Path as the end of the URL's path ("/pulls", "/git-receive-pack"), choose them. Empty matches all.
	Method, Path string
	// Times is how many fail: 0 means one, and a negative number all until [Forge.Heal].
	Times int
	// After lets the request take effect first, as when only the answer is lost.
	After bool

	Status  int
	Header  http.Header
	Message string
}

// QuotaSpent is GitHub's primary rate limit, with a status of 403 or 429.
func QuotaSpent(status int, reset time.Time) Failure {
	return Failure{Status: status, Message: "API rate limit exceeded", Header: http.Header{
		"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {strconv.FormatInt(reset.Unix(), 10)},
	}}
}

// TooFast is GitHub's secondary rate limit, with a status of 403 or 429.
func TooFast(status int, retryAfter time.Duration) Failure {
	return Failure{Status: status, Message: "You have exceeded a secondary rate limit", Header: http.Header{
		"Retry-After": {strconv.Itoa(int(retryAfter.Seconds()))},
	}}
}

// Fail adds a failure. It is for the fake only.
func (f *Forge) Fail(failure Failure) {
	f.withFake(func(s *fake) { s.failures = append(s.failures, &failure) })
}

// Heal drops the failures that are left.
func (f *Forge) Heal() { f.withFake(func(s *fake) { s.failures = nil }) }

// Requests returns "METHOD /path" for what the code under test has asked of the fake since the last call.
func (f *Forge) Requests() (requests []string) {
	f.withFake(func(s *fake) { requests, s.requests = s.requests, nil })
	return requests
}

// UnlistIssues makes the fake's list of issues empty, as a stale index would, or whole again.
func (f *Forge) UnlistIssues(unlisted bool) { f.withFake(func(s *fake) { s.unlisted = unlisted }) }

// AddCheckRun reports a GitHub Actions job on a commit of the fake, named after its conclusion. With none it is
// still running.
func (f *Forge) AddCheckRun(commit, conclusion string) {
	run := &github.CheckRun{Status: new("in_progress")}
	if conclusion != "" {
		run = &github.CheckRun{Status: new("completed"), Conclusion: &conclusion}
	}
	run.Name = new("job " + conclusion)
	f.withFake(func(s *fake) { s.runs[commit] = append(s.runs[commit], run) })
}

func (f *Forge) withFake(do func(*fake)) {
	require.NotNil(f.t, f.fake, "only the fake can do this")
	f.fake.mu.Lock()
	defer f.fake.mu.Unlock()
	do(f.fake)
}

func (s *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var failure *Failure
	if name, _, _ := r.BasicAuth(); name != byHand && r.UserAgent() != byHand {
		s.requests = append(s.requests, r.Method+" "+r.URL.Path)
		failure = s.takeFailure(r)
	}
	if failure == nil {
		s.serve(w, r)
		return
	}
	if failure.After {
		s.serve(httptest.NewRecorder(), r)
	}
	maps.Copy(w.Header(), failure.Header)
	refuse(w, failure.Status, failure.Message)
}

func (s *fake) takeFailure(r *http.Request) *Failure {
	for i, failure := range s.failures {
		if (failure.Method != "" && failure.Method != r.Method) || !strings.HasSuffix(r.URL.Path, failure.Path) {
			continue
		}
		if failure.Times > 1 {
			failure.Times--
		} else if failure.Times >= 0 {
			s.failures = slices.Delete(s.failures, i, i+1)
		}
		return failure
	}
	return nil
}

func (s *fake) serve(w http.ResponseWriter, r *http.Request) {
	if s.user(r) == "" {
		w.Header().Set("WWW-Authenticate", `Basic realm="fake"`)
		refuse(w, http.StatusUnauthorized, "Bad credentials")
	} else if _, pattern := s.mux.Handler(r); pattern == "" {
		refuse(w, http.StatusNotFound, "Not Found")
	} else {
		s.mux.ServeHTTP(w, r)
	}
}

func (s *fake) user(r *http.Request) string {
	if _, token, ok := r.BasicAuth(); ok {
		return s.users[token]
	}
	return s.users[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, message string, details ...github.Error) {
	answer(w, status, github.ErrorResponse{Message: message, Errors: details})
}

func invalid(w http.ResponseWriter, why string) {
	refuse(w, http.StatusUnprocessableEntity, "Validation Failed", github.Error{Code: "custom", Message: why})
}

// pageSize holds whatever per_page asks for, so that a short list already shows who does not follow the links.
const pageSize = 30

func page[T any](s *fake, w http.ResponseWriter, r *http.Request, items []T) []T {
	query := r.URL.Query()
	number, _ := strconv.Atoi(query.Get("page"))
	number = max(number, 1)
	if number*pageSize < len(items) {
		query.Set("page", strconv.Itoa(number+1))
		w.Header().Set("Link", "<"+s.url+r.URL.Path+"?"+query.Encode()+`>; rel="next"`)
	}
	return append([]T{}, items[min((number-1)*pageSize, len(items)):min(number*pageSize, len(items))]...)
}
