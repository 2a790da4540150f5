package diagnostics

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/claude"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/codex"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/copilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/gemini"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/opencode"
)

// formats lists the agents. A new one is a new reader and a line here.
var formats = []*transcript.Format{
	&copilot.Format,
	&codex.Format,
	&claude.Format,
	&gemini.Format,
	&opencode.Format,
}

// Agents returns the names of the agents whose sessions are read, in alphabetical order.
func Agents() []string {
	names := make([]string, len(formats))
	for i, format := range formats {
		names[i] = format.Agent
	}
	slices.Sort(names)
	return names
}

// TimePrefix returns how many characters at the start of an agent's session ids tell only when the session began. An
// id that is cut shorter may also fit a session that starts a moment later.
func TimePrefix(agent string) int {
	if format := formatNamed(agent); format != nil {
		return format.TimePrefix
	}
	return 0
}
