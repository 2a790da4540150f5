package diagnostics_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
)

func link(t *testing.T, target, name string) string {
	if err := os.Symlink(target, name); err != nil {
		t.Skipf("cannot make links here: %v", err)
	}
	return name
}

func TestPolyPilotLogOfAPrivateProject(t *testing.T) {
	t.Parallel()
	h := loadHome(t, "polypilot-watchdog-kill")
	const project, log, roster = "/home/dev/project", ".polypilot/event-diagnostics.log", ".polypilot/active-sessions.json"
	for name, c := range map[string]struct {
		private, exclude []string
		before, after    []string // what is deleted before and after the first cycle
		want             bool
	}{
		"with its transcript":             {private: []string{project}, want: true},
		"never a transcript":              {private: []string{project}, before: []string{".copilot"}, want: true},
		"closed and deleted since":        {private: []string{project}, after: []string{".copilot", roster}, want: true},
		"closed before it was seen":       {private: []string{project}, before: []string{".copilot", roster}, want: true},
		"private by its transcript":       {private: []string{"session-state"}, after: []string{".copilot"}, want: true},
		"excluded after it was read":      {exclude: []string{project}, want: true},
		"another project is private":      {private: []string{"/home/dev/other"}, after: []string{".copilot", roster}},
		"unlisted, and none is private":   {before: []string{roster}},
		"unlisted, and another's omitted": {exclude: []string{"*.debug.log"}, before: []string{roster}},
	} {
		t.Run(name, func(t *testing.T) {
			w := h.laidOut(t)
			for _, deleted := range [][]string{c.before, c.after} {
				for _, path := range deleted {
					require.NoError(t, os.RemoveAll(filepath.Join(w.settings.Home, path)))
				}
				w.cycle(h.Now)
				w.settings.Private, w.settings.Exclude = c.private, c.exclude
			}
			assert.Equal(t, c.want, w.verdict.Private[filepath.Join(w.settings.Home, log)])
		})
	}
}

func TestRosterOfAPrivateProject(t *testing.T) {
	t.Parallel()
	h := loadHome(t, "polypilot-phantom-previous")
	w := h.laidOut(t)
	require.NoError(t, os.RemoveAll(filepath.Join(w.settings.Home, ".copilot")))
	for glob, want := range map[string]bool{"/home/dev/project": true, "/home/dev/other": false} {
		w.settings.Private = []string{glob}
		assert.Equal(t, want, w.cycle(h.Now).verdict.Private[filepath.Join(w.settings.Home, ".polypilot", "active-sessions.json")], glob)
	}
}

func TestPrivacyHoldsThroughLinks(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	file := filepath.Join(root, "client", "app.log")
	appendTo(t, file, errorLine, noon)

	t.Run("in the source", func(t *testing.T) {
		source := link(t, file, filepath.Join(root, "current.log"))
		w := newWatcher(t, diagnostics.Settings{Paths: []string{source}, Private: []string{"client"}})
		assert.True(t, w.cycle(noon).verdict.Private[source])
		require.NoError(t, os.Remove(source))
		assert.True(t, w.cycle(noon).verdict.Private[source], "its findings outlive the link")
	})
	t.Run("in the glob", func(t *testing.T) {
		glob := filepath.Join(link(t, root, filepath.Join(t.TempDir(), "src")), "cli*")
		w := newWatcher(t, diagnostics.Settings{Paths: []string{file}, Private: []string{glob}})
		assert.True(t, w.cycle(noon).verdict.Private[file])
	})
}
