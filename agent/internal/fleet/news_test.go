package fleet_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/report"
)

func TestNews(t *testing.T) { play(t, newsScenarios) }

// fails logs that these units failed, which is one finding, and runs a cycle.
func (h *host) fails(units ...string) *report.Report {
	h.t.Helper()
	for _, unit := range units {
		h.log("app.log", 0, 1, unit+".service: Failed with result 'exit-code'.")
	}
	return h.scan()
}

// tells runs a cycle, and returns the notifications that it sent.
func (h *host) tells() []string {
	h.t.Helper()
	_, before := h.heard()
	h.scan()
	_, told := h.heard()
	return told[len(before):]
}

// sharing returns a hub, and two reporters with a login each. Both have the finding with this id, which has been told.
func (w *world) sharing() (hub, a, b *host, id string) {
	hub = w.host("hub", pgtest.Hub, fmt.Sprintf("notify = [{type = 'ntfy', url = '%s/topic'}]", w.peer))
	a, b = w.host("a", pgtest.Host), w.host("b", pgtest.Other)
	hub.scan()
	a.fails("motd")
	id = b.fails("motd").Findings[0].ID
	require.Len(w.t, hub.tells(), 1)
	return hub, a, b, id
}

func assertToldOfRedis(t *testing.T, hub *host) {
	t.Helper()
	told := hub.tells()
	require.Len(t, told, 1)
	assert.Contains(t, told[0], "New: redis.service")
}

var newsScenarios = map[string]func(*testing.T, *world){
	"a new value on one host is told once, and ends a mute": func(t *testing.T, w *world) {
		hub, a, b, id := w.sharing()
		hub.run(0, "mute", id)
		a.fails("motd")
		assert.Empty(t, hub.tells())
		b.fails("redis")
		assertToldOfRedis(t, hub)
		a.fails("redis")
		assert.Empty(t, hub.tells())

		hub.run(0, "resolve", id)
		a.log("app.log", 21, 1, "motd.service: Failed with result 'exit-code'.")
		assert.Empty(t, a.scan().Findings, "the mute holds as before")
		assert.Empty(t, hub.tells())
	},

	"a reporter may add to a shared finding that a person has resolved": func(t *testing.T, w *world) {
		hub, a, _, id := w.sharing()
		hub.run(0, "resolve", id)
		assert.Empty(t, a.fails("motd").Findings, "the line is dated before that")
		assert.Equal(t, int64(3), hub.report("--closed").Findings[0].Count)
	},

	"one login's many values hide none of another's": func(t *testing.T, w *world) {
		hub, a, b, id := w.sharing()
		var units []string
		for letter := 'g'; letter <= 'z'; letter++ {
			units = append(units, "mori"+string(letter))
		}
		a.fails(units...)
		require.Len(t, hub.tells(), 1)
		hub.run(0, "mute", id)
		a.fails("another")
		assert.Empty(t, hub.tells())
		b.fails("redis")
		assertToldOfRedis(t, hub)
	},

	"a local mute lapses at a new value, and holds again once that is resolved": func(t *testing.T, w *world) {
		hub, a := w.host("hub", pgtest.Hub), w.host("a", pgtest.Host, `sources.private = ["*.log"]`)
		hub.scan()
		id := a.fails("motd").Findings[0].ID
		a.run(0, "mute", id)
		assert.Empty(t, a.fails("motd").Findings)
		assert.Len(t, a.fails("redis").Findings, 1)
		hub.run(0, "mute", "--kind", "probe.*") // so that the host's copy of the mutes is made anew
		a.scan()
		a.run(0, "resolve", id)
		a.log("app.log", 21, 1, "motd.service: Failed with result 'exit-code'.")
		assert.Empty(t, a.scan().Findings)
	},

	"the fleet's mute of a private finding lapses at a new value": func(t *testing.T, w *world) {
		hub := w.host("hub", pgtest.Hub, `sources.private = ["*.log"]`)
		hub.run(0, "mute", hub.fails("motd").Findings[0].ID)
		assert.Empty(t, hub.fails("motd").Findings)
		assert.Len(t, hub.fails("redis").Findings, 1)
	},

	"a reporter cannot take back what is yet to be told": func(t *testing.T, w *world) {
		hub, _, b, id := w.sharing()
		hub.run(0, "mute", id)
		b.fails("redis")
		for _, change := range []string{
			`mark = 'ongoing'`,
			`members = replace(members, '"last_seen"', '"closed": true, "last_seen"')`,
			`members = ''`,
			`resolution = '['`,
		} {
			_, err := w.server.Connect(pgtest.Host, w.database).Exec(`UPDATE findings SET ` + change)
			require.NoError(t, err)
		}
		assertToldOfRedis(t, hub)
	},

	"a reporter cannot pass a shared finding off as one of a muted kind": func(t *testing.T, w *world) {
		hub, _, b, _ := w.sharing()
		hub.run(0, "mute", "--kind", "probe.*")
		_, err := w.server.Connect(pgtest.Host, w.database).Exec(`UPDATE sightings SET body = replace(body, 'log.error', 'probe.down')`)
		require.NoError(t, err)
		b.fails("redis")
		assertToldOfRedis(t, hub)
	},

	"a reporter's unreadable rows stop nobody": func(t *testing.T, w *world) {
		hub, _, b, _ := w.sharing()
		_, err := w.server.Connect(pgtest.Host, w.database).Exec(`
			UPDATE sightings SET body = '[';
			INSERT INTO sessions VALUES ('a', 'x', 0, extract(epoch FROM now()) * 1000, '[')`)
		require.NoError(t, err)
		b.fails("redis")
		assertToldOfRedis(t, hub)
		rep := hub.report()
		assert.Equal(t, int64(3), rep.Findings[0].Count)
		assert.Equal(t, 1, rep.Fleet.SessionsLeftOut)
	},
}
