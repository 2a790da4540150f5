package finding

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKindsListsAllThatAreDeclared(t *testing.T) {
	source, err := os.ReadFile("kind.go")
	require.NoError(t, err)
	var declared []Kind
	for _, match := range regexp.MustCompile(`Kind = "(.+)"`).FindAllSubmatch(source, -1) {
		declared = append(declared, Kind(match[1]))
	}
	assert.Equal(t, declared, Kinds())
}

func TestEveryKindHasItsOwnShortLabel(t *testing.T) {
	seen := map[string]bool{}
	for _, kind := range Kinds() {
		label := Finding{Kind: kind}.Label()
		assert.Regexp(t, `^[A-Z0-9 ]{1,10}$`, label, kind)
		assert.False(t, seen[label], kind)
		seen[label] = true
	}
	assert.Equal(t, "OVER QUOTA", Finding{Kind: "session.over-quota"}.Label(), "a newer release's kind")
}
