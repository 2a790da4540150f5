package diagnostics_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestALineThatIsEvidenceOfNothingIsNotSaved(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"db_password.txt": "swordfish\n",
		"info.log":        "2026-12-21T10:00:00Z INFO the word is swordfish\n",
		"warn.log":        "2026-12-21T10:00:00Z WARN the word is swordfish\n",
	} {
		appendTo(t, filepath.Join(dir, name), text, noon)
	}
	w := newWatcher(t, diagnostics.Settings{Paths: []string{dir}}).cycle(noon)
	require.Len(t, w.saved, 3)
	for _, saved := range w.saved {
		assert.NotContains(t, string(saved.Summary)+string(saved.Cursor), "swordfish")
	}
}

func TestALeadUpReachesBackIntoEarlierCycles(t *testing.T) {
	t.Parallel()
	w := lineByLine(t, "2026-12-21T10:00:00Z INFO one\n\n2026-12-21T10:00:01Z INFO two pwd=abc\r\n2026-12-21T10:00:02Z ERROR three\n")
	before := w.only(finding.LogError).Evidence[0].Before
	require.Len(t, before, 2)
	assert.Equal(t, "2026-12-21T10:00:01Z INFO two pwd=[redacted:secret]", before[1].String())
}
