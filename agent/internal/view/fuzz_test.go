package view

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/render"
)

func FuzzTextHoldsNoControlCode(f *testing.F) {
	f.Add("\x1b]0;title\a\x1b[2J\u009b1m\r\b\u202eevil", uint8(30))
	f.Add(strings.Repeat("世界é👩‍👩‍👧 ", 30)+"\n> evil", uint8(61))
	f.Fuzz(func(t *testing.T, raw string, width uint8) {
		rep := withText(t, redactor(t).Text(raw))
		rep.Model.Prompts = nil // these are printed exactly
		for _, s := range []screen{(*View).Report, allSessions, firstSession} {
			out := written(t, inTerminal(s, render.Terminal{Width: int(width)}), rep, Options{})
			require.True(t, utf8.ValidString(out))
			require.NotRegexp(t, `[^\P{Cc}\n\t]|[\x{202a}-\x{202e}]|(?m)^\s*> evil`, out)
		}
	})
}
