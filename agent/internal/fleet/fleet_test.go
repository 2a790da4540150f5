package fleet_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	declined = "payment was declined by the gateway"
	bounced  = "mail bounced"
	full     = "no room is left in the spool folder"
)

func TestFleet(t *testing.T) { play(t, scenarios) }

// play runs each scenario in a fleet of its own.
func play(t *testing.T, scenarios map[string]func(*testing.T, *world)) {
	t.Parallel()
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, newWorld(t, sharedServer.For(t)))
		})
	}
}

// together runs a cycle on each host at once.
func together(hosts ...*host) {
	var cycles sync.WaitGroup
	for _, h := range hosts {
		cycles.Go(func() { assert.NoError(h.t, h.command("scan").Run()) })
	}
	cycles.Wait()
}

// late makes it an hour since these hosts reported, and has the others be there all that time.
func (w *world) late(names string) {
	w.exec(`UPDATE hosts SET steady_since = steady_since - 3600000`)
	w.exec(`UPDATE hosts SET seen_at = seen_at - 3600000, due_at = due_at - 3600000 WHERE name IN (` + names + `)`)
}

var scenarios = map[string]func(*testing.T, *world){
	"one fault on several hosts is one finding that counts them": func(t *testing.T, w *world) {
		a, b, viewer := w.host("a", pgtest.Hub), w.host("b", pgtest.Host), w.host("viewer", pgtest.Host)
		a.log("app.log", 0, 2, declined)
		b.log("app.log", 0, 5, declined)
		b.log("app.log", 2, 1, bounced)
		assert.Contains(t, b.scan().Fleet.Error.String(), "no tables yet")
		a.scan()
		b.scan()
		rep := viewer.report()
		assert.Equal(t, map[string]int{declined: 7, bounced: 1}, counts(rep))
		shares := titled(t, rep, declined).Hosts
		assert.Equal(t, "b 5 a 2", fmt.Sprint(shares[0].Name, " ", shares[0].Count, " ", shares[1].Name, " ", shares[1].Count))
		assert.Equal(t, map[string]int{declined: 2}, counts(b.report("--host", "a")))
		assert.Equal(t, map[string]int{declined: 2}, counts(a.scan("app.log")), "the same path on another host is another file")
		assert.Equal(t, map[string]int{declined: 7, bounced: 1}, counts(a.scan()))
		assert.Contains(t, viewer.run(2, "report", "--host", "c"), `no host named "c"`)
		assert.NoDirExists(t, optionsIn(viewer.dir).StateDir)

		clean := w.host("clean", pgtest.Host)
		clean.log("app.log", 0, 0)
		clean.run(0, "scan", "--fail-on", "warning")
		b.run(4, "scan", "--fail-on", "warning")
	},

	"only what is redacted and not private leaves a host": func(t *testing.T, w *world) {
		a, b := w.host("a", pgtest.Hub, `sources.private = ["payroll.log"]`, `redact.patterns = ["orion-\\d+"]`), w.host("b", pgtest.Hub)
		token := "ghp_" + strings.Repeat("a1B2c3", 6)
		a.log("app.log", 0, 1, "login to orion-77 failed with "+token)
		a.log("app.log", 2, 1, bounced)
		a.log("payroll.log", 2, 2, bounced)
		a.log("payroll.log", 4, 1, "salary of the treasurer is negative")
		own := a.scan()
		assert.Len(t, own.Findings, 3, "its own people see all")
		assert.EqualValues(t, 3, titled(t, own, bounced).Count)
		assert.EqualValues(t, 1, titled(t, b.report(), bounced).Count)
		a.run(0, "mute", "--source", filepath.Join(a.dir, "old.log"))
		stored := w.everything()
		assert.Contains(t, stored, "login to")
		for _, secret := range []string{token, "orion-77", "treasurer", "payroll", a.dir, pgtest.Password} {
			assert.NotContains(t, stored, secret)
		}

		a.configure(pgtest.Hub, `sources.private = ["*.log"]`)
		assert.Len(t, a.scan().Findings, 3)
		assert.Empty(t, b.report("--closed").Findings, "what has become private is taken back")
	},

	"sessions are shared under their host's name": func(t *testing.T, w *world) {
		a, b := w.host("a", pgtest.Hub), w.host("b", pgtest.Hub, w.duties())
		require.NoError(t, os.CopyFS(a.dir, os.DirFS("../../../testdata/homes/claude-loop/home")))
		own := a.scan("--all", "--home", a.dir)
		require.NotEmpty(t, own.Findings)
		for range 2 {
			rep := b.scan("--history")
			require.Len(t, rep.Sessions, len(own.Sessions))
			assert.Equal(t, "a", rep.Sessions[0].Host)
			assert.Equal(t, own.Findings[0].Sessions, rep.Findings[0].Sessions)
			assert.NotNil(t, rep.Findings[0].Analysis)
			a.scan("--home", a.dir)
		}
		assert.Empty(t, b.report("--host", "b").Sessions)
		asked, _ := w.heard()
		assert.Contains(t, asked[0], "on another machine")
	},

	"what another host wrote is inert": func(t *testing.T, w *world) {
		a := w.host("a", pgtest.Hub)
		require.NoError(t, os.CopyFS(a.dir, os.DirFS("../../../testdata/homes/claude-loop/home")))
		a.scan("--all", "--home", a.dir)
		w.exec(`UPDATE sessions SET body = replace(body, '"agent":"', '"agent":"\u001b[2J');
			UPDATE sightings SET body = replace(replace(body, '"kind":"', '"kind":"\u001b[2J'), '"title":"', '"title":"\u001b[2J');
			UPDATE hosts SET presence = E'\x1b[2J'`)
		viewer := w.host("viewer", pgtest.Host)
		for _, verb := range []string{"report --history", "sessions --all", "fleet hosts", "report --format json"} {
			said := viewer.run(0, strings.Fields(verb)...)
			assert.NotContains(t, said, "\x1b", verb)
			assert.NotContains(t, said, `\u001b`, verb)
		}
		assert.Equal(t, "__2Jclaude", viewer.report().Sessions[0].Agent)
	},

	"workers explain and tell each thing once": func(t *testing.T, w *world) {
		a, b, c := w.host("a", pgtest.Hub, w.duties()), w.host("b", pgtest.Hub, w.duties()), w.host("c", pgtest.Host, w.duties())
		a.scan()
		c.log("app.log", 0, 1, declined)
		assert.Contains(t, c.scan().Fleet.Note.String(), "may only report")
		a.log("app.log", 0, 1, declined)
		b.log("app.log", 0, 1, declined)
		together(a, b, c)
		together(a, b, c)
		asked, told := w.heard()
		assert.Len(t, asked, 1)
		require.Len(t, told, 1)
		assert.Contains(t, told[0], declined)
		assert.NotNil(t, c.report().Findings[0].Analysis)
	},

	"a daily budget holds across workers": func(t *testing.T, w *world) {
		a, b := w.host("a", pgtest.Hub, w.duties(), "model.daily_calls = 2"), w.host("b", pgtest.Hub, w.duties(), "model.daily_calls = 2")
		a.log("app.log", 0, 1, declined)
		a.scan()
		b.log("app.log", 2, 1, bounced)
		b.log("app.log", 4, 1, full)
		together(a, b)
		assert.Contains(t, b.scan().Model.Error.String(), "daily cap")
		asked, _ := w.heard()
		assert.Len(t, asked, 2)
	},

	"a digest is sent once": func(t *testing.T, w *world) {
		settings := []string{fmt.Sprintf("notify = [{type = 'ntfy', url = '%s/topic', events = ['digest']}]", w.peer), "digest.schedule = 'nightly'"}
		for _, name := range []string{"a", "b"} {
			h := w.host(name, pgtest.Hub, settings...)
			h.log("app.log", 0, 1, declined)
			h.scan("--now", time.Now().AddDate(0, 0, -2).Format(time.RFC3339))
			h.scan()
			assert.FileExists(t, filepath.Join(h.dir, "state", "digests", "latest.md"))
		}
		_, told := w.heard()
		assert.Len(t, told, 1)
	},

	"a digest is kept until the desktop's outbox has it too": func(t *testing.T, w *world) {
		notifiers := fmt.Sprintf("notify = [{type = 'ntfy', url = '%s/topic', events = ['digest']}, {type = 'desktop', events = ['digest']}]", w.peer)
		h := w.host("a", pgtest.Hub, notifiers, "digest.schedule = 'nightly'")
		h.log("app.log", 0, 1, declined)
		h.scan("--now", time.Now().AddDate(0, 0, -2).Format(time.RFC3339))
		open := func(file string) *sql.DB {
			db, err := sql.Open("sqlite", filepath.Join(h.dir, "state", file))
			require.NoError(t, err)
			t.Cleanup(func() { _ = db.Close() })
			return db
		}
		_, err := open("ledger.db").Exec(`CREATE TRIGGER refuse BEFORE INSERT ON outboxes BEGIN SELECT RAISE(ABORT, 'refused'); END`)
		require.NoError(t, err)
		for range 2 {
			assert.Contains(t, h.scan().Notifications[1].Error.String(), "refused")
		}
		_, told := w.heard()
		assert.Len(t, told, 1)
		var kept int
		require.NoError(t, open("state.db").QueryRow(`SELECT count(*) FROM notes WHERE body LIKE '%"digest:%'`).Scan(&kept))
		assert.Equal(t, 1, kept)
	},

	"another worker takes over from one that dies while it asks": func(t *testing.T, w *world) {
		a, b := w.host("a", pgtest.Hub, w.duties(), "fleet.lease = '2s'"), w.host("b", pgtest.Hub, w.duties(), "fleet.lease = '2s'")
		a.log("app.log", 0, 1, declined)
		asking, killed := make(chan struct{}), make(chan struct{})
		w.mu.Lock()
		w.hold = sync.OnceFunc(func() { close(asking); <-killed })
		w.mu.Unlock()
		dying := a.command("scan")
		require.NoError(t, dying.Start())
		<-asking
		require.NoError(t, dying.Process.Kill())
		require.Error(t, dying.Wait())
		close(killed)
		assert.NotNil(t, b.scan().Findings[0].Analysis)
		a.scan()
		asked, _ := w.heard()
		assert.Len(t, asked, 2)
		assert.Equal(t, 2, w.count(`SELECT sum(calls) FROM model_usage`), "the lost call counts against the budget")
	},

	"a decision holds for all, until the fault returns on any": func(t *testing.T, w *world) {
		a, b := w.host("a", pgtest.Hub), w.host("b", pgtest.Host)
		a.log("app.log", 0, 2, declined)
		b.log("app.log", 0, 2, declined)
		a.scan()
		a.run(0, "resolve", b.scan().Findings[0].ID)
		assert.Empty(t, a.scan().Findings)
		assert.Empty(t, b.scan().Findings)
		b.log("app.log", 21, 1, declined) // after the resolution
		b.scan()
		back := a.scan().Findings
		require.Len(t, back, 1)
		assert.Equal(t, []any{report.Regressed, int64(5)}, []any{back[0].Status, back[0].Count})
	},

	"a host keeps its name, can change it, and cannot share it": func(t *testing.T, w *world) {
		url := w.server.URL(pgtest.Hub, w.database)
		a, twin := w.host("a", ""), w.host("twin", "")
		a.log("app.log", 0, 2, declined)
		twin.log("app.log", 0, 3, declined)
		assert.Equal(t, "first", a.scan("--fleet", url, "--host", "first").Fleet.Host)
		assert.Equal(t, "first", a.scan("--fleet", url).Fleet.Host)
		renamed := a.scan("--fleet", url, "--host", "second")
		assert.Len(t, renamed.Fleet.Hosts, 1)
		assert.Equal(t, map[string]int{declined: 2}, counts(renamed))

		assert.Equal(t, map[string]int{declined: 3}, counts(twin.scan("--fleet", url, "--host", "second")), "a new state folder replaces the old")
		assert.Contains(t, a.run(1, "scan", "--fleet", url), "another state folder reports under that name")
		assert.Equal(t, map[string]int{declined: 3}, counts(twin.report("--fleet", url)))

		a.scan("--fleet", url, "--host", "third")
		assert.Contains(t, a.run(1, "scan", "--fleet", url, "--host", "second"), "another state folder")
		assert.Equal(t, "third", a.scan("--fleet", url).Fleet.Host, "a refused name is not kept")
	},

	"short-lived hosts of one name add up": func(t *testing.T, w *world) {
		for run := 1; run <= 2; run++ {
			h := w.host("runner", pgtest.Hub)
			h.log("app.log", 0, 2, declined)
			rep := h.scan("--presence", "short-lived")
			assert.Equal(t, map[string]int{declined: 2 * run}, counts(rep))
			assert.Len(t, rep.Findings[0].Hosts, 1)
		}
	},

	"a host that leaves or is forgotten takes its findings along": func(t *testing.T, w *world) {
		a, b, c := w.host("a", pgtest.Hub), w.host("b", pgtest.Host), w.host("c", pgtest.Host)
		for _, h := range []*host{a, b, c} {
			h.log("app.log", 0, 2, declined)
			h.scan()
		}
		b.run(0, "fleet", "leave")
		a.run(0, "fleet", "forget", "c")
		assert.Equal(t, map[string]int{declined: 2}, counts(a.report()))
		assert.Len(t, decoded[report.HostList](a, "fleet", "hosts").Hosts, 1)
		b.configure("")
		b.run(0, "mute", b.report().Findings[0].ID)
		assert.Equal(t, map[string]int{declined: 4}, counts(c.scan()))
	},

	"a binary that is too old says so, changes nothing and goes on alone": func(t *testing.T, w *world) {
		a := w.host("a", pgtest.Hub, w.duties())
		a.scan()
		w.exec(`UPDATE snagwatch SET version = version + 1`)
		before := w.everything()
		a.log("app.log", 0, 2, declined)
		said := a.run(1, "scan")
		assert.Contains(t, said, "too old")
		assert.Contains(t, said, declined)
		assert.Contains(t, a.run(1, "report"), "too old")
		assert.Equal(t, before, w.everything())
	},

	"a report does not migrate": func(t *testing.T, w *world) {
		a := w.host("a", pgtest.Hub)
		a.scan()
		w.exec(`UPDATE snagwatch SET version = version - 1`)
		assert.Contains(t, a.run(1, "report"), "snagwatch fleet upgrade")
	},

	"a password comes only from the environment": func(t *testing.T, w *world) {
		a := w.host("a", "")
		said := a.run(2, "scan", "--fleet", w.server.URL(pgtest.Hub+":"+pgtest.Password, w.database))
		assert.Contains(t, said, "SNAGWATCH_FLEET_PASSWORD")
		assert.NotContains(t, said, pgtest.Password)
		a.env = append(a.env, "SNAGWATCH_FLEET_PASSWORD=wrong")
		assert.Contains(t, a.run(1, "scan", "--fleet", w.server.URL(pgtest.Hub, w.database)), "refused the login")
		a.run(0, "scan", "--dry-run", "--fleet", w.server.URL(pgtest.Hub, w.database))
	},
}

func TestSilenceIsAFindingOnlyOfAHostThatIsAlwaysThere(t *testing.T) {
	t.Parallel()
	w := newWorld(t, pgtest.Start(t))
	// The server has only just started, and nobody is blamed for the time before that.
	patient := "fleet.silent_after = '1ms'"
	hub, server := w.host("hub", pgtest.Hub, w.duties()), w.host("server", pgtest.Host, patient)
	others := []*host{w.host("laptop", pgtest.Host, patient, "fleet.presence = 'sleeps'"), w.host("runner", pgtest.Host, patient, "fleet.presence = 'short-lived'")}
	hub.scan()
	together(append(others, server, w.host("slow", pgtest.Host))...)
	w.late(`'slow'`)
	rep := hub.scan()
	require.Equal(t, map[string]int{"Host server has stopped reporting": 1}, counts(rep))
	assert.Equal(t, finding.FleetSilent, rep.Findings[0].Kind)
	asked, told := w.heard()
	assert.Empty(t, asked)
	assert.Len(t, told, 1)

	server.configure(pgtest.Host)
	assert.Empty(t, server.scan().Findings)
}

func TestAHostGoesOnWithoutTheDatabaseAndCatchesUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, pgtest.Start(t))
	hub, b := w.host("hub", pgtest.Hub, w.duties(), fmt.Sprintf("heartbeat.url = '%s/beat'", w.peer)), w.host("b", pgtest.Host)
	hub.log("app.log", 0, 1, declined)
	b.log("app.log", 0, 2, declined)
	b.log("app.log", 2, 1, bounced)
	hub.scan()
	hub.run(0, "mute", titled(t, b.scan(), bounced).ID)
	b.scan()
	askedBefore, toldBefore := w.heard()

	w.server.Crash()
	for range 2 {
		b.log("app.log", 0, 2, declined)
		hub.log("app.log", 4, 1, full)
		hub.scan()
		b.scan()
	}
	alone := b.report()
	assert.Contains(t, alone.Fleet.Error.String(), "cannot be reached")
	assert.Equal(t, map[string]int{declined: 6}, counts(alone), "the fleet's mute still holds")
	assert.Contains(t, b.run(1, "resolve", alone.Findings[0].ID), "cannot be reached")
	assert.Contains(t, w.host("viewer", pgtest.Host).run(1, "report"), "cannot be reached")
	asked, told := w.heard()
	assert.Equal(t, [][]string{askedBefore, toldBefore}, [][]string{asked, told}, "no call, no message and no heartbeat")

	w.server.Resume()
	b.scan()
	assert.Equal(t, map[string]int{declined: 7, full: 2}, counts(hub.scan()))
	asked, told = w.heard()
	assert.Len(t, asked, len(askedBefore)+1)
	assert.Contains(t, strings.Join(told[len(toldBefore):], "\n"), full)

	w.exec(`DROP OWNED BY snagwatch_worker`) // as if restored from before the fleet
	hub.scan()
	assert.Equal(t, map[string]int{declined: 7, full: 2}, counts(b.scan()))
}
