package forge

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
)

func described(body string) map[string]proposal.Proposal {
	return (&Client{redactor: redactor}).Described(PullRequest{Body: body, Proposals: listedProposals(body)})
}

// released-pull.md is a description as the first release wrote it. It is never rewritten.
func TestAReleasedDescriptionIsUnderstood(t *testing.T) {
	released, err := os.ReadFile("testdata/released-pull.md")
	require.NoError(t, err)
	body := "Mine, above.\n\n" + string(released) + "\nMine, below."
	before, _, after := splitBody(body)
	assert.Equal(t, []string{"Mine, above.\n\n", "\n\nMine, below."}, []string{before, after})

	read := described(strings.ReplaceAll(body, "\n", "\r\n"))
	var fixes []proposal.Proposal
	for _, fix := range examples() {
		again := read[fix.ID]
		again.Finding = fix.Finding
		fixes = append(fixes, again)
	}
	assert.Equal(t, pullBody(examples(), maxBody), pullBody(fixes, maxBody))
}

func TestWhatPeopleWroteIsNeverOurPart(t *testing.T) {
	const marker = "<!-- snagwatch:proposals  -->"
	const releasedEmpty = marker + "\n\nEvery fix of snagwatch's has been taken off this branch. The pull request stays open for the other commits on it."
	for body, want := range map[string][3]string{
		"":                          {"", "", ""},
		"Mine.\r\n":                 {"Mine.\n\n", "", ""},
		emptyBody + " Mine.":        {"", emptyBody, " Mine."},
		releasedEmpty + "\nMine.":   {"", releasedEmpty, "\nMine."},
		marker + "\nNo end. Whose?": {"", marker, "\nNo end. Whose?"},
	} {
		before, ours, after := splitBody(body)
		assert.Equal(t, want, [3]string{before, ours, after})
	}
}

func TestADescriptionReadBackSaysTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := redactor.Text(strings.Join(hostile.Draw(t, "words"), ""))
		if words.OneLine().IsZero() {
			t.Skip("blank")
		}
		fix := saying(words, words)
		again := described(pullBody([]proposal.Proposal{fix}, maxBody))[fix.ID]
		require.False(t, again.Proof.Verified)
		require.Equal(t, redactor.Text(Inert(words.OneLine().Clip(maxName))), again.Approver)
		require.Equal(t, redactor.Text(Inert(words.OneLine())), again.Why)
		require.Len(t, again.Proof.Steps, 1)
	})
}

func TestATraceIsShownAsItWasLogged(t *testing.T) {
	for in, want := range map[string]string{
		`  File "<stdin>", line 1, in <module>`:                           "",
		"at Object.<anonymous> (file:///app/node_modules/@acme/x.js:1:2)": "",
		"#0 0x55d in main\nContent-Type: text/html\n```\nlist[0](x)":      "",
		"fixes #12 and Closes: a/b#3, not #4":                             "fixes # 12 and Closes: a/b# 3, not #4",
		"resolved https://h.invalid/a/b/issues/7":                         "resolved https: //h.invalid/a/b/ issues/7",
		"[skip ci]\nCo-authored-by: x\n<!-- snagwatch:end -->":            "[ skip ci]\nCo-authored-by - x\n< !-- snagwatch:end -->",
	} {
		if want == "" {
			want = in
		}
		_, code := shape(excerpt(redactor.Text(in), maxEvidence))
		assert.Equal(t, want+"\n", code)
	}
}
