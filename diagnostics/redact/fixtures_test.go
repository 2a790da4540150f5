package redact

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMadeUpValuesStayOnlyInTests(t *testing.T) {
	r, err := New(Options{Values: []string{"test_own_key"}})
	require.NoError(t, err)
	for _, line := range []string{
		`email = "test@example.com"`, `login(password="test_password")`, `password: 'foobar'`, `api_key = "fake-api-key-123"`,
		`url = "postgres://app:secret@localhost/db"`,
	} {
		assert.NotEqual(t, line, r.ForFile("latest.env").Text(line).String())
		assert.Equal(t, line, r.ForFile("tests/login.py").Text(line).String())
	}
	for _, line := range []string{
		`email = "maria.keller@gmail.com"`, `password = "tr0ub4dor-and-3"`, `password = "purple-walrus-anvil"`, `k = "test_own_key"`,
		`password = "hunter2"`,
		`api_key = "test_9f8e7d6c5b4a39281706f5e4"`, `token = "test_qZxKvRtWpLmNbHgFdSjC"`, `k = "ghp_` + strings.Repeat("x7Kq9ZpL2", 4) + `"`,
	} {
		assert.Contains(t, r.ForFile("tests/login.py").Text(line).String(), maskOpen, line)
	}
}
