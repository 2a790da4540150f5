package render

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestCheckpointTextIsInert(t *testing.T) {
	r := redactor(t)
	noteOf := func(s redact.Text) string {
		section := diagnostics.CheckpointSection{Items: []redact.Text{s, s}}
		var out strings.Builder
		require.NoError(t, Checkpoint(&out, &diagnostics.Checkpoint{Session: finding.Session{Folder: s, Branch: s}, Goal: section, Unread: section, RewordedBy: s}))
		return out.String()
	}
	want, _ := shape(noteOf(redact.Const("word")))
	pieces := append([]string{"(", ")", "`", "`a`", "!", "?", "-", "+", "1.", "1", ".", ":", " ", "=", "x"}, hostilePieces...)
	rapid.Check(t, func(rt *rapid.T) {
		hostile := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 10).Draw(rt, "pieces"), "")
		if strings.TrimSpace(hostile) == "" {
			rt.Skip()
		}
		got, outside := shape(noteOf(r.Text(hostile)))
		require.Equal(rt, want, got)
		require.NotRegexp(rt, `evil|#12|GH-12`, outside)
	})
}

func TestCheckpointReadsNaturally(t *testing.T) {
	const plain = "Kept `a * b` (see `f()`/`g()`) — at 10:30, input/output → 50% \"done\"."
	assert.Equal(t, plain, readable(plain))
	assert.Equal(t, "Is it (`read.rs` or `max_len`)?", readable("Is it (read.rs or max_len)?"))
}
