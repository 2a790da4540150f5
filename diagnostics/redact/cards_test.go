package redact

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACardsNumberIsMasked(t *testing.T) {
	r, err := New(Options{})
	require.NoError(t, err)
	for text, want := range map[string]string{
		"charge failed for card 4111111111111111":             "charge failed for card [redacted:secret]",
		`{"creditCard":{"number":"5555-5555-5555-4444"}}`:     `{"creditCard":{"number":"[redacted:secret]"}}`,
		"CARD_NUMBER=3782 822463 10005 exp 12":                "CARD_NUMBER=[redacted:secret] exp 12",
		"card of order 42 is 4111 1111 1111 1111 123, denied": "card of order 42 is [redacted:secret] 123, denied",
	} {
		assert.Equal(t, want, r.Text(text).String())
	}
	for _, text := range []string{
		"card 4111111111111112 fails the check", "order 4111111111111111 has no cue", "card read at 1773100800000004", "card ending 4242",
		"card sent 2026-03-01 12:00:00", "discarded batch 5555555555554444", "wildcard lookup of 5555555555554444",
	} {
		assert.Equal(t, text, r.Text(text).String())
	}
}
