package diagnostics_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
)

func TestARevertedThreadIsOneSession(t *testing.T) {
	t.Parallel()
	h := loadHome(t, "codex-reverted")
	first := slices.Min(slices.Collect(maps.Keys(h.files)))
	h.files[strings.Replace(first, "sessions/", "archived_sessions/", 1)] = h.files[first]
	w := h.laidOut(t).cycle(h.Now)
	require.Len(t, w.verdict.Sessions, 1)
	s := w.verdict.Sessions[0]
	assert.Equal(t, "Write the notes file", s.Title.String())
	assert.Equal(t, *h.Tokens, s.Tokens, "a copy counts once")
	assert.Equal(t, 5, s.Health.Calls)
}

func TestACheckpointFollowsARevertedThread(t *testing.T) {
	t.Parallel()
	h := loadHome(t, "codex-reverted")
	w := h.laidOut(t).cycle(h.Now)
	note, err := diagnostics.NewCheckpoint(t.Context(), w.settings, w.verdict.Sessions[0], w.verdict.Sessions)
	require.NoError(t, err)
	assert.Equal(t, "[First request: Write the notes file Then: Add the index Latest request: Count the files]", fmt.Sprint(note.Goal.Items))
	assert.Contains(t, fmt.Sprint(note.Files.Items), "notes.md")
	assert.NotContains(t, fmt.Sprint(note), "wrong")
	assert.Empty(t, note.Unread.Items)

	require.NoError(t, os.Remove(filepath.Join(w.settings.Home, slices.Min(slices.Collect(maps.Keys(h.files))))))
	note, err = diagnostics.NewCheckpoint(t.Context(), w.settings, w.verdict.Sessions[0], w.verdict.Sessions)
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(note.Unread.Items), "is gone")
}
