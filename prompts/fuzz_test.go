package prompts

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzCheck(f *testing.F) {
	f.Add(sound)
	f.Add("```json\n" + altered("no space", `\u001b[2J\nx`) + "```")
	f.Add(altered("disk is full", `full\n at  save()`))
	const evidence = "write failed: disk is full\n\tat save()"
	f.Fuzz(func(t *testing.T, content string) {
		answer, err := explain(t, roomy, evidence).Check(content)
		if err != nil {
			require.Less(t, len(err.Error()), 100)
			return
		}
		require.NotEmpty(t, answer.Quotes)
		require.LessOrEqual(t, len(answer.Quotes), maxQuotes)
		for _, quote := range answer.Quotes {
			require.Contains(t, strings.Join(strings.Fields(evidence), " "), strings.Join(strings.Fields(quote.Text.String()), " "))
		}
		for _, field := range []string{answer.Cause.String(), answer.NextStep.String()} {
			require.Regexp(t, `^\P{Cc}+$`, field)
			require.LessOrEqual(t, len(field), maxFieldBytes)
		}
	})
}

func FuzzCheckFix(f *testing.F) {
	f.Add(`{"why":"w","title":"a\nb","edits":[{"path":"a","search":"b","replace":"c"},{"path":"a","search":"b","replace":"c"}],"test":"x"}`)
	f.Add(`{"need_files":[" ","a.go"]}`)
	f.Fuzz(func(t *testing.T, content string) {
		answer, err := CheckFix(redactor(t), content)
		if err != nil {
			require.Less(t, len(err.Error()), 100)
			return
		}
		require.LessOrEqual(t, len(answer.Title.String()), maxTitleBytes)
		require.NotRegexp(t, `\p{Cc}`, answer.Title.String()+answer.Why.String())
		require.True(t, !answer.Why.IsZero() || len(answer.Edits) == 0 && len(answer.Lookups) > 0)
		for i, edit := range answer.Edits {
			require.NotEqual(t, edit.Search, edit.Replace)
			require.True(t, utf8.ValidString(edit.Search), "it is to be part of a regular expression")
			require.NotContains(t, answer.Edits[:i], edit)
		}
	})
}
