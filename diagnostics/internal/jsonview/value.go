package jsonview

import (
	"strconv"

	"github.com/tidwall/gjson"
)

// Value is a JSON value, or nothing, which is the zero Value. Asking one for what it is not gives a zero result.
type Value struct {
	raw string
	// parser is nil if raw is part of a string that never changes.
	parser *Parser
	// place is the value's offset, or the complement of its node's number if it is indexed. With one word more, the compiler
	// would keep a Value in memory and not in registers.
	place int
}

func (v Value) indexed() bool { return v.place < 0 }

// node is for a value that is indexed.
func (v Value) node() *node { return &v.parser.nodes[^v.place] }

// Loose returns the value that text starts with, unchecked and with no index. The text may be cut anywhere.
func Loose(text string) Value {
	start := skipSpace(text, 0)
	return Value{raw: gjson.Parse(text[start:]).Raw, place: start}
}

// LooseBytes is [Loose] without a copy of the text. The value and its strings last only while the text is unchanged.
func LooseBytes(text []byte) Value { return Loose(view(text)) }

func (p *Parser) at(n int) Value {
	return Value{raw: p.text[p.nodes[n].start:p.nodes[n].end], parser: p, place: ^n}
}

// Exists reports whether there is a value, if only null.
func (v Value) Exists() bool { return v.raw != "" }

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return at(v.raw, 0) == '{' }

// IsArray reports whether the value is an array.
func (v Value) IsArray() bool { return at(v.raw, 0) == '[' }

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return at(v.raw, 0) == '"' }

// IsNumber reports whether the value is a number.
func (v Value) IsNumber() bool { return at(v.raw, 0) == '-' || at(v.raw, 0)-'0' <= 9 }

// IsTrue reports whether the value is true itself.
func (v Value) IsTrue() bool { return v.raw == "true" }

// IsFalse reports whether the value is false itself.
func (v Value) IsFalse() bool { return v.raw == "false" }

// IsNull reports whether the value is null or missing.
func (v Value) IsNull() bool { return v.raw == "" || v.raw == "null" }

// Offset returns where the value starts in the whole text.
func (v Value) Offset() int {
	if v.indexed() {
		return int(v.node().start)
	}
	return v.place
}

// Raw returns the value as it is written.
func (v Value) Raw() string {
	if v.parser == nil {
		return v.raw
	}
	return v.parser.keep(v.raw, false)
}

// Peek is Raw without the copy, for a hash or a comparison. The result lasts only as long as the value.
func (v Value) Peek() string { return v.raw }

// Str returns a string's content.
func (v Value) Str() string {
	switch {
	case !v.IsString():
		return ""
	case v.parser == nil:
		return gjson.Parse(v.raw).Str
	}
	return v.parser.keep(v.raw[1:len(v.raw)-1], !v.indexed() || v.node().escaped)
}

// PeekStr is Str without the copy, for a hash or a comparison. The result lasts only as long as the value.
func (v Value) PeekStr() string {
	if !v.indexed() || !v.IsString() {
		return v.Str()
	}
	content := v.raw[1 : len(v.raw)-1]
	if v.node().escaped {
		return v.parser.lend(content)
	}
	return content
}

// Embedded returns the value that a string holds as JSON, which may be cut. It lasts only as long as the string's own
// value, and until the next call.
func (v Value) Embedded() Value {
	if p := v.parser; p != nil {
		if p.inner == nil {
			p.inner = new(Parser)
		}
		if inner, ok := p.inner.parse(v.PeekStr()); ok {
			return inner
		}
	}
	return Loose(v.Str())
}

// String returns a string's content, or any other value as text. Null is empty.
func (v Value) String() string { return gjson.Parse(v.Raw()).String() }

// Int returns a number without its fraction, also one that is written as a string.
func (v Value) Int() int64 {
	const exactDigits = 15
	if !v.IsNumber() || len(v.raw) > exactDigits {
		return v.scalar().Int()
	}
	var n int64
	for i := range len(v.raw) {
		if v.raw[i]-'0' > 9 {
			return v.scalar().Int()
		}
		n = n*10 + int64(v.raw[i]-'0')
	}
	return n
}

// Float returns a number, also one that is written as a string.
func (v Value) Float() float64 { return v.scalar().Float() }

// Bool reports whether the value is true, a string that says so, or a number other than 0.
func (v Value) Bool() bool { return v.scalar().Bool() }

func (v Value) scalar() gjson.Result { return gjson.Parse(v.raw) }

// Get follows a path of keys and positions, such as "questions.0.text". Of two equal keys, the first counts.
func (v Value) Get(path string) Value {
	for v.indexed() {
		end := 0
		for end < len(path) && path[end] != '.' { // too short to be worth a call
			end++
		}
		if v = v.child(path[:end]); end == len(path) {
			return v
		}
		path = path[end+1:]
	}
	return v.Query(path)
}

// Query takes any path of gjson's, and scans the value for it.
func (v Value) Query(path string) Value {
	if !v.IsObject() && !v.IsArray() {
		return Value{}
	}
	found := gjson.Get(v.raw, path)
	return Value{raw: found.Raw, parser: v.parser, place: v.Offset() + found.Index}
}

func (v Value) child(step string) Value {
	p, position := v.parser, invalid
	if v.IsArray() {
		var err error
		if position, err = strconv.Atoi(step); err != nil {
			return Value{}
		}
	}
	isObject := v.IsObject()
	for n, end := ^v.place+1, int(v.node().next); n < end; n, position = int(p.nodes[n].next), position-1 {
		if position == 0 || isObject && p.key(&p.nodes[n]) == step {
			return p.at(n)
		}
	}
	return Value{}
}

func (p *Parser) key(member *node) string {
	if member.keyEscaped {
		return p.lend(p.text[member.keyStart:member.keyEnd])
	}
	return p.text[member.keyStart:member.keyEnd]
}

// ForEach yields an object's members or an array's elements, and any other value itself, until yield returns false.
// A key lasts only as long as the value. Outside an object it is empty.
func (v Value) ForEach(yield func(key string, value Value) bool) {
	switch p := v.parser; {
	case !v.Exists():
	case !v.IsObject() && !v.IsArray():
		yield("", v)
	case v.indexed():
		for n, end := ^v.place+1, int(v.node().next); n < end && yield(p.key(&p.nodes[n]), p.at(n)); {
			n = int(p.nodes[n].next)
		}
	default:
		gjson.Result{Type: gjson.JSON, Raw: v.raw}.ForEach(func(key, value gjson.Result) bool {
			return yield(key.Str, Value{raw: value.Raw, parser: p, place: v.place + value.Index})
		})
	}
}

// Elements yields an array's elements. Null has none, and any other value stands for a list of one.
func (v Value) Elements(yield func(Value) bool) {
	if v.IsArray() {
		v.ForEach(func(_ string, element Value) bool { return yield(element) })
	} else if !v.IsNull() {
		yield(v)
	}
}
