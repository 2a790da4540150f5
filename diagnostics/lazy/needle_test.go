package lazy

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestANeedleIsInEveryMatch(t *testing.T) {
	for expression, want := range map[string]string{
		`^(?:> )?File "(.+)", line (\d+)$`: `", line `,
		`^at (\S+)(?: in a library)?`:      "at ",
		`(?:abc)+d`:                        "abc",
		`(?:abc)*d`:                        "d",
		`one|two`:                          "",
		`(?i)panic`:                        "",
	} {
		assert.Equal(t, want, (&Regexp{expression: expression}).Needle(), expression)
	}
}
