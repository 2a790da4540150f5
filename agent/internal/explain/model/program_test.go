//go:build unix

package model

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// bill sums what was settled.
type bill struct {
	Usage
	refusal error
}

func (b *bill) Reserve(context.Context, Usage) error { return b.refusal }

func (b *bill) Settle(_ context.Context, _, used Usage) {
	b.Calls += used.Calls
	b.Tokens += used.Tokens
}

var readiness = prompts.Prompt{
	System: redact.Const("Say whether you are ready."), User: redact.Const("Well?"),
	Schema: json.RawMessage(`{"properties":{"ready":{"type":"boolean"}}}`),
}

// standIn returns a client whose claude is this script, alone on PATH, and the home folder that it is given.
func standIn(t *testing.T, script string) (*Client, string) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", home)
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	if script != "" {
		require.NoError(t, os.WriteFile(filepath.Join(home, "claude"), []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script), 0o700))
	}
	cfg := config.Default().Model
	cfg.Name, cfg.Provider = "sonnet", config.ClaudeCLI
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	client := New(cfg, "made-up-login", r)
	client.sleep = func(context.Context, time.Duration) error { return nil }
	return client, home
}

func TestAProgramGetsThePromptOnItsInputAndNoOtherSecret(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "the-forge's")
	client, home := standIn(t, `cat >"$HOME/input"; ls -A >"$HOME/folder"; echo "$* $GITHUB_TOKEN $CLAUDE_CODE_OAUTH_TOKEN" >"$HOME/given"
printf '%s\n' '{"type":"result","result":"Here: {\"ready\":true}","usage":{"input_tokens":5,"cache_read_input_tokens":6,"output_tokens":7}}'`)
	var spent bill
	answer, err := client.Ask(t.Context(), readiness, &spent)
	require.NoError(t, err)
	assert.JSONEq(t, `{"ready":true}`, answer)
	assert.Equal(t, Usage{Calls: 1, Tokens: 18}, spent.Usage)
	assert.Contains(t, client.Last.Sent.System.String(), "of this schema")
	left := func(name string) string {
		text, err := os.ReadFile(filepath.Join(home, name))
		require.NoError(t, err)
		return string(text)
	}
	assert.Contains(t, left("input"), "Well?")
	assert.Empty(t, left("folder"))
	assert.Contains(t, left("given"), "made-up-login")
	assert.NotRegexp(t, "Well|forge", left("given"))
}

func TestAProgramsFailuresAreNamed(t *testing.T) {
	failing := func(words string) string {
		return `echo '{"type":"result","is_error":true,"result":"` + words + `"}'; exit 1`
	}
	for _, c := range []struct {
		script, want string
		calls        int
	}{
		{"", "cannot start claude: it is not on PATH", 0},
		{failing("Not logged in as made-up-login"), "as [key]); log in to claude", 1},
		{failing("You have hit your weekly limit"), "wait for the plan's limit", 1},
		{failing("API Error: 529 Overloaded"), "status page", 3},
		{"echo 'warning: old' >&2; echo 'error: unknown option --safe-mode' >&2; exit 1", "(error: unknown option --safe-mode); this version lacks", 1},
		{"exit 3", "exit status 3", 1},
		{"true", "the answer was empty", 1},
		{`echo '{"type":"stream_event","event":{"delta":{"stop_reason":"tool_use"}}}'; sleep 600`, "nothing was run", 1},
		{`echo '{"type":"stream_event","event":{"delta":{"stop_reason":"max_tokens"}}}'; sleep 600`, "cut off", 2},
		{"cat /dev/zero", "printed over 32 MiB", 1},
	} {
		client, _ := standIn(t, c.script)
		var spent bill
		_, err := client.Ask(t.Context(), readiness, &spent)
		require.ErrorContains(t, err, c.want)
		assert.Equal(t, c.calls, spent.Calls, c.want)
	}
}

func TestAProgramMeetsTheTimeoutAndTheCaps(t *testing.T) {
	client, home := standIn(t, `echo >"$HOME/ran"; sleep 600 & wait`)
	spent := bill{refusal: errors.New("the cap is reached")}
	_, err := client.Ask(t.Context(), readiness, &spent)
	require.ErrorIs(t, err, spent.refusal)
	assert.NoFileExists(t, filepath.Join(home, "ran"))

	spent.refusal, client.cfg.Timeout.Duration = nil, 100*time.Millisecond
	_, err = client.Ask(t.Context(), readiness, &spent)
	require.ErrorContains(t, err, "claude did not answer within 100ms")
	assert.Greater(t, spent.Tokens, int64(client.cfg.AnswerTokens), "it is charged in full")
}

func TestAProgramIsNotRunWithUnreadableSettings(t *testing.T) {
	client, home := standIn(t, "true")
	require.NoError(t, os.Mkdir(filepath.Join(home, ".claude"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(home, ".claude", "settings.json"), []byte(`{"env":`), 0o600))
	_, err := client.Ask(t.Context(), readiness, &bill{})
	require.ErrorContains(t, err, "cannot start claude: read ")
}
