package redact

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNamesInSourceAreNotMasked(t *testing.T) {
	r, err := New(Options{})
	require.NoError(t, err)
	for _, line := range []string{
		"def decode(self, token: Token, verify: bool = True):", "token: str", "def f(token: str) -> Token:", "token: Optional[str] = None",
		"self.token = token", "refresh_token = other", "login(user, password=password)", "Password: cfg.Pass,", "let secret: &SigningKey = key;",
		`User(email="test@example.com", password="test_password")`, "'''Doc.'''\ntoken = raw_token\n'''More.'''",
		"    It ends here.\n    \"\"\"\n    token = raw_token",
	} {
		assert.Equal(t, line, r.ForFile("auth.py").Text(line).String())
	}
}

func TestSecretsInSourceAreMasked(t *testing.T) {
	r, err := New(Options{Values: []string{"ourKey"}, Patterns: []string{"hush_[a-z]+"}})
	require.NoError(t, err)
	token := "ghp" + "_" + strings.Repeat("x7Kq9ZpL2", 4)
	for line, secret := range map[string]string{
		`password = "swordfish"`: "swordfish", `password: str = "swordfish"`: "swordfish", "# password: swordfish": "swordfish",
		`password: Optional[str] = "swordfish"`: "swordfish", `let password: &str = "swordfish";`: "swordfish",
		"C = '''\npassword: swordfish\n'''": "swordfish", "c := `\npassword: swordfish\n`": "swordfish",
		"c = <<~YAML\npassword: swordfish\nYAML": "swordfish", `password = "test_Xk29fjq"`: "Xk29fjq", "pin = 48213": "48213",
		"x = " + token: token, "x = ourKey": "ourKey", "x = hush_now": "hush_now", `to = "ann@corp.com"`: "ann@",
	} {
		assert.NotContains(t, r.ForFile("auth.py").Text(line).String(), secret, line)
	}
	for _, name := range []string{"run.sh", "config.yml"} {
		assert.NotContains(t, r.ForFile(name).Text("PASSWORD=swordfish").String(), "swordfish", name)
	}
}

func TestADiffIsRedactedByFileAlsoWhenLoaded(t *testing.T) {
	r, err := New(Options{})
	require.NoError(t, err)
	const diff = "diff --git a/a.py b/a.py\n@@ -1 +1 @@\n+password = given\ndiff --git a/a.sh b/a.sh\n@@ -1 +1 @@\n+PASSWORD=swordfish\n"
	shown := r.Diff(diff)
	assert.Equal(t, strings.Replace(diff, "swordfish", maskSecret, 1), shown.String())
	stored, err := json.Marshal(shown)
	require.NoError(t, err)
	var loaded Text
	require.NoError(t, r.Unmarshal(stored, &loaded))
	assert.Equal(t, shown, loaded)
}

func TestLinesOfAText(t *testing.T) {
	text := Const("a\n\nc\nd\n")
	assert.Equal(t, Const("\nc"), text.Lines(2, 3))
	assert.Equal(t, Const("d"), text.Lines(4, 9))
	assert.Zero(t, text.Lines(7, 9))
}
