package web

import (
	"html"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view"
)

func (s *site) count(query string) int {
	return int(gjson.Get(s.get("/v1/findings?"+query).body, "total").Int())
}

func TestWhatMattersComesFirstInEveryFormat(t *testing.T) {
	t.Parallel()
	s := busySite(t)
	s.log("late.log", logLine(0, "ERROR the till will not open"))
	s.scan()
	var text, markdown strings.Builder
	doc := view.New(s.rep, s.Render).Report()
	require.NoError(t, render.Text(&text, doc, render.Terminal{}))
	require.NoError(t, render.Markdown(&markdown, doc))
	overview := s.get("/").body

	for _, shown := range []string{overview, text.String(), markdown.String()} {
		assert.Regexp(t, `(?s)out of stock.*KeyError in charge.*the till will not open`, shown)
		assert.NotRegexp(t, `(?s)tape robot.*out of stock`, shown)
	}
	assert.Regexp(t, `(?s)tape robot.*years ago`, markdown.String())
	assert.Regexp(t, `And \d+ more to fix, 2\d of them critical\. <a href="/findings\?history=hide">`, overview)
	assert.Regexp(t, `And \d+ more, \d+ of them critical\.`, text.String())
	titles := gjson.Get(s.get("/v1/findings?limit=100").body, "findings.#.title").Array()
	assert.Equal(t, "KeyError in charge", titles[30].String(), "it leads the warnings")
}

func TestACrashInAnIncidentKeepsItsDetails(t *testing.T) {
	t.Parallel()
	s := emptySite(t)
	s.log("db.log", logLine(time.Minute, "ERROR the disk is full"))
	s.log("app.log", logLine(55*time.Second, "INFO saving")+"panic: no space\n\ngoroutine 1 [running]:\nmain.save()\n\t/srv/app/store.go:77 +0x1d\nexit status 2\n")
	s.scan()
	assert.Regexp(t, `(?s)no space.*linked</span> <span class="badge critical">.*/srv/app/store.go:77.*<b>1×.*disk is full.*likely first cause`, s.get("/").body)
}

func TestATileOpensWhatItCounts(t *testing.T) {
	t.Parallel()
	for _, s := range []*site{busySite(t), demoSite(t)} {
		if s.Now != (time.Time{}) {
			s.propose("return total", true)
		}
		tiles := regexp.MustCompile(`<b>(\d+)</b><a href="([^"]+)">`).FindAllStringSubmatch(s.get("/").body, -1)
		require.Len(t, tiles, 6)
		for _, tile := range tiles {
			list := s.get(html.UnescapeString(tile[2]) + "&limit=500").body
			rows := len(regexp.MustCompile(`<li class="row[^"]*" data-key`).FindAllString(list, -1)) -
				len(regexp.MustCompile(`<li class="row[^"]*(below|deeper)" data-key`).FindAllString(list, -1))
			assert.Equal(t, tile[1], strconv.Itoa(rows), tile[2])
		}
	}
}

func TestSearchFindsWhatAFindingShows(t *testing.T) {
	t.Parallel()
	s := busySite(t)
	for typed, want := range map[string]int{
		"billing.py:53": 1, "billing.py:54": 0, "main.go:12": 1, "full_dispatch_request": 1, "flask/app.py:1796": 1, `"charge at /srv/shop"`: 1,
		`"no backup"`: 1, `“NO  backup”`: 1, `"backup no"`: 0, "backup no": 1, `"no backup`: 1, `"charging order 1116"`: 1, `""`: s.count(""),
		"critical": 30, strings.Repeat("é", 200): 0,
	} {
		assert.Equal(t, want, s.count("q="+url.QueryEscape(typed)), typed)
	}
	for file := 'a'; file < 'a'+12; file++ {
		assert.Equal(t, 1, s.count("q=shop-"+string(file)+".log"))
	}
	assert.Equal(t, http.StatusBadRequest, s.get("/findings?q="+strings.Repeat("x", 201)).status)
}

var undoButton = regexp.MustCompile(`name="undo" value="(\w+)"`)

func (p person) undo(from, page string) string {
	p.site.t.Helper()
	require.Regexp(p.site.t, undoButton, page)
	return p.send(from, "/undo", url.Values{"undo": {undoButton.FindStringSubmatch(page)[1]}})
}

func TestAllThatMatchIsNoMoreThanWasOnScreen(t *testing.T) {
	t.Parallel()
	s := busySite(t)
	p, list := s.person(), "/findings?limit=5&q=jammed"
	s.log("late.log", logLine(0, "ERROR the front door is jammed"))
	s.scan()

	page := p.send(list, "/findings", url.Values{"action": {"resolve"}, "all": {"30"}, "reason": {"oiled"}})
	assert.Contains(t, page, "31 findings match now, and only 30 did")
	assert.Contains(t, page, `name="reason" value="oiled"`)
	assert.Contains(t, p.send(list, "/findings", url.Values{"action": {"mute"}}), "No finding is selected")
	require.Zero(t, s.count("status=resolved"))

	before := gjson.Get(s.get("/v1/findings?q=jammed").body, "findings").Raw
	page = p.send(list, "/findings", url.Values{"action": {"resolve"}, "all": {"31"}})
	assert.Equal(t, 31, s.count("status=resolved"))
	assert.Contains(t, p.undo(list, page), "Undone.")
	assert.JSONEq(t, before, gjson.Get(s.get("/v1/findings?q=jammed").body, "findings").Raw)
	assert.Contains(t, p.undo(list, page), "undone already")
}

func TestUndoGivesBackTheMuteThatWasThere(t *testing.T) {
	t.Parallel()
	s := demoSite(t)
	p, address := s.person(), "/findings/"+s.findingWith("crash").ID
	mute := func() string { return gjson.Get(s.get("/v1"+address).body, "finding.mute").Raw }
	p.send(address, address, url.Values{"action": {"mute"}, "for": {"1d"}, "reason": {"the first"}})
	first := mute()
	require.Contains(t, first, "the first")
	for _, action := range []string{"mute", "unmute"} {
		page := p.send(address, address, url.Values{"action": {action}})
		require.NotEqual(t, first, mute())
		p.undo(address, page)
		assert.Equal(t, first, mute())
	}
}

func TestMutingManyKeepsTheMutesThatAreThere(t *testing.T) {
	t.Parallel()
	s := busySite(t)
	p, address := s.person(), "/findings/"+s.findingWith("jammed").ID
	p.send(address, address, url.Values{"action": {"mute"}, "reason": {"for good"}})
	before := gjson.Get(s.get("/v1"+address).body, "finding.mute").Raw
	page := p.send("/findings?status=all&q=jammed", "/findings", url.Values{"action": {"mute"}, "all": {"30"}, "for": {"1h"}})
	assert.Regexp(t, "Muted 29 findings until .*1 finding was left: muted already", page)
	assert.Equal(t, before, gjson.Get(s.get("/v1"+address).body, "finding.mute").Raw)
}

func TestALogsOwnBackticksStayText(t *testing.T) {
	t.Parallel()
	s := demoSite(t)
	s.log("make.log", logLine(0, "ERROR unexpected token `foo' near `bar' in script"))
	s.scan()
	assert.Contains(t, s.get("/findings/"+s.findingWith("unexpected token").ID).body, "<h1>unexpected token `foo&#39; near `bar&#39; in script</h1>")
}

func TestUndoLeavesALaterDecision(t *testing.T) {
	t.Parallel()
	s := demoSite(t)
	address := "/findings/" + s.findingWith("crash").ID
	for first, then := range map[string][]string{"mute": {"mute"}, "resolve": {"reopen", "resolve"}} {
		p, colleague := s.person(), s.person()
		page := p.send(address, address, url.Values{"action": {first}})
		for _, action := range then {
			colleague.send(address, address, url.Values{"action": {action}, "reason": {"theirs to " + action}})
		}
		assert.Contains(t, p.undo(address, page), "1 finding was left, because it has changed since")
		assert.Contains(t, s.get("/v1"+address).body, "theirs to "+first)
	}
}

func TestAMuteFromThePageEnds(t *testing.T) {
	t.Parallel()
	s := demoSite(t)
	id := s.findingWith("crash").ID
	s.person().send("/", "/findings/"+id, url.Values{"action": {"mute"}, "for": {"1h"}})
	for after, listed := range map[time.Duration]bool{59 * time.Minute: false, time.Hour: true} {
		later := serve(t, s.home, s.Now.Add(after))
		assert.Equal(t, listed, strings.Contains(later.get("/findings").body, id), after)
		assert.Equal(t, !listed, strings.Contains(later.get("/findings?status=muted").body, id), after)
	}
}

func TestAFindingOpensOnItsNewestOccurrenceWithItsSource(t *testing.T) {
	t.Parallel()
	s := busySite(t)
	s.repository = t.TempDir()
	source := strings.Repeat("\n", 49) + "API_KEY = 'sk-proj-Zq8vT3mK1xW9bN4cR7yU2eH5jL0aS6dF'\n\ndef charge(order):\n    return order[\"card\"]\n"
	require.NoError(t, os.WriteFile(filepath.Join(s.repository, "billing.py"), []byte(source), 0o600))
	repo, err := git.PlainInit(s.repository, false)
	require.NoError(t, err)
	tree, err := repo.Worktree()
	require.NoError(t, err)
	require.NoError(t, tree.AddGlob("billing.py"))
	_, err = tree.Commit("Add billing", &git.CommitOptions{Author: &object.Signature{Name: "snagwatch", When: time.Now()}})
	require.NoError(t, err)

	page := s.get("/findings/" + s.findingWith("KeyError").ID).body
	assert.Regexp(t, `(?s)Newest occurrence.*? open>\s*<summary>[^\n]*shop-a.log.*?charging order 16\n.*Earlier evidence`, page)
	assert.Regexp(t, `(?s)<b>charge</b>.*<tr class="here"><td>53</td>.*return order.*<details><summary[^>]*>2 library frames`, page)
	assert.Contains(t, page, "API_KEY")
	assert.NotContains(t, page, "Zq8vT3mK1x")
	assert.Len(t, regexp.MustCompile(`shop-\w.log</span> <span>17×`).FindAllString(page, -1), 12)
	assert.Regexp(t, `&#39;card&#39;</span> <span>204×`, page)
}

func TestAFindingListsItsRejectedFix(t *testing.T) {
	t.Parallel()
	s := demoSite(t)
	hash := s.propose("return total", true)
	_, err := fix.Decide(t.Context(), s.state, fix.Order{Hash: hash, State: proposal.Rejected, By: "root", Reason: "too blunt", Now: s.Now})
	require.NoError(t, err)
	assert.Regexp(t, `href="/fixes/`+hash+`".*Rejected: too blunt`, s.get("/findings/"+s.findingWith("crash").ID).body)
}
