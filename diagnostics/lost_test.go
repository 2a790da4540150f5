package diagnostics_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const quietLine = "2026-12-21T10:00:00Z INFO all is well in "

func TestWhatCountsAsALostSource(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		watched, removed string
		age              time.Duration
		// lost is the end of the title's subject, or empty.
		lost string
	}{
		"a named file":                   {watched: "app.log", removed: "app.log", lost: "app.log"},
		"a named file that was empty":    {watched: "empty.log", removed: "empty.log", lost: "empty.log"},
		"a named dated file":             {watched: "shop-2026-12-20.log", removed: "shop-2026-12-20.log", lost: "shop-2026-12-20.log"},
		"a log in a folder":              {watched: ".", removed: "app.log", lost: "app.log"},
		"a log that leaves old ones":     {watched: ".", removed: "db.log", lost: "db.log"},
		"a folder":                       {watched: ".", removed: ".", lost: "logs"},
		"a folder that is unmounted":     {watched: ".", removed: "*", lost: "logs"},
		"the folder of a glob":           {watched: "shop-*.log", removed: ".", lost: "shop-*.log"},
		"a dated file in a folder":       {watched: ".", removed: "shop-2026-12-20.log"},
		"a dated file in a glob":         {watched: "shop-*.log", removed: "shop-2026-12-20.log"},
		"one run's folder":               {watched: ".", removed: "run-7"},
		"a rotated file":                 {watched: ".", removed: "db.log.1"},
		"a log that was long unchanged":  {watched: ".", removed: "app.log", age: 8 * 24 * time.Hour},
		"a glob's last files, after age": {watched: "shop-*.log", removed: "shop-*", age: 8 * 24 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			folder := filepath.Join(t.TempDir(), "logs")
			layOut := func() {
				require.NoError(t, os.RemoveAll(folder))
				for _, name := range []string{"app.log", "db.log", "db.log.1", "shop-2026-12-20.log", "shop-2026-12-21.log", "run-7/job.log"} {
					appendTo(t, filepath.Join(folder, name), quietLine+name+"\n", noon.Add(-c.age))
				}
				appendTo(t, filepath.Join(folder, "empty.log"), "", noon)
			}
			layOut()
			w := newWatcher(t, diagnostics.Settings{Paths: []string{filepath.Join(folder, c.watched)}}).cycle(noon)
			removed, err := filepath.Glob(filepath.Join(folder, c.removed))
			require.NoError(t, err)
			require.NotEmpty(t, removed)
			for _, path := range removed {
				require.NoError(t, os.RemoveAll(path))
			}
			assert.Empty(t, w.cycle(noon).findings(), "after one cycle")
			if c.lost == "" {
				assert.Empty(t, w.cycle(noon).cycle(noon).findings())
				return
			}
			first := w.cycle(noon.Add(time.Hour)).only(finding.SourceLost)
			assert.Contains(t, first.Title.String(), c.lost+" can no longer be read")
			assert.Equal(t, first, w.cycle(noon.AddDate(0, 0, 9)).only(finding.SourceLost))
			basis := w.verdict.Conditions[0].Basis[0]

			layOut()
			assert.Empty(t, w.cycle(noon.AddDate(0, 0, 9)).findings())
			assert.True(t, w.verdict.Settled[basis], "so that it ends")
		})
	}
}

func TestADeletedTranscriptIsNotLost(t *testing.T) {
	t.Parallel()
	h := loadHome(t, "copilot-healthy")
	path, _ := h.transcriptOf()
	for _, watched := range []string{"", ".", path} {
		w := h.laidOut(t)
		home := w.settings.Home
		if watched != "" {
			w.settings.Paths, w.settings.Home = []string{filepath.Join(home, watched)}, ""
		}
		require.NotEmpty(t, w.cycle(h.Now).verdict.Sessions)
		require.NoError(t, os.RemoveAll(filepath.Join(home, ".copilot")))
		assert.Empty(t, w.cycle(h.Now).cycle(h.Now).cycle(h.Now).findings(), watched)
	}
}

func TestACommandThatFailsIsLostUntilItIsDropped(t *testing.T) {
	t.Parallel()
	needPrograms(t, "cat")
	path := filepath.Join(t.TempDir(), "output")
	appendTo(t, path, quietLine+"\n", noon)
	command := diagnostics.Command{Name: "journal", Args: []string{"cat", path}}
	w := newWatcher(t, diagnostics.Settings{Commands: []diagnostics.Command{command}, Complete: true}).cycle(noon)
	require.NoError(t, os.Remove(path))
	assert.Empty(t, w.cycle(noon).findings())
	assert.Contains(t, w.cycle(noon).only(finding.SourceLost).Evidence[0].Text.String(), "No such file")

	w.settings.Commands = nil
	assert.Empty(t, w.cycle(noon).findings())
	assert.True(t, w.verdict.Settled["command:journal"])
}

func TestALostFileEndsWhenTheConfigDropsIt(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "app.log")
	appendTo(t, path, quietLine+"\n", noon)
	w := newWatcher(t, diagnostics.Settings{Paths: []string{path}, Complete: true}).cycle(noon)
	require.NoError(t, os.Remove(path))
	w.cycle(noon).cycle(noon).only(finding.SourceLost)

	w.settings.Paths, w.settings.Complete = []string{t.TempDir()}, false
	assert.False(t, w.cycle(noon).verdict.Settled[path], "a scan of other paths proves nothing")
	w.settings.Complete = true
	assert.Empty(t, w.cycle(noon).findings())
	assert.True(t, w.verdict.Settled[path])
}

func TestALostFolderIsToldOfWithoutItsPrivateLogs(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	appendTo(t, filepath.Join(folder, "a-client.log"), quietLine+"a\n", noon)
	appendTo(t, filepath.Join(folder, "shop.log"), quietLine+"b\n", noon)
	w := newWatcher(t, diagnostics.Settings{Paths: []string{folder}, Private: []string{"a-client.log"}}).cycle(noon)
	require.NoError(t, os.RemoveAll(folder))
	require.Len(t, w.cycle(noon).cycle(noon).verdict.Conditions, 1)
	assert.Equal(t, []string{filepath.Join(folder, "shop.log")}, w.verdict.Conditions[0].Basis)
}
