package fleet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
)

// watches starts watch, and returns once its first cycle has ended.
func (h *host) watches() {
	watch := h.command("watch")
	require.NoError(h.t, watch.Start())
	h.t.Cleanup(func() { _, _ = watch.Process.Kill(), watch.Wait() })
	require.Eventually(h.t, func() bool {
		_, err := os.Stat(filepath.Join(optionsIn(h.dir).StateDir, "reports", "latest.md"))
		return err == nil
	}, time.Minute, 20*time.Millisecond)
}

// wedges writes a Claude Code session whose provider refuses two prompts.
func (h *host) wedges(project string) {
	record := fmt.Sprintf(`{"sessionId":%q,"uuid":"UUID","cwd":"/src/%[1]s","timestamp":%q,`, project, time.Now().UTC().Format(time.RFC3339))
	text := record + `"type":"user","message":{"role":"user","content":"Tidy up"}}` + "\n" + record + `"type":"assistant","isApiErrorMessage":true,` +
		`"message":{"role":"assistant","content":[{"type":"text","text":"API Error: 400 invalid image"}],"stop_reason":"stop_sequence"}}` + "\n"
	text += text
	for i := range 4 {
		text = strings.Replace(text, "UUID", strconv.Itoa(i), 1)
	}
	folder := filepath.Join(h.dir, ".claude", "projects", project)
	require.NoError(h.t, os.MkdirAll(folder, 0o700))
	require.NoError(h.t, os.WriteFile(filepath.Join(folder, project+".jsonl"), []byte(text), 0o600))
}

func TestHostsShareSessionsBetweenCycles(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sharedServer.For(t))
	hub := w.host("hub", pgtest.Hub, "sources.agents = true", fmt.Sprintf("notify = [{type = 'ntfy', url = '%s/topic'}]", w.peer))
	laptop := w.host("laptop", pgtest.Host, "sources.agents = true", "sources.private = ['payroll']")
	laptop.log("app.log", 0, 1, "ERROR disk full")
	hub.watches()
	laptop.watches()
	const reads = `SELECT count(*) FROM hosts WHERE name = 'laptop' AND reads LIKE '%1%'`
	require.Equal(t, 1, w.count(reads))

	laptop.wedges("payroll")
	laptop.wedges("billing")
	require.Eventually(t, func() bool { return w.count(`SELECT count(*) FROM findings`) > 1 }, time.Minute, 20*time.Millisecond)
	assert.NotContains(t, w.everything(), "payroll")
	assert.Equal(t, 1, w.count(reads), "what the last cycle read still stands")

	hub.wedges("storefront")
	var told []string
	require.Eventually(t, func() bool {
		_, told = w.heard()
		return strings.Contains(fmt.Sprint(told), "storefront")
	}, time.Minute, 20*time.Millisecond)
	assert.Len(t, told, 1)
	assert.Contains(t, told[0], "billing")
}
