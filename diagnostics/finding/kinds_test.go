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
