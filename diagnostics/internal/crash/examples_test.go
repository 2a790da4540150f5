package crash

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// example is one section of testdata/examples.txt: "-- name", the log, "=> finding" lines, and perhaps "claims: ".
type example struct {
	name, log, claims string
	want              []string
}

func examples(t testing.TB) []example {
	text, err := os.ReadFile("testdata/examples.txt")
	require.NoError(t, err)
	var all []example
	for _, section := range strings.Split(string(text), "\n-- ")[1:] {
		e := example{name: lines(section)[0]}
		for _, line := range lines(section)[1:] {
			if want, ok := strings.CutPrefix(line, "=> "); ok {
				e.want = append(e.want, want)
			} else if claims, ok := strings.CutPrefix(line, "claims: "); ok {
				e.claims = claims
			} else {
				e.log += line + "\n"
			}
		}
		all = append(all, e)
	}
	return all
}

func TestExamples(t *testing.T) {
	for _, e := range examples(t) {
		t.Run(e.name, func(t *testing.T) {
			out := read(t, e.log)
			assert.Equal(t, e.want, out.summary())
			if e.claims != "" {
				assert.Equal(t, e.claims, out.claims)
			}
			assert.Equal(t, out.findings, read(t, e.log, everyLine(e.log)...).findings, "with one line a cycle")
		})
	}
}
