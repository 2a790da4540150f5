package redact

import (
	"unicode/utf8"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// Spaced returns the text with a space after the first character of each match. That cannot uncover a secret.
func (t Text) Spaced(pattern *lazy.Regexp) Text {
	return Text{pattern.ReplaceAllStringFunc(t.s, func(match string) string {
		_, size := utf8.DecodeRuneInString(match)
		return match[:size] + " " + match[size:]
	})}
}
