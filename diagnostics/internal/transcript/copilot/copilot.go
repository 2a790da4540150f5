// Package copilot reads the sessions of GitHub Copilot CLI: one folder each, whose name is the id, holding an
// append-only events.jsonl and a lock file for each process that has it open.
package copilot

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const fileName = "events.jsonl"

var settings = map[transcript.Part]redact.Text{
	transcript.Hook:  redact.Const(".github/hooks or ~/.copilot/hooks"),
	transcript.Skill: redact.Const(".github/skills or ~/.copilot/skills"),
}

// Format describes Copilot CLI.
var Format = transcript.Format{
	Agent:  "copilot",
	Folder: ".copilot",
	Relocated: func(home string, getenv func(string) string) []string {
		// PolyPilot's App Store build keeps its own Copilot folder inside its container.
		return []string{getenv("COPILOT_HOME"), filepath.Join(home, "Library/Containers/com.microsoft.PolyPilot/Data/.copilot")}
	},
	Transcripts:       []string{"session-state/*/" + fileName, "session-state/*.jsonl"},
	Logs:              []string{"logs/**"},
	Beside:            []string{"session-store.db", "data.db", "{open,sidebar}-sessions-state*", "session-state/.*", "session-state/*/session.db"},
	SessionDepth:      2,
	Recognise:         recognise,
	Identify:          identify,
	NewReader:         func(path string) transcript.Reader { return &reader{path: path} },
	Locks:             transcript.Locks{Writer: writer, Beside: true},
	MarksApprovals:    true,
	RefusesSeparators: true,
	FatalSize:         450e6, // some versions fail at 512 MiB
	Hooks:             hooks,
	Settings:          settings,
	ResumeCommand:     "copilot --resume",
	Repair:            &repair,
}

// Path returns where a session's transcript lies in a Copilot folder.
func Path(folder, id string) string {
	return filepath.Join(folder, "session-state", transcript.SafeID(id), fileName)
}

func recognise(record jsonview.Value) bool {
	switch record.Get("type").Str() {
	case "session.start", "session.resume", "user.message", "assistant.message", "tool.execution_start", "tool.execution_complete":
		return record.Get("data").IsObject()
	}
	return false
}

// identify takes the folder's name, because copied history opens with the id of the session that it came from.
func identify(path string) (id, parent string) {
	folder := filepath.Dir(path)
	if filepath.Base(path) == fileName && filepath.Base(filepath.Dir(folder)) == "session-state" {
		return filepath.Base(folder), ""
	}
	return "", ""
}

// writer reads the inuse.PID.lock files. Older versions leave stale ones beside a live one, so any live one wins.
func writer(path, _ string) transcript.Writer {
	var found transcript.Writer
	if filepath.Base(path) != fileName {
		return found
	}
	entries, _ := os.ReadDir(filepath.Dir(path)) // if it cannot be listed, the process is unknown
	for _, entry := range entries {
		number, isLock := strings.CutSuffix(strings.TrimPrefix(entry.Name(), "inuse."), ".lock")
		pid, err := strconv.Atoi(number)
		if !isLock || err != nil {
			continue
		}
		life := probe.Process(pid, "copilot", "polypilot")
		found = transcript.Writer{Life: life, Path: filepath.Join(filepath.Dir(path), entry.Name()), PID: pid}
		if life != probe.Gone {
			break
		}
	}
	return found
}
