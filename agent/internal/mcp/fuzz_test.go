package mcp

import (
	"context"
	"encoding/json"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/cycle"
	"github.com/snagwatch/snagwatch/agent/internal/demo"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// demoClient is connected to a server whose state has the demo's sessions.
func demoClient(f *testing.F) (client *sdk.ClientSession, sessions []finding.Session) {
	stage, err := demo.Open(true)
	require.NoError(f, err)
	f.Cleanup(func() { _ = stage.Close() })
	r, err := redact.New(redact.Options{Homes: []string{stage.Home}})
	require.NoError(f, err)
	s := Server{
		ConfigFile: stage.ConfigFile, StateDir: filepath.Join(f.TempDir(), "state"), Folder: stage.Home, Now: func() time.Time { return stage.Now },
		Getenv: func(name string) string {
			return map[string]string{"HOME": stage.Home, "USERPROFILE": stage.Home}[name]
		},
	}
	st, err := state.Open(f.Context(), s.StateDir, r)
	require.NoError(f, err)
	defer st.Close()
	rep, err := cycle.Cycle{
		State: st, Timeout: time.Minute, Log: slog.New(slog.DiscardHandler),
		Settings: diagnostics.Settings{Redactor: r, Home: stage.Home, Now: stage.Now, All: true},
	}.Run(f.Context())
	require.NoError(f, err)

	server, err := s.withTools()
	require.NoError(f, err)
	near, far := sdk.NewInMemoryTransports()
	_, err = server.Connect(context.Background(), far, nil)
	require.NoError(f, err)
	client, err = sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(context.Background(), near, nil)
	require.NoError(f, err)
	f.Cleanup(func() { _ = client.Close() })
	return client, rep.Sessions
}

// The library checks each answer against the tool's schema, and makes a protocol error of one that does not fit.
func FuzzArguments(f *testing.F) {
	client, sessions := demoClient(f)
	for _, arguments := range []string{
		`{}`, `{"session":"` + sessions[0].ID + `"}`, `{"session":"` + sessions[0].ID + `","offset":65535,"history":true,"severity":"info"}`,
		`{"folder":"/a/../b\u0000"}`, `{"folder":"x"}`, `{"offset":-1}`, `{"session":"\n\u001b[2J` + strings.Repeat("a", 600) + `"}`, `[]`, `null`,
	} {
		f.Add(arguments)
	}
	f.Fuzz(func(t *testing.T, arguments string) {
		if !json.Valid([]byte(arguments)) {
			return
		}
		for _, tool := range []sdk.Tool{healthTool, checkpointTool, findingsTool} {
			result, err := client.CallTool(t.Context(), &sdk.CallToolParams{Name: tool.Name, Arguments: json.RawMessage(arguments)})
			require.NoError(t, err)
			said := result.Content[0].(*sdk.TextContent).Text
			if result.IsError {
				require.NotEmpty(t, said)
				continue
			}
			var answer preamble
			require.NoError(t, json.Unmarshal([]byte(said), &answer))
			require.Equal(t, notice, answer.Notice)
			require.Less(t, len(said), 2*maxBodyBytes)
		}
	})
}
