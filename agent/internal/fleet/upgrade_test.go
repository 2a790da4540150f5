package fleet_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/report"
)

const upgrades = "testdata/upgrades"

var newFixture = flag.String("fixture", "", "keep this version's dump under this name in "+upgrades)

// dumpOfAFleet returns a database with findings of two hosts, a session, answers, a mute, notices and a proposal.
func dumpOfAFleet(t *testing.T, server *pgtest.Server) []byte {
	w := newWorld(t, server)
	forge, lane := w.shop()
	hub, b := w.host("hub", pgtest.Hub, w.duties(), lane), w.host("b", pgtest.Host, "fleet.presence = 'sleeps'")
	hub.env = append(hub.env, "GITHUB_TOKEN="+forge.Token)
	require.NoError(t, os.CopyFS(b.dir, os.DirFS("../../../testdata/homes/claude-healthy/home")))
	hub.log("app.log", 0, 2, shopFault)
	b.log("app.log", 0, 3, shopFault)
	b.log("app.log", 2, 1, bounced)
	hub.scan()
	b.scan("--all", "--home", b.dir, "--now", "2026-12-25T08:00:00Z")
	hub.run(0, "mute", titled(t, hub.scan(), bounced).ID, "--reason", "known")
	return server.Dump(w.database)
}

// TestEveryDumpOfAFleetOpensWhole restores what each release stored, and what this version does.
func TestEveryDumpOfAFleetOpensWhole(t *testing.T) {
	t.Parallel()
	server := sharedServer.For(t)
	dumps := map[string][]byte{"this version": dumpOfAFleet(t, server)}
	if path := filepath.Join(upgrades, *newFixture+".sql"); *newFixture != "" {
		require.NoFileExists(t, path, "a fixture is never replaced")
		require.NoError(t, os.WriteFile(path, dumps["this version"], 0o600))
	}
	kept, err := filepath.Glob(filepath.Join(upgrades, "*.sql"))
	require.NoError(t, err)
	require.NotEmpty(t, kept)
	for _, path := range kept {
		dumps[path], err = os.ReadFile(path)
		require.NoError(t, err)
	}
	for name, dump := range dumps {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, server)
			server.Restore(w.database, dump)
			worker, reporter := w.host("worker", pgtest.Hub), w.host("reporter", pgtest.Host)
			worker.scan("--now", "2026-12-25T08:00:00Z") // which migrates, and ages nothing
			reporter.log("app.log", 0, 1, shopFault)
			reporter.scan("--now", "2026-12-25T08:00:00Z")

			rep := reporter.report("--closed")
			assert.Equal(t, map[string]int{shopFault: 6, bounced: 1}, counts(rep))
			assert.Len(t, titled(t, rep, shopFault).Hosts, 3)
			assert.Equal(t, "It broke.", titled(t, rep, shopFault).Analysis.Cause.String())
			assert.Equal(t, report.Muted, titled(t, rep, bounced).Status)
			require.Len(t, rep.Sessions, 1)
			assert.Equal(t, "b", rep.Sessions[0].Host)
			require.Len(t, rep.Fixes, 1)
			worker.run(0, "fix", "approve", rep.Fixes[0].ID)
			assert.Equal(t, "approved", reporter.fixes()[0].State)
		})
	}
}
