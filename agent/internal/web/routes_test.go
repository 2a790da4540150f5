package web

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func openAPI(t *testing.T) *openapi3.T {
	doc, err := openapi3.NewLoader().LoadFromFile("../../../docs/reference/openapi.yaml")
	require.NoError(t, err)
	require.NoError(t, doc.Validate(t.Context()))
	for _, schema := range doc.Components.Schemas { // clients must allow for new keys, but tests must not
		schema.Value.AdditionalProperties.Has = new(false)
	}
	return doc
}

func requireDescribed(t *testing.T, doc *openapi3.T, pattern string, a answer) {
	t.Helper()
	request := &openapi3filter.RequestValidationInput{
		Request: httptest.NewRequest(http.MethodGet, "/", nil), Route: &routers.Route{Spec: doc, Operation: doc.Paths.Value(pattern).Get},
	}
	require.NoError(t, openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request, Status: a.status, Header: a.header, Body: io.NopCloser(strings.NewReader(a.body)),
	}), "%s: bring docs/reference/openapi.yaml up to date", pattern)
}

// Every route, key and status that the server gives is in the file, and every one in the file is given.
func TestTheOpenAPIFileIsTrue(t *testing.T) {
	t.Parallel()
	doc := openAPI(t)
	require.ElementsMatch(t, slices.Collect(maps.Keys(new(server).routes())), doc.Paths.InMatchingOrder())

	s, broken, cutOff := demoSite(t), emptySite(t), emptySite(t)
	cutOff.join(hangingUp(t), "")
	require.NoError(t, os.Rename(broken.StateDir, filepath.Join(t.TempDir(), "moved")))
	require.NoError(t, os.WriteFile(broken.StateDir, nil, 0o600))
	s.watched(func(w *store.Watch) { w.Error, w.Failed = redact.Const("disk full"), time.Now() })
	cookie, csrf := s.signIn()
	for i, action := range []string{"mute", "resolve"} {
		s.ask("/findings/"+s.rep.Findings[i+1].ID, url.Values{"csrf": {csrf}, "action": {action}, "for": {"7d"}}, "Cookie", cookie)
	}
	for _, id := range []string{"twin1", "twin2"} {
		_, err := s.state.Ledger.Move(t.Context(), report.Move{Proposal: id, State: proposal.Pending, Decision: report.Decision{At: s.Now}}, func(*proposal.Proposal) error { return nil })
		require.NoError(t, err)
	}
	ids := map[string][]string{"/v1/findings/{id}": {s.findingWith("crash").ID}, "/v1/proposals/{id}": {s.propose("return total", true), "twin"}}
	ids["/v1/findings/{id}"] = append(ids["/v1/findings/{id}"], strings.Split("0123456789abcdef", "")...)

	for pattern, item := range doc.Paths.Map() {
		path := strings.Replace(pattern, "{id}", "none", 1)
		answers := []answer{s.get(path), s.get(path + "?surprise=1"), s.ask(path, nil), s.ask(path, nil, "Host", "rebound.test"), broken.get(path)}
		answers = append(answers, cutOff.get(path), cutOff.get(path+"?host=other"), s.get(path+"?host=other"), s.get(path+"?host=a+b"))
		for _, id := range ids[pattern] {
			answers = append(answers, s.get(strings.Replace(pattern, "{id}", id, 1)))
		}
		var names []string
		for _, p := range item.Get.Parameters {
			for _, value := range examples(p.Value) {
				answers = append(answers, s.get(fmt.Sprint(path, "?", p.Value.Name, "=", value)))
				assert.Equal(t, http.StatusOK, answers[len(answers)-1].status, "%s with %s=%v", path, p.Value.Name, value)
			}
			names = append(names, p.Value.Name)
		}
		if _, taken, ok := strings.Cut(gjson.Get(answers[1].body, "error").Str, "here; there are "); ok {
			assert.ElementsMatch(t, names, strings.Split(taken, ", "), pattern)
		}
		given := map[string]bool{}
		for _, a := range answers {
			given[fmt.Sprint(a.status)] = true
			requireDescribed(t, doc, pattern, a)
		}
		assert.ElementsMatch(t, slices.Collect(maps.Keys(item.Get.Responses.Map())), slices.Collect(maps.Keys(given)), pattern)
	}
}

func examples(p *openapi3.Parameter) []any {
	if p.In != "query" || p.Name == "host" { // which takes a fleet
		return nil
	} else if values := p.Schema.Value.Enum; values != nil {
		return values
	}
	return []any{1}
}

func TestListsAreFilteredAndPaged(t *testing.T) {
	t.Parallel()
	s := demoSite(t, "quota of tenant exceeded")
	var want, got []string
	for _, f := range s.rep.Findings {
		want = append(want, f.ID)
	}
	require.Greater(t, len(want), 6)
	for next := "/v1/findings?limit=3"; next != ""; {
		body := s.get(next).body
		for _, id := range gjson.Get(body, "findings.#.id").Array() {
			got = append(got, id.Str)
		}
		next = gjson.Get(body, "next").Str
	}
	assert.Equal(t, want, got)
	assert.Equal(t, `["`+s.findingWith("quota").ID+`"]`, gjson.Get(s.get("/v1/findings?q=TENANT+quota&kind=log.*").body, "findings.#.id").Raw)
	assert.Equal(t, "[]", gjson.Get(s.get("/v1/findings?q=quota&severity=critical").body, "findings").Raw)
	assert.Equal(t, "[]", gjson.Get(s.get("/v1/findings?offset=900").body, "findings").Raw)
	assert.Equal(t, `["codex"]`, gjson.Get(s.get("/v1/sessions?agent=codex").body, "sessions.#.agent").Raw)
	assert.NotContains(t, gjson.Get(s.get("/v1/status").body, "sessions.#.state").Raw, "died")
	for _, params := range []string{"limit=0", "limit=501", "offset=-1", "status=opn", "kind=[", "q=a&q=b", "q=%zz"} {
		assert.Equal(t, http.StatusBadRequest, s.get("/v1/findings?"+params).status, params)
	}
	assert.Contains(t, s.get("/findings?limit=3&offset=3").body, `rel="next" href="/findings?limit=3&amp;offset=6"`)

	metrics := s.get("/metrics").body
	assert.Contains(t, metrics, "snagwatch_cycles_healthy 1\n")
	assert.Contains(t, metrics, `snagwatch_sessions{agent="copilot",state="died"} 1`)
	assert.Contains(t, metrics, `snagwatch_proposals{state="pending"} 0`)
	assert.NotContains(t, metrics, "quota")
}

func TestHealthFollowsTheStoredCycles(t *testing.T) {
	t.Parallel()
	s, ago := emptySite(t), func(minutes time.Duration) time.Time { return time.Now().Add(-minutes * time.Minute) }
	for name, c := range map[string]struct {
		watch  store.Watch
		cycles string
		status int
		next   bool
	}{
		"none has run":      {store.Watch{}, "never", 503, false},
		"first under way":   {store.Watch{Since: ago(1), Finished: ago(900)}, "starting", 200, true},
		"on time":           {store.Watch{Began: ago(9), Finished: ago(9)}, "running", 200, true},
		"watch is gone":     {store.Watch{Began: ago(60), Finished: ago(60)}, "stopped", 503, false},
		"its own schedule":  {store.Watch{Schedule: "@every 2h", Began: ago(60), Finished: ago(60)}, "running", 200, true},
		"every cycle fails": {store.Watch{Began: ago(1), Failed: ago(1), Finished: ago(60)}, "stopped", 503, true},
	} {
		s.watched(func(w *store.Watch) { *w = c.watch })
		got, status := s.ask("/healthz", nil), s.get("/v1/status").body
		assert.Equal(t, c.status, got.status, name)
		assert.JSONEq(t, `{"cycles":"`+c.cycles+`"}`, got.body, name)
		assert.Equal(t, c.next, gjson.Get(status, "next_cycle").Str != "", name)
		assert.Equal(t, !c.watch.Failed.IsZero(), gjson.Get(status, "last_error.current").Bool(), name)
	}
}
