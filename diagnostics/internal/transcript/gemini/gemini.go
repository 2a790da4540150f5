// Package gemini reads the sessions of Gemini CLI, which lie in .gemini/tmp/PROJECT/chats. A sub-agent's file is one
// folder deeper, under its parent's id.
//
// A current file is a header line, then messages and edits. A message is written again, whole, each time that it
// gains a call or a result. The edits ($patch, $rewindTo, $set.messages) shape what the model sees next, and can erase
// work that did happen, so they are not replayed. Older versions rewrite one JSON document that holds the same
// messages, and record a call only once it has ended.
//
// Nothing marks a turn's end, a retry, a wait for approval or a live process. A reply with text ends the turn, until
// its rewrite with calls opens it again. A file with only a header, which a resume can leave beside the real one,
// yields nothing but Meta.
package gemini

import (
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// Format describes Gemini CLI.
var Format = transcript.Format{
	Agent:         "gemini",
	Folder:        ".gemini",
	Relocated:     relocated,
	Transcripts:   []string{"tmp/*/chats/**/*.json", "tmp/*/chats/**/*.jsonl"},
	Logs:          []string{"tmp/*/logs.json", "tmp/*/logs/**"},
	Beside:        []string{"tmp/*/checkpoint-*.json"},
	SessionDepth:  3,
	Recognise:     recognise,
	Document:      &transcript.Document{Recognise: isDocument, Records: records},
	Identify:      identify,
	NewReader:     func(path string) transcript.Reader { return &reader{path: path} },
	Hooks:         hooks,
	ResumeCommand: "gemini --resume",
	Repair:        &repair,
}

func relocated(home string, getenv func(string) string) []string {
	places := []string{filepath.Join(home, ".cache", ".gemini")} // under the macOS sandbox
	if other := getenv("GEMINI_CLI_HOME"); other != "" {
		places = append(places, filepath.Join(other, ".gemini"))
	}
	return places
}

func recognise(record jsonview.Value) bool {
	return record.Get("projectHash").IsString() && record.Get("sessionId").IsString() ||
		record.Get("type").Str() == "gemini" && record.Get("id").IsString()
}

// identify knows only a sub-agent's ids: a main session's file name holds just the start of its own.
func identify(path string) (id, parent string) {
	folder := filepath.Dir(path)
	if filepath.Base(filepath.Dir(folder)) != "chats" || strings.HasPrefix(filepath.Base(path), "session-") {
		return "", ""
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), filepath.Base(folder)
}

func isDocument(start jsonview.Value) bool {
	if first, rest, _ := strings.Cut(start.Raw(), "\n"); strings.TrimSpace(rest) != "" && jsonview.Valid(first) {
		return false
	}
	messages := start.Get("messages")
	return start.IsObject() && messages.IsArray() && (recognise(start) || messages.Query(`#(type=="gemini")`).Exists())
}

// records yields the document without its messages, as a header, and then each message.
func records(document jsonview.Value, yield func(record string, offset int)) {
	var header []string
	var messages jsonview.Value
	document.ForEach(func(key string, value jsonview.Value) bool {
		if key == "messages" {
			messages = value
		} else {
			header = append(header, string(gjson.AppendJSONString(nil, key))+":"+value.Raw())
		}
		return true
	})
	yield("{"+strings.Join(header, ",")+"}", 0)
	messages.ForEach(func(_ string, message jsonview.Value) bool {
		if message.IsObject() {
			yield(message.Raw(), message.Offset())
		}
		return true
	})
}
