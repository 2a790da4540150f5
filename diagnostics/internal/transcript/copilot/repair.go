package copilot

import (
	"encoding/json"
	"fmt"
	"iter"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

var repair = transcript.Repair{
	Folders: func(path, _ string) []string {
		if filepath.Base(path) != fileName {
			return nil
		}
		return []string{filepath.Dir(path)}
	},
	LeftOut: []string{"inuse.*", ".*.lock", fileName + ".backup-*"},
	Naming:  []string{"workspace.yaml"},
	Cures: map[transcript.Refusal]transcript.Replacer{
		transcript.Unanswered: nil,
		transcript.Media: func(key string, block jsonview.Value) (string, bool) {
			return "", key == "binaryResultsForLlm" || key == "attachments" && block.Get("mimeType").Exists()
		},
	},
	Survey: answerCalls,
}

// maxUnanswered bounds the calls with no result that are held in memory.
const maxUnanswered = 100_000

// answerCalls gives each call that has no result the one that current versions make up for an interrupted call. It
// follows the last record that speaks of the call.
func answerCalls(records iter.Seq[jsonview.Value], refused transcript.Refusal) (transcript.Mender, error) {
	if refused != transcript.Unanswered {
		return nil, nil
	}
	lastRecord := map[string]string{}
	for record := range records {
		for _, call := range callsIn(record) {
			lastRecord[call] = record.Get("id").Str()
		}
		if record.Get("type").PeekStr() == "tool.execution_complete" {
			delete(lastRecord, record.Get("data.toolCallId").Str())
		}
		if len(lastRecord) > maxUnanswered {
			return nil, fmt.Errorf("it has over %d calls with no result", maxUnanswered)
		}
	}
	return func(record jsonview.Value, edit *transcript.Mending) {
		for _, call := range callsIn(record) {
			if id, open := lastRecord[call]; open && id == record.Get("id").PeekStr() {
				edit.Results = append(edit.Results, interrupted(call, record))
			}
		}
	}, nil
}

// callsIn returns the ids of the calls that a record asks for or starts.
func callsIn(record jsonview.Value) (calls []string) {
	switch record.Get("type").PeekStr() {
	case "tool.execution_start":
		calls = append(calls, record.Get("data.toolCallId").Str())
	case "assistant.message":
		for request := range record.Get("data.toolRequests").Elements {
			calls = append(calls, request.Get("toolCallId").Str())
		}
	}
	return calls
}

func interrupted(call string, after jsonview.Value) string {
	type object = map[string]any
	const message = "The call was interrupted before a result was recorded. It may have run fully, partly or not at all."
	data := object{"toolCallId": call, "success": false, "error": object{"code": "interrupted", "message": message}}
	result := object{
		"type": "tool.execution_complete", "data": data, "id": uuid.NewString(),
		"timestamp": after.Get("timestamp").Str(), "parentId": after.Get("id").Str(),
	}
	if agent := after.Get("agentId").Str(); agent != "" {
		result["agentId"] = agent
	}
	if parent := after.Get("data.parentToolCallId").Str(); parent != "" {
		data["parentToolCallId"] = parent
	}
	text, _ := json.Marshal(result) // it holds only strings
	return string(text)
}
