package redact

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSecretsFindsLiveCredentials(t *testing.T) {
	r, m := redactor(t, Options{}), newMaker(5)
	seen := map[string]bool{}
	for secret, name := range map[string]string{
		"ghp_" + m.chars(36, alnum):              "GitHub token",
		"gho_" + m.chars(36, alnum):              "GitHub token",
		"AKIA" + m.chars(16, upper):              "AWS key",
		"AIza" + m.chars(35, alnum):              "Google key",
		"sk-ant-api03-" + m.chars(95, base64URL): "Anthropic key",
		armoured(m.keyBody(200)):                 "Private key",
	} {
		prints := map[string]bool{}
		for _, before := range []string{"", "KEY=", "one\n", "\x1b[1;31m", "https://", "<", "+"} {
			for _, line := range []string{inJSON(before + secret + "\n"), inJSON(inJSON(before + secret))} {
				found := r.Secrets([]byte(line))
				if before == "https://" && strings.HasPrefix(secret, "A") {
					continue
				}
				require.Len(t, found, 1, line)
				assert.Equal(t, name, found[0].Type.s)
				assert.Equal(t, strings.Index(line, secret[:12]), found[0].Offset)
				prints[found[0].Fingerprint], seen[found[0].Fingerprint] = true, true
			}
		}
		assert.Len(t, prints, 1, name)
	}
	assert.Len(t, seen, 6)
}

func TestAKeyWhoseEndWasCutOffIsFound(t *testing.T) {
	r, m := redactor(t, Options{}), newMaker(7)
	whole := armoured(append([]string{"MIIEpAIBAAKCAQEA" + m.chars(48, alnum)}, m.keyBody(1140)...))
	cut, _, _ := strings.Cut(whole, "-----END")
	want := r.Secrets([]byte(inJSON(whole)))
	require.Len(t, want, 1)
	assert.Equal(t, want, r.Secrets([]byte(inJSON(cut)+`,"note":"..."`)))
	assert.Len(t, r.Secrets([]byte(inJSON(cut[:1000]))), 1)
	assert.Empty(t, r.Secrets([]byte(inJSON(cut[:400]))))
}

func TestSecretsIgnoresLookAlikes(t *testing.T) {
	m := newMaker(6)
	allowed := "ghp_" + m.chars(36, alnum)
	r := redactor(t, Options{Keep: []string{allowed}})
	for _, text := range []string{
		allowed, "AKIA" + m.chars(9, upper) + "EXAMPLE", "ghp_" + strings.Repeat("x", 36), "ghp_" + strings.Repeat("a1B", 12),
		"ghp_" + "1234567890" + m.chars(26, alnum), "sk-ant-" + "api03-your-key-goes-here-and-is-long-enough", "sk_test_" + m.chars(24, alnum),
		m.chars(80, base64Std) + "/AKIA" + m.chars(16, upper) + "/" + m.chars(80, base64Std),
		m.chars(80, base64URL) + "-ghp_" + m.chars(36, alnum) + "-" + m.chars(80, base64URL),
		armoured([]string{"..."}), armoured([]string{strings.Repeat("A", 64)}), armoured([]string{m.chars(64, alnum) + "..."}),
		armoured(m.keyBody(200))[:240], armoured(append(m.keyBody(96), "REDACTED")), armoured(append([]string{"..."}, m.keyBody(96)...)),
		armoured([]string{"MIIEpAIBAAKCAQEA" + m.chars(48, alnum), m.chars(64, alnum)}),
		armoured([]string{"b3BlbnNzaC1rZXktdjEAAAAA" + m.chars(46, alnum)}), "ghp_" + m.chars(37, alnum),
		m.chars(1<<20, base64URL), strings.Join(m.keyBody(1<<20), "\n"),
	} {
		assert.Empty(t, r.Secrets([]byte(inJSON(text))), text[:min(len(text), 200)])
	}
}
