package cli

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestShowPromptPrintsWhatTheServerGot(t *testing.T) {
	t.Parallel()
	w := newWorld(t, map[string]string{"sources.paths": `["other.log"]`, "model.input_price": "2.0"})
	var rep struct{ Findings []struct{ ID string } }
	require.NoError(t, json.Unmarshal([]byte(w.scan()), &rep))
	run := func(args ...string) string {
		cmd := exec.Command("snagwatch", append(args, "--state", filepath.Join(w.home, "state"))...)
		cmd.Env = []string{"HOME=" + w.home, noExitDelay}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
		return string(out)
	}
	var sent struct{ Messages []struct{ Content string } }
	require.NotEmpty(t, w.requests)
	require.NoError(t, json.Unmarshal([]byte(w.requests[0][strings.Index(w.requests[0], "{"):]), &sent))
	require.Len(t, sent.Messages, 2)

	for _, format := range []string{"text", "markdown"} {
		shown := run("show", rep.Findings[0].ID[:6], "--prompt", "--format", format)
		for _, message := range sent.Messages {
			assert.Contains(t, shown, "\n"+message.Content+"\n")
		}
		assert.Contains(t, shown, `"text":"disk full"`, "the reply, whose quote is not in this log")
		assert.Contains(t, shown, "Not used: the model's answer was dropped because")
	}
	assert.Regexp(t, `"dropped": "the model`, run("show", rep.Findings[0].ID, "--prompt", "--format", "json"))
	assert.Regexp(t, `1 call, \S+ tokens \(\S+ in, \d+ out\), costing 0\.00\d+ at`, run("report"))
}
