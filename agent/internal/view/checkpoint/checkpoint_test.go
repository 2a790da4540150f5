package checkpoint

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/markdowntest"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestCheckpointTextIsInert(t *testing.T) {
	t.Parallel()
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	noteOf := func(s redact.Text) string {
		section := diagnostics.CheckpointSection{Items: []redact.Text{s, s}}
		note := &diagnostics.Checkpoint{Session: finding.Session{Folder: s, Branch: s}, Goal: section, Unread: section, RewordedBy: s}
		var out strings.Builder
		require.NoError(t, render.Markdown(&out, Document(note)))
		return out.String()
	}
	want, _ := markdowntest.Parse(noteOf(redact.Const("word")))
	pieces := append([]string{"(", ")", "`", "`a`", "!", "?", "-", "+", "1.", "1", ".", ":", " ", "=", "x"}, markdowntest.Hostile...)
	rapid.Check(t, func(rt *rapid.T) {
		hostile := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 10).Draw(rt, "pieces"), "")
		if strings.TrimSpace(hostile) == "" {
			rt.Skip()
		}
		got, outside := markdowntest.Parse(noteOf(r.Text(hostile)))
		require.Equal(rt, want, got)
		require.NotRegexp(rt, `evil|#12|\bGH-12`, outside) // inside a word, no forge links it
	})
}
