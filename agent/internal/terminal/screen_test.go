package terminal

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAScreenCountsWhatDoesNotFit(t *testing.T) {
	for rows, want := range map[int][]string{
		1: {"a"},
		2: {"a", "status"},
		4: {"a", "b", "… and 2 more lines", "status"},
		5: {"a", "b", "c", "d", "status"},
		6: {"a", "b", "c", "d", "", "status"},
	} {
		assert.Equal(t, want, fit("a\nb\nc\nd\n", "status", rows))
	}
}
