package detect

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

func TestRepeatingReply(t *testing.T) {
	const sentence = "Now I will check the totals once more, to be sure of them.\n"
	var list strings.Builder
	for i := range 60 {
		fmt.Fprintf(&list, "%d. %s", i, sentence)
	}
	var circle strings.Builder
	dice := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		circle.WriteString([]string{"Let me look. ", "That is odd. ", "I will try again. ", "One moment. ", "Hmm, no. "}[dice.IntN(5)])
	}
	said := func(parts ...string) script { return script{prompt, says(strings.Join(parts, "")), turnEnd} }
	check(t, finding.SessionLoop, map[string]scene{
		"a sentence":                   {script: said(strings.Repeat(sentence, 12)), want: 1, title: "12 times: Now I will check"},
		"amid other text":              {script: said(list.String(), strings.Repeat("Wait. ", 200), list.String()), want: 1, title: "Wait."},
		"a long paragraph":             {script: said(strings.Repeat(list.String()[:900], 15)), want: 1},
		"another script":               {script: said(strings.Repeat("我需要再检查一下。", 80)), want: 1},
		"code that never ends":         {script: said("```go\n", strings.Repeat("import os\n", 300)), want: 1},
		"a few sentences in any order": {script: said(circle.String()), want: 1},
		"one sign without end":         {script: said(strings.Repeat("!", 5000)), want: 1},

		"indented output": {script: said("It printed:\n", strings.Repeat("    "+sentence, 40), "That is all.")},
		"encoded data":    {script: said("The icon is ", strings.Repeat("AAAB", 300))},
		"a refrain":       {script: said(strings.Repeat(sentence, 11))},
		"a numbered list": {script: said(list.String())},
		"a ruled line":    {script: said(strings.Repeat("─", 900))},
		"a table":         {script: said(strings.Repeat("| yes | yes | no |\n", 90))},
		"a quoted log":    {script: said("It printed:\n```\n", strings.Repeat(sentence, 40), "```\n")},
	})
}
