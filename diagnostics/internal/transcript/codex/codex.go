// Package codex reads the sessions of OpenAI Codex CLI: one append-only rollout-TIME-ID.jsonl for each thread,
// sub-agents included, which Codex may later archive or compress.
//
// A record is {timestamp, type, payload}. Those of type response_item are what the model saw and said, and those of
// type event_msg are what the screen showed, so most things are there twice. Prompts are taken from the events, since
// the role "user" also carries context that nobody typed; answers and calls are taken from the items, which every
// version keeps. Three generations differ:
//
//   - The oldest has a header line and then bare items, with no times, events or tokens.
//   - The next has the envelope but no task_started or task_complete, so an answer in words ends the turn.
//   - The current one marks turns. It records neither a resume nor an exit: a turn that starts inside another is the
//     only sign of one. Approvals and retries are not recorded either.
package codex

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// The folders that hold rollouts.
const (
	liveFolder     = "sessions"
	archivedFolder = "archived_sessions"
)

// Format describes Codex CLI.
var Format = transcript.Format{
	Agent:     "codex",
	Folder:    ".codex",
	Relocated: func(_ string, getenv func(string) string) []string { return []string{getenv("CODEX_HOME")} },
	Transcripts: []string{
		liveFolder + "/**/rollout-*.jsonl", liveFolder + "/**/rollout-*.jsonl.zst",
		archivedFolder + "/**/rollout-*.jsonl", archivedFolder + "/**/rollout-*.jsonl.zst",
	},
	Logs:          []string{"log/**", "logs_*.sqlite*"},
	Recognise:     recognise,
	Identify:      identify,
	NewReader:     func(path string) transcript.Reader { return &reader{path: path} },
	Writer:        writer,
	Unlocked:      unlocked,
	ResumeCommand: "codex resume",
}

func recognise(record jsonview.Value) bool {
	switch record.Get("type").Str() {
	case "session_meta", "response_item", "event_msg", "turn_context":
		return record.Get("payload").IsObject()
	case "":
		return record.Get("record_type").Str() == "state" || bareHeader(record)
	}
	return false
}

func bareHeader(record jsonview.Value) bool {
	return uuid.MatchString(record.Get("id").Str()) && record.Get("timestamp").Exists() && record.Get("instructions").Exists()
}

const uuidPattern = `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`

var (
	uuid        = lazy.MustCompile(`^` + uuidPattern + `$`)
	rolloutName = lazy.MustCompile(`^rollout-.*?(` + uuidPattern + `)`)
)

func identify(path string) (id, parent string) {
	if match := rolloutName.FindStringSubmatch(filepath.Base(path)); match != nil {
		return match[1], ""
	}
	return "", ""
}

// homeOf returns the Codex folder that a rollout lies in, or "" for a copy that lies elsewhere.
func homeOf(path string) string {
	for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if name := filepath.Base(folder); name == liveFolder || name == archivedFolder {
			return filepath.Dir(folder)
		}
	}
	return ""
}

// hasRollout reports whether the thread with that id has a file beside the one at path, or in the same Codex folder.
func hasRollout(path, id string) bool {
	if id == "" {
		return false
	}
	name := "rollout-*" + transcript.SafeID(id) + "*.jsonl*"
	holds := func(folder, pattern string) bool {
		found, _ := fs.Glob(os.DirFS(folder), pattern) // the pattern is well formed
		return len(found) > 0
	}
	home := homeOf(path)
	return holds(filepath.Dir(path), name) ||
		home != "" && (holds(home, archivedFolder+"/"+name) || holds(home, liveFolder+"/*/*/*/"+name))
}
