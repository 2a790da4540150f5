package explain

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func saying(answer string) responder {
	return func(w http.ResponseWriter, _ string) {
		_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"content":%q}}]}`, answer)
	}
}

func plainNote() *diagnostics.Checkpoint {
	return &diagnostics.Checkpoint{
		Goal:  diagnostics.CheckpointSection{Items: []redact.Text{redact.Const("pls fix `add`")}},
		Files: diagnostics.CheckpointSection{Items: []redact.Text{redact.Const("`calc.py`")}},
	}
}

func (b *bench) reword(note *diagnostics.Checkpoint) error {
	a := New(b.cfg, b.key, b.redactor, b.ledger)
	defer a.Close()
	shareable, err := privacy.CheckpointOf(note)
	if err != nil {
		return err
	}
	return a.Reword(b.t.Context(), midnight, shareable)
}

func TestRewordingTouchesOnlyWhatWasSentAndIsCached(t *testing.T) {
	b := newBench(t, saying(`{"goal":["Fix `+"`add`"+`."],"next_steps":["invented"],"changed_files":["invented"]}`))
	want := plainNote()
	want.Goal.Items[0], want.RewordedBy = redact.Const("Fix `add`."), redact.Const("m")
	long := []redact.Text{b.redactor.Text(strings.Repeat("too long to send ", 1000))}
	want.Completed.Items = long
	for range 2 {
		note := plainNote()
		note.Completed.Items = long
		require.NoError(t, b.reword(note))
		assert.Equal(t, want, note)
		require.NoError(t, answers.In(b.ledger).Prune(t.Context(), midnight))
	}
	require.Len(t, b.sent, 1)
	assert.Regexp(t, "<data-\\w+>\nSection goal:\n- pls fix `add`\n</data-\\w+>", b.sent[0].User.String())
}

func TestModelTroubleLeavesTheNoteAlone(t *testing.T) {
	for want, respond := range map[string]responder{
		"HTTP 401": status(401, ""), "not one valid JSON": saying("Sure!"), "leaves out the section goal": saying(`{"goal":[]}`),
		"names code that is not in the note": saying("{\"goal\":[\"Run `make deploy`\"]}"),
	} {
		note := plainNote()
		require.ErrorContains(t, newBench(t, respond).reword(note), want)
		assert.Equal(t, plainNote(), note)
	}
}

func TestPrivateOrOverTheCapIsNotSent(t *testing.T) {
	b, private := newBench(t, sound), plainNote()
	private.Private = true
	require.ErrorContains(t, b.reword(private), "private")
	b.cfg.DailyCalls = 0
	require.ErrorContains(t, b.reword(plainNote()), "daily cap")
	assert.Empty(t, b.sent)
}
