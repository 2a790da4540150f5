package template

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// minLikenedTokens is the fewest tokens in a template for one that differs in a token to be its like.
const minLikenedTokens = 4

// DropTexts leaves of each template only the hashes of its words. The miner still knows their messages, and gives each
// the zero Text from then on.
func (m *Miner) DropTexts() {
	for _, t := range m.Templates {
		if t != nil {
			t.Text = redact.Text{}
		}
	}
	clear(m.byText)
}

// Key tells a miner's templates apart without their texts.
func (t *Template) Key() uint64 { return t.Shape.hash() }

// HasLike reports whether the miner has a template that differs from t in one token.
func (m *Miner) HasLike(t *Template) bool {
	return len(t.Shape) >= minLikenedTokens && slices.ContainsFunc(m.Templates, func(other *Template) bool {
		if len(other.Shape) != len(t.Shape) {
			return false
		}
		differing := 0
		for i, c := range t.Shape {
			if c != other.Shape[i] {
				differing++
			}
		}
		return differing == 1
	})
}
