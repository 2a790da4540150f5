package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// The starter's examples that what was found replaces, each with its comment.
var (
	pathsExample  = lazy.MustCompile(`(?m)(^# .*\n)+#paths = .*\n`)
	agentsExample = lazy.MustCompile(`(?m)(^# .*\n)+#agents = .*\n`)
)

// The starter's examples that a chosen model replaces.
var (
	nameExample     = lazy.MustCompile(` An example:\n#name = .*\n`)
	providerExample = lazy.MustCompile(` An example:\n#provider = .*\n`)
)

// Summary says in a line each what was found, and what was left out.
func (f Found) Summary() []string {
	lines := f.agentLines()
	for _, path := range f.Logs {
		lines = append(lines, fmt.Sprintf("%-10s %s", "logs", path))
	}
	if f.Model.Name != "" {
		lines = append(lines, fmt.Sprintf("%-10s %s, through %s", "model", f.Model.Name, f.Model.Provider.Program()))
	}
	for _, reason := range slices.Sorted(maps.Keys(f.LeftOut)) {
		lines = append(lines, fmt.Sprintf("%-10s %s %s", "left out", english.Plural(f.LeftOut[reason], "log", ""), reason))
	}
	return lines
}

func (f Found) agentLines() (lines []string) {
	for _, place := range f.Agents {
		lines = append(lines, fmt.Sprintf("%-10s %s in %q", place.Agent, english.Plural(place.Files, "file", ""), place.Path))
	}
	return lines
}

// Offer says how to turn on each model that was found. It is empty if there is none, or one is chosen.
func (f Found) Offer() string {
	if len(f.Offers) == 0 || f.Model.Name != "" {
		return ""
	}
	var text strings.Builder
	text.WriteString("No model is on. To have findings explained on a subscription, with no API key, set under [model]:\n")
	for _, offer := range f.Offers {
		fmt.Fprintf(&text, "  provider = %q and name = %q, to use %s\n", offer.Provider, offer.Name, offer.Provider.Program())
	}
	return text.String()
}

// Config returns the starter config, set to watch what was found and to ask the model that was chosen.
func (f Found) Config() string {
	text := f.withSources()
	if f.Model.Name == "" {
		return text
	}
	before, table, _ := strings.Cut(text, "\n[model]\n")
	table = strings.Replace(table, nameExample.FindString(table), fmt.Sprintf("\nname = %q\n", f.Model.Name), 1)
	table = strings.Replace(table, providerExample.FindString(table), fmt.Sprintf("\nprovider = %q\n", f.Model.Provider), 1)
	return before + "\n[model]\n" + table
}

func (f Found) withSources() string {
	if len(f.Agents)+len(f.Logs) == 0 {
		return config.Starter
	}
	agents := "# Whether to read the coding agents' data under your home folder. An agent that\n# is installed later is found too.\n"
	if lines := f.agentLines(); lines != nil {
		agents += "#   " + strings.Join(lines, "\n#   ") + "\n"
	}
	text := agentsExample.ReplaceAllLiteralString(config.Starter, agents+"agents = true\n")
	if len(f.Logs) == 0 {
		return text
	}
	var paths strings.Builder
	paths.WriteString("# Files, folders and globs to read. These logs were in use when init ran; delete\n# those that you do not care about.\npaths = [\n")
	for _, path := range f.Logs {
		fmt.Fprintf(&paths, "  %q,\n", path) // Go quotes printable text as TOML does
	}
	return pathsExample.ReplaceAllLiteralString(text, paths.String()+"]\n")
}
