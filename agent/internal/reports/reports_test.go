package reports

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestPruneKeepsTheNewestAndWhatIsNotOurs(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "reports")
	folder := Folder(dir)
	for day := 1; day <= 4; day++ {
		_, err := folder.Dated(time.Date(2026, 1, day, 9, 0, 0, 0, time.FixedZone("", 3600)), nil)
		require.NoError(t, err)
		_, err = folder.Latest([]byte{byte(day)})
		require.NoError(t, err)
	}
	for _, name := range []string{"2020 notes.md", draftPrefix + "abandoned", draftPrefix + "busy"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	require.NoError(t, os.Chtimes(filepath.Join(dir, draftPrefix+"abandoned"), time.Time{}, time.Now().Add(-2*draftLasts)))

	require.NoError(t, folder.Prune(2))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	assert.Equal(t, []string{".draft-busy", "2020 notes.md", "2026-01-03T08-00-00Z.md", "2026-01-04T08-00-00Z.md", "latest.md"}, names)
	latest, err := os.ReadFile(filepath.Join(dir, latestName))
	require.NoError(t, err)
	assert.Equal(t, []byte{4}, latest)
}

func TestFailedWriteLeavesNoDraft(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, latestName, "in the way"), 0o700))
	_, err := Folder(dir).Latest(nil)
	require.ErrorContains(t, err, latestName)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestDigestFollowsOnlyNews(t *testing.T) {
	digest := func(change func(*report.Report)) string {
		rep := &report.Report{Findings: []report.Finding{{Finding: finding.Finding{ID: "a", Count: 1}}}, Sources: []diagnostics.Reading{{}}}
		change(rep)
		return Digest(rep)
	}
	before := digest(func(*report.Report) {})
	for name, change := range map[string]func(*report.Report){
		"finding":      func(r *report.Report) { r.Findings[0].ID = "b" },
		"count":        func(r *report.Report) { r.Findings[0].Count++ },
		"status":       func(r *report.Report) { r.Findings[0].Status = report.Escalating },
		"severity":     func(r *report.Report) { r.Findings[0].Severity++ },
		"explanation":  func(r *report.Report) { r.Findings[0].Analysis = &report.Analysis{} },
		"source error": func(r *report.Report) { r.Sources[0].Error = redact.Const("denied") },
	} {
		assert.NotEqual(t, before, digest(change), name)
	}
	assert.Equal(t, before, digest(func(r *report.Report) {
		r.Now, r.Sources[0].BytesRead, r.Sessions = time.Now(), 100, []finding.Session{{}}
	}))
	assert.Empty(t, digest(func(r *report.Report) { r.Findings = nil }))
}
