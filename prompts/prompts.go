// Package prompts words the questions put to a model, and checks its answers. It does no I/O, and the same input
// always gives the same prompt, so that answers can be cached by it.
package prompts

import (
	"encoding/json"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Prompt is one question: two messages, and the strict JSON schema of the answer.
type Prompt struct {
	System, User redact.Text
	Schema       json.RawMessage
}

// Tokens estimates the size of the prompt, schema included.
func (p Prompt) Tokens() int {
	return Tokens(p.System.String()) + Tokens(p.User.String()) + Tokens(string(p.Schema))
}

// Tokens estimates what a text costs, for no tokenizer in particular. Logs are dense in digits and punctuation, which
// many tokenizers take one at a time, so each of those counts as a token; so do three letters or spaces, and a byte and
// a half of any other script.
func Tokens(text string) int {
	thirds := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == ' ', 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z':
			thirds++
		case c >= 0x80:
			thirds += 2
		default:
			thirds += 3
		}
	}
	return (thirds + 2) / 3
}
