package copilot

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// FuzzRead holds that a reader which is saved and restored after each record tells what an undisturbed one does.
func FuzzRead(f *testing.F) {
	files, err := filepath.Glob("../../../../testdata/homes/copilot-*/home/.copilot/session-state/*/" + fileName)
	require.NoError(f, err)
	require.NotEmpty(f, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(f, err)
		f.Add(string(text[max(len(text)-3000, 0):]))
	}
	f.Fuzz(func(t *testing.T, file string) {
		var parser jsonview.Parser
		var whole, cut []transcript.Event
		undisturbed, saved := &reader{}, []byte("{}")
		for line := range strings.Lines(file) {
			record, ok := parser.Parse([]byte(line))
			if !ok {
				continue
			}
			restored := &reader{}
			require.NoError(t, json.Unmarshal(saved, restored))
			assert.Equal(t,
				undisturbed.Read(record, func(e transcript.Event) { whole = append(whole, e) }),
				restored.Read(record, func(e transcript.Event) { cut = append(cut, e) }))
			var err error
			saved, err = json.Marshal(restored)
			require.NoError(t, err)
		}
		assert.Equal(t, whole, cut)
	})
}
