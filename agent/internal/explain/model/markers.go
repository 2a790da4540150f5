package model

import (
	"encoding/json"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// A local server reads a chat template's markers in a message as the real ones, so a log line could end the user's turn
// and open the system's. A space after a marker's first character makes it plain text.

// chatMarker matches the markers of the common model families. All start with one ASCII character.
var chatMarker = lazy.MustCompile(`<[|｜][^\s<>]{1,48}>|<\w{1,32}\|>|<</?SYS>>|\]~!?b[\]\[]|\[e~\[` +
	`|</?(s|bos|eos|sop|(start|end)_of_\w+|think|tool_call|tool_response|extra_id_\d+|SPECIAL_\d+|seed:\w+)>` +
	`|\[/?(INST|SYSTEM_PROMPT|THINK|AVAILABLE_TOOLS|TOOL_[A-Z]+|gMASK)\]`)

var jsonString = lazy.MustCompile(`"(?:[^"\\]|\\.)*"`)

func escapeMarkers(text redact.Text) redact.Text { return text.Spaced(chatMarker) }

// restoreMarkers undoes, in the strings of an answer, what [escapeMarkers] did to the original. So a quote stands in its
// evidence again, and an edit matches its file.
func restoreMarkers(answer string, original redact.Text) string {
	var pairs []string
	for _, marker := range chatMarker.FindAllString(original.String(), -1) {
		pairs = append(pairs, marker[:1]+" "+marker[1:], marker)
	}
	if len(pairs) == 0 {
		return answer
	}
	restorer := strings.NewReplacer(pairs...)
	return jsonString.ReplaceAllStringFunc(answer, func(literal string) string {
		var text string
		if json.Unmarshal([]byte(literal), &text) != nil {
			return literal
		}
		restored, _ := json.Marshal(restorer.Replace(text)) // a string always marshals
		return string(restored)
	})
}
