package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/agent/report"
)

func TestSeveralRepositoriesEachGetTheirOwnPullRequest(t *testing.T) {
	t.Parallel()
	t.Run("fake", func(t *testing.T) { walkSeveralLanes(t, forgetest.Fake) })
	t.Run("gitea", func(t *testing.T) {
		testenv.Costly(t, "it starts Gitea")
		walkSeveralLanes(t, forgetest.Gitea)
	})
}

const notesPatch = "--- a/NOTES\n+++ b/NOTES\n@@ -1 +1 @@\n-old\n+new\n"

// walkSeveralLanes has another program with the same file names under [fix], then a repository that is down, and then the shop.
func walkSeveralLanes(t *testing.T, forge func(testing.TB) *forgetest.Forge) {
	t.Parallel()
	s, site := newShop(t, "shell", forge), forge(t)
	s.Push(forgetest.Base, "Add notes", map[string]string{"NOTES": "old\n"})
	other := strings.Repeat("echo hello\n", 30)
	site.Push(forgetest.Base, "Start", map[string]string{"NOTES": "old\n", "main.sh": other, "basket.sh": other})
	down := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(down.Close)

	store := []string{fmt.Sprintf(`name = "store", url = %q, branch = "fix/store", forge = {project = %q, url = %q, token_env = "STORE_TOKEN"}`, s.CloneURL, s.Project, s.URL)}
	for key, value := range s.settings {
		if strings.HasPrefix(key, "fix.sandbox.") {
			store = append(store, strings.TrimPrefix(key, "fix.")+" = "+value)
			delete(s.settings, key)
		}
	}
	s.env = append(s.env, "GITHUB_TOKEN="+site.Token, "STORE_TOKEN="+s.Token)
	s.set(map[string]string{
		"fix.repository": `"` + site.CloneURL + `"`, "fix.forge.project": `"` + site.Project + `"`, "fix.forge.url": `"` + site.URL + `"`,
		"fix.sandbox.preset": `"none"`, "fix.sandbox.test": `["true"]`, "fix.daily_proposals": "3",
		"repository": fmt.Sprintf(`[{name = "down", url = "%s/down.git"}, {%s}]`, down.URL, strings.Join(store, ", ")),
	})

	assert.Regexp(t, `Repository +store(?s:.*)Tests +1 passed`, s.run("fix", "check", "--repository", "store"))
	scanned := decoded[report.Report](s, "scan")
	require.Len(t, scanned.Fixes, 1)
	crash := scanned.Fixes[0]
	assert.Equal(t, "store", crash.Repository)
	assert.True(t, crash.Verified)
	assert.Regexp(t, `SYNC +down: `, s.run("report"))
	assert.Contains(t, s.exits(1, "fix", "propose"), "repository down: ")
	assert.Len(t, s.requests(), 1, "only the repository with the frames asks, and once")
	s.run("fix", "approve", crash.ID[:12])
	assert.Empty(t, site.Pulls())

	s.write("notes.patch", notesPatch)
	submit := []string{"fix", "submit", s.home + "/notes.patch"}
	assert.Contains(t, s.exits(2, submit...), "with --repository")
	assert.Contains(t, s.exits(2, "fix", "sync", "--repository", "stor"), "down, store")
	s.exits(1, append(submit, "--repository", "store")...) // it has no test
	s.exits(1, append(submit, "--repository", ".")...)
	fixes := decoded[report.FixList](s, "fix", "list").Fixes
	require.Len(t, fixes, 3, "the same change is one fix in each repository")
	s.run("fix", "approve", fixes[2].ID, "--unverified")
	require.Len(t, site.Pulls(), 1)
	require.Len(t, s.Pulls(), 1)
	assert.Equal(t, "new\n", site.Files(fixBranch)["NOTES"])
	assert.Equal(t, "old\n", s.Files("fix/store")["NOTES"], "an approval holds for one repository")
	assert.NotContains(t, site.Pulls()[0].Body, crash.ID[:12])

	s.SetStatus(s.Head("fix/store"), "tests", "failure")
	assert.Regexp(t, `(?s)PR +http.*DOWN.*Problem.*STORE.*CI\s+FAILS.*In store: The check`, s.exits(1, "fix", "sync"))
	assert.Regexp(t, `(?s)down\.git.*`+s.Project, s.exits(1, "doctor"))
	s.Merge(s.Pulls()[0].Number)
	s.run("fix", "sync", "--repository", "store")
	s.run("fix", "withdraw", fixes[2].ID)

	s.set(map[string]string{"repository": "[{" + strings.Join(store, ", ") + "}]"})
	var states []string
	for _, f := range decoded[report.FixList](s, "fix", "sync").Fixes {
		states = append(states, f.State)
	}
	assert.Equal(t, []string{"merged", "pending", "withdrawn"}, states)
	assert.NotContains(t, s.run("report"), "SYNC", "a repository that left the config has no problem")
}

func TestACrashGoesToTheRepositoryThatFitsItBest(t *testing.T) {
	t.Parallel()
	s, billing := newShop(t, "shell", forgetest.Fake), forgetest.Fake(t)
	s.Push(forgetest.Base, "Add a namesake", map[string]string{"main.py": "def main():\n    return 'the shop'\n"})
	billing.Push(forgetest.Base, "Start", map[string]string{"main.py": "def main():\n    return 100 / 0\n# billing's own\n"})
	s.write("shop.log", "Traceback (most recent call last):\n  File \"/app/main.py\", line 2, in main\n    return 100 / 0\nZeroDivisionError: division by zero\n")
	s.set(map[string]string{"repository": fmt.Sprintf(`[{name = "gone", url = "absent"}, {name = "billing", url = %q, forge = {project = %q, url = %q, token_env = "BILLING_TOKEN"}}]`,
		billing.CloneURL, billing.Project, billing.URL)})
	s.env = append(s.env, "BILLING_TOKEN="+billing.Token)
	s.run("scan")
	out := s.exits(1, "fix", "propose", "--dry-run")
	assert.Contains(t, out, "billing's own", "the prompts are shown although a repository is gone")
	assert.NotContains(t, out, "'the shop'")
	assert.Contains(t, s.run("fix", "propose", "--dry-run", "--repository", "."), "'the shop'")
}
