package diagnostics_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// withoutLock returns a killed Codex session as it is after another Codex has started.
func withoutLock(t *testing.T, version string) (h home, rollout string) {
	h = loadHome(t, "codex-killed-mid-tool")
	for path, content := range h.files {
		if strings.HasSuffix(path, ".lock") {
			delete(h.files, path)
		} else {
			h.files[path], rollout = strings.ReplaceAll(content, "0.177.3", version), path
		}
	}
	h.files[".codex/thread-writer-locks/.coordination.lock"] = ""
	return h, rollout
}

func TestACodexSessionIsDeadOnceItsLockIsSwept(t *testing.T) {
	t.Parallel()
	for version, state := range map[string]string{"0.177.3": "died", "1.2.0": "died", "0.118.0": "stalled"} {
		h, _ := withoutLock(t, version)
		w := h.laidOut(t).cycle(h.Now)
		assert.EqualValues(t, state, w.verdict.Sessions[0].State, version)
		assert.Zero(t, w.counts()[finding.TranscriptStaleLock], version)
	}
}

func TestACodexSessionThatEndsDuringACycleHasNotDied(t *testing.T) {
	t.Parallel()
	h, rollout := withoutLock(t, "0.177.3")
	w := h.laidOut(t)
	w.prepare = func(*diagnostics.Scan) { appendTo(t, filepath.Join(w.settings.Home, rollout), "\n", h.Now) }
	assert.Equal(t, counts{finding.SessionStalled: 1}, w.cycle(h.Now).counts())
}

func TestCopiedCodexSessionsAreNotTakenForDead(t *testing.T) {
	t.Parallel()
	h, _ := withoutLock(t, "0.177.3")
	w := h.laidOut(t)
	require.NoError(t, os.RemoveAll(filepath.Join(w.settings.Home, ".codex/thread-writer-locks")))
	assert.Equal(t, counts{finding.SessionStalled: 1}, w.cycle(h.Now).counts())
}
