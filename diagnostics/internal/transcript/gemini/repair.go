package gemini

import (
	"path/filepath"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// idInName is how much of a session's id ends its file's name.
const idInName = 8

var repair = transcript.Repair{
	Harmless: []transcript.Damage{transcript.Broken},
	Path: func(path, _, newID string) string {
		name := filepath.Base(path)
		return filepath.Join(filepath.Dir(path), name[:strings.LastIndexByte(name, '-')+1]+newID[:idInName]+".jsonl")
	},
	Folders: func(path, id string) []string {
		return []string{filepath.Join(filepath.Dir(path), id), filepath.Join(projectFolder(path), id)}
	},
	Cures: map[transcript.Refusal]transcript.Replacer{
		transcript.Media: func(key string, part jsonview.Value) (string, bool) {
			media := part.Get("inlineData").IsObject() || part.Get("fileData").IsObject()
			if key == "parts" { // those of a function's response, which cannot be text
				return "", media
			}
			return `{"text":"` + transcript.LeftOutText + `"}`, media
		},
	},
}
