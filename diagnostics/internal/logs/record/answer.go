package record

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// maxConnectors is how many words may stand between a request's path and its status.
const maxConnectors = 4

// byFailedAnswer makes an error of a message such as "GET /cart 500 in 12ms" or "method=GET path=/cart status=500".
// Next.js, morgan, Koa, chi, Werkzeug, Gitea, ASP.NET Core and many programs' own middleware write them, at a routine
// level or with none.
func (p *Parser) byFailedAnswer(message []byte) bool {
	if bytes.IndexByte(message, '/') < 0 {
		return false
	}
	for i := nextFifty(message, 0); i >= 0; i = nextFifty(message, i+2) {
		before := peek(message, i-1)
		if before != 0 && before != ' ' && before != '=' && before != ':' || !isStatus(message, i) || isQuantity(message, i+3) {
			continue
		}
		if bytes.Contains(message[i:], []byte("etry")) { // A client that will try again.
			return false
		}
		headed := p.rec.Headed
		if p.answerAt(message, i) {
			p.rec.Headed, p.rec.Form = headed, nil
			return true
		}
	}
	return false
}

// nextFifty returns the index of the next "50" from b[i] on, or -1. It tests seven places at a time.
func nextFifty(b []byte, i int) int {
	for last := len(b) - 8; last >= 0 && i+2 < len(b); i += 7 {
		from := min(i, last)
		w := binary.LittleEndian.Uint64(b[from:]) >> (8 * (i - from) & 63)
		if same := zeroBytes((w ^ '5'*everyByte) | (w>>8 ^ '0'*everyByte)); same != 0 {
			return i + bits.TrailingZeros64(same)/8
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

// answerAt looks for the request that the status at b[i] answers, and makes it the record.
func (p *Parser) answerAt(b []byte, i int) bool {
	status := b[i : i+3]
	rest, word := lastWord(b[:i])
	switch {
	case peek(b, i-1) == '=':
		p.scanLogfmt(b)
		return p.failedFromFields()
	case bytes.HasSuffix(word, []byte(`":`)):
		return p.scanJSON(b[max(bytes.IndexByte(b, '{'), 0):]) && p.failedFromFields()
	case peek(b, i-1) == ':':
		return false
	}
	var after [2][]byte
	splitFields(b[i+3:], after[:])
	if isMethod(after[0]) && peek(after[1], 0) == '/' {
		p.request(after[0], after[1], status)
		return true
	}
	for range maxConnectors {
		if !isConnector(word) {
			break
		}
		rest, word = lastWord(rest)
	}
	_, method := lastWord(rest)
	method, path := bytes.Trim(method, `"'`), bytes.Trim(word, `"'`)
	if bytes.Contains(b[:i], []byte(" HTTP/")) { // Without that, a whole URL is one that the program called.
		path = withoutOrigin(path)
	}
	if !isMethod(method) || peek(path, 0) != '/' {
		return false
	}
	p.request(method, path, status)
	return true
}

// failedFromFields makes the record of a request whose fields were found inside a message.
func (p *Parser) failedFromFields() bool {
	return peek(p.value(statusField), 0) == '5' && peek(p.value(pathField), 0) == '/' && p.requestFromFields(false)
}

func lastWord(b []byte) (rest, word []byte) {
	b = trimRight(b)
	start := bytes.LastIndexAny(b, " \t") + 1
	return b[:start], b[start:]
}

// isConnector knows what stands between a path and its status: a few words and marks, the protocol, and a client.
func isConnector(word []byte) bool {
	switch string(word) {
	case "-", "|", "->", "=>", "→", "responded", "returned", "answered", "completed", "with", "status", "status:", "from", "for":
		return true
	}
	word = bytes.TrimSuffix(word, []byte(","))
	return has(word, 0, "HTTP/") || peek(word, 0) != '/' && isDigit(peek(word, len(word)-1)) && bytes.IndexByte(word, ':') > 0 && !has(word, 0, "http")
}
