package redact

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Unmarshal decodes what encoding/json wrote, and passes every [Text] in it through the redactor again. A pattern
// that was added after the text was stored therefore applies to it too. A diff goes through [Redactor.Diff].
//
// It does not use encoding/json, which would need an UnmarshalJSON method on Text. Such a method has no redactor, so
// anyone could make a Text of raw input with it.
func (r *Redactor) Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v, r.decoding) }

// newDecoding returns the options of Unmarshal. They are made once, since they hold a cache of the types that they meet.
func (r *Redactor) newDecoding() json.Options {
	restore := json.UnmarshalFromFunc(func(dec *jsontext.Decoder, text *Text) error {
		var s string
		if err := json.UnmarshalDecode(dec, &s); err != nil {
			return err
		}
		if strings.HasPrefix(s, "diff --git ") {
			*text = r.Diff(s)
		} else {
			*text = r.Text(s)
		}
		return nil
	})
	return json.JoinOptions(jsonv1.FormatDurationAsNano(true), json.WithUnmarshalers(restore))
}
