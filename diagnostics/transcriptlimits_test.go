package diagnostics_test

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	limitsClaudeFile  = ".claude/projects/p/792d056f-1794-4062-aa7b-899163b74606.jsonl"
	limitsCopilotFile = ".copilot/session-state/s/events.jsonl"
	limitsCodexFile   = ".codex/sessions/2026/12/24/rollout-a.jsonl"
	limitsGeminiFile  = ".gemini/tmp/p/chats/session-a.jsonl"

	limitsPrompt = `{"parentUuid":null,"uuid":"u#","type":"user","message":{"content":"go"}`
)

// numbered repeats a text, with its number in place of each #.
func numbered(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return all.String()
}

// foldHostile scans one file. Its state must be small, and its garbage, which stands in for time, in proportion to it.
func foldHostile(t *testing.T, file, text string) *watcher {
	const stateBytes, allocatedPerByte, allocatedAnyway = 256 << 10, 100, 32 << 20
	home, now := t.TempDir(), time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC)
	appendTo(t, filepath.Join(home, file), text, now)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	w := newWatcher(t, diagnostics.Settings{Home: home}).cycle(now)
	runtime.ReadMemStats(&after)

	require.Len(t, w.readings, 1)
	assert.Empty(t, w.readings[0].Error.String())
	assert.EqualValues(t, len(text), w.bytesRead())
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(allocatedPerByte*len(text)+allocatedAnyway))
	for _, saved := range w.saved {
		assert.Less(t, len(saved.Summary), stateBytes)
	}
	return w
}

func skipReasons(w *watcher) string { return fmt.Sprint(w.readings[0].Skipped) }

func TestDeepNestingIsDamage(t *testing.T) {
	for depth, damaged := range map[int]int64{9_999: 0, 10_000: 1, 1_000_000: 1} {
		deep := limitsPrompt + `,"x":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}\n"
		w := foldHostile(t, limitsClaudeFile, deep+`{"type":"assistant","message":{"id":"m","usage":{"output_tokens":7}}}`+"\n")
		assert.Equal(t, damaged, w.counts()[finding.TranscriptDamaged], depth)
		assert.EqualValues(t, 7, w.tokens().Output, "the next line is read")
	}
}

func TestHugeTranscriptLineIsCounted(t *testing.T) {
	huge := limitsPrompt + `,"x":"` + strings.Repeat("a", 17<<20) + `"}`
	w := foldHostile(t, limitsClaudeFile, limitsPrompt+"}\n"+huge+"\n")
	require.Len(t, w.readings[0].Skipped, 1)
	assert.EqualValues(t, len(huge), w.readings[0].Skipped[0].Bytes)
	w.only(finding.TranscriptOversized)
}

func TestCrowdedTranscripts(t *testing.T) {
	n := 10_000
	if os.Getenv("SNAGWATCH_LONG") == "1" {
		n = 1_000_000
	}
	const call = `{"parentUuid":null,"uuid":"u#","type":"assistant","message":{"id":"m","content":[{"type":"tool_use","id":"c#","name":"Bash"}]}}` + "\n"
	t.Run("open calls", func(t *testing.T) {
		assert.Empty(t, foldHostile(t, limitsClaudeFile, numbered(64, call)).readings[0].Skipped)
		assert.Contains(t, skipReasons(foldHostile(t, limitsClaudeFile, numbered(65, call))), "over 64 calls")
		w := foldHostile(t, limitsClaudeFile, numbered(n, call))
		assert.Equal(t, n, w.verdict.Sessions[0].Health.Calls)
		assert.Contains(t, skipReasons(w.cycle(w.settings.Now)), "over 64 calls", "also when nothing is new")
	})
	t.Run("sub-agents", func(t *testing.T) {
		const answer = `{"uuid":"u#","isSidechain":true,"agentId":"a#","type":"assistant","message":{"id":"m#","stop_reason":"tool_use","usage":{"output_tokens":1}}}` + "\n"
		w := foldHostile(t, limitsClaudeFile, numbered(n, answer))
		assert.Len(t, w.verdict.Sessions, 1+64)
		assert.EqualValues(t, n, w.tokens().Output)
		assert.Contains(t, skipReasons(w), "64 sub-agents")
	})
	for file, start := range map[string]string{
		limitsClaudeFile:  limitsPrompt + `,"sessionId":"s#"}`,
		limitsCopilotFile: `{"type":"session.start","id":"e#","timestamp":"2026-12-24T10:00:00Z","data":{"sessionId":"s#"}}`,
		limitsCodexFile:   `{"type":"session_meta","timestamp":"2026-12-24T10:00:00Z","payload":{"id":"s#"}}`,
	} {
		t.Run("sessions in "+filepath.Base(file), func(t *testing.T) {
			assert.Len(t, foldHostile(t, file, numbered(n, start+"\n")).verdict.Sessions, 1, "a file is one session")
		})
	}
}

func TestWideRecords(t *testing.T) {
	const n, answer = 100_000, `{"parentUuid":null,"uuid":"u","type":"assistant","message":{"id":"m","content":[%s{}],"usage":{"output_tokens":7}}}`
	for name, c := range map[string]struct{ file, line string }{
		"texts":     {limitsClaudeFile, fmt.Sprintf(answer, numbered(n, `{"type":"text","text":"#"},`))},
		"arguments": {limitsClaudeFile, fmt.Sprintf(answer, `{"type":"tool_use","input":{`+numbered(n, `"#":0,`)+`"":0}},`)},
		"calls":     {limitsGeminiFile, `{"id":"m","type":"gemini","toolCalls":[` + strings.Repeat("0,", 10*n) + `0],"tokens":{"output":7}}`},
	} {
		t.Run(name, func(t *testing.T) { assert.EqualValues(t, 7, foldHostile(t, c.file, c.line+"\n").tokens().Output) })
	}
}

func TestPiecesThatMakeNoRecord(t *testing.T) {
	w := foldHostile(t, limitsClaudeFile, limitsPrompt+"}\n{\"a\":\"\n"+strings.Repeat(strings.Repeat("x", 2000)+"}\n", 3000))
	assert.EqualValues(t, 1, w.only(finding.TranscriptDamaged).Count)
}

// madeUpTokens returns credentials that differ for each seed.
func madeUpTokens(seed, n int) string {
	var tokens strings.Builder
	for i := range n {
		sum := sha256.Sum256(fmt.Append(nil, seed, i))
		tokens.WriteString(" ghp" + "_" + new(big.Int).SetBytes(sum[:]).Text(62)[:36])
	}
	return tokens.String()
}

func TestSecretsOfOneLineAreLimited(t *testing.T) {
	w := foldHostile(t, limitsClaudeFile, limitsPrompt+`,"x":"`+madeUpTokens(0, 1000)+"\"}\n")
	assert.EqualValues(t, 100, w.counts()[finding.TranscriptSecret])
	assert.Regexp(t, `and \d{3} more credentials`, fmt.Sprint(w.findings()))
}

func TestASecretIsPutDownToItsOwnCallAmongThoseOfOneLine(t *testing.T) {
	const calls = `{"type":"assistant","message":{"id":"m","content":[{"type":"tool_use","id":"a","name":"Bash","input":{"command":"cat .env"}},` +
		`{"type":"tool_use","id":"b","name":"Bash","input":{"command":"pwd"}}]}}` + "\n"
	const results = `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":%q},` +
		`{"type":"tool_result","tool_use_id":"b","content":"/src"}]}}` + "\n"
	w := foldHostile(t, limitsClaudeFile, limitsPrompt+"}\n"+calls+fmt.Sprintf(results, madeUpTokens(0, 1)))
	assert.Contains(t, fmt.Sprint(w.findings()), "GitHub token saved in a transcript, from `cat .env`")
}

func TestLargeDocumentIsRefused(t *testing.T) {
	const limit, start = 30 << 20, `{"sessionId":"s","projectHash":"p","messages":[{"id":"m","type":"gemini","tokens":{"output":7}}]`
	document := func(size int) string {
		padding := strings.Repeat(strings.Repeat(" ", 1023)+"\n", size>>10)
		return start + padding[:size-len(start)-2] + "}\n"
	}
	file := strings.TrimSuffix(limitsGeminiFile, "l")
	assert.EqualValues(t, 7, foldHostile(t, file, document(limit)).tokens().Output)

	home, now := t.TempDir(), time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC)
	appendTo(t, filepath.Join(home, file), document(limit+1), now)
	assert.Contains(t, newWatcher(t, diagnostics.Settings{Home: home}).cycle(now).readings[0].Error.String(), "30 MiB at most")
}

func TestLongStoredSessionIsReadInBatches(t *testing.T) {
	const prompts, secretsEach = 100, 40
	h := loadHome(t, "opencode-healthy")
	w := h.laidOut(t)
	db, err := sql.Open("sqlite", filepath.Join(w.settings.Home, ".local/share/opencode/opencode.db"))
	require.NoError(t, err)
	defer db.Close()
	before := w.cycle(h.Now).tokens()
	var session string
	var at int64
	require.NoError(t, db.QueryRow("SELECT session_id, max(time_updated) FROM message").Scan(&session, &at))
	tx, err := db.Begin()
	require.NoError(t, err)
	for i := range prompts {
		_, err = tx.Exec(`INSERT INTO message VALUES (?1, ?2, ?3, ?3, '{"role":"user"}');
			INSERT INTO part VALUES (?1, ?1, ?2, ?3, ?3, json_object('type', 'text', 'text', ?4))`,
			fmt.Sprint("msg_z", 1000+i), session, at+1+int64(i), madeUpTokens(i, secretsEach))
		require.NoError(t, err)
	}
	require.NoError(t, tx.Commit())

	scan, err := diagnostics.Discover(w.settings, slices.Collect(maps.Values(w.saved)))
	require.NoError(t, err)
	found := 0
	_, err = scan.Fold(t.Context(), func(batches []diagnostics.Batch) error {
		for _, batch := range batches {
			found += len(batch.Occurrences)
			assert.Less(t, len(batch.Occurrences), prompts*secretsEach/2)
		}
		return w.commit(batches)
	})
	require.NoError(t, err)
	assert.InDelta(t, prompts*secretsEach, found, 10, "a few random tokens look typed")
	assert.EqualValues(t, found, w.cycle(h.Now).counts()[finding.TranscriptSecret], "none is found twice")
	assert.Zero(t, w.bytesRead())
	assert.Equal(t, before, w.tokens())
}

func TestReadTranscriptsKeepNoText(t *testing.T) {
	const files, lineBytes = 32, 1 << 20
	home, now := t.TempDir(), time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC)
	open := limitsPrompt + `,"x":"` + strings.Repeat("a ", lineBytes/2)
	for i := range files {
		last := []string{`"}`, ""}[i%2] // a whole record, and the first piece of one
		appendTo(t, filepath.Join(home, ".claude/projects/p", fmt.Sprint(i, ".jsonl")), limitsPrompt+"}\n"+open+last+"\n", now)
	}
	w := newWatcher(t, diagnostics.Settings{Home: home, Now: now})
	scan, err := diagnostics.Discover(w.settings, nil)
	require.NoError(t, err)
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := live()
	_, err = scan.Fold(t.Context(), w.commit)
	require.NoError(t, err)
	assert.Less(t, live()-before, int64(files*lineBytes/4))
	assert.Len(t, scan.Judge().Sessions, files)
}

func TestEndlessDamageIsCountedInFewRows(t *testing.T) {
	const n, sound, broken, split = 3000, limitsPrompt + "}\n", "{\n", limitsPrompt + `,"x":"a` + "\n" + `b"}` + "\n"
	for text, sorts := range map[string]int{sound + broken: 1, split: 1, sound + broken + sound + split: 2} {
		w := foldHostile(t, limitsClaudeFile, sound+numbered(n, text))
		assert.EqualValues(t, sorts*n, w.counts()[finding.TranscriptDamaged])
		assert.LessOrEqual(t, len(w.counted), 1000+sorts)
	}
}
