package render

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzMarkdownIsInert(f *testing.F) {
	f.Add(strings.Join(hostilePieces, ""))
	for _, piece := range hostilePieces {
		f.Add(piece + " a" + piece)
	}
	write := func(line, block string) string {
		var d document
		d.item("", line)
		d.item("Label", line)
		d.block("text", block)
		d.printf("\n### %s\n", inert(line))
		var out strings.Builder
		_ = d.flush(&out) // a builder does not fail
		return out.String()
	}
	want, _ := shape(write("word", "word"))
	f.Fuzz(func(t *testing.T, raw string) {
		watched := redactor(t).Text(raw)
		if watched.OneLine().IsZero() {
			return
		}
		markdown := write(watched.OneLine().String(), watched.String())
		got, prose := shape(markdown)
		require.Equal(t, want, got, markdown)
		require.NotRegexp(t, `@\w|#\d|://`, prose)
	})
}

func FuzzTextHoldsNoControlCode(f *testing.F) {
	f.Add("\x1b]0;title\a\x1b[2J\u009b1m\r\b\u202eevil", uint8(30))
	f.Add(strings.Repeat("世界é👩‍👩‍👧 ", 30)+"\n> evil", uint8(61))
	f.Fuzz(func(t *testing.T, raw string, width uint8) {
		rep := withText(t, redactor(t).Text(raw))
		rep.Model.Prompts = nil // these are printed exactly
		for _, write := range []writer{Text, listed(SessionsText, true), firstSession(SessionText)} {
			out := written(t, write, rep, Options{Width: int(width)})
			require.True(t, utf8.ValidString(out))
			require.NotRegexp(t, `[^\P{Cc}\n\t]|[\x{202a}-\x{202e}]|(?m)^\s*> evil`, out)
		}
	})
}
