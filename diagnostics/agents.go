package diagnostics

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// recordsSniffed is how many of a file's first lines may tell its agent.
const recordsSniffed = 50

// globEscaper makes a folder's name literal in a glob, on Windows too.
var globEscaper = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]")

// agentData returns the folders in which the agents keep their data, and globs for the files to read there.
func agentData(home string, getenv func(string) string) (places, patterns []string) {
	if home == "" {
		return nil, nil
	}
	add := func(folders, globs []string) {
		places = append(places, folders...)
		for _, folder := range folders {
			if isFile(folder) {
				patterns = append(patterns, globEscaper.Replace(folder))
				continue
			}
			for _, glob := range globs {
				patterns = append(patterns, filepath.Join(globEscaper.Replace(folder), glob))
			}
		}
	}
	for _, format := range formats {
		add(placesOf(format, home, getenv), format.Transcripts)
	}
	add(usualAndExisting(filepath.Join(home, hostFolder), filepath.Join(home, hostContainer, hostFolder)), hostFiles)
	return places, patterns
}

// placesOf returns where one agent keeps its data. Getenv may be nil.
func placesOf(format *transcript.Format, home string, getenv func(string) string) []string {
	if getenv == nil {
		getenv = func(string) string { return "" }
	}
	return usualAndExisting(filepath.Join(home, format.Folder), format.Relocated(home, getenv)...)
}

func usualAndExisting(usual string, others ...string) []string {
	return append([]string{usual}, slices.DeleteFunc(others, func(place string) bool { return place == "" || tail.IsAbsent(place) })...)
}

func formatNamed(agent string) *transcript.Format {
	if i := slices.IndexFunc(formats, func(format *transcript.Format) bool { return format.Agent == agent }); i >= 0 {
		return formats[i]
	}
	return nil
}

// recogniseAgent returns the agent that wrote a file, or nil. A file that lies where an agent keeps transcripts is that
// agent's whatever it holds, so that a format which has changed is reported and not taken for a quiet log.
func recogniseAgent(path string, sample []byte) *transcript.Format {
	lines := 0
	for line := range bytes.Lines(sample) {
		if lines++; lines > recordsSniffed {
			break
		}
		if line = bytes.TrimLeft(line, "\x00 \t"); !bytes.HasPrefix(line, []byte("{")) {
			continue
		}
		record := jsonview.Loose(string(line))
		for _, format := range formats {
			if format.Recognise(record) {
				return format
			}
		}
	}
	return agentAt(path)
}

// agentAt returns the agent that keeps a transcript at such a path, or nil.
func agentAt(path string) *transcript.Format {
	for _, format := range formats {
		if rest, inside := within(path, format.Folder); inside && matchesAny(format.Transcripts, rest) {
			return format
		}
	}
	return nil
}

// credentialFiles are never opened, even by name.
var credentialFiles = []string{
	".credentials.json", "auth.json", "oauth_creds.json", "google_accounts.json", ".env", ".env.*", ".netrc",
	"*.key", "*.pem", "id_rsa", "id_ecdsa", "id_ed25519",
}

// refusal says why a file that the user's paths take in is not read, if it is not.
func refusal(file tail.Source) redact.Text {
	if matchesAny(credentialFiles, filepath.Base(file.Path)) || matchesAny(credentialFiles, filepath.Base(file.Link)) {
		return redact.Const("credential files are never read")
	}
	other := redact.Const("an agent's settings and own logs are not read")
	for _, format := range formats {
		rest, inside := within(file.Path, format.Folder)
		if inside && (matchesAny(format.Logs, rest) || !file.Named && !matchesAny(format.Transcripts, rest)) {
			return other
		}
	}
	if rest, inside := within(file.Path, hostFolder); inside && (rest == hostSettings || !file.Named && !matchesAny(hostFiles, rest)) {
		return other
	}
	return redact.Text{}
}

// within returns the part of path below an agent's folder. Worktrees that an agent keeps there hold the user's files.
func within(path, folder string) (rest string, inside bool) {
	path = filepath.ToSlash(path)
	i := strings.LastIndex(path, "/"+folder+"/")
	if i < 0 {
		return "", false
	}
	rest = path[i+len(folder)+2:]
	return rest, !strings.HasPrefix(rest, "worktrees/")
}

func matchesAny(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path) })
}
