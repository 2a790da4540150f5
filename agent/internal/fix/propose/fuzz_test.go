package propose

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzMatch(f *testing.F) {
	f.Add("def f(n):\n    x = 1\n    return x / n\n", "return x / n", "if not n:\n    return 0\nreturn x / n")
	f.Add("x = 10\r\nx = 1\r\nmax = 1", "x = 1", "")
	f.Add("{\n\ta\n\n\tb\n}", "  a\n\n  b", "  c")
	f.Add("a\n", "\va\n\f", "b")
	f.Fuzz(func(t *testing.T, text, search, replace string) {
		if !utf8.ValidString(text) || !utf8.ValidString(search) { // neither is read otherwise
			return
		}
		exact, with, reason := match(text, text, withLF(search), withLF(replace))
		if reason != "" {
			return
		}
		// Space aside, the search and nothing else gives way to the replacement.
		bare := func(s string) string { return strings.Join(strings.Fields(s), "") }
		require.Contains(t, text, exact)
		require.Equal(t, bare(search), bare(exact))
		require.Equal(t, bare(strings.ToValidUTF8(replace, "")), bare(strings.ToValidUTF8(with, "")))
	})
}

func FuzzTestNames(f *testing.F) {
	f.Add("func TestA(t *testing.T) {}\ndef test_b():\ntest('c', () => {})\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, file := range []string{"a_test.go", "test_a.py", "a.test.js"} {
			for _, at := range dialectOf(file).names(text) {
				require.NotEmpty(t, text[at[0]:at[1]])
			}
		}
	})
}
