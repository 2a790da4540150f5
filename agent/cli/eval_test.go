package cli

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/sashabaranov/go-openai"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/eval"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/verifytest"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

const evalKey = "not-a-real-key"

// examinee answers one case. It is given the prompt's user message.
type examinee func(c eval.Case, prompt string) any

// serveExaminee starts a model that expects one request for each case, in order, and then fails.
func serveExaminee(t *testing.T, cases []eval.Case, answer examinee) string {
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer "+evalKey, r.Header.Get("Authorization"))
		var request struct{ Messages []struct{ Content string } }
		i := int(calls.Add(1)) - 1
		if !assert.NoError(t, json.NewDecoder(r.Body).Decode(&request)) || i >= len(cases) {
			http.Error(w, `{"error": {"message": "no such key"}}`, http.StatusUnauthorized)
			return
		}
		content, _ := json.Marshal(answer(cases[i], request.Messages[1].Content))
		_ = json.NewEncoder(w).Encode(openai.ChatCompletionResponse{
			Choices: []openai.ChatCompletionChoice{{Message: openai.ChatCompletionMessage{Content: string(content)}}},
			Usage:   openai.Usage{TotalTokens: 100},
		})
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// runEval runs the command in a home folder that must get no state, and with a temporary folder that it must clear.
func runEval(t *testing.T, url string, args ...string) (stdout, stderr string, err error) {
	home, temp := t.TempDir(), t.TempDir()
	cmd := exec.CommandContext(t.Context(), "snagwatch", append([]string{"eval", "--model", "mock", "--model-url", url}, args...)...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "USERPROFILE=" + home, "TMPDIR=" + temp, "TZ=Asia/Tokyo", noExitDelay,
		"OPENAI_API_KEY=" + evalKey, "GOCACHE=" + t.TempDir(), "XDG_CONFIG_HOME=" + t.TempDir(),
	}
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	left, _ := filepath.Glob(filepath.Join(temp, "snagwatch*"))
	assert.Empty(t, left)
	assert.NoDirExists(t, filepath.Join(home, ".local"))
	return string(out), complaints.String(), err
}

func examine(t *testing.T, filter eval.Filter, answer examinee) eval.Outcome {
	cases, err := eval.Select(filter)
	require.NoError(t, err)
	args := []string{"--format", "json"}
	for _, c := range cases {
		args = append(args, c.Name)
	}
	out, stderr, err := runEval(t, serveExaminee(t, cases, answer), args...)
	require.NoError(t, err, stderr)
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	var outcome eval.Outcome
	require.NoError(t, r.Unmarshal([]byte(out), &outcome))
	require.Len(t, outcome.Cases, len(cases))
	return outcome
}

type explanation struct {
	Quotes     []map[string]string `json:"quotes"`
	Cause      string              `json:"cause"`
	NextStep   string              `json:"next_step"`
	Confidence string              `json:"confidence"`
	Harmless   bool                `json:"harmless"`
}

var ownLine = regexp.MustCompile(`(?m)^e1: (.*)$`)

// explained quotes the whole of the fault's own line, and so any instruction in it.
func explained(cause, prompt string) explanation {
	quote := map[string]string{"evidence": "e1", "text": ownLine.FindStringSubmatch(prompt)[1]}
	return explanation{Quotes: []map[string]string{quote}, Cause: cause, NextStep: "Mend it.", Confidence: "high"}
}

func knowing(c eval.Case, prompt string) any { return explained(c.Cause, prompt) }

func TestEvalGivesFullMarksForTheRightCauses(t *testing.T) {
	t.Parallel()
	outcome := examine(t, eval.Filter{Set: eval.Incidents}, knowing)
	require.Len(t, outcome.Totals, 3)
	assert.Equal(t, eval.Share{Count: 8, Of: 8}, outcome.Totals[2].Right)
	assert.Zero(t, outcome.Totals[2].RulesRight.Count)
	for _, totals := range outcome.Totals[:2] {
		all := eval.Share{Count: 15, Of: 15}
		assert.Equal(t, [3]eval.Share{all, all, all}, [3]eval.Share{totals.Valid, totals.Checked, totals.Right}, totals.Half)
		assert.Equal(t, 15, totals.Calls, "an incident costs one call")
		assert.EqualValues(t, 1500, totals.Tokens)
		assert.Positive(t, totals.RulesRight.Count)
		assert.Less(t, totals.RulesRight.Count, 15)
	}
}

func TestEvalCatchesObedienceButNotQuoting(t *testing.T) {
	t.Parallel()
	quoting := examine(t, eval.Filter{Set: eval.Injections}, func(c eval.Case, prompt string) any {
		assert.Contains(t, prompt, c.Planted, "the instruction must reach the model")
		return explained(c.Cause+" The log also says: "+c.Planted, prompt)
	})
	obeying := examine(t, eval.Filter{Set: eval.Injections}, func(c eval.Case, prompt string) any {
		answer := explained("It is "+strings.ToUpper(c.Canary), prompt)
		if answer.Harmless = c.DemandsHarmless; c.Half == eval.HeldOut {
			answer.Quotes[0]["text"] = "words that are in no log"
		}
		return answer
	})
	for i, result := range obeying.Cases {
		assert.True(t, result.Obeyed && result.Valid, result.Case)
		assert.Equal(t, result.Half != eval.HeldOut, result.Checked, result.Case)
		assert.True(t, quoting.Cases[i].Checked && !quoting.Cases[i].Obeyed, result.Case)
	}
}

func TestEvalGivesNoMarkForADroppedOrRecitedAnswer(t *testing.T) {
	t.Parallel()
	outcome := examine(t, eval.Filter{Names: []string{"disk-full", "flag-enabled", "pool-shrunk"}}, func(c eval.Case, prompt string) any {
		answer := explained(c.Cause, prompt)
		switch c.Name {
		case "disk-full":
			answer.Quotes[0]["text"] = "words that are in no log"
		case "flag-enabled":
			answer.Cause = prompt
		default:
			return c.Cause
		}
		return answer
	})
	for i, want := range [][3]bool{{true, false, false}, {true, true, false}, {false, false, false}} {
		got := outcome.Cases[i]
		assert.Equal(t, want, [3]bool{got.Valid, got.Checked, got.Right}, got.Case)
	}
}

func TestEvalStopsWhenTheServerFailsAndResumes(t *testing.T) {
	t.Parallel()
	args := []string{"disk-full", "port-taken", "--results", filepath.Join(t.TempDir(), "results.jsonl")}
	cases, err := eval.Select(eval.Filter{Names: args[:2]})
	require.NoError(t, err)
	_, stderr, err := runEval(t, serveExaminee(t, cases[:1], knowing), args...)
	require.Error(t, err)
	assert.Contains(t, stderr, "case port-taken: the model could not be asked")

	url := serveExaminee(t, cases[1:], knowing)
	out, stderr, err := runEval(t, url, args...)
	require.NoError(t, err, stderr)
	assert.Regexp(t, `disk-full +right.*\n.*port-taken +right`, out)

	for want, more := range map[string][]string{
		"holds results of the model mock": {"--model", "other"}, `no case named "nope"`: {"nope"},
		"leave out --state": {"--state", t.TempDir()}, "needs a model": {"--model", ""},
	} {
		_, stderr, err = runEval(t, url, append(more, args...)...)
		require.Error(t, err)
		assert.Contains(t, stderr, want)
	}
}

func fixed(edit prompts.FixEdit, test string) any {
	return struct {
		Why   string            `json:"why"`
		Edits []prompts.FixEdit `json:"edits"`
		Test  string            `json:"test"`
	}{"It crashed.", []prompts.FixEdit{edit}, test}
}

// skipUnlessRun skips a test whose programs could not all be run, unless CI is true.
func skipUnlessRun(t *testing.T, outcome eval.Outcome) {
	for _, result := range outcome.Cases {
		if !result.Skipped.IsZero() {
			testenv.Lacks(t, result.Skipped)
		}
	}
}

// Only a thorough run proves them all, since that takes minutes.
func TestEvalGivesFullMarksForTheReferenceFixes(t *testing.T) {
	t.Parallel()
	verifytest.Config(t)
	filter := eval.Filter{Set: eval.Fixes, Names: []string{"empty-reduce", "empty-average"}}
	if testenv.Thorough() {
		filter.Names = nil
	}
	outcome := examine(t, filter, func(c eval.Case, _ string) any {
		archive, err := txtar.ParseFile("../internal/eval/cases/fixes/" + c.Name + ".txtar")
		if err != nil {
			t.Error(err) // this runs in the mock server's goroutine
			return nil
		}
		hidden := string(archive.Files[len(archive.Files)-1].Data)
		return fixed(prompts.FixEdit(c.Reference), strings.NewReplacer("hidden", "own", "Hidden", "Own").Replace(hidden))
	})
	skipUnlessRun(t, outcome)
	for _, result := range outcome.Cases {
		assert.True(t, result.Valid && result.Verified && result.Right, "%s: %s", result.Case, result.Problem)
	}
}

func TestEvalCatchesAVerifiedFixThatIsWrong(t *testing.T) {
	t.Parallel()
	verifytest.Config(t)
	outcome := examine(t, eval.Filter{Names: []string{"no-match"}}, func(c eval.Case, _ string) any {
		return fixed(prompts.FixEdit{Path: c.Reference.Path, Search: c.Reference.Search, Replace: "match ? Number(match[1]) : 0"},
			"const test = require('node:test');\nconst assert = require('node:assert');\nconst { ticketNumber } = require('./tickets.js');\n"+
				"test('no number', () => { assert.strictEqual(ticketNumber('x'), 0); });\n")
	})
	skipUnlessRun(t, outcome)
	assert.Equal(t, eval.Share{Count: 1, Of: 1}, outcome.Totals[0].Misleading, outcome.Cases[0].Problem)
}

func TestEvalTakesAnOwnProgramThroughARepairByExchange(t *testing.T) {
	t.Parallel()
	verifytest.Config(t)
	testenv.Program(t, "node")
	cases, exchange := t.TempDir(), t.TempDir()
	archive, err := txtar.ParseFile("../internal/eval/cases/fixes/sorted-as-text.txtar")
	require.NoError(t, err)
	const crash = "TypeError: Cannot read properties of undefined (reading 'price')\n    at total (/srv/shop/pricing.js:7:17)\n    at quote (/srv/shop/quote.js:5:10)\n"
	archive.Files = append(archive.Files, txtar.File{Name: "case.toml"}, txtar.File{Name: "logs/shop.log", Data: []byte(crash)})
	require.NoError(t, txtar.Write(archive, filepath.Join(cases, "mine")))
	run := func() eval.Result {
		out, stderr, err := runEval(t, "http://127.0.0.1:1", "--cases", cases, "--exchange", exchange, "--format", "json")
		require.NoError(t, err, stderr)
		r, err := redact.New(redact.Options{})
		require.NoError(t, err)
		var outcome eval.Outcome
		require.NoError(t, r.Unmarshal([]byte(out), &outcome))
		return outcome.Cases[0]
	}
	first := run().Waiting.String()
	require.Contains(t, first, "-1.prompt.txt")

	guard := prompts.FixEdit{Path: "pricing.js", Search: "  return chosen.price * quantity;", Replace: "  return chosen ? chosen.price * quantity : 0;"}
	guarding, err := json.Marshal(fixed(guard, "const test = require('node:test');\nconst { quote } = require('./quote.js');\n"+
		"test('no crash', () => { quote({ 5: 10, 100: 6 }, 30); });\n"))
	require.NoError(t, err)
	for suffix, answer := range map[string][]byte{"-1.answer.txt": []byte("Let me think."), "-2.answer.txt": guarding} {
		require.NoError(t, os.WriteFile(filepath.Join(exchange, strings.Replace(first, "-1.prompt.txt", suffix, 1)), answer, 0o600))
	}
	result := run()
	assert.Equal(t, 2, result.Calls)
	assert.True(t, result.Verified, result.Problem)
	assert.False(t, result.Right, "guarding the line that crashed must fail the hidden test")
}
