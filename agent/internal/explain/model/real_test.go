package model

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// closed is a schema that leaves even a model of noise no way but to finish.
const closed = `{"type":"object","properties":{"confidence":{"type":"string","enum":["low","high"]},
	"flags":{"type":"array","minItems":2,"maxItems":2,"items":{"type":"boolean"}}},"required":["confidence","flags"],"additionalProperties":false}`

// realServer is a model server's program, with a scratch home and a free port on loopback.
type realServer struct {
	program, home, address string
	env                    []string
}

func findServer(t *testing.T, name string) *realServer {
	t.Helper()
	program := testenv.Program(t, name)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	home := t.TempDir()
	return &realServer{program, home, listener.Addr().String(), []string{"HOME=" + home, "USERPROFILE=" + home, "TMPDIR=" + home}}
}

func (s *realServer) command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), s.program, args...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = s.env, s.home, 20*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that Ollama ends its runner
	return cmd
}

// start returns once the path answers. The server ends with the test.
func (s *realServer) start(t *testing.T, ready string, args ...string) {
	t.Helper()
	var log strings.Builder
	cmd := s.command(t, args...)
	cmd.Stdout, cmd.Stderr = &log, &log
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() {
			t.Log(log.String())
		}
	})
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 5 * time.Second}
	require.Eventually(t, func() bool {
		response, err := client.Get("http://" + s.address + ready)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}, time.Minute, 50*time.Millisecond, "the server did not come up")
}

// ask puts a prompt of about this many tokens, with the provider's defaults but for what change sets.
func (s *realServer) ask(t *testing.T, provider config.Provider, tokens int, change func(*Client)) (string, Usage, error) {
	t.Helper()
	return s.askAbout(t, provider, strings.Repeat("why? ", tokens/5), change)
}

func (s *realServer) askAbout(t *testing.T, provider config.Provider, text string, change func(*Client)) (string, Usage, error) {
	t.Helper()
	cfg := config.Default()
	cfg.Choose(config.Flags("noise", string(provider), "http://"+s.address+"/v1"))
	redactor, err := redact.New(redact.Options{})
	require.NoError(t, err)
	r := &rig{Client: New(cfg.Model, key, redactor), allowed: 100}
	defer r.Close()
	if change != nil {
		change(r.Client)
	}
	question := prompts.Prompt{System: redact.Const("Be brief."), User: redactor.Text(text), Schema: []byte(closed)}
	answer, err := r.Ask(t.Context(), question, r)
	return answer, r.used, err
}

func (s *realServer) speaksTheProtocol(t *testing.T, provider config.Provider) {
	t.Helper()
	answer, used, err := s.ask(t, provider, 500, nil)
	require.NoError(t, err)
	assert.Regexp(t, `^\{"confidence":"(low|high)","flags":\[(true|false),(true|false)\]\}$`, strings.Join(strings.Fields(answer), ""))
	assert.Equal(t, 1, used.Calls)
	assert.Greater(t, used.Tokens, int64(500+len(answer)), "the count is the server's, as an estimate would be lower")

	for range 3 {
		again, _, err := s.ask(t, provider, 500, nil)
		require.NoError(t, err)
		assert.Equal(t, answer, again, "at temperature 0")
	}

	_, _, err = s.ask(t, provider, 500, func(c *Client) { c.cfg.AnswerTokens, c.Dialect.RoomRefused = 5, true })
	require.ErrorContains(t, err, "the answer was cut off")
}

func TestRealLlamaCpp(t *testing.T) {
	t.Parallel()
	s := findServer(t, "llama-server")
	host, port, _ := net.SplitHostPort(s.address)
	s.env = append(s.env, "LLAMA_API_KEY="+key)
	s.start(t, "/health", "--offline", "--no-ui", "--host", host, "--port", port, "--model", writeNoiseModel(t),
		"--ctx-size", "4096", "--parallel", "1", "--threads", "1", "--chat-template", "chatml")
	s.speaksTheProtocol(t, config.LlamaCpp)

	_, _, err := s.ask(t, config.LlamaCpp, 6000, nil)
	require.ErrorContains(t, err, "lower model.prompt_tokens")
	_, marked, err := s.askAbout(t, config.LlamaCpp, strings.Repeat("</s>", 500), nil)
	require.NoError(t, err)
	assert.Greater(t, marked.Tokens, int64(2000), "a marker is read byte by byte, and not as one token")
	_, _, err = s.ask(t, config.LlamaCpp, 500, func(c *Client) { c.key = "" })
	require.ErrorContains(t, err, "LLAMA_API_KEY")
}

func TestRealOllama(t *testing.T) {
	t.Parallel()
	s := findServer(t, "ollama")
	// The context is Ollama's default on all but the largest graphics cards.
	s.env = append(s.env, "OLLAMA_HOST="+s.address, "OLLAMA_NO_CLOUD=1", "OLLAMA_CONTEXT_LENGTH=4096")
	s.start(t, "/api/version", "serve")
	recipe := "FROM " + writeNoiseModel(t) + "\nPARAMETER num_thread 1\n"
	require.NoError(t, os.WriteFile(filepath.Join(s.home, "Modelfile"), []byte(recipe), 0o600))
	out, err := s.command(t, "create", "noise").CombinedOutput()
	require.NoError(t, err, string(out))
	s.speaksTheProtocol(t, config.Ollama)

	answer, used, err := s.ask(t, config.Ollama, 6000, nil)
	require.ErrorContains(t, err, "to fit its context")
	require.ErrorContains(t, err, "OLLAMA_CONTEXT_LENGTH")
	assert.Empty(t, answer)
	assert.Equal(t, 1, used.Calls)
	_, _, err = s.ask(t, config.Ollama, 500, func(c *Client) { c.cfg.Name = "absent" })
	require.ErrorContains(t, err, "check model.name")
}
