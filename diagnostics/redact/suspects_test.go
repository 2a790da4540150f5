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

func TestEveryLabelOfAKeyIsSuspectAtEveryPlace(t *testing.T) {
	r, err := New(Options{})
	require.NoError(t, err)
	body := `\n` + newMaker(1).chars(64, alnum) + `\n` + newMaker(2).chars(64, alnum) + `\n`
	for _, begin := range []string{
		"-----BEGIN PRIVATE KEY-----", "-----BEGIN EC PRIVATE KEY-----", "-----BEGIN PGP PRIVATE KEY BLOCK-----",
		"---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----", "-BEGIN PRIVATE KEY-", "BEGIN ML-DSA-44 PRIVATE KEY--",
	} {
		for place := range 2*suspectPairs + 2 {
			text := strings.Repeat(" ", place) + begin + body + strings.Replace(begin, "BEGIN", "END", 1)
			require.Len(t, r.Secrets([]byte(text)), 1, text)
		}
	}
}

func FuzzSuspectRuns(f *testing.F) {
	f.Add(`{"a":"/x/sk-` + newMaker(1).chars(40, alnum) + `\nAKIA` + newMaker(2).chars(16, upper|digit))
	f.Fuzz(func(t *testing.T, s string) { siftsNothingOut(t, s) })
}
