// Package codex reads the sessions of OpenAI Codex CLI: one append-only rollout-TIME-ID.jsonl for each thread,
// sub-agents included, which Codex may later archive or compress.
//
// Reverting a thread starts rollout-TIME-ID_PART.jsonl. Nothing is copied: its header's history_base names the earlier
// file, and how much of that still counts. A fork may begin in the same way.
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
	"strings"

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
	Logs: []string{"log/**", "logs_*.sqlite*"},
	Beside: []string{
		"history.jsonl", "{session_index,transcription-history}.jsonl", "thread-writer-locks",
		"{state,goals,memories,queue,thread_history,turn_metadata,agent_message_board}_*.sqlite",
	},
	SessionDepth:  4,
	Recognise:     recognise,
	Identify:      identify,
	Part:          part,
	Base:          base,
	NewReader:     func(path string) transcript.Reader { return &reader{path: path} },
	Locks:         transcript.Locks{Writer: writer, Unlocked: unlocked, Folder: lockFolder, Sessions: lockedSessions},
	KeptOpen:      []string{"rollout-*.jsonl"},
	Hooks:         hooks,
	ResumeCommand: "codex resume",
	Repair:        &repair,
	TimePrefix:    len("01234567-89ab"),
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
	rolloutName = lazy.MustCompile(`^rollout-.*?(` + uuidPattern + `)(?:_(` + uuidPattern + `))?`)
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

func part(path string) string {
	name := filepath.Base(path)
	if !strings.Contains(name, "_") {
		return ""
	}
	if match := rolloutName.FindStringSubmatch(name); match != nil {
		return match[2]
	}
	return ""
}

func base(path string, header jsonview.Value) (string, int64) {
	history := header.Get("payload.history_base")
	return findRollout(path, history.Get("thread_id").Str()), history.Get("end_byte_offset").Int()
}

// findRollout returns the file of the thread or part with that id, beside the one at path or in the same Codex folder.
// It returns "" if there is none.
func findRollout(path, id string) string {
	if id == "" {
		return ""
	}
	name := "rollout-*" + transcript.SafeID(id) + ".jsonl*"
	places := [][2]string{{filepath.Dir(path), name}}
	if home := homeOf(path); home != "" {
		places = append(places, [2]string{home, archivedFolder + "/" + name}, [2]string{home, liveFolder + "/*/*/*/" + name})
	}
	for _, place := range places {
		found, _ := fs.Glob(os.DirFS(place[0]), place[1]) // the pattern is well formed
		if len(found) > 0 {
			return filepath.Join(place[0], found[0])
		}
	}
	return ""
}
