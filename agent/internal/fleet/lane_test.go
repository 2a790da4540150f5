package fleet_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/verifytest"
	"github.com/snagwatch/snagwatch/agent/report"
)

// shopFault is what the demo's shell program logs, and the scripted model can fix.
const shopFault = "could not work out the average price"

// shop puts that program on a forge, and returns the settings of a lane for it.
func (w *world) shop() (*forgetest.Forge, string) {
	verifytest.Config(w.t) // which skips without a sandbox
	archive, err := txtar.ParseFile("../demo/programs/shell.txtar")
	require.NoError(w.t, err)
	files := map[string]string{}
	for _, file := range archive.Files {
		if name, inShop := strings.CutPrefix(file.Name, "shop/"); inShop {
			files[name] = string(file.Data)
		} else if name == "answer.json" {
			w.fix = string(file.Data)
		}
	}
	forge := forgetest.Fake(w.t)
	forge.Push(forgetest.Base, "Start", files)
	return forge, fmt.Sprintf(`fix = {repository = %q, daily_proposals = 20, forge = {project = %q, url = %q}, `+
		`sandbox = {preset = "none", test = ["sh", "check.sh"], test_one = ["sh", "check.sh", "{file}"]}}`, forge.CloneURL, forge.Project, forge.URL)
}

func (h *host) fixes() []report.Fix {
	h.t.Helper()
	return decoded[report.FixList](h, "fix", "list").Fixes
}

func TestAJoiningMachineBringsItsWorkAndOnlyAWorkerDecidesIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sharedServer.For(t))
	forge, lane := w.shop()
	joiner, hub, reporter := w.host("joiner", "", w.duties(), lane), w.host("hub", pgtest.Hub, w.duties(), lane), w.host("reporter", pgtest.Host, lane)
	for _, h := range []*host{joiner, hub, reporter} {
		h.env = append(h.env, "GITHUB_TOKEN="+forge.Token)
	}
	joiner.log("app.log", 0, 2, shopFault)
	joiner.log("app.log", 2, 3, declined)
	joiner.log("noise.log", 4, 1, bounced)
	alone := joiner.scan()
	require.Len(t, alone.Fixes, 1)
	joiner.run(0, "mute", titled(t, alone, declined).ID, "--reason", "known")
	joiner.run(0, "mute", "--source", "~/noise.log")
	hub.scan()

	joiner.configure(pgtest.Hub, w.duties(), lane)
	joiner.scan()
	reporter.log("noise.log", 4, 1, bounced)
	reporter.scan()
	rep := hub.scan()
	assert.Equal(t, map[string]int{shopFault: 2}, counts(rep))
	assert.Equal(t, 2, rep.Muted)
	assert.NotNil(t, rep.Findings[0].Analysis)
	asked, _ := w.heard()
	assert.Equal(t, []int{3, 1}, []int{len(asked), w.askedForFix}, "joining costs no call")
	require.Equal(t, alone.Fixes[0].ID, hub.fixes()[0].ID)

	id := alone.Fixes[0].ID
	for _, args := range [][]string{{"approve", id}, {"reject", id, "--reason", "no"}, {"sync"}} {
		assert.Contains(t, reporter.run(1, append([]string{"fix"}, args...)...), "may only report")
	}
	joiner.configure("", w.duties(), lane)
	assert.Contains(t, joiner.run(2, "fix", "approve", id), "is in a fleet")
	assert.Contains(t, joiner.run(2, "mute", rep.Findings[0].ID), "is in a fleet")
	assert.Equal(t, "pending", reporter.fixes()[0].State)
	assert.Empty(t, forge.Pulls())

	hub.run(0, "fix", "approve", id)
	joiner.configure(pgtest.Hub, w.duties(), lane)
	assert.Equal(t, "pushed", joiner.scan().Fixes[0].State)
	assert.Len(t, forge.Pulls(), 1)
}
