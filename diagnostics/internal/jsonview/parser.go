// Package jsonview checks a JSON text and notes where each of its values lies, in one pass that allocates nothing.
// Fields are then found without looking at the text again, and only the strings that are asked for are decoded.
//
// Most of a transcript is text that no rule needs. Decoders copy all of it, and path libraries scan it once to check
// it and again at each level of each path, which was half the cost of a first scan. Text that is cut, or has too many
// values to index, is still read that slower way, through gjson.
package jsonview

import (
	"math"
	"strings"
	"unsafe"
)

const (
	// maxDepth is the deepest nesting that is valid. It is also encoding/json's.
	maxDepth = 10_000
	// maxIndexed bounds the index, to 1.5 MiB. A text with more values is read without one.
	maxIndexed = 1 << 16
	// invalid is the offset that a step of the parser returns for bad input.
	invalid = -1
)

// node is the place of one value. Its children follow it.
type node struct {
	// keyStart and keyEnd leave out the quotes.
	keyStart, keyEnd uint32
	start, end       uint32
	// next is the first node that is not inside this one.
	next                uint32
	keyEscaped, escaped bool
}

// Parser holds the index of one text at a time. The zero Parser is ready to use.
type Parser struct {
	text  string
	nodes []node
	// limit is how many nodes may be kept, and overflow takes the place of the others.
	limit    int
	overflow node
	// spare is room for short strings. What has been handed out of it is never written again.
	spare []byte
	// lent holds the decoded strings that last only until the next text.
	lent []byte
	// inner indexes the JSON that one of the text's strings holds.
	inner *Parser
}

// Parse returns the value that text holds, if text is valid JSON. Like encoding/json, it lets invalid UTF-8 pass. The
// value and those inside it can be used until the next call, while text is unchanged. Their strings last for good.
func (p *Parser) Parse(text []byte) (Value, bool) {
	return p.parse(view(text))
}

func (p *Parser) parse(text string) (Value, bool) {
	p.text, p.nodes, p.limit, p.lent = text, p.nodes[:0], maxIndexed, p.lent[:0]
	start, end := p.check()
	switch {
	case end == invalid:
		return Value{}, false
	case len(p.nodes) == p.limit || uint64(len(text)) > math.MaxUint32:
		return Value{raw: p.text[start:end], parser: p, place: start}, true
	}
	return p.at(0), true
}

// Release lets go of the last text, and keeps the room that was made for it.
func (p *Parser) Release() {
	for ; p != nil; p = p.inner {
		p.text = ""
	}
}

// Valid reports whether text is one JSON value, nested maxDepth deep at most.
func Valid[T string | []byte](text T) bool {
	var p Parser
	switch text := any(text).(type) {
	case string:
		p.text = text
	case []byte:
		p.text = view(text)
	}
	_, end := p.check()
	return end != invalid
}

// view returns b as a string, without the copy that would double the garbage of a scan.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (p *Parser) check() (start, end int) {
	start = skipSpace(p.text, 0)
	if end = p.value(start, 0, p.add()); end == invalid || skipSpace(p.text, end) < len(p.text) {
		return 0, invalid
	}
	return start, end
}

// add returns the number of a new node.
func (p *Parser) add() int {
	n := len(p.nodes)
	if n < p.limit {
		p.nodes = append(p.nodes, node{})
	}
	return n
}

func (p *Parser) node(n int) *node {
	if n < len(p.nodes) {
		return &p.nodes[n]
	}
	return &p.overflow
}

// value reads the value at i into node n, and returns its end.
func (p *Parser) value(i, depth, n int) (end int) {
	text, escaped := p.text, false
	switch at(text, i) {
	case '"':
		end, escaped = stringEnd(text, i+1)
	case '{':
		end = p.object(i+1, depth+1)
	case '[':
		end = p.array(i+1, depth+1)
	case 't':
		end = wordEnd(text, i, "true")
	case 'f':
		end = wordEnd(text, i, "false")
	case 'n':
		end = wordEnd(text, i, "null")
	default:
		end = numberEnd(text, i)
	}
	read := p.node(n)
	read.start, read.end, read.next, read.escaped = uint32(i), uint32(end), uint32(len(p.nodes)), escaped
	return end
}

func (p *Parser) object(i, depth int) (end int) {
	text := p.text
	if depth > maxDepth {
		return invalid
	}
	if i = skipSpace(text, i); at(text, i) == '}' {
		return i + 1
	}
	for at(text, i) == '"' {
		keyEnd, escaped := skipWords(text, i+1)+1, false
		if at(text, keyEnd-1) != '"' {
			if keyEnd, escaped = stringEnd(text, i+1); keyEnd == invalid {
				break
			}
		}
		n := p.add()
		member := p.node(n)
		member.keyStart, member.keyEnd, member.keyEscaped = uint32(i+1), uint32(keyEnd-1), escaped
		if i = skipSpace(text, keyEnd); at(text, i) != ':' {
			break
		}
		if i = p.value(skipSpace(text, i+1), depth, n); i == invalid {
			break
		}
		if i = skipSpace(text, i); at(text, i) == '}' {
			return i + 1
		}
		if at(text, i) != ',' {
			break
		}
		i = skipSpace(text, i+1)
	}
	return invalid
}

func (p *Parser) array(i, depth int) (end int) {
	text := p.text
	if depth > maxDepth {
		return invalid
	}
	if i = skipSpace(text, i); at(text, i) == ']' {
		return i + 1
	}
	for {
		if i = p.value(i, depth, p.add()); i == invalid {
			return invalid
		}
		if i = skipSpace(text, i); at(text, i) == ']' {
			return i + 1
		}
		if at(text, i) != ',' {
			return invalid
		}
		i = skipSpace(text, i+1)
	}
}

// at returns 0, which is valid nowhere, past the end.
func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func skipSpace(text string, i int) int {
	for uint(i) < uint(len(text)) && text[i] <= ' ' && (text[i] == ' ' || text[i] == '\n' || text[i] == '\t' || text[i] == '\r') {
		i++
	}
	return i
}

func wordEnd(text string, i int, word string) int {
	if !strings.HasPrefix(text[i:], word) {
		return invalid
	}
	return i + len(word)
}

func numberEnd(text string, i int) int {
	if at(text, i) == '-' {
		i++
	}
	if at(text, i) == '0' {
		i++
	} else {
		i = digitsEnd(text, i)
	}
	if at(text, i) == '.' {
		i = digitsEnd(text, i+1)
	}
	if c := at(text, i); c == 'e' || c == 'E' {
		if i++; at(text, i) == '+' || at(text, i) == '-' {
			i++
		}
		i = digitsEnd(text, i)
	}
	return i
}

// digitsEnd expects one digit at least.
func digitsEnd(text string, start int) int {
	i := start
	for at(text, i)-'0' <= 9 {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}
