// Package memotest makes texts of one form, for the tests that compare a remembered result with a fresh one.
package memotest

import "math/rand/v2"

// Renumber returns a text with some of its digits changed. It prefers the digits that rules look for.
func Renumber(random *rand.Rand, text string) string {
	const digits = "000112234556789"
	changed, odds := []byte(text), []int{1, 4, 16, 64}[random.IntN(4)]
	for i, c := range changed {
		if '0' <= c && c <= '9' && random.IntN(odds) == 0 {
			changed[i] = digits[random.IntN(len(digits))]
		}
	}
	return string(changed)
}
