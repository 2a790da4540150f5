package diagnostics_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
)

const someID = "0caa6342-b446-4b5d-80f5-c9dcb14312aa"

// homeWith returns the readings of a home with one file in it.
func homeWith(t *testing.T, file string, age time.Duration, exclude ...string) []diagnostics.Reading {
	w := newWatcher(t, diagnostics.Settings{Home: t.TempDir(), Exclude: exclude})
	w.settings.All = false
	appendTo(t, filepath.Join(w.settings.Home, strings.ReplaceAll(file, "ID", someID)), "data", noon.Add(-age))
	return w.cycle(noon).readings
}

func TestAnUnknownStoreIsNotRead(t *testing.T) {
	t.Parallel()
	for file := range strings.FieldsSeq(`
		.claude/sessions.db .claude/projects/p/ID.jsonl.zst .claude/projects/p/ID.json .claude/projects/p/ID/main.jsonl
		.claude/conversations/p/1.json .claude/sessions/ID.jsonl
		.codex/threads_1.sqlite .codex/threads_1.sqlite-wal .codex/sessions/2026/12/21/ID.pb .codex/threads/2026/ID.jsonl
		.copilot/session-state/ID/events.db .copilot/session-state/ID/events-2.jsonl .copilot/sessions.sqlite
		.gemini/tmp/p/chats/session-a.pb .gemini/tmp/p/chats.db .gemini/tmp/p/sessions/ID.jsonl
		.local/share/opencode/opencode_v3.db .local/share/opencode/sessions/ses_1.jsonl`) {
		readings := homeWith(t, file, time.Hour)
		require.Len(t, readings, 1, file)
		require.Len(t, readings[0].Skipped, 1, file)
		assert.Contains(t, readings[0].Skipped[0].Reason.String(), "may hold sessions", file)
		assert.Empty(t, homeWith(t, file, 8*24*time.Hour), "%s is long out of use", file)
	}
	assert.Empty(t, homeWith(t, ".claude/sessions.db", time.Hour, "sessions.db"), "it is excluded")
}

func TestWhatAgentsKeepBesideTheirSessionsIsNoNews(t *testing.T) {
	t.Parallel()
	for file := range strings.FieldsSeq(`
		.claude/history.jsonl .claude/settings.json .claude/audit.jsonl .claude/sessions/47.json .claude/session-env/ID/a.json
		.claude/plugins/p/sessions.db .claude/projects/p/sessions-index.json .claude/projects/p/memory/a.jsonl
		.claude/projects/p/ID/subagents/agent-a.meta.json .claude/projects/p/ID/subagents/workflows/w/journal.jsonl
		.claude/projects/p/ID/tool-results/a.json .claude/projects/p/ID/session-memory/a.json .claude/projects/p/ID/custom-title.json
		.codex/state_5.sqlite .codex/state_5.sqlite-wal .codex/logs_2.sqlite-wal .codex/thread_history_1.sqlite .codex/session_index.jsonl
		.codex/worktrees/a/sessions.db .codex/thread-writer-locks/.coordination.lock
		.copilot/session-store.db-wal .copilot/session-state/ID/session.db .copilot/session-state/ID/workspace.yaml
		.copilot/session-state/ID/files/data.jsonl .copilot/session-state/ID/vscode.metadata.json .copilot/sidebar-sessions-state/a.json
		.copilot/vscode.session.metadata.cache.json
		.gemini/projects.json .gemini/tmp/p/logs.json .gemini/tmp/p/checkpoint-chat.json .gemini/tmp/p/scratch.db
		.gemini/tmp/p/tool-outputs/session-ID/a.json .gemini/antigravity/conversations/ID.pb
		.local/share/opencode/opencode.db-wal .local/share/opencode/auth.json .local/share/opencode/storage/session_diff/ses_1.json`) {
		assert.Empty(t, homeWith(t, file, time.Hour), file)
	}
}
