package forge

import (
	"flag"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var (
	update      = flag.Bool("update", false, "rewrite the golden files")
	redactor, _ = redact.New(redact.Options{})
	gfm         = goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote))
)

func TestInert(t *testing.T) {
	for in, want := range map[string]string{
		"Keep a < b && c <= d, x != 1 and <-done": "Keep a < b && c <= d, x != 1 and <-done",
		"ask @octo and @org/team":                 "ask @ octo and @ org/team",
		"Fixes #12, a/b#3, GH-4 and !5":           "Fixes # 12, a/b# 3, GH- 4 and ! 5",
		"closes https://h.invalid/a/b/issues/7":   "closes https: //h.invalid/a/b/ issues/7",
		"![x](y) <img> &#64;a":                    "![x] (y) < img> & # 64;a",
		"quick [skip ci] [CI SKIP]":               "quick [ skip ci] [ CI SKIP]",
		"why\n\nSigned-off-by: someone":           "why\n\nSigned-off-by - someone",
		"`````":                                   "`` `` `",
	} {
		assert.Equal(t, want, Inert(redactor.Text(in)))
	}
}

// saying returns a proposal whose every text is words.
func saying(words, diff redact.Text) proposal.Proposal {
	return proposal.Proposal{
		ID: strings.Repeat("1", 64), Finding: strings.Repeat("2", 32), Diff: diff,
		Fault: words, Evidence: words, Title: words, Why: words, Model: words, Approver: words,
		Seen:  proposal.Seen{Count: 1, Where: words},
		Proof: report.Proof{Problem: words, Sandbox: words, Steps: []report.Step{{Name: words}}, Flaky: []redact.Text{words}},
	}
}

// shape counts a document's elements by kind, and returns the content of its last code block.
func shape(markdown string) (kinds map[string]int, code string) {
	kinds = map[string]int{}
	source := []byte(markdown)
	_ = ast.Walk(gfm.Parser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && node.Kind() != ast.KindText {
			kinds[node.Kind().String()]++
		}
		if node.Kind() == ast.KindFencedCodeBlock {
			code = string(node.Lines().Value(source))
		}
		return ast.WalkContinue, nil
	})
	return kinds, code
}

var (
	hostile = rapid.SliceOfN(rapid.SampledFrom([]string{
		"@", "octo", "#", "12", "GH-", "!", "fixes ", "http", "https", "://", "www", ".", "h.com", "/issues/", "[", "]", "(", ")", "[a](b)", "![a](b)",
		"[^1]", ":", "<", ">", "<img src=x>", "<!--", "-->", "</details>", "&", "&#64;", "&commat;", ";", "`", "```", "~~~", "*", "**", "_", "|", "\\",
		"\n", "\n\n", "\r", " ", "    ", "\t", "- ", "[x] ", "1. ", "===", "$", "\u200b", "\n<!-- snagwatch:proposals abc -->\n", "\n/snagwatch approve 111111111111\n",
	}), 1, 14)
	live = regexp.MustCompile(`(?i)@\w|[#!]\d|gh-\d|://|www\.\w|/issues/\d`)
	// closing acts even from a code block, once a squash has put that in a commit message.
	closing = regexp.MustCompile(`(?i)\bfixes ([#!]|gh-|\S*/issues/)\d`)
)

// withoutCode cuts out a body's one code block.
func withoutCode(body string) string {
	return body[:strings.Index(body, "\n```")] + body[strings.LastIndex(body, "```\n")+len("```"):]
}

func TestHostileTextChangesOnlyWords(t *testing.T) {
	plain := []proposal.Proposal{saying(redact.Const("a"), redact.Const("a"))}
	pullShape, _ := shape(pullBody(plain, maxBody))
	issueShape, _ := shape(issueBody(plain))
	require.Equal(t, 1, pullShape["Table"])
	rapid.Check(t, func(t *rapid.T) {
		words := redactor.Text(strings.Join(hostile.Draw(t, "words"), ""))
		if words.OneLine().IsZero() {
			t.Skip("blank")
		}
		fixes := []proposal.Proposal{saying(words, words)}
		body := pullBody(fixes, maxBody)
		kinds, _ := shape(body)
		require.True(t, maps.Equal(pullShape, kinds), "%v\n%s", kinds, body)
		require.Equal(t, []string{fixes[0].ID}, listedProposals(body))
		require.Nil(t, listedProposals(strings.SplitN(body, "\n", 2)[1]), "a second marker")

		var page strings.Builder
		require.NotRegexp(t, closing, body)
		require.NoError(t, gfm.Convert([]byte(withoutCode(body)), &page))
		for _, shown := range []string{withoutCode(body), strings.ReplaceAll(page.String(), "&#", ""), pullTitle(fixes)} {
			require.NotRegexp(t, live, shown)
		}

		kinds, diff := shape(issueBody(fixes))
		require.True(t, maps.Equal(issueShape, kinds), "%v\n%s", kinds, issueBody(fixes))
		require.Equal(t, strings.TrimSuffix(words.String(), "\n")+"\n", diff)
	})
}

func TestDiffThatNoFenceHoldsIsNotShown(t *testing.T) {
	body := issueBody([]proposal.Proposal{saying(redact.Const("a"), redactor.Text(" "+strings.Repeat("`", 300)+"\n+@octo\n"))})
	assert.Contains(t, body, "Not approvable here")
	assert.NotContains(t, body, "octo")
}

func TestLongestTitleFits(t *testing.T) {
	title := pullTitle([]proposal.Proposal{{Title: redactor.Text(strings.Repeat("@", 500))}})
	assert.Less(t, utf8.RuneCountInString(title), 256)
}

func examples() []proposal.Proposal {
	return []proposal.Proposal{{
		ID: strings.Repeat("4be2", 16), Finding: strings.Repeat("7f3a", 8), Base: strings.Repeat("91c0", 10),
		Fault: redact.Const("nil pointer dereference in applyDiscount"), Evidence: redact.Const("panic: runtime error: invalid memory address"),
		Title: redact.Const("Ignore an unknown coupon"), Why: redact.Const("The lookup returns a nil *Coupon for an unknown code."),
		Model: redact.Const("small-model"), Approver: redact.Const("owner"),
		Diff: redact.Const("--- a/cart.go\n+++ b/cart.go\n@@ -41 +41 @@\n-\tif code != \"\" {\n+\tif coupon != nil {\n"),
		Proof: report.Proof{Verified: true, Sandbox: redact.Const("bubblewrap"), Flaky: []redact.Text{redact.Const("TestClock")}, Steps: []report.Step{
			{Name: redact.Const("the new test fails without the fix, 3 times"), Passed: true},
			{Name: redact.Const("it passes with the fix, 3 times"), Passed: true},
		}},
	}, {
		ID: strings.Repeat("6636", 16), Finding: strings.Repeat("d04b", 8), Fault: redact.Const("order #12 timed out"),
		Title: redact.Const("Retry the payment call"), Approver: redact.Const("writer"), Diff: redact.Const("+retry()\n"),
		Proof: report.Proof{Problem: redact.Const("The new test passes without the fix."), Steps: []report.Step{
			{Name: redact.Const("the new test fails without the fix, 3 times")},
		}},
	}}
}

func TestGoldenBodies(t *testing.T) {
	fixes := examples()
	first := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	fixes[0].Seen = proposal.Seen{Count: 30, First: first, Last: first.AddDate(0, 0, 3), Where: redact.Const("shop.log on web1, web2")}
	fixes[1].Seen = proposal.Seen{Count: 1, First: first, Last: first, Where: redact.Const("pay.log")}
	for path, got := range map[string]string{"testdata/pull.md": pullBody(fixes, maxBody), "testdata/issue.md": issueBody(fixes)} {
		if *update {
			require.NoError(t, os.WriteFile(path, []byte(got+"\n"), 0o644))
		}
		want, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, asWritten(string(want)), got)
	}
}
