package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	"image/png"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/agenttest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// resumable is a real agent with one session.
type resumable struct {
	*agenttest.Agent
	t        *testing.T
	id, path string
	// flags are added to a resume, and input is typed to snagwatch.
	flags []string
	input string
}

// resumeFlags, with the id between them, take a session up again without the agent's UI.
var resumeFlags = map[string][2][]string{
	"claude":  {{"--resume"}, {"--print"}},
	"codex":   {{"exec", "--skip-git-repo-check", "resume"}, nil},
	"copilot": {{"--resume"}, {"--prompt"}},
}

// startSession has an agent answer three prompts.
func startSession(t *testing.T, name string) *resumable {
	testenv.Costly(t, "it starts a real agent several times")
	t.Parallel()
	r := &resumable{Agent: agenttest.New(t, name), t: t}
	r.Model.Play(agenttest.Turn{Text: "ANSWER-1"})
	r.Ask("PROMPT-1")
	rep := r.scan()
	require.Len(t, rep.Sessions, 1)
	r.locate(rep.Sessions[0].ID)
	r.resume(r.id, "PROMPT-2", agenttest.Turn{Text: "ANSWER-2"})
	r.resume(r.id, "PROMPT-3", agenttest.Turn{Text: "ANSWER-3"})
	return r
}

// locate finds the transcript of a session that a scan has seen.
func (r *resumable) locate(id string) {
	var note struct{ Transcript string }
	require.NoError(r.t, json.Unmarshal([]byte(r.mustRun("checkpoint", id, "--format", "json")), &note))
	r.id, r.path = id, strings.Replace(note.Transcript, "~", r.Home, 1)
}

func (r *resumable) snagwatch(args ...string) (string, error) {
	cmd := exec.CommandContext(r.t.Context(), "snagwatch", args...)
	cmd.Env = []string{"HOME=" + r.Home, noExitDelay}
	cmd.Stdin = strings.NewReader(r.input)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (r *resumable) mustRun(args ...string) string {
	out, err := r.snagwatch(args...)
	require.NoError(r.t, err, out)
	return out
}

// scanned is what these tests read of a report.
type scanned struct {
	Findings []scannedFinding
	Sessions []scannedSession
}

type scannedSession struct {
	ID, Parent string
	State      finding.SessionState
	RepairedAs string `json:"repaired_as"`
	Tokens     finding.Tokens
}

type scannedFinding struct {
	Kind                   finding.Kind
	Title, Command, Status string
	Count                  int
	Sessions               []string
}

func (r *resumable) scan(flags ...string) (rep scanned) {
	require.NoError(r.t, json.Unmarshal([]byte(r.mustRun(append([]string{"scan", "--format", "json"}, flags...)...)), &rep))
	return rep
}

// resume prompts a session, and returns the first request that the model got. The agent may fail, if the script says so.
func (r *resumable) resume(id, prompt string, script ...agenttest.Turn) string {
	r.Model.Play(script...)
	ctx, cancel := context.WithTimeout(r.t.Context(), agenttest.Patience)
	defer cancel()
	flags := resumeFlags[r.Name]
	out, err := r.Command(ctx, slices.Concat(flags[0], []string{id}, r.flags, flags[1], []string{prompt})...).CombinedOutput()
	if len(script) == 0 || script[len(script)-1].Status == 0 {
		require.NoError(r.t, err, "%s", out)
	}
	requests := r.Model.Requests()
	require.NotEmpty(r.t, requests, "%s", out)
	return requests[0].Body
}

// damage changes the transcript's lines.
func (r *resumable) damage(change func(line string) string) {
	text, err := os.ReadFile(r.path)
	require.NoError(r.t, err)
	var changed strings.Builder
	for line := range strings.Lines(string(text)) {
		changed.WriteString(change(line))
	}
	require.NotEqual(r.t, string(text), changed.String())
	require.NoError(r.t, os.WriteFile(r.path, []byte(changed.String()), 0o600))
}

// repair follows the remedy for a kind of finding, and returns what the model gets when the copy is resumed. The
// report must then be clear, with only the new turn's tokens added.
func (r *resumable) repair(kind finding.Kind) string {
	before := r.scan()
	i := slices.IndexFunc(before.Findings, func(f scannedFinding) bool { return f.Kind == kind && f.Command != "" })
	require.GreaterOrEqual(r.t, i, 0, "no %s with a command among %v", kind, before.Findings)
	require.Equal(r.t, "snagwatch repair "+r.id, before.Findings[i].Command)
	original, err := os.ReadFile(r.path)
	require.NoError(r.t, err)

	said := strings.Fields(r.mustRun("repair", r.id, "--yes"))
	newID := said[len(said)-1]
	request := r.resume(newID, "PROMPT-NEW", agenttest.Turn{Text: "ANSWER-NEW"})

	now, err := os.ReadFile(r.path)
	require.NoError(r.t, err)
	assert.True(r.t, bytes.Equal(original, now), "the original has changed")
	after := r.scan()
	assert.Empty(r.t, after.Findings)
	require.Len(r.t, after.Sessions, 2)
	for _, s := range after.Sessions {
		if s.ID == newID {
			assert.Equal(r.t, finding.Tokens{Input: 11, Output: 7}, s.Tokens)
		} else {
			assert.Equal(r.t, newID, s.RepairedAs)
		}
	}
	return request
}

var spoken = regexp.MustCompile(`(?:PROMPT|ANSWER)-\w+`)

// history lists the prompts and answers in a request.
func history(request string) string { return strings.Join(spoken.FindAllString(request, -1), " ") }

const threeTurns = "PROMPT-1 ANSWER-1 PROMPT-2 ANSWER-2 PROMPT-3 ANSWER-3"

func TestRealClaudeResumesARelinkedCopy(t *testing.T) {
	r := startSession(t, "claude")
	// Claude Code bridges a gap of a few seconds by itself, so the first two turns are made older.
	early, parent := true, regexp.MustCompile(`"parentUuid":"[^"]+"`)
	r.damage(func(line string) string {
		switch {
		case early && strings.Contains(line, "PROMPT-3") && parent.MatchString(line):
			early = false
			return parent.ReplaceAllString(line, `"parentUuid":"00000000-0000-4000-8000-000000000000"`)
		case early:
			return regexp.MustCompile(`"timestamp":"\d{4}`).ReplaceAllString(line, `"timestamp":"2020`)
		}
		return line
	})
	assert.Equal(t, "PROMPT-3 ANSWER-3 PROMPT-4", history(r.resume(r.id, "PROMPT-4", agenttest.Turn{Text: "ANSWER-4"})))
	assert.Equal(t, threeTurns+" PROMPT-4 ANSWER-4 PROMPT-NEW", history(r.repair(finding.TranscriptBrokenChain)))
}

func TestRealCodexResumesAllThePartsOfARepairedThread(t *testing.T) {
	testenv.Costly(t, "it starts a real agent")
	t.Parallel()
	r := &resumable{Agent: agenttest.New(t, "codex"), t: t, id: "01a2d06b-4435-7a13-a71c-2460a33ce301", flags: []string{"--model", "gpt-5.5"}}
	require.NoError(t, os.CopyFS(r.Home, os.DirFS("../../testdata/homes/codex-reverted/home")))
	parts, _ := filepath.Glob(filepath.Join(r.Home, ".codex/sessions/*/*/*/*"))
	require.Len(t, parts, 3)
	r.path = parts[2]
	r.damage(func(line string) string { return strings.Replace(line, "There are four.", "There are\nfour.", 1) })

	request := r.repair(finding.TranscriptDamaged)
	said := regexp.MustCompile(`Write the notes|notes are written|wrong file|Add the index|Count the files|four\.`).FindAllString(request, -1)
	assert.Equal(t, []string{"Write the notes", "notes are written", "Add the index", "Count the files", "four."}, said)
}

func TestRealAgentsResumeACopyWithoutItsDamage(t *testing.T) {
	for _, name := range realAgents {
		t.Run(name, func(t *testing.T) {
			r := startSession(t, name)
			r.damage(func(line string) string {
				switch {
				case strings.Contains(line, "ANSWER-1"):
					return "\x00\x00\x00\x00" + line
				case strings.Contains(line, "PROMPT-2"):
					return strings.TrimSuffix(line, "\n")
				}
				return strings.Replace(line, "ANSWER-2", "ANSWER-2\nand more", 1)
			})
			damaged, err := os.ReadFile(r.path)
			require.NoError(t, err)
			before := history(r.resume(r.id, "PROMPT-4"))
			require.NoError(t, os.WriteFile(r.path, damaged, 0o600)) // Copilot has dropped the damaged lines for good
			assert.NotContains(t, before, "ANSWER-1")
			assert.NotContains(t, before, "ANSWER-2")
			assert.Equal(t, threeTurns+" PROMPT-NEW", history(r.repair(finding.TranscriptDamaged)))
		})
	}
}

var realAgents = []string{"claude", "codex", "copilot"}

// showImage puts an image into a session with its fourth prompt, after which the model answers as the script says.
func (r *resumable) showImage(path string, script []agenttest.Turn) {
	switch r.Name {
	case "claude":
		script = slices.Insert(slices.Clone(script), 0, agenttest.Turn{Tool: "Read", Input: map[string]any{"file_path": path}})
	case "codex":
		view := `image((await tools.view_image({path: "` + path + `"})).image_url)`
		script = slices.Insert(slices.Clone(script), 0, agenttest.Turn{Tool: "exec", Input: view})
	case "copilot":
		r.flags = []string{"--attachment", path}
	}
	r.resume(r.id, "PROMPT-4", script...)
	r.flags = nil
}

func refusal(message string) []agenttest.Turn {
	return slices.Repeat([]agenttest.Turn{{Status: http.StatusBadRequest, Text: message}}, 100) // Claude Code tries other models
}

func TestRealAgentsResumeACopyWithoutARefusedImage(t *testing.T) {
	const pngStart = "iVBORw0KGgo"
	for _, name := range realAgents {
		t.Run(name, func(t *testing.T) {
			r := startSession(t, name)
			var picture bytes.Buffer
			require.NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 40))))
			path := filepath.Join(r.Project, "shot.png")
			require.NoError(t, os.WriteFile(path, picture.Bytes(), 0o600))
			refuse := refusal("messages.8: this image is not one that the gateway takes")
			r.showImage(path, refuse)
			assert.Contains(t, r.resume(r.id, "PROMPT-5", refuse...), pngStart, "the agent sends it again")

			request := r.repair(finding.SessionWedged)
			assert.NotContains(t, request, pngStart)
			assert.Equal(t, name != "copilot", strings.Contains(request, "An image or document was left out here"))
			assert.Equal(t, threeTurns+" PROMPT-4 PROMPT-5 PROMPT-NEW", history(request))
		})
	}
}

func TestRealAgentsResumeACopyWithoutRefusedReasoning(t *testing.T) {
	for name, think := range map[string]func(line string) string{
		"claude": func(line string) string {
			line = strings.Replace(line, `"model":"m"`, `"model":"claude-opus-5-6"`, 1) // another model's thinking is not sent
			return strings.Replace(line, `{"text":"ANSWER-2"`, `{"type":"thinking","thinking":"Hm.","signature":"SEALED"},{"text":"ANSWER-2"`, 1)
		},
		"codex": func(line string) string {
			if !strings.Contains(line, "ANSWER-2") || !strings.Contains(line, `"response_item"`) {
				return line
			}
			envelope, _, _ := strings.Cut(line, `"payload":`)
			return envelope + `"payload":{"type":"reasoning","summary":[],"content":null,"encrypted_content":"SEALED"}}` + "\n" + line
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := startSession(t, name)
			r.damage(think)
			refuse := refusal("The encrypted content could not be verified.")
			r.resume(r.id, "PROMPT-4", refuse...)
			assert.Contains(t, r.resume(r.id, "PROMPT-5", refuse...), "SEALED")

			request := r.repair(finding.SessionWedged)
			assert.NotContains(t, request, "SEALED")
			assert.NotContains(t, request, `"type":"other"`)
			assert.Equal(t, threeTurns+" PROMPT-4 PROMPT-5 PROMPT-NEW", history(request))
		})
	}
}

func TestRepairRefusesWhileARealAgentHasTheSession(t *testing.T) {
	for _, name := range realAgents {
		t.Run(name, func(t *testing.T) {
			r := startSession(t, name)
			r.damage(func(line string) string { return strings.Replace(line, "ANSWER-2", "ANSWER-2\nand more", 1) })
			r.Model.Play(agenttest.Turn{Hang: true})
			flags := resumeFlags[name]
			cmd := r.Command(context.Background(), slices.Concat(flags[0], []string{r.id}, flags[1], []string{"PROMPT-4"})...)
			require.NoError(t, cmd.Start())
			t.Cleanup(func() {
				_ = cmd.Process.Signal(os.Interrupt) // unlike a kill, its launcher passes that on
				_ = cmd.Wait()
			})
			require.Eventually(t, func() bool { return len(r.Model.Requests()) > 0 }, agenttest.Patience, 20*time.Millisecond)
			out, err := r.snagwatch("repair", r.id, "--yes")
			require.Error(t, err)
			assert.Contains(t, out, "still has this session open")
		})
	}
}
