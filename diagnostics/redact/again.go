package redact

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Again masks the secrets that today's rules find in text which older ones redacted. It leaves homes, users and addresses,
// which those masked too, and what the user's own patterns match, so it is safe on ids, times and paths.
func (r *Redactor) Again(s string) string { return r.again(s, new(Lines)) }

// again is [Redactor.Again] for a text that follows those which lines has seen.
func (r *Redactor) again(s string, lines *Lines) string {
	var out strings.Builder
	for line := range strings.Lines(s) {
		text, ended := strings.CutSuffix(line, "\n")
		if masked := lines.Mask([]byte(text), false); masked != nil {
			text = string(masked)
		}
		if strings.HasSuffix(text, maskKey) {
			lines.Key = keyPatience + 1 // The key's short last line may follow, and its BEGIN line may not have been kept.
		}
		out.WriteString(text)
		if ended {
			out.WriteByte('\n')
		}
	}
	s = out.String()
	return apply(s, slices.DeleteFunc(r.find(s), func(sp span) bool {
		return sp.mask == maskHome || sp.mask == maskUser || sp.mask == maskEmail || sp.mask == maskCustom
	}))
}

// AgainInJSON applies [Redactor.Again] to each string value of a document for which touch returns true. That is given the
// names and indexes that lead to the value. The strings of a list are read as the lines of one text. It returns nil if
// nothing changes.
func (r *Redactor) AgainInJSON(data []byte, touch func(path []string) bool) ([]byte, error) {
	var out []byte
	var lines Lines
	done := 0
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true))
	for {
		parent, items := dec.StackIndex(dec.StackDepth())
		if dec.PeekKind() != '"' || parent == '{' && items%2 == 0 {
			lines = Lines{}
			if _, err := dec.ReadToken(); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, fmt.Errorf("redact stored JSON: %w", err)
			}
			continue
		}
		raw, err := dec.ReadValue()
		if err != nil {
			return nil, fmt.Errorf("redact stored JSON: %w", err)
		}
		old, _ := jsontext.AppendUnquote(nil, raw) // The decoder has checked it.
		masked := r.again(string(old), &lines)
		if masked == string(old) || !touch(slices.Collect(dec.StackPointer().Tokens())) {
			continue
		}
		end := int(dec.InputOffset())
		out, _ = jsontext.AppendQuote(append(out, data[done:end-len(raw)]...), masked) // It mends invalid UTF-8, and says so.
		done = end
	}
	if out == nil {
		return nil, nil
	}
	return append(out, data[done:]...), nil
}
