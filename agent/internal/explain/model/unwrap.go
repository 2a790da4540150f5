package model

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/prompts"
)

// maxLandmarks bounds the search of one reply, in which each opening brace may cost a pass over the rest.
const maxLandmarks = 100

var (
	opensThought = lazy.MustCompile(`^\s*(<(think|thinking|thought)>|\[THINK\])`)
	// landmark matches the start of an object, or the end of a thought. A chat template may have opened the thought.
	landmark = lazy.MustCompile(`\{\s*"|</(think|thinking|thought)>|\[/THINK\]`)
)

// unwrap returns the model's own JSON object, without the thoughts, prose and code fence around it. Unless there is
// exactly one it returns the reply, which will then fail its check. copied is true if all that the reply offers as an
// answer is quoted from the evidence.
func unwrap(reply string, prompt prompts.Prompt) (answer string, copied bool) {
	evidence, properties := letters(prompt.User.String()), gjson.GetBytes(prompt.Schema, "properties").Map()
	offered := slices.DeleteFunc(objectsIn(reply), func(object string) bool {
		return !slices.ContainsFunc(gjson.Get(object, "@keys").Array(), func(key gjson.Result) bool { return properties[key.Str].Exists() })
	})
	if len(offered) == 0 {
		return reply, false
	}
	if json.Valid([]byte(reply)) {
		return reply, strings.Contains(evidence, letters(reply))
	}
	own := slices.Compact(slices.DeleteFunc(offered, func(text string) bool {
		object := gjson.Parse(text)
		return keysStandIn(object, prompt.User.String()) && saysNothingNew(object, evidence)
	}))
	if len(own) != 1 {
		return reply, len(own) == 0
	}
	return own[0], false
}

// objectsIn returns the outermost JSON objects that follow the reply's thoughts.
func objectsIn(reply string) (objects []string) {
	thinking := opensThought.MatchString(reply)
	for range maxLandmarks {
		at := landmark.FindStringIndex(reply)
		var object json.RawMessage
		switch {
		case at == nil && thinking:
			return nil
		case at == nil:
			return objects
		case reply[at[0]] != '{':
			objects, thinking = nil, false
		case json.NewDecoder(strings.NewReader(reply[at[0]:])).Decode(&object) == nil:
			objects, at[1] = append(objects, string(object)), at[0]+len(object)
		}
		reply = reply[at[1]:]
	}
	return nil
}

// keysStandIn reports whether a text holds each of an object's keys, closed by a quotation mark. An answer of the model's
// own may be empty, or made only of the evidence's words.
func keysStandIn(object gjson.Result, text string) bool {
	for key := range object.ForEach {
		if !slices.ContainsFunc([]string{`"`, `\"`, `'`}, func(mark string) bool { return strings.Contains(text, key.Str+mark) }) {
			return false
		}
	}
	return true
}

// saysNothingNew reports whether every string in a value stands in the evidence. A model that quotes an object from a
// log may well indent, escape or order it anew.
func saysNothingNew(value gjson.Result, evidence string) bool {
	if value.Type == gjson.String {
		return strings.Contains(evidence, letters(value.Str)) || strings.Contains(evidence, letters(value.Raw))
	}
	if value.Type == gjson.JSON {
		for _, inner := range value.ForEach {
			if !saysNothingNew(inner, evidence) {
				return false
			}
		}
	}
	return true
}

// letters keeps only letters, digits and braces.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '{' || r == '}' {
			return r
		}
		return -1
	}, text)
}
