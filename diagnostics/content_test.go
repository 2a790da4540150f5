package diagnostics_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestAJobThatOverwritesItsLogCountsEachNight(t *testing.T) {
	t.Parallel()
	for output, kind := range map[string]finding.Kind{
		"starting backup\npg_dump: error: connection refused\n": finding.LogError,
		"02:00:01 ERROR backup failed\n":                        finding.LogError,
		"Traceback (most recent call last):\n  File \"/srv/job.py\", line 3, in <module>\n    run()\nKeyError: 'id'\n": finding.Crash,
	} {
		path := filepath.Join(t.TempDir(), "job.log")
		appendTo(t, path, quietLine+"the last good run\n", noon)
		w := newWatcher(t, diagnostics.Settings{Paths: []string{path}}).cycle(noon)
		for night := 1; night <= 3; night++ {
			at := noon.AddDate(0, 0, night)
			require.NoError(t, os.Truncate(path, 0))
			appendTo(t, path, output, at)
			f := w.cycle(at.Add(time.Hour)).cycle(at.Add(2 * time.Hour)).only(kind)
			assert.EqualValues(t, night, f.Count, output)
			assert.Equal(t, at, f.LastSeen, output)
		}
	}
}

func TestACodexTranscriptIsAsOldAsItsLastRecord(t *testing.T) {
	t.Parallel()
	for age, sessions := range map[time.Duration]int{time.Hour: 1, 8 * 24 * time.Hour: 0} {
		home, begun := t.TempDir(), noon.AddDate(0, 0, -20)
		records := fmt.Sprintf(`{"timestamp":%q,"type":"session_meta","payload":{"id":"0199","cwd":"/src"}}
{"timestamp":%q,"type":"event_msg","payload":{"type":"user_message","message":%q}}
`, begun.Format(time.RFC3339), noon.Add(-age).Format(time.RFC3339), strings.Repeat("long ", 9000))
		appendTo(t, filepath.Join(home, ".codex/sessions/2026/12/01/rollout-2026-12-01T12-00-00-0199.jsonl"), records, begun)
		w := newWatcher(t, diagnostics.Settings{Home: home})
		w.settings.All = false
		assert.Len(t, w.cycle(noon).verdict.Sessions, sessions)
	}
}

func TestWhatLeavesAGateInDoubt(t *testing.T) {
	t.Parallel()
	const binary = "\x02\x03\x02\x03\x02\x03\x02\x03"
	for name, c := range map[string]struct {
		file, content, watched string
		old, unread            bool
		errors                 int64
	}{
		"a named old file":            {file: "app.log", content: errorLine, watched: "app.log", old: true, errors: 1},
		"an old file in a folder":     {file: "app.log", content: errorLine, old: true, unread: true},
		"a named binary file":         {file: "core", content: binary, watched: "core", unread: true},
		"a binary file in a folder":   {file: "core", content: binary},
		"an archive in a folder":      {file: "app.log.1.lz4", content: binary, unread: true},
		"a damaged archive":           {file: "app.gz", content: "\x1f\x8b\x08", unread: true},
		"named credentials":           {file: ".env", content: "A=b\n", watched: ".env", unread: true},
		"credentials in a folder":     {file: ".env", content: "A=b\n"},
		"a glob that matches nothing": {file: "app.log", content: errorLine, watched: "*.lgo", unread: true},
		"an unfinished error":         {file: "app.log", content: strings.TrimSpace(errorLine), errors: 1},
		"an unfinished healthy line":  {file: "app.log", content: quietLine},
		"a list":                      {file: "a.json", content: "[\n{\n\"level\": \"error\",\n\"msg\": \"no disk\"\n}\n]", errors: 1},
		"a list that is cut short":    {file: "a.json", content: `[{"level":"info","msg":"up"},{"level":"in`, unread: true},
		"a list with no whole record": {file: "a.json", content: "[\n{\n\"level\": \"error\",\n", unread: true},
	} {
		t.Run(name, func(t *testing.T) {
			folder, modified := t.TempDir(), noon
			if c.old {
				modified = noon.AddDate(0, 0, -10)
			}
			appendTo(t, filepath.Join(folder, c.file), c.content, modified)
			w := newWatcher(t, diagnostics.Settings{Paths: []string{filepath.Join(folder, c.watched)}, Gate: true})
			w.settings.All = false
			for range 2 {
				require.Len(t, w.cycle(noon).readings, 1)
				assert.Equal(t, c.unread, w.readings[0].Unread != nil)
				assert.Equal(t, c.errors, w.counts()[finding.LogError])
			}
		})
	}
}

func TestAPrivateFolderIsNotSearchedForAPublicLog(t *testing.T) {
	t.Parallel()
	for private, want := range map[string]int64{"old": 1, "*.log*": 2} {
		folder := t.TempDir()
		path := filepath.Join(folder, "app.log")
		appendTo(t, path, errorLine, noon)
		w := newWatcher(t, diagnostics.Settings{Paths: []string{path}, Private: []string{private}}).cycle(noon)
		appendTo(t, filepath.Join(folder, "old", "app.log.1"), errorLine+errorLine, noon)
		require.NoError(t, os.Truncate(path, 0))
		assert.Equal(t, counts{finding.LogError: want}, w.cycle(noon).counts(), private)
	}
}
