package cli

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/agenttest"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// recorded copies a home folder of testdata, and returns it with the flags that scan it at its own time.
func recorded(t *testing.T, name string) (r *resumable, scan func() scanned) {
	t.Parallel()
	r = &resumable{Agent: &agenttest.Agent{Home: t.TempDir()}, t: t}
	require.NoError(t, os.CopyFS(r.Home, os.DirFS(filepath.Join("../../testdata/homes", name, "home"))))
	text, err := os.ReadFile(filepath.Join("../../testdata/homes", name, "expect.json"))
	require.NoError(t, err)
	var expect struct{ Now string }
	require.NoError(t, json.Unmarshal(text, &expect))
	return r, func() scanned { return r.scan("--all", "--now", expect.Now) }
}

// After a repair, what happened in the session is counted as before, and nothing that the copy ends is left.
func TestACopyAddsNothingToAReport(t *testing.T) {
	for _, home := range []string{
		"claude-subagent", "claude-secret-in-output", "claude-loop", "claude-rejected-history-wedged", "claude-resume-after-kill",
		"claude-killed-mid-tool", "codex-subagent", "codex-secret-in-output", "codex-older-loop", "codex-api-errors",
		"copilot-subagent", "copilot-resume-after-kill", "copilot-hook-loop", "gemini-subagent", "gemini-secret-in-output", "gemini-loop",
	} {
		t.Run(home, func(t *testing.T) {
			r, scan := recorded(t, home)
			sound := scan()
			r.locate(sound.Sessions[slices.IndexFunc(sound.Sessions, func(s scannedSession) bool { return s.Parent == "" })].ID)
			first := true
			r.damage(func(line string) string {
				if first {
					first, line = false, line+"\x00\x00\n"
				}
				return line
			})
			before := scan()
			require.Len(t, before.Findings, len(sound.Findings)+1)

			r.mustRun("repair", r.id, "--yes")
			after := scan()
			assert.ElementsMatch(t, slices.DeleteFunc(before.Findings, func(f scannedFinding) bool {
				return f.Kind == finding.TranscriptDamaged || f.Kind.Is(finding.Lasting)
			}), after.Findings)
			assert.Equal(t, before.tokens(), after.tokens())
			for _, s := range after.Sessions {
				assert.Equal(t, finding.Ended, s.State)
			}

			require.NoError(t, os.RemoveAll(filepath.Join(r.Home, ".local/state")))
			assert.Len(t, scan().Findings, len(after.Findings), "a new state finds the same")
		})
	}
}

func (s scanned) tokens() (sum finding.Tokens) {
	for _, session := range s.Sessions {
		sum.Add(session.Tokens)
	}
	return sum
}

func TestRepairAsksFirstAndWritesOnce(t *testing.T) {
	r, scan := recorded(t, "claude-broken-chain")
	r.id = scan().Sessions[0].ID
	transcripts := func() int {
		found, _ := filepath.Glob(filepath.Join(r.Home, ".claude/projects/*/*"))
		return len(found)
	}
	out, err := r.snagwatch("repair", r.id[:4])
	require.Error(t, err)
	assert.Regexp(t, `(?s)will:\n  - link 1 record .*Go ahead\? \[y/N\].*nothing was written; answer y, or give --yes`, out)
	assert.Equal(t, 1, transcripts())

	r.input = "y\n"
	assert.Regexp(t, `\nclaude --resume [0-9a-f-]{36}\n$`, r.mustRun("repair", r.id))
	assert.Contains(t, r.mustRun("repair", r.id), "has been repaired already")
	assert.Equal(t, 2, transcripts())
}

func TestAnOriginalThatGoesOnIsJudgedAgain(t *testing.T) {
	r, scan := recorded(t, "claude-broken-chain")
	r.locate(scan().Sessions[0].ID)
	r.mustRun("repair", r.id, "--yes")
	replaced := func(s scannedSession) bool { return s.RepairedAs != "" }
	assert.True(t, slices.ContainsFunc(scan().Sessions, replaced))

	text, err := os.ReadFile(r.path)
	require.NoError(t, err)
	const prompt = `{"parentUuid":null,"type":"user","message":{"content":"More"},"uuid":"u1","timestamp":"2026-12-16T09:51:08Z"}`
	require.NoError(t, os.WriteFile(r.path, fmt.Appendln(text, prompt), 0o600))
	assert.False(t, slices.ContainsFunc(scan().Sessions, replaced))
}

func TestOpenCodeIsRefusedWithTheReason(t *testing.T) {
	r, scan := recorded(t, "opencode2-rejected-history")
	rep := scan()
	assert.Equal(t, "snagwatch checkpoint "+rep.Sessions[0].ID, rep.Findings[0].Command)
	out, err := r.snagwatch("repair", rep.Sessions[0].ID, "--yes")
	require.Error(t, err)
	assert.Contains(t, out, "in a database, to which snagwatch never writes")
}

func TestTheChatOfADeadStreamIsSaved(t *testing.T) {
	const id = "ad4a2918-065e-46c3-a73d-03c5b6c14108"
	for _, withTranscript := range []bool{true, false} {
		t.Run(fmt.Sprint("with a transcript: ", withTranscript), func(t *testing.T) {
			r, scan := recorded(t, "polypilot-dead-event-stream")
			if !withTranscript {
				require.NoError(t, os.Remove(filepath.Join(r.Home, ".copilot/session-state", id, "events.jsonl")))
			}
			db, err := sql.Open("sqlite", filepath.Join(r.Home, ".polypilot/chat_history.db"))
			require.NoError(t, err)
			defer db.Close()
			token := "ghp_" + strings.Repeat("a1B2c3", 6)
			_, err = db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < 1200)
				INSERT INTO ChatMessageEntity (SessionId, OrderIndex, MessageType, Content) SELECT ?, 5000-i, 'System', ? || i FROM n`,
				id, "```\n"+token+" number ")
			require.NoError(t, err)
			var rows int
			require.NoError(t, db.QueryRow(`SELECT count(*) FROM ChatMessageEntity`).Scan(&rows))
			assert.Equal(t, "snagwatch repair "+id, scan().Findings[0].Command)

			said := strings.Fields(r.mustRun("repair", id[:8], "--yes"))
			saved, err := os.ReadFile(strings.Replace(said[len(said)-1], "~", r.Home, 1))
			require.NoError(t, err)
			assert.Equal(t, rows, strings.Count(string(saved), "\n## "))
			assert.Contains(t, string(saved), "```\nHow long is router.py?\n```\n")
			assert.True(t, strings.HasSuffix(string(saved), " number 1\n``````\n"), "in the chat's order, and inside a longer fence")
			assert.NotContains(t, string(saved), token)
		})
	}
}
