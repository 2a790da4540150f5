package diagnostics

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/scan"
)

// Agents returns the names of the agents whose sessions are read, in alphabetical order.
func Agents() []string {
	names := make([]string, len(agents.All))
	for i, format := range agents.All {
		names[i] = format.Agent
	}
	slices.Sort(names)
	return names
}

// TimePrefix returns how many characters at the start of an agent's session ids tell only when the session began. An
// id that is cut shorter may also fit a session that starts a moment later.
func TimePrefix(agent string) int {
	if format := agents.Named(agent); format != nil {
		return format.TimePrefix
	}
	return 0
}

// Places returns the agents' places that exist. Home and getenv are as in [Settings]. It opens no file.
func Places(home string, getenv func(string) string) []Place { return scan.Places(home, getenv) }

// LocationVariables names the environment variables that move an agent's data. It learns them from the readers.
func LocationVariables() (names []string) {
	for _, format := range agents.All {
		format.Relocated("", func(name string) string {
			names = append(names, name)
			return ""
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}
