package prompts

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	realQuote = `{"evidence":"e1","text":"disk is full"}`
	sound     = `{"cause":"no space","next_step":"free some","confidence":"high","quotes":[` + realQuote + `]}`
)

func altered(old, replacement string) string { return strings.Replace(sound, old, replacement, 1) }

func TestCheck(t *testing.T) {
	e := explain(t, roomy, "write failed: disk is full\n\tat save()", "EOF")
	for name, c := range map[string]struct{ content, reason string }{
		"sound":                {sound, ""},
		"code fence":           {"```json\n" + sound + "\n```\n", ""},
		"bare code fence":      {"```" + sound + "```", ""},
		"other white space":    {altered("disk is full", "full at save()"), ""},
		"whole short evidence": {altered(realQuote, `{"evidence":"e2","text":"EOF"}`), ""},
		"prose":                {"The disk is full.", "not one valid JSON object"},
		"cut off":              {sound[:30], "not one valid JSON object"},
		"two objects":          {sound + sound, "not one valid JSON object"},
		"repeated field":       {altered(`{`, `{"cause":"x",`), "not one valid JSON object"},
		"list":                 {"[" + sound + "]", "schema's type"},
		"wrong type":           {altered(`"high"`, "3"), "schema's type"},
		"null":                 {"null", "no cause"},
		"unknown field":        {altered(`{`, `{"run":"ls",`), "field that the schema does not"},
		"unknown quote field":  {altered(`"text"`, `"line":1,"text"`), "field that the schema does not"},
		"blank cause":          {altered("no space", " "), "no cause"},
		"missing next step":    {altered(`"next_step":"free some",`, ""), "no next step"},
		"odd confidence":       {altered("high", "certain"), "confidence"},
		"no quotes":            {altered(realQuote, ""), "quotes no evidence"},
		"empty quote":          {altered("disk is full", ""), "too short"},
		"trivial quote":        {altered("disk is full", " is "), "too short"},
		"made-up quote":        {altered("disk is full", "disk is on fire"), "does not stand in evidence e1"},
		"late made-up quote":   {altered(realQuote, strings.Repeat(realQuote+",", 6)+`{"evidence":"e1","text":"made up text"}`), "quote 7 does not stand"},
		"other evidence":       {altered("e1", "e2"), "does not stand in evidence e2"},
		"quote of the title":   {altered("disk is full", "upload failed"), "does not stand"},
		"no such evidence":     {altered("e1", "e99"), "not sent"},
	} {
		t.Run(name, func(t *testing.T) {
			answer, err := e.Check(c.content)
			if c.reason != "" {
				require.ErrorContains(t, err, c.reason)
				assert.Zero(t, answer)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, redact.Const("no space"), answer.Cause)
			assert.Len(t, answer.Quotes, 1)
		})
	}
}

func TestQuoteMustHaveBeenSent(t *testing.T) {
	long := strings.Repeat("padding ", 2000) + "disk is full"
	_, err := explain(t, 100_000, long).Check(sound)
	require.NoError(t, err)
	_, err = explain(t, 1000, long).Check(sound)
	require.ErrorContains(t, err, "does not stand")
	_, err = explain(t, 1000, "first line", long).Check(altered("e1", "e2"))
	require.ErrorContains(t, err, "not sent")
}

func TestAnswerIsRedactedAndBounded(t *testing.T) {
	long := strings.Repeat("word ", 1000)
	each := []string{`{"evidence":"e1","text":"` + long + `"}`}
	for words := range 9 {
		each = append(each, `{"evidence":"e1","text":"`+long[:10+5*words]+`"}`)
	}
	quotes := strings.Join(each, ",")
	answer, err := explain(t, roomy, long+"disk is full").Check(strings.NewReplacer(
		"no space", "near hush-4711 "+long, "free some", `try hush-4711\u001b[2J\u202e`, realQuote, quotes).Replace(sound))
	require.NoError(t, err)
	for _, banned := range []string{"4711", "\x1b", "\u202e"} {
		assert.NotContains(t, answer.Cause.String()+answer.NextStep.String(), banned)
	}
	assert.LessOrEqual(t, len(answer.Cause.String()), maxFieldBytes)
	require.Len(t, answer.Quotes, maxQuotes)
	assert.LessOrEqual(t, len(answer.Quotes[0].Text.String()), maxQuoteBytes)
}

func TestMaskAloneIsNoQuote(t *testing.T) {
	_, err := explain(t, roomy, "login failed for hush-4711").Check(altered("disk is full", redactor(t).Text("hush-4711").String()))
	require.ErrorContains(t, err, "too short")
}
