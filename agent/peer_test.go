package agent_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/peertest"
)

func TestTheReportIsWrittenWhateverItsPeersDo(t *testing.T) {
	for name, ill := range map[string]http.HandlerFunc{
		"hang": peertest.Hang, "drip": peertest.Drip(500, "{", " "), "flood": peertest.Flood(500, "{", " "), "headers": peertest.EndlessHeaders,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, peer := newFixture(t), peertest.Serve(t, ill, ill)
			settings := []string{
				`sources.paths = ["app.log"]`, fmt.Sprintf("model = {name = 'm', url = '%s', timeout = '200ms', retries = 0}", peer.URL),
				fmt.Sprintf("fix = {repository = '%s/shop.git', timeout = '1s', forge = {project = 'o/shop', url = '%[1]s/api/v1/'}}", peer.URL),
			}
			kinds := []string{"slack", "discord", "ntfy", "webhook"}
			for _, kind := range kinds {
				settings = append(settings, fmt.Sprintf("[[notify]]\ntype = '%s'\nurl_env = 'HOOK'\ntimeout = '200ms'", kind))
			}
			f.configure(append(settings, "secret_env = 'HOOK_KEY'")...)
			getenv := f.Getenv
			f.Getenv = func(name string) string {
				return getenv(name) + map[string]string{"HOOK": peer.URL + "/hook", "HOOK_KEY": strings.Repeat("a2V5", 10), "GITHUB_TOKEN": "made-up"}[name]
			}
			f.fail("app.log", declined, 1)

			rep := f.scan()
			assert.Equal(t, 1, total(rep))
			assert.NotEmpty(t, rep.Model.Error.String())
			require.Len(t, rep.Notifications, len(kinds))
			for _, n := range rep.Notifications {
				assert.Regexp(t, "HTTP 500|no whole answer|headers exceeded", n.Error.String(), n.Name)
				assert.Equal(t, 1, n.Waiting, n.Name)
			}

			a := f.open()
			require.NoError(t, a.Start(t.Context()))
			require.Eventually(t, func() bool { return strings.Contains(f.log(), "report changed") }, time.Minute, 5*time.Millisecond)
			a.Stop()
			assert.Contains(t, f.latest(), declined)
			assert.Contains(t, f.latest(), "### SYNC")
		})
	}
}
