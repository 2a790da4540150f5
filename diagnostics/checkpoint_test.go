package diagnostics_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// handedOver scans a copy of a recorded home, and returns its first root session.
func handedOver(t *testing.T, name string) (*watcher, finding.Session) {
	home := t.TempDir()
	require.NoError(t, os.CopyFS(home, os.DirFS(filepath.Join("..", "testdata", "homes", name, "home"))))
	w := newWatcher(t, diagnostics.Settings{Home: home}).cycle(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
	return w, w.verdict.Sessions[slices.IndexFunc(w.verdict.Sessions, func(s finding.Session) bool { return s.Parent == "" })]
}

func TestCheckpointOfRecordedSessions(t *testing.T) {
	t.Parallel()
	issues := func(c *diagnostics.Checkpoint) any { return c.Issues }
	open := func(c *diagnostics.Checkpoint) any { return c.OpenCalls }
	files := func(c *diagnostics.Checkpoint) any { return c.Files }
	below := func(c *diagnostics.Checkpoint) any { return fmt.Sprint(c.Session.Below.Sessions, c.Goal) }
	const delegated = "1 {[First request: Delegate a count of the notes] 0}"
	for home, test := range map[string]struct {
		part func(*diagnostics.Checkpoint) any
		want string
	}{
		"claude-rejected-history-wedged": {issues, "Same error on 4 prompts"},
		"claude-nul-run":                 {issues, "zero bytes"},
		"codex-api-errors":               {issues, "429"},
		"copilot-resume-after-kill":      {issues, "The result of `sleep 120` never came"},
		"gemini-loop":                    {issues, "times in a row"},
		"gemini-older-healthy":           {files, "{[`calc.py`] 0}"},
		"opencode-killed-mid-tool":       {open, "`sleep 120`, started"},
		"claude-subagent":                {below, delegated},
		"codex-subagent":                 {below, delegated},
		"copilot-subagent":               {below, delegated},
		"opencode-subagent":              {below, delegated},
	} {
		w, root := handedOver(t, home)
		note, err := diagnostics.NewCheckpoint(t.Context(), w.settings, root, w.verdict.Sessions)
		require.NoError(t, err, home)
		assert.Contains(t, fmt.Sprint(test.part(note)), test.want, home)
		assert.Empty(t, note.Unread.Items, home)
	}
}

func TestCheckpointOfASubAgentIsItsOwn(t *testing.T) {
	t.Parallel()
	for _, home := range []string{"copilot-subagent", "opencode-subagent"} {
		w, root := handedOver(t, home)
		child := w.verdict.Sessions[slices.IndexFunc(w.verdict.Sessions, func(s finding.Session) bool { return s.Parent == root.ID })]
		note, err := diagnostics.NewCheckpoint(t.Context(), w.settings, child, w.verdict.Sessions)
		require.NoError(t, err, home)
		assert.Equal(t, child.ID, note.Session.ID)
		assert.NotContains(t, fmt.Sprint(note.Goal), "Delegate a count", home)
	}
}

func TestCheckpointWhenTranscriptsGo(t *testing.T) {
	t.Parallel()
	w, root := handedOver(t, "claude-subagent")
	note, err := diagnostics.NewCheckpoint(t.Context(), w.settings, finding.Session{Source: root.Source}, nil)
	require.NoError(t, err)
	assert.Equal(t, 1, note.Session.Below.Sessions, "a path alone leads to the sub-agents beside it")

	late, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = diagnostics.NewCheckpoint(late, w.settings, root, nil)
	require.ErrorIs(t, err, context.Canceled)

	require.NoError(t, os.RemoveAll(filepath.Join(filepath.Dir(root.Source), root.ID)))
	note, err = diagnostics.NewCheckpoint(t.Context(), w.settings, root, w.verdict.Sessions)
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(note.Unread), "is gone")
}

func TestACheckpointsPathsCanBeOpened(t *testing.T) {
	t.Parallel()
	w, root := handedOver(t, "claude-subagent")
	note, err := diagnostics.NewCheckpoint(t.Context(), w.settings, root, w.verdict.Sessions)
	require.NoError(t, err)
	require.Contains(t, root.Source, "-home-", "the folder's name has a user's in it")
	assert.Equal(t, root.Source, w.settings.Home+note.Transcript.String()[len("~"):])
	assert.Regexp(t, `^~/\w`, note.Session.Folder.String())
}
