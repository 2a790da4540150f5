package record

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// maxConnectors is how many words may stand between a request's path and its status.
const maxConnectors = 4

// answer is a request that a message says was answered with a status from 500 to 509.
type answer struct{ method, path, status []byte }

// failedAnswer finds the likes of "GET /cart 500 in 12ms" in a message. Next.js, morgan, Koa, chi, Tornado, Werkzeug,
// ASP.NET Core and many programs' own middleware write them, at a routine level or with none.
func failedAnswer(message []byte) (found answer, ok bool) {
	i := 0
	if peek(message, 0) != '5' {
		i = nextServerStatus(message, 0)
	}
	for ; i >= 0; i = nextServerStatus(message, i+1) {
		if !isStatus(message, i) || isQuantity(message, i+3) {
			continue
		}
		found, ok = answerAt(message, i)
		if ok {
			return found, !bytes.Contains(message[i:], []byte("etry")) // A client that will try again.
		}
	}
	return answer{}, false
}

// nextServerStatus returns the index after the space of the next " 50" from b[i] on, or -1. Every routine line comes
// here, so it tests six places at a time.
func nextServerStatus(b []byte, i int) int {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	for ; i+3 < len(b) && len(b) >= 8; i += 6 {
		from := min(i, len(b)-8)
		w := binary.LittleEndian.Uint64(b[from:]) >> (8 * (i - from) & 63)
		differs := (w ^ ' '*ones) | (w>>8 ^ '5'*ones) | (w>>16 ^ '0'*ones)
		if same := ^(differs&low + low | differs | low); same != 0 {
			return i + bits.TrailingZeros64(same)/8 + 1
		}
	}
	return -1
}

// isQuantity reports whether the number that ends at b[i] goes on, or has a unit.
func isQuantity(b []byte, i int) bool {
	if c := peek(b, i); c != ' ' {
		return c != 0 && isWord(peek(b, i+1))
	}
	var buffer wordBuffer
	switch string(buffer.lower(b[i+1 : skipLetters(b, i+1)])) {
	case "ms", "us", "s", "b", "kb", "bytes", "rows", "items", "results", "records", "requests", "times":
		return true
	}
	return false
}

// answerAt looks for the request that the status at b[i] answers.
func answerAt(b []byte, i int) (found answer, ok bool) {
	found.status = b[i : i+3]
	var after [2][]byte
	splitFields(b[i+3:], after[:])
	if isMethod(after[0]) && peek(after[1], 0) == '/' {
		found.method, found.path = after[0], after[1]
		return found, true
	}
	rest, word := lastWord(b[:i])
	for range maxConnectors {
		if !isConnector(word) {
			break
		}
		rest, word = lastWord(rest)
	}
	found.path = bytes.Trim(word, `"'`)
	_, word = lastWord(rest)
	found.method = bytes.Trim(word, `"'`)
	if bytes.Contains(b[:i], []byte(" HTTP/")) { // Without that, a whole URL is one that the program called.
		found.path = withoutOrigin(found.path)
	}
	return found, isMethod(found.method) && peek(found.path, 0) == '/'
}

func lastWord(b []byte) (rest, word []byte) {
	b = trimRight(b)
	start := bytes.LastIndexAny(b, " \t") + 1
	return b[:start], b[start:]
}

// isConnector knows what stands between a path and its status: a few words and marks, the protocol, and a client.
func isConnector(word []byte) bool {
	switch string(word) {
	case "-", "|", "->", "=>", "→", "responded", "returned", "answered", "completed", "with", "status", "status:", "from":
		return true
	}
	return has(word, 0, "HTTP/") || peek(word, 0) != '/' && isDigit(peek(word, len(word)-1)) && bytes.IndexByte(word, ':') > 0 && !has(word, 0, "http")
}
