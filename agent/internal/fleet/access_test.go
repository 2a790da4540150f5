package fleet_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/report"
)

func TestAccess(t *testing.T) { play(t, accessScenarios) }

var accessScenarios = map[string]func(*testing.T, *world){
	"a reporter cannot silence the fleet": func(t *testing.T, w *world) {
		hub, a, b := w.host("hub", pgtest.Hub, w.duties()), w.host("a", ""), w.host("b", pgtest.Other)
		hub.scan()
		a.log("app.log", 0, 1, bounced)
		a.scan()
		a.run(0, "mute", "--source", "**")
		a.configure(pgtest.Host)
		a.scan()
		assert.Equal(t, report.Muted, titled(t, a.report("--closed"), bounced).Status, "its earlier mute holds there")
		a.run(0, "unmute", "--source", "**")

		b.log("app.log", 2, 1, declined)
		id := titled(t, b.scan(), declined).ID
		for _, order := range [][]string{{"mute", "--source", "**"}, {"mute", id}, {"resolve", id}, {"fleet", "forget", "b"}} {
			assert.Contains(t, a.run(1, order...), "snagwatch_decider", order)
		}
		assert.Equal(t, map[string]int{declined: 1, bounced: 1}, counts(hub.scan()))
		assert.Equal(t, map[string]int{declined: 1, bounced: 1}, counts(a.scan()))
		_, told := w.heard()
		require.Len(t, told, 1)
		assert.Contains(t, told[0], declined)
	},

	"a decision names its host": func(t *testing.T, w *world) {
		hub, admin := w.host("hub", pgtest.Hub), w.host("admin", pgtest.Decider)
		hub.log("app.log", 0, 1, declined)
		hub.log("app.log", 2, 1, bounced)
		rep := hub.scan()
		admin.run(0, "mute", titled(t, rep, declined).ID)
		hub.run(0, "resolve", titled(t, rep, bounced).ID)
		rep = hub.report("--closed")
		assert.Equal(t, "admin", titled(t, rep, declined).Mute.Host.String())
		assert.Equal(t, "hub", titled(t, rep, bounced).Resolution.Host.String())
		assert.Regexp(t, `on\s+admin`, hub.run(0, "show", titled(t, rep, declined).ID))
		assert.Contains(t, w.host("a", pgtest.Host).run(1, "unmute", titled(t, rep, declined).ID), "snagwatch_decider")
	},

	"a reporter decides on what only its host knows": func(t *testing.T, w *world) {
		w.host("hub", pgtest.Hub).scan()
		a := w.host("a", pgtest.Host, `sources.private = ["*.log"]`)
		a.log("app.log", 0, 1, declined)
		a.log("app.log", 2, 1, bounced)
		rep := a.scan()
		a.run(0, "mute", titled(t, rep, declined).ID)
		a.run(0, "resolve", titled(t, rep, bounced).ID)
		assert.Empty(t, a.scan().Findings)
		assert.Zero(t, w.count(`SELECT count(*) FROM mutes`))
	},

	"a host that reads nothing is not healthy": func(t *testing.T, w *world) {
		hub, a := w.host("hub", pgtest.Hub), w.host("a", pgtest.Host)
		hub.log("app.log", 0, 0)
		a.log("app.log", 0, 0)
		a.log("web.log", 0, 0)
		hub.scan()
		a.scan()
		assert.Contains(t, hub.run(0, "fleet", "hosts"), "Reads 2 sources: 2 ")
		assert.Equal(t, report.HostReporting, hub.report().Fleet.Hosts[0].State)

		for _, name := range []string{"app.log", "web.log"} {
			require.NoError(t, os.Remove(filepath.Join(a.dir, name)))
		}
		_ = a.command("scan").Run() // its own exit code is not the point
		listed := decoded[report.HostList](hub, "fleet", "hosts").Hosts[0]
		assert.Equal(t, []string{"a", report.HostDegraded, pgtest.Host}, []string{listed.Name, listed.State, listed.Login})
		assert.Contains(t, hub.run(0, "fleet", "hosts"), "It has nothing to read")
		said := hub.run(0, "scan")
		assert.Regexp(t, `Sources\s+are\s+missing\s+on\s+1\s+host`, said)
		assert.NotContains(t, said, "all is well")
	},
}

// The first release had no deciders' role, and let a reporter write any row.
func TestOneCommandUpgradesTheFirstReleasesFleet(t *testing.T) {
	t.Parallel()
	w := newWorld(t, pgtest.Start(t))
	w.exec(`DROP ROLE ` + pgtest.Decider + `, snagwatch_decider`)
	dump, err := os.ReadFile(filepath.Join(upgrades, "first.sql"))
	require.NoError(t, err)
	w.server.Restore(w.database, dump)
	hub, a := w.host("upgrader", pgtest.Hub), w.host("a", pgtest.Host)
	assert.Contains(t, a.run(1, "fleet", "upgrade"), "snagwatch_worker")
	for range 2 {
		hub.run(0, "fleet", "upgrade")
	}
	assert.Equal(t, map[string]int{shopFault: 5, bounced: 1}, counts(a.report("--closed")))
	_, err = w.server.Connect(pgtest.Host, w.database).Exec(`DELETE FROM sightings; DELETE FROM findings; DELETE FROM mutes`)
	require.NoError(t, err)
	rep := a.report("--closed")
	assert.Equal(t, map[string]int{shopFault: 5, bounced: 1}, counts(rep))
	assert.Equal(t, report.Muted, titled(t, rep, bounced).Status)

	a.run(1, "mute", "--source", "**")
	w.server.Restore("postgres", []byte(hub.run(0, "fleet", "login", pgtest.Host, "--role", "decider")))
	a.run(0, "mute", "--source", "**")
}
