package template

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// similarMessages differ in few words, so that templates often widen.
func similarMessages() *rapid.Generator[[]string] {
	name := rapid.SampledFrom([]string{"ada", "bo", "cy", "dee", "eve", "gus", "17", "ada 4", "refused", "a@example.org", "token: Zq8x7Lm2Pv"})
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
		form := rapid.SampledFrom([]string{"? sent the parcel to ?", "lease of ? ? is over", "cannot wake up ? today"}).Draw(t, "form")
		for strings.Contains(form, "?") {
			form = strings.Replace(form, "?", name.Draw(t, "name"), 1)
		}
		return form
	}), 40, 150)
}

func restart(t require.TestingT, r *redact.Redactor, m *Miner) *Miner {
	saved, err := json.Marshal(m)
	require.NoError(t, err)
	restored := new(Miner)
	require.NoError(t, r.Unmarshal(saved, restored))
	return restored
}

// checkRestarts feeds one miner without a break, and another that is saved and restored before every message.
func checkRestarts(t require.TestingT, r *redact.Redactor, messages []string) {
	steady, restarted := new(Miner), new(Miner)
	for _, message := range messages {
		restarted = restart(t, r, restarted)
		want, wantReplaced := steady.Add(r, []byte(message))
		got, gotReplaced := restarted.Add(r, []byte(message))
		require.Equal(t, want.Text, got.Text)
		require.Equal(t, wantReplaced, gotReplaced)
		require.Equal(t, r.Text(got.Text.String()), got.Text)
		require.LessOrEqual(t, len(got.Text.String()), maxText)
	}
}

func TestARestartChangesNothing(t *testing.T) {
	r := newRedactor(t)
	rapid.Check(t, func(t *rapid.T) { checkRestarts(t, r, similarMessages().Draw(t, "messages")) })
}

func TestTemplatesOnlyWiden(t *testing.T) {
	r := newRedactor(t)
	rapid.Check(t, func(t *rapid.T) {
		var m Miner
		live := map[redact.Text]bool{}
		messages := similarMessages().Draw(t, "messages")
		for _, message := range messages {
			template, replaced := m.Add(r, []byte(message))
			for _, text := range replaced {
				require.True(t, live[text], "%s was replaced, but never given out", text)
				delete(live, text)
			}
			live[template.Text] = true
		}
		require.Len(t, m.Templates, len(live))
		for _, message := range messages {
			template, replaced := m.Add(r, []byte(message))
			require.True(t, live[template.Text], "%q no longer fits a template, and got %s", message, template.Text)
			require.Empty(t, replaced)
		}
	})
}

func TestTwoPlacesThatHoldNamesMakeOneTemplate(t *testing.T) {
	r := newRedactor(t)
	var m Miner
	for _, pair := range []string{"ada 17", "bo 17", "cy 17", "dee 17", "17 ada", "17 bo", "a@example.org 17", "eve 17", "gus cy"} {
		m.Add(r, []byte(strings.Replace(pair, " ", " sent the parcel to ", 1)))
	}
	require.Len(t, m.Templates, 1)
	require.Equal(t, "<*> sent the parcel to <*>", m.Templates[0].Text.String())
}

func FuzzAdd(f *testing.F) {
	for _, message := range usual {
		f.Add(string(message))
	}
	f.Add("GET http://h/a/1?b 500\n[x y] k=\"v\" k= [redacted:secret] (1) [2]\nC:\\a 用户1 \xff can't")
	r := newRedactor(f)
	f.Fuzz(func(t *testing.T, lines string) { checkRestarts(t, r, strings.SplitN(lines, "\n", 20)) })
}
