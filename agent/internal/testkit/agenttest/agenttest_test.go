//go:build unix

package agenttest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

func TestAnAgentTalksToTheScriptedModel(t *testing.T) {
	for _, name := range []string{"claude", "codex", "copilot"} {
		t.Run(name, func(t *testing.T) {
			testenv.Costly(t, "it starts a coding agent")
			t.Parallel()
			agent := New(t, name)
			agent.Model.Play(Turn{Text: "Forty-two."})
			assert.Contains(t, agent.Ask("What is the answer?"), "Forty-two.")
			requests := agent.Model.Requests()
			require.Len(t, requests, 1)
			assert.Contains(t, requests[0].Body, "What is the answer?")
		})
	}
}
