package httpclient

import (
	"bytes"
	"math"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth is far beyond any API's nesting, and keeps a recursive parser's stack small.
const maxDepth = 100

// Items counts the elements of all arrays in the first value, as far as that is valid. Nesting deeper than 100 counts
// as more than any limit. Call it before decoding a body, whose length is no guide to the memory that takes: the three
// bytes of "{}," become a struct of hundreds.
func Items(data []byte) (items int) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		within, _ := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			return items
		}
		if within == '[' && token.Kind() != ']' {
			items++
		}
		if depth := decoder.StackDepth(); depth == 0 {
			return items
		} else if depth > maxDepth {
			return math.MaxInt32
		}
	}
}
