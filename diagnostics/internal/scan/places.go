package scan

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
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

// Places returns the agents' places that exist. It opens no file.
func Places(home string, getenv func(string) string) (present []Place) {
	places, patterns := agentData(home, getenv)
	owners := map[string]string{}
	for _, format := range agents.All {
		for _, path := range placesOf(format, home, getenv) {
			owners[path] = format.Agent
		}
	}
	found := tail.Find(patterns, nil).Sources
	for _, path := range places {
		if !tail.Exists(path) || slices.ContainsFunc(present, func(p Place) bool { return p.Path == path }) {
			continue
		}
		place := Place{Agent: cmp.Or(owners[path], "polypilot"), Path: path}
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

// agentData returns the folders in which the agents keep their data, and globs for the files to read there.
func agentData(home string, getenv func(string) string) (places, patterns []string) {
	if home == "" {
		return nil, nil
	}
	add := func(folders, globs []string) {
		places = append(places, folders...)
		patterns = append(patterns, globsIn(folders, globs)...)
	}
	for _, format := range agents.All {
		add(placesOf(format, home, getenv), format.Transcripts)
	}
	add(usualAndExisting(filepath.Join(home, polypilot.Folder), filepath.Join(home, polypilot.StoreFolder)), polypilot.Files)
	return places, patterns
}

// transcriptGlobs returns globs for the agents' transcripts, also in the places that do not exist yet.
func transcriptGlobs(home string, getenv func(string) string) (patterns []string) {
	if home == "" {
		return nil
	}
	for _, format := range agents.All {
		patterns = append(patterns, globsIn(possiblePlaces(format, home, getenv), format.Transcripts)...)
	}
	return patterns
}

// globsIn puts globs under each of some places. A place that is a file stands for itself.
func globsIn(places, globs []string) (patterns []string) {
	for _, place := range places {
		if tail.IsFile(place) {
			patterns = append(patterns, tail.EscapeGlob(place))
			continue
		}
		for _, glob := range globs {
			patterns = append(patterns, filepath.Join(tail.EscapeGlob(place), glob))
		}
	}
	return patterns
}

// placesOf returns where one agent keeps its data. Getenv may be nil.
func placesOf(format *transcript.Format, home string, getenv func(string) string) []string {
	return usualAndExisting(possiblePlaces(format, home, getenv)...)
}

// possiblePlaces returns an agent's usual place, and then the others in which it may keep its data.
func possiblePlaces(format *transcript.Format, home string, getenv func(string) string) []string {
	if getenv == nil {
		getenv = func(string) string { return "" }
	}
	places := append([]string{filepath.Join(home, format.Folder)}, format.Relocated(home, getenv)...)
	return slices.DeleteFunc(places, func(place string) bool { return place == "" })
}

// usualAndExisting returns the first of some places, and those of the others that exist.
func usualAndExisting(places ...string) []string {
	return append(places[:1], slices.DeleteFunc(places[1:], tail.IsAbsent)...)
}

// credentialFiles are never opened, even by name.
var credentialFiles = []string{
	".credentials.json", "auth.json", "oauth_creds.json", "google_accounts.json", ".env", ".env.*", ".netrc",
	"*.key", "*.pem", "id_rsa", "id_ecdsa", "id_ed25519",
}

// Refusal says why a file that the user's paths take in is not read, if it is not.
func Refusal(file tail.Source) redact.Text {
	if tail.MatchesAny(credentialFiles, filepath.Base(file.Path)) || tail.MatchesAny(credentialFiles, filepath.Base(file.Link)) {
		return redact.Const("credential files are never read")
	}
	other := redact.Const("an agent's settings and own logs are not read")
	for _, format := range agents.All {
		rest, inside := agents.Within(file.Path, format.Folder)
		if inside && (tail.MatchesAny(format.Logs, rest) || !file.Named && !tail.MatchesAny(format.Transcripts, rest)) {
			return other
		}
	}
	rest, inside := agents.Within(file.Path, polypilot.Folder)
	if inside && (rest == polypilot.SettingsFile || !file.Named && !tail.MatchesAny(polypilot.Files, rest)) {
		return other
	}
	return redact.Text{}
}
