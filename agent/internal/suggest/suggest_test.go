package suggest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyPlainWordsAreOffered(t *testing.T) {
	one, twin, other := strings.Repeat("a", 32), strings.Repeat("a", 31)+"b", strings.Repeat("c", 32)
	offers := []Offer{{value: one}, {value: twin}, {value: other}, {value: "shop"}, {value: "shop"}, {value: "$(reboot)"}, {value: "-rf"}, {}}
	assert.Equal(t, []string{one + "\t", twin + "\t", "cccccccc\t", "shop\t"}, Words(offers, nil, ""))
	assert.Equal(t, []string{other + "\t"}, Words(offers, nil, "ccccccccc"))
	assert.Empty(t, Words(offers, []string{"ccc"}, "c"))
}
