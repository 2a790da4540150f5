package record

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASecretsNameIsNotTakenForAStream(t *testing.T) {
	for line, want := range map[string]string{
		"password | MapleOtter4821":      "password | MapleOtter4821",
		"db_password   | MapleOtter4821": "db_password   | MapleOtter4821",
		"token  | listening on 8080":     "listening on 8080",
		"web-1  | ready":                 "ready",
	} {
		var p Parser
		rec, ok := p.Parse([]byte(line))
		require.True(t, ok)
		assert.Equal(t, want, string(rec.Text))
	}
}
