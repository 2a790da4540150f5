package render

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"iter"
)

// JSON writes a value as indented JSON.
func JSON(w io.Writer, value any) error { return newEncoder(w, "").Encode(value) }

func newEncoder(w io.Writer, prefix string) *json.Encoder {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent(prefix, "  ")
	return enc
}

// Array supplies the elements of the array under one top-level key of an object.
type Array struct {
	Key      string
	Elements iter.Seq2[any, error]
}

// StreamJSON writes the same bytes as [JSON] would if the object held the arrays, but encodes one element at a time.
// The object must have an empty array under each key, and the arrays must be given in the order of their keys.
func StreamJSON(w io.Writer, object any, arrays ...Array) error {
	var frame, one bytes.Buffer
	if err := JSON(&frame, object); err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10) // it keeps its first error, for Flush to return
	enc := newEncoder(&one, "    ")
	for _, array := range arrays {
		_, rest, _ := bytes.Cut(frame.Bytes(), []byte("\n  \""+array.Key+"\": ["))
		_, _ = out.Write(frame.Next(frame.Len() - len(rest)))
		separator, closing := "\n    ", ""
		for element, err := range array.Elements {
			if err != nil {
				return err
			}
			one.Reset()
			if err := enc.Encode(element); err != nil {
				return err
			}
			_, _ = out.WriteString(separator)
			if _, err := out.Write(bytes.TrimSuffix(one.Bytes(), []byte("\n"))); err != nil {
				return err
			}
			separator, closing = ",\n    ", "\n  "
		}
		_, _ = out.WriteString(closing)
	}
	_, _ = out.Write(frame.Bytes())
	return out.Flush()
}
