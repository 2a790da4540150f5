package privacy_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

func TestASearchOfTheLogsLeavesOutThePrivateOnes(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	redactor, err := redact.New(redact.Options{})
	require.NoError(t, err)
	for _, name := range []string{"web", "payroll"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name+".log"), []byte("WARN "+name+" is slow\n"), 0o600))
	}
	st, err := state.Open(ctx, t.TempDir(), redactor)
	require.NoError(t, err)
	defer st.Close()
	settings := diagnostics.Settings{Redactor: redactor, Now: time.Now(), Paths: []string{dir}, All: true}
	scan, err := diagnostics.Discover(settings, nil)
	require.NoError(t, err)
	_, err = scan.Fold(ctx, func(batches []diagnostics.Batch) error { return st.Store.Commit(ctx, batches) })
	require.NoError(t, err)

	f := finding.Finding{Kind: finding.LogError, Evidence: []finding.Evidence{{}}}
	search := func(settings diagnostics.Settings, covered map[string]bool) (texts []string) {
		found := privacy.NewLogs(st.Store, settings, "here", covered).Searcher(ctx, f)(prompts.Lookup{Kind: prompts.LookupLogs, Text: "slow"})
		for _, line := range found.Lines {
			texts = append(texts, line.Text.String())
		}
		return texts
	}
	assert.Len(t, search(settings, nil), 2)
	assert.Empty(t, search(settings, map[string]bool{}), "they are not among this cycle's sources")
	private, excluded := settings, settings
	private.Private = []string{filepath.Join(dir, "payroll.log")}
	excluded.Exclude = private.Private
	assert.Equal(t, []string{"WARN web is slow"}, search(private, nil))
	assert.Equal(t, []string{"WARN web is slow"}, search(excluded, nil))

	f.Evidence[0].Host = "elsewhere"
	assert.Nil(t, privacy.NewLogs(st.Store, settings, "here", nil).Searcher(ctx, f))
}
