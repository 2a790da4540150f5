package web

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const plantedKey = "ghp_R2d7Kq9xT4mW1zB6nV8cY3fH5jL0sA2eG7uP"

// transcript writes a Copilot session that began some time ago. Each event is its type and its data, and takes 10 seconds.
func (s *site) transcript(id string, ago time.Duration, events ...string) {
	require.NoError(s.t, os.MkdirAll(filepath.Join(s.home, "logs", id), 0o700))
	events = append([]string{`session.start {"sessionId":"` + id + `","version":1,"producer":"copilot-agent"}`}, events...)
	for i, event := range events {
		kind, data, _ := strings.Cut(event, " ")
		at := time.Now().Add(time.Duration(i)*10*time.Second - ago).Format(time.RFC3339)
		s.log(id+"/events.jsonl", fmt.Sprintf(`{"type":%q,"data":%s,"id":"%s-%d","timestamp":%q}`+"\n", kind, data, id, i, at))
	}
}

// sessionsSite has two sessions that are wedged by one error, one that asks a question, and one that is done.
func sessionsSite(t *testing.T) *site {
	s := emptySite(t)
	for i, id := range []string{"wedged-first", "wedged-second"} {
		events := []string{
			`user.message {"content":"Tidy the router"}`,
			`tool.execution_start {"toolCallId":"c","toolName":"bash","arguments":{"command":"GITHUB_TOKEN=` + plantedKey + ` make ` + id + `"}}`,
			`tool.execution_complete {"toolCallId":"c","success":false,"error":{"message":"no rule for that target"}}`,
		}
		for _, prompt := range []string{"Go on", "Try again", "Once more", "Anyone in " + id + "?"} {
			events = append(events, `user.message {"content":"`+prompt+`"}`,
				`session.error {"errorType":"query","statusCode":400,"message":"CAPIError: 400 messages.10: a tool_use block has no tool_result"}`)
		}
		s.transcript(id, time.Duration(2-i)*time.Hour, events...)
	}
	s.transcript("asking", time.Hour, `user.message {"content":"Ship it"}`, `assistant.message {"content":"Done. Shall I push?"}`, `assistant.turn_end {}`)
	s.transcript("finished", 10*time.Minute, `user.message {"content":"Count the files"}`, `assistant.message {"content":"Nine."}`, `assistant.turn_end {}`,
		`user.message {"content":"Now the zebras"}`, `assistant.message {"content":"None."}`, `assistant.turn_end {}`)
	s.scan()
	return s
}

func TestASessionsPageLeadsWithItsFault(t *testing.T) {
	t.Parallel()
	s := sessionsSite(t)
	page := s.get("/sessions/wedged-first").body
	assert.Regexp(t, `(?s)>stuck</a> Same error on 4 prompts.*Last request</dt><dd>Anyone in wedged-first\?.*Retrying will not help.*Its last steps`, page)
	assert.Regexp(t, `(?s)class="prompt".*Tidy the router.*class="call".*make wedged-first.*class="failure".*no rule for that target`+
		`.*Prompt: Anyone.*Provider error.*class="critical".*Same error on 4 prompts`, page)
	assert.NotRegexp(t, `(?i)healthy|health 100|<dt>Resume|`+plantedKey[:12], page)

	for _, f := range s.rep.Findings {
		s.person().send("/", "/findings/"+f.ID, url.Values{"action": {"resolve"}})
	}
	page = s.get("/sessions/wedged-first").body
	assert.Contains(t, page, "Retrying will not help", "resolving its finding has not freed it")
	assert.NotContains(t, page, "<dt>Resume")

	assert.Regexp(t, `(?s)It asks you: Shall I push\?.*Answer it in the terminal.*class="wait"`, s.get("/sessions/asking").body)
	assert.Regexp(t, `(?s)<dt>Resume.*health 100`, s.get("/sessions/finished").body)
}

func TestALinkFromASessionOpensItsOwnOccurrence(t *testing.T) {
	t.Parallel()
	s := emptySite(t)
	for i, id := range []string{"failed-first", "failed-second"} {
		s.transcript(id, time.Duration(2-i)*time.Hour, `user.message {"content":"Go"}`,
			`session.error {"errorType":"query","statusCode":500,"message":"CAPIError: 500 the model is overloaded"}`)
	}
	s.scan()
	require.Len(t, s.findingWith("session.api-failure").Sessions, 2)
	for own, other := range map[string]string{"failed-first": "failed-second", "failed-second": "failed-first"} {
		link := regexp.MustCompile(`href="(/findings/[^"]+)">api error`).FindStringSubmatch(s.get("/sessions/" + own).body)
		require.NotNil(t, link)
		page := s.get(link[1]).body
		assert.Contains(t, page, own+"/events.jsonl")
		assert.Contains(t, page, "Other sessions have it too")
		assert.NotContains(t, page, other)
	}
}

func TestSessionsAreSearchedFilteredAndSorted(t *testing.T) {
	t.Parallel()
	s := sessionsSite(t)
	listed := regexp.MustCompile(`class="title" href="/sessions/([^"]+)"`)
	for query, want := range map[string]string{
		"": "wedged-second wedged-first asking finished", "sort=recent": "finished wedged-second asking wedged-first",
		"show=needs": "wedged-second wedged-first asking", "fault=session.wedged": "wedged-second wedged-first",
		"health=healthy": "asking finished", "sort=health&q=i": "wedged-second wedged-first asking finished", "sort=fault&fault=any": "wedged-second wedged-first",
		"q=zebras": "finished", "q=%22count+the+files%22": "finished", "q=stuck+wedged-first": "wedged-first", "q=giraffes": "",
	} {
		var ids []string
		for _, link := range listed.FindAllStringSubmatch(s.get("/sessions?"+query).body, -1) {
			ids = append(ids, link[1])
		}
		assert.Equal(t, want, strings.Join(ids, " "), query)
	}
	needy := s.get("/sessions?show=needs").body
	assert.Contains(t, needy, ">stuck</a> Same error on 4 prompts")
	assert.NotContains(t, needy, `class="health healthy"`)
}

func TestACheckpointIsDownloadedUntilItsTranscriptIsGone(t *testing.T) {
	t.Parallel()
	s := sessionsSite(t)
	got := s.get("/sessions/finished/checkpoint.md")
	assert.Equal(t, "attachment; filename=checkpoint-finished.md", got.header.Get("Content-Disposition"))
	assert.Regexp(t, `(?s)^# snagwatch: .*Count the files`, got.body)

	require.NoError(t, os.RemoveAll(filepath.Join(s.home, "logs", "finished")))
	got = s.get("/sessions/finished/checkpoint")
	assert.Equal(t, http.StatusGone, got.status)
	assert.Contains(t, got.body, "has been deleted or moved")
	assert.Contains(t, s.get("/sessions/finished").body, "its steps cannot be shown")
}
