package redact

import (
	"fmt"
	"reflect"
	"strings"
)

// Text is text that has been through a [Redactor], or that is a constant of the program. It holds no known secret,
// and no control or bidirectional character but newline and tab. The zero Text is empty.
//
// Text marshals as a string but cannot unmarshal itself: see [Redactor.Unmarshal].
type Text struct{ s string }

// constant is unexported so that other packages can pass only untyped string constants for it.
type constant string

// Const returns a string constant as Text.
func Const(s constant) Text { return Text{string(s)} }

// Sprintf formats Texts, numbers, durations and booleans. Any other argument, a plain string above all, has not been
// through the door and prints as "[withheld]".
func Sprintf(format constant, args ...any) Text {
	safe := make([]any, len(args))
	for i, arg := range args {
		safe[i] = "[withheld]"
		if text, ok := arg.(Text); ok {
			safe[i] = text.s
		} else if v := reflect.ValueOf(arg); v.IsValid() && (v.CanInt() || v.CanUint() || v.CanFloat() || v.Kind() == reflect.Bool) {
			safe[i] = arg
		}
	}
	return Text{fmt.Sprintf(string(format), safe...)}
}

// Join joins the parts that are not empty.
func Join(parts []Text, separator constant) Text {
	kept := make([]string, 0, len(parts))
	for _, part := range parts {
		if part.s != "" {
			kept = append(kept, part.s)
		}
	}
	return Text{strings.Join(kept, string(separator))}
}

// String returns the text.
func (t Text) String() string { return t.s }

// IsZero reports whether the text is empty.
func (t Text) IsZero() bool { return t.s == "" }

// MarshalText implements encoding.TextMarshaler.
func (t Text) MarshalText() ([]byte, error) { return []byte(t.s), nil }

const ellipsis = "…"

// Clip cuts the text to at most limit bytes, never within a character or a mask, and marks a cut with an ellipsis.
func (t Text) Clip(limit int) Text {
	if len(t.s) <= limit {
		return t
	}
	if limit < len(ellipsis) {
		return Text{}
	}
	return Text{t.s[:maskStart(t.s, runeStart(t.s, limit-len(ellipsis)))] + ellipsis}
}

// OneLine returns the text with each run of white space as one space.
func (t Text) OneLine() Text { return Text{strings.Join(strings.Fields(t.s), " ")} }

// Fields returns the text's words.
func (t Text) Fields() (words []Text) {
	for word := range strings.FieldsSeq(t.s) {
		words = append(words, Text{word})
	}
	return words
}

// Lines returns the lines from and to, counted from 1, without the last line end.
func (t Text) Lines(from, to int) Text {
	start, end, number := 0, 0, 0
	for line := range strings.Lines(t.s) {
		number++
		if number > to {
			break
		}
		end += len(line)
		if number < from {
			start = end
		}
	}
	return Text{strings.TrimSuffix(t.s[start:end], "\n")}
}
