package memo

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAFormIsAllButTheValuesOfDigits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOfN(rapid.OneOf(rapid.Byte(), rapid.ByteRange('.', ';')), 1, 70).Draw(t, "text")
		other := bytes.Clone(text)
		other[rapid.IntRange(0, len(text)-1).Draw(t, "place")] = rapid.OneOf(rapid.Byte(), rapid.ByteRange('.', ';')).Draw(t, "byte")
		require.Equal(t, bytes.Equal(WithDigits(text, '0'), WithDigits(other, '0')), Form(text) == Form(other))
		require.NotEqual(t, Form(text), Form(append(text, 0)))
	})
}

func TestAValueHoldsOnlyWhereThePinsAgree(t *testing.T) {
	var table Table[string]
	for _, text := range []string{"http2 sent 404 in 12ms", "http2 sent 500 in 12ms"} {
		var pins Pins
		pins.Add([]byte(text), len("http2 sent "), len("http2 sent 4"))
		table.Put(Form([]byte(text)), []byte(text), pins, text[len("http2 sent "):][:1])
	}
	for text, want := range map[string]*string{
		"http2 sent 403 in 99ms": new("4"), "http2 sent 502 in 99ms": new("5"),
		"http2 sent 200 in 12ms": nil, "http3 sent 404 in 12ms": nil, "http2 sent 404 in 120ms": nil,
	} {
		got, _ := table.Get(Form([]byte(text)), []byte(text))
		assert.Equal(t, want, got, text)
	}
}

func TestATableIsBounded(t *testing.T) {
	var table Table[int]
	for form := range uint64(3 * maxEntries) {
		table.Put(form, nil, nil, 0)
	}
	assert.LessOrEqual(t, table.used, maxEntries)
}

func BenchmarkForm(b *testing.B) {
	line := []byte("Dec 20 09:00:05 web sshd[24200]: Failed password for root from 10.0.0.17 port 42393 ssh2")
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		Form(line)
	}
}
