package web

import (
	"fmt"
	"net"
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
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fleet"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// hangingUp returns the URL of a server that ends every connection at once.
func hangingUp(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_ = conn.Close()
		}
	}()
	return fmt.Sprintf("postgres://nobody@%s/none", l.Addr())
}

// join has the site answer for a fleet. With a name, it also tells the fleet what it has found.
func (s *site) join(address, name string, sessions ...finding.Session) {
	cfg := config.Default().Fleet
	cfg.URL, cfg.Host, cfg.SilentAfter.Duration = address, name, time.Hour
	if s.fleet.Store(&cfg); name == "" {
		return
	}
	require.NoError(s.t, s.state.Join(s.t.Context(), cfg, s.Getenv))
	require.NoError(s.t, s.state.Fleet.Err())
	policy := privacy.New(nil, nil)
	require.NoError(s.t, fleet.Report(s.t.Context(), s.state, s.state.Fleet.(*state.Member), fleet.Update{Now: s.Now, Staged: true, Privacy: policy, Sessions: policy.Sessions(sessions, nil)}))
}

func TestTheSiteOfAFleet(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	hub, laptop := demoSite(t, "quota of tenant exceeded"), demoSite(t, "quota of tenant exceeded", "battery is low")
	// A transcript on the hub, which a session of the laptop has for its id.
	bait := filepath.Join(t.TempDir(), "bait.jsonl")
	transcript, err := os.ReadFile(hub.rep.Sessions[0].Source)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(bait, transcript, 0o600))
	theirs, forged := laptop.rep.Sessions[0], laptop.rep.Sessions[0]
	theirs.ID, theirs.Parent, forged.ID, forged.Parent = "only-on-the-laptop", "", bait, ""
	hub.join(server.URL(pgtest.Hub, "snagwatch"), "hub")
	laptop.join(server.URL(pgtest.Host, "snagwatch"), "laptop", theirs, forged)
	quota, battery, doc := hub.findingWith("quota").ID, laptop.findingWith("battery").ID, openAPI(t)

	t.Run("routes", func(t *testing.T) {
		for pattern := range doc.Paths.Map() {
			requireDescribed(t, doc, pattern, hub.get(strings.Replace(pattern, "{id}", quota, 1)))
		}
		for path, want := range map[string][2]string{
			"/v1/hosts":                              {"hosts.#.name", `["hub","laptop"]`},
			"/v1/hosts?state=silent":                 {"hosts", `[]`},
			"/v1/status":                             {"fleet.reporting", "2"},
			"/v1/findings/" + quota:                  {"[finding.count,finding.hosts.#.name]", `[2,["hub","laptop"]]`},
			"/v1/findings/" + quota + "?host=laptop": {"[finding.count,finding.evidence.#.host]", `[1,["laptop"]]`},
			"/v1/findings?q=battery":                 {"total", "1"},
			"/v1/findings?q=battery&host=hub":        {"total", "0"},
			"/v1/findings?host=hub&limit=1":          {"next", `"/v1/findings?host=hub\u0026limit=1\u0026offset=1"`},
			"/v1/sessions?host=laptop":               {"sessions.#.host", `["laptop","laptop"]`},
		} {
			assert.Equal(t, want[1], gjson.Get(hub.get(path).body, want[0]).Raw, path)
		}
		metrics := hub.get("/metrics").body
		assert.Contains(t, metrics, "snagwatch_fleet_reachable 1\n")
		assert.Contains(t, metrics, `snagwatch_fleet_hosts{state="reporting"} 2`)
		assert.Contains(t, metrics, `snagwatch_fleet_hosts{state="silent"} 0`)
		assert.NotContains(t, metrics, "laptop")
	})

	t.Run("an unknown host is named", func(t *testing.T) {
		for _, path := range []string{"/", "/findings", "/findings/" + quota, "/sessions", "/report.html", "/v1/status", "/v1/findings", "/v1/findings/" + quota, "/v1/sessions"} {
			got := hub.get(path + "?host=nobody")
			assert.Equal(t, http.StatusNotFound, got.status, path)
			assert.Regexp(t, `fleet has no host named \S+nobody`, got.body, path)
			assert.Equal(t, http.StatusBadRequest, hub.get(path+"?host=hub&host=laptop").status, path)
		}
		assert.Contains(t, hub.get("/findings/"+battery+"?host=hub").body, "on host hub")
	})

	t.Run("links keep the host", func(t *testing.T) {
		narrowed := regexp.MustCompile(`href="(/(?:|findings|sessions|report.html)(?:[/?][^"]*)?)"[^>]*>([^<]*)`)
		for _, path := range []string{"/", "/findings", "/findings/" + quota, "/sessions", "/sessions/" + theirs.ID} {
			got := hub.get(path + "?host=laptop")
			require.Equal(t, http.StatusOK, got.status, path)
			links := narrowed.FindAllStringSubmatch(got.body, -1)
			assert.Greater(t, len(links), 3, path)
			for _, link := range links {
				assert.Equal(t, link[2] != "Show all hosts", strings.Contains(link[1], "host=laptop"), "%s has %s", path, link[0])
			}
		}
		assert.Contains(t, hub.get("/findings?host=laptop&q=battery").body, `<input type="hidden" name="q" value="battery">`)
		assert.Contains(t, hub.get("/findings/"+quota).body, "On 2 hosts")
		assert.Contains(t, hub.get("/hosts").body, `href="/?host=laptop"`)
		assert.NotRegexp(t, `<form|<link|<a [^>]*href="[^#]`, hub.get("/report.html").body, "the file stands alone")
	})

	t.Run("another host's session reads no file here", func(t *testing.T) {
		page := hub.get("/sessions/" + theirs.ID).body
		assert.Contains(t, page, "run this on laptop")
		assert.Contains(t, page, "Its steps stay on its own host.")
		assert.NotContains(t, page, "/checkpoint")
		for _, id := range []string{theirs.ID, forged.ID} {
			got := hub.get("/sessions/" + url.PathEscape(id) + "/checkpoint")
			assert.Contains(t, []int{http.StatusConflict, http.StatusNotFound}, got.status, id)
		}
		assert.Contains(t, hub.get("/sessions/"+theirs.ID+"/checkpoint").body, "That session is on laptop")
		assert.Equal(t, http.StatusOK, hub.get("/sessions/"+hub.findingWith("session.died").Sessions[0]+"/checkpoint").status)
	})

	t.Run("a reporter can neither approve nor mute", func(t *testing.T) {
		hash := hub.propose("return total", true)
		reporter, decider := laptop.person(), hub.person()
		approval := url.Values{"token": {laptop.Token}, "action": {"approve"}, "hash": {hash}, "revision": {"1"}}
		assert.Contains(t, reporter.send("/fixes/"+hash, "/fixes", approval), "may only report")
		assert.Len(t, hub.audit(hash), 1)
		assert.Zero(t, laptop.syncs.Load())
		assert.Contains(t, reporter.send("/", "/findings/"+quota, url.Values{"action": {"mute"}}), "snagwatch_decider")

		status := func(id string) string { return gjson.Get(laptop.get("/v1/findings/"+id).body, "finding.status").Str }
		assert.Contains(t, decider.send("/findings/"+quota+"?host=laptop", "/findings/"+quota, url.Values{"action": {"mute"}}), "holds for every host")
		assert.Equal(t, "muted", status(quota))

		const list = "/findings?host=laptop&q=battery"
		page := decider.send(list, "/findings", url.Values{"action": {"resolve"}, "all": {"1"}})
		assert.Equal(t, "resolved", status(battery))
		decider.undo(list, page)
		assert.Equal(t, "new", status(battery))
	})

	t.Run("the database is away", func(t *testing.T) {
		p := hub.person()
		server.Crash()
		for _, path := range []string{"/", "/findings", "/sessions", "/sources"} {
			got := hub.get(path)
			assert.Equal(t, http.StatusOK, got.status, path)
			assert.Contains(t, got.body, "shows this host alone", path)
		}
		for _, path := range []string{"/hosts", "/fixes", "/?host=laptop", "/findings/" + battery, "/v1/findings", "/v1/sessions", "/v1/hosts", "/v1/proposals"} {
			got := hub.get(path)
			assert.Equal(t, http.StatusServiceUnavailable, got.status, path)
			assert.Contains(t, got.body, "cannot be reached", path)
		}
		assert.Contains(t, p.send("/", "/findings/"+quota, url.Values{"action": {"resolve"}}), "That needs the fleet")
		assert.Equal(t, http.StatusOK, hub.get("/findings/"+quota).status)
		assert.Contains(t, gjson.Get(hub.get("/v1/status").body, "fleet.error").Str, "cannot be reached")
		assert.Equal(t, http.StatusOK, hub.get("/healthz").status)
		metrics := hub.get("/metrics").body
		assert.Contains(t, metrics, "snagwatch_fleet_reachable 0\n")
		assert.NotRegexp(t, `snagwatch_(fleet_hosts|proposals)`, metrics)
	})
}

func TestALabelTakesOnlyKnownValues(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []string{"codex", "other"}, []string{among(agents, "codex"), among(agents, "made up by a host")})
}
