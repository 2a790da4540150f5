// Package agents lists the coding agents whose sessions are read, and tells which of them wrote a file.
package agents

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/claude"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/codex"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/copilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/gemini"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/opencode"
)

// All lists the agents. To add one, write its package under internal/transcript and add a line here.
var All = []*transcript.Format{
	&copilot.Format,
	&codex.Format,
	&claude.Format,
	&gemini.Format,
	&opencode.Format,
}

// recordsSniffed is how many of a file's first lines may tell its agent.
const recordsSniffed = 50

// Named returns the agent with this name, or nil.
func Named(name string) *transcript.Format {
	return find(func(format *transcript.Format) bool { return format.Agent == name })
}

func find(matches func(*transcript.Format) bool) *transcript.Format {
	if i := slices.IndexFunc(All, matches); i >= 0 {
		return All[i]
	}
	return nil
}

// Recognise returns the agent that wrote a file of one record a line, or nil. A file that lies where an agent keeps
// transcripts is that agent's whatever it holds, so that a changed format is reported and not taken for a quiet log.
func Recognise(path string, sample []byte) *transcript.Format {
	count := 0
	for line := range bytes.Lines(sample) {
		count++
		if count > recordsSniffed {
			break
		}
		line = bytes.TrimLeft(line, "\x00 \t")
		if !bytes.HasPrefix(line, []byte("{")) {
			continue
		}
		value := jsonview.LooseBytes(line)
		if format := find(func(format *transcript.Format) bool { return format.Recognise(value) }); format != nil {
			return format
		}
	}
	return At(path)
}

// RecogniseDocument returns the agent whose transcript of one JSON document starts with sample, or nil.
func RecogniseDocument(sample []byte) *transcript.Format {
	sample = bytes.TrimSpace(sample)
	if !bytes.HasPrefix(sample, []byte("{")) {
		return nil
	}
	start := jsonview.LooseBytes(sample)
	return find(func(format *transcript.Format) bool {
		return format.Document != nil && format.Document.Recognise(start)
	})
}

// At returns the agent that keeps a transcript at such a path, or nil.
func At(path string) *transcript.Format {
	return find(func(format *transcript.Format) bool {
		rest, inside := Within(path, format.Folder)
		return inside && tail.MatchesAny(format.Transcripts, rest)
	})
}

// Within returns the part of path below an agent's folder. Worktrees that an agent keeps there hold the user's files,
// so they do not count as inside.
func Within(path, folder string) (rest string, inside bool) {
	path = filepath.ToSlash(path)
	i := strings.LastIndex(path, "/"+folder+"/")
	if i < 0 {
		return "", false
	}
	rest = path[i+len(folder)+2:]
	return rest, !strings.HasPrefix(rest, "worktrees/")
}

// WithDatabase returns the agent that keeps its sessions in a file of this name, or whose variable names the file, or
// nil. Getenv may be nil.
func WithDatabase(path, home string, getenv func(string) string) *transcript.Format {
	return find(func(format *transcript.Format) bool {
		if format.Database == nil {
			return false
		}
		named := getenv != nil && slices.Contains(format.Relocated(home, getenv), path)
		return named || tail.MatchesAny([]string{format.Database.Name}, filepath.Base(path))
	})
}

// MayLookOld reports whether a file has the name of a transcript whose modification time may be out of date.
func MayLookOld(path string) bool {
	name := filepath.Base(path)
	return find(func(format *transcript.Format) bool { return tail.MatchesAny(format.KeptOpen, name) }) != nil
}
