package logs

import (
	"bytes"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/template"
)

const (
	// maxFieldBytes is how much of a field's value is read.
	maxFieldBytes = 200
	// fieldPart keeps a field's slot apart from that of the same word in a message. It adds nothing to the name.
	fieldPart = " "
)

// tellingKeys are the last words of the keys whose value says which thing failed, or why. Any other field is as likely
// to hold an id or a person.
var tellingKeys = func() map[string]bool {
	keys := map[string]bool{}
	for key := range strings.FieldsSeq(`reason cause detail details errno code errcode errorcode sqlstate status result kind
		type class unit service component module logger app program job jobname task taskname worker queue topic
		consumer controller handler step stage operation op action command host server upstream backend target
		route path url uri endpoint database db table bucket provider feature`) {
		keys[key] = true
	}
	return keys
}()

// appendFields appends the telling fields of a JSON or logfmt record, at any depth, that its message does not repeat.
func (v *values) appendFields(words []finding.Word, t *template.Template, rec *record.Record) []finding.Word {
	text := rec.Text[:min(len(rec.Text), keptBytes)]
	if !rec.Headed || bytes.HasSuffix(rec.Text, rec.Message) {
		return words
	}
	for at, found := 0, 0; at < len(text) && found < template.MaxNames; {
		var key, value []byte
		key, value, at = nextField(text, at)
		if !isTelling(key) || len(value) == 0 || len(value) > 2 && bytes.Contains(rec.Message, value) {
			continue
		}
		name := template.Name{After: key, Part: fieldPart, Text: value[:min(len(value), maxFieldBytes)]}
		if word := v.word(t, name, text, fieldWithoutIDs); word != nil {
			words = append(words, *word)
			found++
		}
	}
	return words
}

// nextField returns the next key with a plain value, as in `key=value` or `"key": "value"`, and where to go on.
func nextField(text []byte, at int) (key, value []byte, next int) {
	key, at = token(text, at)
	if at == len(text) || text[at] != '=' && text[at] != ':' {
		return nil, nil, at + 1
	}
	sign := text[at]
	at++
	for sign == ':' && at < len(text) && text[at] == ' ' {
		at++
	}
	value, at = token(text, at)
	return key, value, at
}

// token returns a quoted string without its quotes, or a bare word, and its end.
func token(text []byte, start int) ([]byte, int) {
	end := start
	if start < len(text) && text[start] == '"' {
		for end++; end < len(text) && text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		return text[start+1 : min(end, len(text))], min(end+1, len(text))
	}
	inValue := start > 0 && text[start-1] == '='
	for end < len(text) && !endsToken[text[end]] || end < len(text) && inValue && text[end] == ':' {
		end++
	}
	return text[start:end], end
}

var endsToken = [256]bool{' ': true, '\t': true, '=': true, ':': true, ',': true, '"': true, '{': true, '}': true, '[': true, ']': true}

// isTelling goes by a key's last word, or by the one before "name".
func isTelling(key []byte) bool {
	for _, suffix := range [...]string{"_name", ".name", "Name"} {
		key = bytes.TrimSuffix(key, []byte(suffix))
	}
	start := len(key)
	for start > 0 && 'a' <= key[start-1] && key[start-1] <= 'z' {
		start--
	}
	if start > 0 && 'A' <= key[start-1] && key[start-1] <= 'Z' {
		start--
	}
	var buffer [16]byte
	word := buffer[:copy(buffer[:], key[start:])]
	if len(word) == 0 {
		return false
	}
	word[0] |= 0x20
	return tellingKeys[string(word)]
}

// fieldWithoutIDs is like [template.WithoutIDs] for a value that may be a sentence, or a URL with a query.
func fieldWithoutIDs(dst, value []byte) []byte {
	value, _, _ = bytes.Cut(value, []byte("?"))
	switch string(value) {
	case "null", "true", "false", "nil", "<nil>":
		return dst
	}
	if len(value) > len("65535") && !bytes.ContainsFunc(value, func(r rune) bool { return r < '0' || r > '9' }) {
		return dst
	}
	return template.WithoutIDs(dst, value)
}
