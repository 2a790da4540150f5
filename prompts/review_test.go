package prompts

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func TestReview(t *testing.T) {
	r := redactor(t)
	warning := Oddity{Finding: finding.Finding{Evidence: []finding.Evidence{logged(r, 0, "WARN disk nearly full").Evidence}}}
	ending := Oddity{
		Finding: finding.Finding{Sessions: []string{"s"}, Evidence: []finding.Evidence{{Text: redact.Const("reply: All done.")}}},
		Steps:   []diagnostics.ContextLine{{Evidence: finding.Evidence{Text: redact.Const("call failed: cannot push")}}},
	}
	review, err := NewReview(r, []Oddity{warning, ending}, Style{Budget: roomy})
	require.NoError(t, err)
	const one = `{"quote":{"evidence":"e2","text":"cannot push"},"cause":"c","next_step":"n","confidence":"low"}`
	observations, err := review.Check(`{"observations":[` + one + "," + one + `]}`)
	require.NoError(t, err)
	require.Len(t, observations, 1)
	assert.Equal(t, 1, observations[0].Oddity)

	observations, err = review.Check(`{"observations":[]}`)
	require.NoError(t, err)
	assert.Empty(t, observations)
	for content, reason := range map[string]string{
		`{}`: "no list",
		`{"observations":[` + one + "," + strings.Replace(one, "push", "fly", 1) + `]}`:      "in observation 2, quote 1 does not stand",
		`{"observations":[` + strings.Replace(one, `{`, `{"severity":"critical",`, 1) + `]}`: "field that the schema does not",
	} {
		_, err := review.Check(content)
		require.ErrorContains(t, err, reason)
	}

	tight, err := NewReview(r, []Oddity{warning, warning, ending, ending}, Style{Budget: review.Tokens() + 10})
	require.NoError(t, err)
	assert.Less(t, tight.Shown, 4)
	assert.Contains(t, tight.User.String(), "for a later review")
}

func TestRankingNamesOnlyWhatItWasShown(t *testing.T) {
	fault := OpenFault{Finding: finding.Finding{Title: redact.Const("commit 0badc0de fails")}}
	ranking, err := Rank(redactor(t), []OpenFault{fault, fault}, Style{Budget: roomy})
	require.NoError(t, err)
	const second = `{"fault":"f2","why":"0badc0de loses data"}`
	chosen, err := ranking.Check(`{"first":[` + second + "," + second + `]}`)
	require.NoError(t, err)
	assert.Equal(t, []Priority{{1, redact.Const("0badc0de loses data")}}, chosen)
	for choice, reason := range map[string]string{
		``:                                    "names no finding",
		`{"fault":"f3","why":"w"}`:            "not sent",
		`{"fault":"f1","why":"it causes f7"}`: "not sent",
		`{"fault":"f1","why":"see 7f3a9c21"}`: "not sent",
		`{"fault":"f1","why":" "}`:            "no reason",
	} {
		_, err := ranking.Check(`{"first":[` + choice + `]}`)
		require.ErrorContains(t, err, reason, choice)
	}
}
