package redact

import (
	"sort"
	"strings"
	"unicode/utf8"
)

// view is a text with some of its escapes decoded. Rules match the view, and masks go into the original.
type view struct {
	text   string
	shifts []shift
}

// shift says that from the offset at, the original is by bytes further on.
type shift struct{ at, by int }

// decoder reads the escape at i and returns its end. It returns 0 for the character if the escape is to stay.
type decoder func(s string, i int) (c rune, end int)

// decodeJSON decodes \uXXXX and \/ at any depth of nesting. Rules read \n, \" and \\ in place, since a Windows path
// or a password can hold those as they are.
func decodeJSON(s string) (view, bool) {
	return decode(s, nextJSONEscape, func(s string, i int) (rune, int) {
		i = skipBackslashes(s, i)
		if at(s, i) == '/' {
			return '/', i + 1
		}
		if c, ok := hexAt(s, i+1, 4); ok && s[i] == 'u' {
			return c, i + 5
		}
		return 0, i
	})
}

// decodePercent decodes the escapes of a URL.
func decodePercent(s string) (view, bool) {
	return decode(s, nextPercent, func(s string, i int) (rune, int) {
		if c, ok := hexAt(s, i+1, 2); ok && c < utf8.RuneSelf {
			return c, i + 3
		}
		return 0, i + 1
	})
}

func nextPercent(s string, from int) int { return indexFrom(s, "%", from) }

// decode reads the escapes that next finds.
func decode(s string, next func(s string, from int) int, read decoder) (view, bool) {
	var out strings.Builder
	var shifts []shift
	done := 0
	for i := next(s, 0); i >= 0; {
		c, end := read(s, i)
		if c != 0 {
			if done == 0 {
				out.Grow(len(s))
			}
			out.WriteString(s[done:i])
			out.WriteRune(c)
			done = end
			shifts = append(shifts, shift{out.Len(), done - out.Len()})
		}
		i = next(s, end)
	}
	if done == 0 {
		return view{}, false
	}
	out.WriteString(s[done:])
	return view{out.String(), shifts}, true
}

// locate moves spans of the view to the original.
func (v view) locate(found []span) []span {
	for i, sp := range found {
		found[i].start, found[i].end = v.original(sp.start), v.original(sp.end)
	}
	return found
}

func (v view) original(i int) int {
	if n := sort.Search(len(v.shifts), func(j int) bool { return v.shifts[j].at > i }); n > 0 {
		return i + v.shifts[n-1].by
	}
	return i
}
