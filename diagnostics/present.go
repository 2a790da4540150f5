package diagnostics

import (
	"path/filepath"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// Place is a folder, or a database, in which an agent keeps its data.
type Place struct {
	// Agent is a session's agent, or "polypilot".
	Agent string
	// Path is not redacted.
	Path string
	// Files counts those that a cycle would look at.
	Files int
}

// Places returns the agents' places that exist. home and getenv are as in [Settings]. It opens no file.
func Places(home string, getenv func(string) string) (present []Place) {
	places, patterns := agentData(home, getenv)
	owners := map[string]string{}
	for _, format := range formats {
		for _, path := range append(format.Relocated(home, orUnset(getenv)), filepath.Join(home, format.Folder)) {
			owners[path] = format.Agent
		}
	}
	found := tail.Find(patterns, nil).Sources
	for _, path := range places {
		if !exists(path) || slices.ContainsFunc(present, func(p Place) bool { return p.Path == path }) {
			continue
		}
		place := Place{Agent: "polypilot", Path: path}
		if agent, ok := owners[path]; ok {
			place.Agent = agent
		}
		folder, _ := filepath.Abs(path) // as tail.Find does
		for _, file := range found {
			if rest, err := filepath.Rel(folder, file.Path); err == nil && filepath.IsLocal(rest) {
				place.Files++
			}
		}
		present = append(present, place)
	}
	return present
}

func orUnset(getenv func(string) string) func(string) string {
	if getenv == nil {
		return func(string) string { return "" }
	}
	return getenv
}

// LocationVariables names the environment variables that move an agent's data. It learns them from the readers.
func LocationVariables() (names []string) {
	for _, format := range formats {
		format.Relocated("", func(name string) string {
			names = append(names, name)
			return ""
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}
