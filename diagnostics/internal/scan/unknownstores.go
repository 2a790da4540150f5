package scan

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// An agent that changes how it stores sessions leaves its old files in place, and those would read as a quiet home.
// So the files that look like a store of sessions, and that no reader takes, are reported as not read.

// The search of one agent's folder goes so deep, and names so many files at most.
const maxStoreDepth, maxUnknownFiles = 6, 100

var (
	oldStorage   = redact.Const("sessions from before the agent had a database are not read; upgrade it, or scan its exports")
	unknownStore = redact.Const("snagwatch does not know this file of an agent's, which may hold sessions; upgrade snagwatch, or exclude it")
)

var (
	databaseEndings = []string{".db", ".sqlite", ".sqlite3", ".duckdb"}
	recordEndings   = []string{".jsonl", ".ndjson", ".pb", ".cbor", ".msgpack", ".bin", ".enc", ".zst", ".gz", ".xz", ".br"}
	sessionWords    = []string{"session", "thread", "conversation", "chat", "transcript", "rollout"}
)

// noteUnknownStores reports what the agents' folders hold that may be sessions, and is not read.
func (s *Scan) noteUnknownStores() {
	if s.Config.Home == "" {
		return
	}
	for _, format := range agents.All {
		for _, place := range slices.Compact(placesOf(format, s.Config.Home, s.Config.Getenv)) {
			s.notePredecessor(format, place)
			search := storeSearch{Scan: s, format: format, place: place}
			for _, file := range search.below("", 0, nil) {
				s.passOver(file)
			}
		}
	}
}

// notePredecessor reports the sessions of an agent that has no database yet.
func (s *Scan) notePredecessor(format *transcript.Format, place string) {
	if format.Database == nil {
		return
	}
	old := filepath.Join(place, format.Database.Predecessor)
	if !tail.Exists(old) || s.Config.Policy.Ignores(old) {
		return
	}
	for key := range s.found {
		if s.Config.DatabaseFormat(key) == format {
			return
		}
	}
	s.passOver(tail.Left{Path: old, Skip: tail.Skip{Reason: oldStorage}})
}

// storeSearch looks through one of an agent's places. Its paths are relative to that, with forward slashes.
type storeSearch struct {
	*Scan
	format *transcript.Format
	place  string
}

// below adds the unknown files in and below a folder to a list. It takes no system call for a cached
// session. A folder that cannot be listed is left to the search for transcripts, which reports it.
func (s storeSearch) below(folder string, depth int, found []tail.Left) []tail.Left {
	absolute := filepath.Join(s.place, folder)
	if tail.IsStuck(absolute) {
		return found
	}
	entries, _ := tail.Try(absolute, func() ([]fs.DirEntry, error) { return os.ReadDir(absolute) })
	for _, entry := range entries {
		file := absolute + string(filepath.Separator) + entry.Name()
		if len(found) == maxUnknownFiles || s.found[file] || s.cache.Found(file) || entry.IsDir() && s.isCached(file) {
			continue
		}
		relative := path.Join(folder, entry.Name())
		if !s.mayHoldSessions(relative, entry, depth) || s.understood(relative) || s.Config.Policy.Ignores(file) {
			continue
		}
		info, err := tail.Try(file, entry.Info)
		if err != nil {
			continue
		}
		recent := s.Config.All || s.Config.Now.Sub(info.ModTime()) <= tail.FirstSightAge
		switch {
		case entry.IsDir() && (recent || depth+1 < s.format.SessionDepth):
			found = s.below(relative, depth+1, found)
		case info.Mode().IsRegular() && recent && info.Size() > 0:
			found = append(found, tail.Left{Path: file, Skip: tail.Skip{Bytes: info.Size(), Reason: unknownStore}})
		}
	}
	return found
}

// isCached reports whether a folder belongs to a cached transcript, which lies in it or beside it.
func (s storeSearch) isCached(folder string) bool {
	return s.cache.Found(folder+string(filepath.Separator)+"events.jsonl") || s.cache.Found(folder+".jsonl")
}

// understood reports whether a file is a transcript, or is known to be none. A write-ahead log goes with its database.
func (s storeSearch) understood(relative string) bool {
	relative = strings.TrimSuffix(relative, "-wal")
	return tail.MatchesAny(s.format.Transcripts, relative) || tail.MatchesAny(s.format.Beside, relative) || tail.MatchesAny(s.format.Logs, relative) ||
		s.found[filepath.Join(s.place, relative)]
}

// mayHoldSessions goes by names alone. Beside the settings, where people and plugins keep files of their own, only a
// database or a name that speaks of sessions counts.
func (s storeSearch) mayHoldSessions(relative string, entry fs.DirEntry, depth int) bool {
	name := strings.ToLower(entry.Name())
	ending := path.Ext(strings.TrimSuffix(name, "-wal"))
	switch {
	case entry.IsDir():
		newTree := depth > 0 && !s.leadsToTranscripts(path.Dir(relative))
		return depth < maxStoreDepth && (s.leadsToTranscripts(relative) || newTree || namesSessions(name) && depth < s.format.SessionDepth)
	case slices.Contains(databaseEndings, ending):
		return depth == 0 || s.amongSessions(relative)
	case slices.Contains(recordEndings, ending):
		return s.amongSessions(relative)
	case ending == ".json": // mostly settings and notes
		isID := len(name) == len("00000000-0000-0000-0000-000000000000.json") && strings.Count(name, "-") == 4
		newTree := !s.leadsToTranscripts(path.Dir(relative))
		return depth > 0 && s.amongSessions(relative) && (isID || newTree || namesSessions(name) || transcript.Starts(name, "events", "messages"))
	}
	return false
}

// amongSessions reports whether a file lies as deep as sessions do, or its path speaks of them.
func (s storeSearch) amongSessions(relative string) bool {
	return strings.Count(relative, "/") >= s.format.SessionDepth || namesSessions(strings.ToLower(relative))
}

func namesSessions(name string) bool {
	return slices.ContainsFunc(sessionWords, func(word string) bool { return strings.Contains(name, word) })
}

// leadsToTranscripts reports whether the agent's transcripts may lie in or below a folder.
func (s storeSearch) leadsToTranscripts(folder string) bool {
	return slices.ContainsFunc(s.format.Transcripts, func(glob string) bool {
		for glob = path.Dir(glob); glob != "."; glob = path.Dir(glob) {
			if tail.MatchesAny([]string{glob}, folder) {
				return true
			}
		}
		return false
	})
}
