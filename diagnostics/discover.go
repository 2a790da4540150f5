package diagnostics

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// stdin is the path and the key of standard input.
const stdin = "-"

// Scan is one cycle's look at the sources.
type Scan struct {
	settings Settings
	policy   policy
	// sources holds those found now and those saved before, by key.
	sources map[string]*source
	// found holds the keys of those found now.
	found map[string]bool
	// passedOver holds the paths that will not be read, with the reason.
	passedOver []Reading
	searched   []string
	// observe, if set, is shown every step of every transcript that is folded.
	observe func(sessionID string, step *session.Step, change session.Change)
}

// Discover finds the sources and pairs them with their saved state. It fails only if that state cannot be decoded.
func Discover(settings Settings, saved []Saved) (*Scan, error) {
	s := &Scan{settings: settings, policy: newPolicy(settings), sources: make(map[string]*source, len(saved)), found: map[string]bool{}}
	for _, state := range saved {
		src := &source{saved: state}
		if err := src.restore(settings.Redactor); err != nil {
			return nil, err
		}
		s.sources[state.Source] = src
	}

	named := slices.DeleteFunc(slices.Clone(settings.Paths), func(path string) bool { return path == stdin })
	if len(named) < len(settings.Paths) {
		s.sources[stdin] = &source{saved: Saved{Source: stdin}, file: &tail.Source{Path: stdin}, covered: true}
	}
	s.take(tail.Find(named, s.policy.unread), true)
	places, patterns := agentData(settings.Home, settings.Getenv)
	s.take(tail.Find(patterns, s.policy.unread), false)
	s.notePredecessors(places)
	s.searched = slices.Concat(settings.Paths, places)
	s.takeConfigured()
	if s.sources[stdin] == nil { // standard input is read with no saved sources to go by
		s.noteUnmatched()
	}

	patterns = append(patterns, named...)
	for _, src := range s.sources {
		if src.isConfigured() {
			src.covered = s.found[src.key()] || settings.Complete
			continue
		}
		src.covered = src.file != nil || s.found[src.path()] || tail.Covers(patterns, src.path())
	}
	return s, nil
}

// Searched lists the places in which sources were looked for.
func (s *Scan) Searched() []redact.Text {
	places := make([]redact.Text, len(s.searched))
	for i, place := range s.searched {
		places[i] = s.settings.Redactor.Text(place)
	}
	return places
}

// take notes what a search found. Where the agents might keep data, finding nothing is not worth a word.
func (s *Scan) take(found tail.Found, asked bool) {
	others := s.othersThan(found.Sources)
	for _, file := range found.Sources {
		if reason := refusal(file); !reason.IsZero() {
			s.passOver(tail.Left{Path: file.Path, Skip: tail.Skip{Bytes: size(file.Info), Reason: reason}})
			continue
		}
		s.found[file.Path] = true
		if s.sources[file.Path] == nil {
			// A file keeps the path that it was first read under, or its lines would count once for each link to it.
			if i := slices.IndexFunc(others(), func(other tail.Source) bool { return os.SameFile(other.Info, file.Info) }); i >= 0 {
				file = tail.Source{Path: others()[i].Path, Info: file.Info, Named: file.Named}
			} else {
				s.sources[file.Path] = &source{saved: Saved{Source: file.Path}}
			}
		}
		s.sources[file.Path].file, s.found[file.Path] = &file, true
	}
	for _, left := range found.Left {
		if _, err := os.Lstat(left.Path); asked || !errors.Is(err, fs.ErrNotExist) {
			s.passOver(left)
		}
	}
}

// othersThan returns a function that lists the known sources which exist but are not among those found. It looks at
// them only if it is called, and only once.
func (s *Scan) othersThan(found []tail.Source) func() []tail.Source {
	return sync.OnceValue(func() (others []tail.Source) {
		for _, src := range s.ordered() {
			_, among := slices.BinarySearchFunc(found, src.key(), func(file tail.Source, key string) int { return cmp.Compare(file.Path, key) })
			if among || src.key() == stdin || src.isConfigured() || src.summary.Gone || s.policy.unread(src.key()) {
				continue
			}
			if info, err := os.Stat(src.key()); err == nil {
				others = append(others, tail.Source{Path: src.key(), Info: info})
			}
		}
		return others
	})
}

func (s *Scan) passOver(left tail.Left) {
	reading := Reading{Path: s.settings.Redactor.Text(left.Path), Skipped: []Skip{}}
	if left.Err != nil {
		reading.Error = s.settings.Redactor.Text(left.Err.Error())
	} else {
		reading.Skipped = append(reading.Skipped, Skip(left.Skip))
	}
	s.passedOver = append(s.passedOver, reading)
}

// ordered returns the sources by key.
func (s *Scan) ordered() []*source {
	sources := make([]*source, 0, len(s.sources))
	for _, key := range slices.Sorted(maps.Keys(s.sources)) {
		sources = append(sources, s.sources[key])
	}
	return sources
}

func size(info fs.FileInfo) int64 {
	if info == nil {
		return 0
	}
	return info.Size()
}
