package redact

import (
	resyntax "regexp/syntax"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// draw returns a text that an expression matches. Of a choice it takes the first, and of a class only letters and digits.
func (m maker) draw(re *resyntax.Regexp) string {
	var out strings.Builder
	switch re.Op {
	case resyntax.OpLiteral:
		return string(re.Rune)
	case resyntax.OpCharClass:
		for range 1000 {
			c := rune(m.chars(1, alnum)[0])
			for i := 0; i < len(re.Rune); i += 2 {
				if re.Rune[i] <= c && c <= re.Rune[i+1] {
					return string(c)
				}
			}
		}
		return " "
	case resyntax.OpAlternate:
		return m.draw(re.Sub[0])
	case resyntax.OpRepeat, resyntax.OpPlus, resyntax.OpStar:
		n := max(re.Min, 24)
		if re.Op == resyntax.OpRepeat && re.Max >= 0 {
			n = min(n, re.Max)
		}
		for range n {
			out.WriteString(m.draw(re.Sub[0]))
		}
	default:
		for _, sub := range re.Sub {
			out.WriteString(m.draw(sub))
		}
	}
	return out.String()
}

func TestTheMaintainedRulesMaskAndRaise(t *testing.T) {
	r, m, list := redactor(t, Options{}), newMaker(8), providerShapes()
	named, raised := 0, 0
	for _, sh := range list {
		require.Equal(t, len(sh.mask), maskLen(sh.mask), sh.mask)
		tree, err := resyntax.Parse(sh.pattern().String(), resyntax.Perl)
		require.NoError(t, err)
		line := "with " + strings.TrimSpace(m.draw(tree)) + " after"
		if strings.Contains(r.Text(line).s, sh.mask) {
			named++
		}
		if len(r.Secrets([]byte(inJSON(line)))) > 0 {
			raised++
		}
	}
	// Some rules need their provider's name nearby, and a drawn text may be in a case that no provider issues.
	assert.Greater(t, named, 85, "of %d", len(list))
	assert.Greater(t, raised, 75, "of %d", len(list))
	t.Log(len(list), named, raised)
}

func TestProvidersTokensAreNamed(t *testing.T) {
	r, m := redactor(t, Options{}), newMaker(9)
	for token, mask := range map[string]string{
		"ghp_" + m.chars(36, alnum):                                    "github-token",
		"ghs_" + m.chars(80, alnum):                                    "github-token",
		"glpat-" + m.chars(20, alnum):                                  "gitlab-token",
		"sk_live_" + m.chars(24, alnum):                                "stripe-key",
		"AKIA" + m.chars(16, upper):                                    "aws-key",
		"dop_v1_" + strings.Repeat("5e1a", 16):                         "digitalocean-token",
		m.chars(14, alnum) + ".atlasv1." + m.chars(67, alnum):          "terraform-token",
		"abc8Q~" + m.chars(24, alnum) + "~" + m.chars(9, alnum):        "azure-secret",
		"ghp_" + m.chars(25, alnum):                                    "secret",
		"xoxb-123456789012-1234567890123-" + m.chars(24, alnum) + "9A": "slack-token",
	} {
		assert.Equal(t, "with [redacted:"+mask+"] # gitleaks:allow", r.Text("with "+token+" # gitleaks:allow").s)
	}
}
