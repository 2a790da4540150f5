package codex

import (
	"iter"
	"path/filepath"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// A sub-agent is a thread of its own, which the copy goes on naming by its id, so its rollout is not copied.
var repair = transcript.Repair{
	Harmless: []transcript.Damage{transcript.Broken},
	Path:     copyPath,
	Cures: map[transcript.Refusal]transcript.Replacer{
		transcript.Media: func(_ string, block jsonview.Value) (string, bool) {
			kind := block.Get("type").PeekStr()
			return `{"type":"input_text","text":"` + transcript.LeftOutText + `"}`, kind == "input_image" || kind == "input_file"
		},
		transcript.Reasoning: func(key string, block jsonview.Value) (string, bool) {
			if key != "payload" {
				return "", key == "replacement_history" && block.Get("type").PeekStr() == "reasoning"
			}
			return inert, block.Get("type").PeekStr() == "reasoning"
		},
	},
	Survey: func(iter.Seq[jsonview.Value], transcript.Refusal) (transcript.Mender, error) { return joinParts, nil },
}

// inert is an item that Codex loads and never sends. It keeps the ordinals in a row, as leaving a record out would not.
const inert = `{"type":"other"}`

// joinParts blanks the header of each later part of a thread. The copy holds all the parts, and Codex reads back only
// as far as the last header.
func joinParts(record jsonview.Value, edit *transcript.Mending) {
	if record.Get("payload.history_base").IsObject() {
		edit.Replace(record.Get("type"), `"response_item"`)
		edit.Replace(record.Get("payload"), inert)
	}
}

var rolloutDay = lazy.MustCompile(`^rollout-(\d{4})-(\d\d)-(\d\d)`)

// copyPath names a plain rollout of one part, among those that are not archived.
func copyPath(path, id, newID string) string {
	start, _, _ := strings.Cut(filepath.Base(path), id)
	folder := filepath.Dir(path)
	if day := rolloutDay.FindStringSubmatch(start); day != nil {
		folder = filepath.Join(homeOf(path), liveFolder, day[1], day[2], day[3])
	}
	return filepath.Join(folder, start+newID+".jsonl")
}
