package redact

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// siftsNothingOut holds nextSuspectRun against a look at each byte of each run.
func siftsNothingOut(t *testing.T, s string) (tokens int) {
	suspects := map[[2]int]bool{}
	for start, end := nextSuspectRun([]byte(s), 0); start < end; start, end = nextSuspectRun([]byte(s), end) {
		suspects[[2]int{start, end}] = true
	}
	for start, end := nextRun(s, 0); start < end; start, end = nextRun(s, end) {
		for i := start; i+minRun <= end; i++ {
			if found, ok := ownShapes.tokenAt(s, i); ok && found.traits&minor == 0 {
				tokens++
				require.True(t, suspects[[2]int{start, end}], "%q at %d", s, i)
			}
		}
	}
	return tokens
}

func TestEveryPrefixIsSuspectAtEveryPlace(t *testing.T) {
	for _, sh := range shapes {
		if sh.traits&minor != 0 {
			continue
		}
		for prefix := range strings.FieldsSeq(sh.prefixes) {
			token := prefix + newMaker(1).chars(max(sh.least, 32), sh.body&alnum)
			for place := range 2*suspectPairs + 2 {
				require.GreaterOrEqual(t, siftsNothingOut(t, strings.Repeat(" ", place)+token+`"`+token), 2, prefix)
			}
		}
	}
}

func FuzzSuspectRuns(f *testing.F) {
	f.Add(`{"a":"/x/sk-` + newMaker(1).chars(40, alnum) + `\nAKIA` + newMaker(2).chars(16, upper|digit))
	f.Fuzz(func(t *testing.T, s string) { siftsNothingOut(t, s) })
}
