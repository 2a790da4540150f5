package repair

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/scan"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	id         = "11111111-2222-4333-8444-555555555555"
	claudePath = ".claude/projects/-src/" + id + ".jsonl"
	codexPath  = ".codex/sessions/2026/03/01/rollout-2026-03-01T10-00-00-" + id + ".jsonl"
	image      = `{"type":"image","source":{"type":"base64","data":"%s"}}`
)

var redactor, _ = redact.New(redact.Options{})

// claude returns a record of Claude Code's. A parent of "" is none.
func claude(uuid, parent, kind, content string) string {
	link := "null"
	if parent != "" {
		link = `"` + parent + `"`
	}
	return fmt.Sprintf(`{"parentUuid":%s,"type":%q,"message":{"id":%q,"model":"m","content":%s},"uuid":%[3]q,"timestamp":"2026-03-01T10:00:00Z","sessionId":%[5]q}`+"\n",
		link, kind, uuid, content, id)
}

// turns returns prompts p1, p2 and so on, each with its answer a1, a2 and so on.
func turns(n int) (text string) {
	for i, parent := 1, ""; i <= n; i++ {
		p, a := fmt.Sprint("p", i), fmt.Sprint("a", i)
		text += claude(p, parent, "user", `"Go on"`) + claude(a, p, "assistant", `[{"type":"text","text":"Done"}]`)
		parent = a
	}
	return text
}

func refused(parent, message string) string {
	return strings.Replace(claude("error", parent, "assistant", `[{"type":"text","text":"API Error: 400 `+message+`"}]`),
		`"uuid"`, `"isApiErrorMessage":true,"uuid"`, 1)
}

func write(t require.TestingT, home, name, text string) string {
	path := filepath.Join(home, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func prepare(path string) (*Plan, error) {
	return Prepare(context.Background(), source.Settings{Redactor: redactor, Now: time.Now()}, finding.Session{Source: path})
}

// repaired returns the plan, and the copy's text with the old id and without its marks.
func repaired(t require.TestingT, path string) (*Plan, string) {
	p, err := prepare(path)
	require.NoError(t, err)
	require.NoError(t, p.Write(context.Background()))
	copied, err := os.ReadFile(p.main().target)
	require.NoError(t, err)
	text := oldMarks.ReplaceAllString(string(copied), "")
	assert.NotContains(t, text, `"`+p.Session.ID+`"`)
	return p, strings.ReplaceAll(text, p.NewID, p.Session.ID)
}

// tree returns the mode of all that is under a folder.
func tree(t *testing.T, folder string) map[string]fs.FileMode {
	modes := map[string]fs.FileMode{}
	require.NoError(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, err := entry.Info()
		modes[name] = info.Mode()
		return err
	}))
	return modes
}

func TestWhatACopyOfAClaudeSessionHolds(t *testing.T) {
	next := func(parent, content string) string { return claude("p3", parent, "user", content) }
	note := `{"type":"text","text":"` + transcript.LeftOutText + `"}`
	early := turns(1) + claude("p2", "a1", "user", "["+fmt.Sprintf(image, "OLD")+"]") + claude("a2", "p2", "assistant", `[{"type":"text","text":"Seen"}]`)
	thought := func(blocks string) string {
		return turns(1) + claude("a2", "a1", "assistant", "["+blocks+"]") + next("a2", `"Go"`)
	}
	const thinking, text = `{"type":"thinking","signature":"s"}`, `{"type":"text","text":"t"}`
	for name, c := range map[string]struct{ original, want, change, loss string }{
		"a missing parent": {turns(2) + next("gone", `"Go"`), turns(2) + next("a2", `"Go"`), "link 1 record", ""},
		"not to a hook's side branch": {
			turns(2) + claude("hook", "p1", "progress", `""`) + next("gone", `"Go"`),
			turns(2) + claude("hook", "p1", "progress", `""`) + next("a2", `"Go"`), "link 1 record", "",
		},
		"not to its own child": {
			turns(2) + claude("child", "p3", "attachment", `""`) + next("gone", `"Go"`),
			turns(2) + claude("child", "p3", "attachment", `""`) + next("a2", `"Go"`), "link 1 record", "",
		},
		"a torn record, whose child is relinked": {
			turns(2) + `{"uuid":"gone","mess` + "\n" + next("gone", `"Go"`), turns(2) + next("a2", `"Go"`), "link 1 record", "20 bytes of a torn record, at line 5",
		},
		"zero bytes after a torn record": {turns(2) + `{"message":{"a":1}` + "\x00\x00", turns(2), "zero bytes", "18 bytes"},
		"zero bytes first":               {strings.Repeat("\x00", 100_000) + turns(2), turns(2), "zero bytes", ""},
		"a torn last line too":           {"\x00\x00" + turns(2) + `{"uu`, turns(2), "zero bytes", "4 bytes"},
		"Windows' line ends":             {"\ufeff" + strings.ReplaceAll(turns(2), "\n", "\r\n") + "\x00", turns(2), "zero bytes", ""},
		"the id within a text stays": {
			"\x00\x00" + turns(2) + next("a2", `"see /tmp/`+id+`/x"`), turns(2) + next("a2", `"see /tmp/`+id+`/x"`), "zero bytes", "",
		},
		"only the image since the last answer": {
			early + next("a2", "["+fmt.Sprintf(image, "NEW")+"]") + refused("p3", "bad image"),
			early + next("a2", "["+note+"]") + refused("p3", "bad image"), "1 image", "",
		},
		"an earlier image if there is no other": {
			early + next("a2", `"Go"`) + refused("p3", "bad image"),
			strings.Replace(early, fmt.Sprintf(image, "OLD"), note, 1) + next("a2", `"Go"`) + refused("p3", "bad image"), "1 image", "",
		},
		"an image in a line too long for a scan": {
			turns(2) + next("a2", "["+fmt.Sprintf(image, strings.Repeat("A", 17<<20))+"]") + refused("p3", "image exceeds 5 MB"),
			turns(2) + next("a2", "["+note+"]") + refused("p3", "image exceeds 5 MB"), "1 image", "",
		},
		"an image in a damaged line": {
			turns(2) + "\x00" + next("a2", "["+text+","+fmt.Sprintf(image, "NEW")+"]") + refused("p3", "bad image"),
			turns(2) + next("a2", "["+text+","+note+"]") + refused("p3", "bad image"), "1 image", "",
		},
		"reasoning": {
			thought(thinking+","+text+","+thinking+", "+thinking) + refused("p3", "Invalid signature in thinking block"),
			thought(text) + refused("p3", "Invalid signature in thinking block"), "reasoning", "",
		},
		"half a character": {
			turns(2) + next("a2", `"\ud83d\ude00 \\ud83d \uD83D."`) + refused("p3", "no low surrogate in string"),
			turns(2) + next("a2", `"\ud83d\ude00 \\ud83d \ufffd."`) + refused("p3", "no low surrogate in string"), "half a character (1 place)", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, got := repaired(t, write(t, t.TempDir(), claudePath, c.original))
			assert.Equal(t, c.want, got)
			assert.Contains(t, fmt.Sprint(p.Changes), c.change)
			assert.Contains(t, fmt.Sprint(p.Losses), c.loss)
			assert.Equal(t, c.loss == "", len(p.Losses) == 0, p.Losses)
		})
	}
}

const (
	codexHeader = `{"timestamp":"2026-03-01T10:00:00Z","type":"session_meta","payload":{"id":"` + id + `"}}` + "\n"
	codexPrompt = `{"timestamp":"2026-03-01T10:00:01Z","type":"event_msg","payload":{"type":"user_message","message":"Go"}}` + "\n"
)

func TestRefusals(t *testing.T) {
	joined := strings.Replace(turns(2), "\n", "", 1)
	gone := strings.Replace(codexHeader, `"}}`, `","history_base":{"thread_id":"x","end_byte_offset":9}}}`, 1)
	for name, c := range map[string]struct{ path, text, want string }{
		"healthy":                    {claudePath, turns(2), "its records are whole"},
		"a harmless missing parent":  {claudePath, turns(2) + claude("hook", "gone", "progress", `""`), "its records are whole"},
		"a torn last line":           {claudePath, turns(2) + `{"uu`, "what line 5 held cannot be recovered"},
		"joined, for Claude Code":    {claudePath, joined, "claude reads past the damage"},
		"a torn line, for Codex":     {codexPath, codexHeader + "{\"time\n" + codexPrompt, "what line 2 held cannot be recovered"},
		"another error":              {claudePath, turns(2) + refused("a2", "prompt is too long"), "prompt is too long); `snagwatch checkpoint"},
		"an image that is not there": {claudePath, turns(2) + refused("a2", "bad image"), "blames nothing"},
		"out of its place":           {"saved/" + id + ".jsonl", "\x00\x00" + turns(2), "claude would not find a copy"},
		"renamed":                    {".claude/projects/-src/old.jsonl", "\x00\x00" + turns(2), "not named after its session"},
		"a sub-agent":                {".claude/projects/-src/" + id + "/subagents/agent-a1.jsonl", "\x00\x00" + turns(2), "the session that started it, " + id},
		"its first part is gone":     {codexPath, gone + "\x00" + codexPrompt, "was continued from is gone"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := prepare(write(t, t.TempDir(), c.path, c.text))
			require.ErrorContains(t, err, c.want)
		})
	}
}

func TestARemedyOffersARepairOnlyWhereOneIsMade(t *testing.T) {
	const torn = "{\"time\n"
	for name, c := range map[string]struct {
		path, text string
		helps      bool
	}{
		"zero bytes":                 {claudePath, turns(2) + "\x00", true},
		"a missing parent":           {claudePath, turns(2) + claude("p3", "gone", "user", `"Go"`), true},
		"a torn line":                {claudePath, torn + turns(2), true},
		"a torn last line":           {claudePath, turns(2) + torn, false},
		"a torn line, for Codex":     {codexPath, codexHeader + torn + codexPrompt, false},
		"joined, for Claude Code":    {claudePath, strings.Replace(turns(2), "\n", "", 1), false},
		"joined, for Codex":          {codexPath, strings.TrimSpace(codexHeader) + codexPrompt, true},
		"zero bytes, in a sub-agent": {".claude/projects/-src/" + id + "/subagents/agent-a1.jsonl", turns(2) + "\x00", false},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, t.TempDir(), c.path, c.text)
			s := scan.New(source.Settings{Redactor: redactor, Now: time.Now(), All: true}, nil, scan.DefaultLimits)
			require.NoError(t, s.Discover(nil))
			var found []finding.Occurrence
			_, err := s.ReadTranscript(t.Context(), path, nil, func(more []finding.Occurrence) { found = append(found, more...) })
			require.NoError(t, err)
			require.Len(t, found, 1)
			assert.Equal(t, c.helps, found[0].Command.String() == "snagwatch repair "+id)
			_, err = prepare(path)
			assert.Equal(t, c.helps, err == nil, err)
		})
	}
}

func TestAnArchivedAndCompressedThreadIsCopiedAmongTheLiveOnes(t *testing.T) {
	home := t.TempDir()
	packer, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	packed := packer.EncodeAll([]byte(codexHeader+"\x00"+codexPrompt), nil)
	p, got := repaired(t, write(t, home, ".codex/archived_sessions/"+filepath.Base(codexPath)+".zst", string(packed)))
	assert.Equal(t, []string{codexHeader, codexPrompt, ""}, strings.SplitAfter(got, "\n"))
	assert.Equal(t, filepath.Join(home, strings.Replace(codexPath, id, p.NewID, 1)), p.main().target)
	assert.Regexp(t, `^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab]`, p.NewID)
}

func TestACopilotCopy(t *testing.T) {
	const folder = ".copilot/session-state/" + id + "/"
	record := func(n int, kind, data string) string {
		return fmt.Sprintf(`{"type":%q,"data":%s,"id":"e%d","timestamp":"2026-03-01T10:00:00Z"}`+"\n", kind, data, n)
	}
	home := t.TempDir()
	write(t, home, folder+"workspace.yaml", "id: "+id+"\n")
	write(t, home, folder+"files/yarn.lock", id)
	write(t, home, folder+".workspace-fork.lock", "")
	path := write(t, home, folder+"events.jsonl", record(1, "session.start", `{"sessionId":"`+id+`"}`)+
		record(2, "user.message", "{\"content\":\"a\u2028b\"}")+
		record(3, "assistant.message", `{"toolRequests":[{"toolCallId":"done"},{"toolCallId":"open"}]}`)+
		record(4, "tool.execution_start", `{"toolCallId":"open"}`)+
		record(5, "tool.execution_complete", `{"toolCallId":"done"}`)+
		record(6, "session.error", `{"message":"400 tool_use ids were found without tool_result blocks"}`))
	p, got := repaired(t, path)
	lines := strings.Split(got, "\n")
	require.Len(t, lines, 8)
	assert.Contains(t, lines[1], `a\u2028b`)
	assert.Regexp(t, `"code":"interrupted".*"toolCallId":"open".*"parentId":"e4".*"tool.execution_complete"`, lines[4])
	copied := filepath.Dir(p.main().target)
	assert.NoFileExists(t, filepath.Join(copied, ".workspace-fork.lock"))
	for name, want := range map[string]string{"workspace.yaml": "id: " + p.NewID + "\n", "files/yarn.lock": id} {
		text, err := os.ReadFile(filepath.Join(copied, name))
		require.NoError(t, err)
		assert.Equal(t, want, string(text))
	}
}

// withFolders makes a damaged session that has a sub-agent and other files.
func withFolders(t *testing.T) (home, path string) {
	home = t.TempDir()
	write(t, home, ".claude/projects/-src/"+id+"/subagents/agent-a1.jsonl", turns(1)+"\x00")
	write(t, home, ".claude/projects/-src/"+id+"/tool-results/big.txt", "output")
	write(t, home, ".claude/file-history/"+id+"/f@v1", "before")
	return home, write(t, home, claudePath, turns(2)+"\x00")
}

func TestFoldersAreCopiedWithTheirModes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no such modes")
	}
	home, path := withFolders(t)
	folder := strings.TrimSuffix(path, ".jsonl")
	require.NoError(t, os.Chmod(path, 0o640))
	require.NoError(t, os.Chmod(folder+"/tool-results", 0o775))
	require.NoError(t, os.Chmod(folder+"/tool-results/big.txt", 0o444))
	before := tree(t, home)
	require.NoError(t, os.Symlink("elsewhere", folder+"/link"))

	p, _ := repaired(t, path)
	require.NoError(t, os.Remove(folder+"/link"))
	want := map[string]fs.FileMode{}
	for name, mode := range before {
		want[name], want[strings.ReplaceAll(name, id, p.NewID)] = mode, mode
	}
	assert.Equal(t, want, tree(t, home))
	assert.Equal(t, "[1 link or special file in its folders]", fmt.Sprint(p.Losses))
	child, err := os.ReadFile(strings.ReplaceAll(folder, id, p.NewID) + "/subagents/agent-a1.jsonl")
	require.NoError(t, err)
	assert.Equal(t, strings.ReplaceAll(turns(1), id, p.NewID), oldMarks.ReplaceAllString(string(child), ""))

	again, err := prepare(path)
	require.NoError(t, err)
	assert.True(t, again.Done)
	assert.Equal(t, p.NewID, again.NewID)
}

func TestAFailedRepairLeavesNothing(t *testing.T) {
	for want, upset := range map[string]func(t *testing.T, p *Plan, cancel func()){
		"has changed meanwhile": func(t *testing.T, p *Plan, _ func()) {
			write(t, "", p.Session.Source, turns(3))
		},
		"context canceled": func(_ *testing.T, _ *Plan, cancel func()) { cancel() },
		"no copy was made": func(_ *testing.T, p *Plan, _ func()) {
			p.main().target = filepath.Join(p.Session.Source, "under a file")
		},
	} {
		t.Run(want, func(t *testing.T) {
			home, path := withFolders(t)
			before := tree(t, home)
			p, err := prepare(path)
			require.NoError(t, err)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			upset(t, p, cancel)
			require.ErrorContains(t, p.Write(ctx), want)
			assert.Equal(t, before, tree(t, home))
		})
	}
}

func TestTheDraftsOfAKilledRunAreRemoved(t *testing.T) {
	_, path := withFolders(t)
	killed := &stage{name: id}
	require.NoError(t, killed.add(entry{near: filepath.Dir(path)}, func(io.Writer) error { return nil }))
	require.FileExists(t, killed.drafts[0].path)
	repaired(t, path)
	assert.NoDirExists(t, filepath.Dir(killed.drafts[0].path))
}

func TestACopyOfACopyKeepsWhoFirstWroteEachRecord(t *testing.T) {
	first, _ := repaired(t, write(t, t.TempDir(), claudePath, turns(1)+"\x00"))
	text, err := os.ReadFile(first.main().target)
	require.NoError(t, err)
	second, _ := repaired(t, write(t, "", first.main().target, string(text)+"\x00"+strings.ReplaceAll(claude("p2", "a1", "user", `"Go"`), id, first.NewID)))
	text, err = os.ReadFile(second.main().target)
	require.NoError(t, err)
	mark := func(key, id string) string { return fmt.Sprintf("%q:%q", key, id) }
	assert.Equal(t, []string{
		mark(transcript.CopiedFrom, id), mark(transcript.CopiedFrom, id), mark(transcript.CopiedFrom, first.NewID), mark(transcript.RepairOf, first.NewID),
	}, regexp.MustCompile(`"snagwatch\w+":"[^"]+"`).FindAllString(string(text), -1))
}

// However lines are damaged, each record is either in the copy or counted as lost.
func TestNoRecordIsLostInSilence(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		home, err := os.MkdirTemp(folder, "")
		require.NoError(t, err)
		original, want, torn := codexHeader+"\x00", codexHeader, false
		for i, damage := range rapid.SliceOfN(rapid.IntRange(0, 4), 1, 12).Draw(t, "damage") {
			line := strings.Replace(codexPrompt, "Go", fmt.Sprint(`a\nb`, i), 1)
			if damage != 4 {
				want += line
			}
			switch damage {
			case 1:
				line = "\x00\x00" + line
			case 2:
				line = strings.TrimSuffix(line, "\n")
			case 3:
				line = strings.Replace(line, `\n`, "\n", 1)
			case 4:
				line, torn = line[:rapid.IntRange(1, len(line)-2).Draw(t, "cut")]+"\n", true
			}
			original += line
		}
		p, got := repaired(t, write(t, home, codexPath, original))
		if torn {
			assert.NotEmpty(t, p.Losses)
		}
		if len(p.Losses) == 0 {
			assert.Equal(t, want, got)
		}
		for line := range strings.Lines(got) {
			assert.Contains(t, want, line, "a record was made up")
		}
	})
}

func BenchmarkRepair(b *testing.B) {
	var text strings.Builder
	for i := range 20_000 {
		text.WriteString(claude(fmt.Sprint("r", i+1), fmt.Sprint("r", i), "user", `"`+strings.Repeat("output ", 700)+`"`))
	}
	path := write(b, b.TempDir(), claudePath, text.String()+"\x00")
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		p, err := prepare(path)
		require.NoError(b, err)
		require.NoError(b, p.Write(b.Context()))
		require.NoError(b, os.Remove(p.main().target))
	}
}
