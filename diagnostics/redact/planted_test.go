package redact

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

// plantings are forms in which a secret is known whatever stands around them, given a space on each side.
var plantings = []string{"ghp_§", "sk-ant-§", "password=§", `{"token":"§"}`, "db://a:§@h", "Authorization: Bearer §", "<secret>§</secret>"}

// checkPlanted puts a secret between two texts, and looks for it behind each way through the door.
func checkPlanted(t *testing.T, r *Redactor, before, after string, seed uint64, cut int) {
	m := newMaker(seed)
	secret := m.chars(36, alnum)
	text := before + " " + strings.Replace(plantings[m.IntN(len(plantings))], "§", secret, 1) + " " + after
	if survives(secret, before+" "+after) {
		return
	}
	cut %= len(text) + 1
	var whole, inPieces, broken strings.Builder
	require.NoError(t, r.Filter(&whole, strings.NewReader(text)))
	require.NoError(t, r.Filter(&inPieces, io.MultiReader(strings.NewReader(text[:cut]), strings.NewReader(text[cut:]))))
	require.Equal(t, whole.String(), inPieces.String())
	require.Error(t, r.Filter(&broken, io.MultiReader(strings.NewReader(text[:cut]), iotest.ErrReader(errors.New("disk gone")))))
	for _, shown := range []string{r.Text(text).s, r.Head([]byte(text), cut).s, whole.String(), broken.String()} {
		require.False(t, survives(secret, shown), "%q became %q", text, shown)
	}
	checkText(t, r, text)
}

func TestAPlantedSecretSurvivesNoSurroundings(t *testing.T) {
	r := redactor(t, Options{Homes: []string{"/home/ann"}})
	m, rounds := seeded(t, 2000)
	for range rounds {
		checkPlanted(t, r, m.jumble(), m.jumble(), m.Uint64(), m.IntN(1<<16))
	}
}

func FuzzPlanted(f *testing.F) {
	r := redactor(f, Options{Homes: []string{"/home/ann"}})
	for m, i := newMaker(1), 0; i < 50; i++ {
		f.Add(m.jumble(), m.jumble(), m.Uint64(), uint16(i*7))
	}
	f.Fuzz(func(t *testing.T, before, after string, seed uint64, cut uint16) {
		checkPlanted(t, r, before, after, seed, int(cut))
	})
}
