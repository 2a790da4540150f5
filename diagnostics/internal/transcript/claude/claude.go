// Package claude reads the sessions of Claude Code, from version 1.0 on.
//
// A session is the append-only file projects/FOLDER/ID.jsonl, which a resume continues with no record of its own.
// Conversation records name a parent and so form a tree; the rest is bookkeeping. An answer takes one line for each
// of its blocks, and every line repeats its usage. Sub-agents write ID/subagents/agent-AGENT.jsonl; older versions put
// that file beside the session's, and the oldest write them into the session's own file, marked isSidechain. Each
// running process keeps sessions/PID.json. Waits for approval are not in the transcript.
package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// Format describes Claude Code.
var Format = transcript.Format{
	Agent:  "claude",
	Folder: ".claude",
	Relocated: func(home string, getenv func(string) string) []string {
		// A few 1.0 releases kept their data in the XDG folder.
		return []string{getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".config", "claude")}
	},
	Transcripts: []string{"projects/*/*.jsonl", "projects/*/*/subagents/**/agent-*.jsonl"},
	Logs:        []string{"debug/**"},
	Beside: []string{
		"history.jsonl", "__store.db", "sessions/[0-9]*.json", "session-env", "projects/*/memory", "projects/*/sessions-index.json",
		"projects/*/*/{session-memory,subagents}",
	},
	SessionDepth:  2,
	Recognise:     recognise,
	Identify:      identify,
	NewReader:     newReader,
	Locks:         transcript.Locks{Writer: writer, Folder: lockFolder, Sessions: lockedSessions},
	DelaysCalls:   true,
	Hooks:         hooks,
	Settings:      settings,
	ResumeCommand: "claude --resume",
	Repair:        &repair,
}

func recognise(record jsonview.Value) bool {
	switch record.Get("type").Str() {
	case "user", "assistant", "system", "attachment", "progress":
		// Gemini's forks borrow this envelope, but their messages have parts.
		return record.Get("parentUuid").Exists() && record.Get("uuid").Exists() && !record.Get("message.parts").Exists()
	case "summary":
		return record.Get("leafUuid").Exists()
	case "file-history-snapshot":
		return record.Get("messageId").Exists()
	case "queue-operation", "permission-mode", "last-prompt", "custom-title", "ai-title", "atis-latch":
		return record.Get("sessionId").Exists()
	}
	return false
}

const agentPrefix = "agent-"

var sessionName = lazy.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// identify trusts the file's name, because copied history carries the id of the session that it came from, and a
// sub-agent's records carry their parent's.
func identify(path string) (id, parent string) {
	name := stem(path)
	if agent, ok := strings.CutPrefix(name, agentPrefix); ok {
		folders := strings.Split(filepath.ToSlash(filepath.Dir(path)), "/")
		for i, folder := range slices.Backward(folders) {
			if folder == "subagents" && i > 0 {
				return agent, folders[i-1]
			}
		}
		return agent, ""
	}
	if sessionName.MatchString(name) {
		return name, ""
	}
	return "", ""
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), ".jsonl") }
