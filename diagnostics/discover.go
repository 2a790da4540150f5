package diagnostics

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"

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
	// found holds the keys of those found now, but for the dormant ones.
	found map[string]bool
	// rotated holds the paths of the rotated files that those take in.
	rotated map[string]bool
	// asked holds the user's own paths.
	asked *tail.Patterns
	// limit is how many files one search takes in, and crowded says that there were more.
	limit   int
	crowded bool
	// passedOver holds the paths that will not be read, with the reason.
	passedOver []Reading
	// failed holds the paths that were asked for and gave an error.
	failed   map[string]bool
	searched []string
	// observe, if set, is shown every step of every transcript that is folded.
	observe func(sessionID string, step *session.Step, change session.Change)

	// archive and dormant are nil unless the scan was resumed. No source is both in dormant and in sources.
	archive Archive
	dormant *Dormant
	// disturbed names the sessions of the sources that have left dormant, as they were then.
	disturbed []name
	// held counts towards maxHeld.
	held *atomic.Int64
}

func newScan(settings Settings) *Scan {
	return &Scan{
		settings: settings, policy: newPolicy(settings), limit: tail.MaxSources,
		sources: map[string]*source{}, held: new(atomic.Int64),
		found: map[string]bool{}, rotated: map[string]bool{}, failed: map[string]bool{},
	}
}

// Discover finds the sources and pairs them with their saved state. It fails only if a later release wrote that state.
func Discover(settings Settings, saved []Saved) (*Scan, error) {
	return newScan(settings).start(saved)
}

func (s *Scan) start(saved []Saved) (*Scan, error) {
	for _, state := range saved {
		if _, err := s.admit(state); err != nil {
			return nil, err
		}
	}
	return s, s.discover()
}

func (s *Scan) discover() error {
	settings := s.settings
	named := slices.DeleteFunc(slices.Clone(settings.Paths), func(path string) bool { return path == stdin })
	if len(named) < len(settings.Paths) {
		s.sources[stdin] = &source{saved: Saved{Source: stdin}, file: &tail.Source{Path: stdin, Asked: true}, covered: true}
	}
	search := tail.Search{Prune: s.policy.unread, Limit: s.limit, Expected: min(len(s.sources)+s.dormant.size(), s.limit)}
	found := search.Find(named)
	s.asked = tail.NewPatterns(named, found)
	if err := s.take(found, true); err != nil {
		return err
	}
	places, patterns := agentData(settings.Home, settings.Getenv)
	if err := s.take(search.Find(patterns), false); err != nil {
		return err
	}
	s.noteUnknownStores()
	s.searched = slices.Concat(settings.Paths, places)
	s.takeConfigured()
	for _, glob := range s.policy.private.stuck {
		s.passOver(tail.Left{Path: glob, Err: fmt.Errorf("until the links in this glob can be followed, every source is private: %w", tail.ErrStuck)})
	}
	if s.sources[stdin] == nil { // standard input is read with no saved sources to go by
		s.noteUnmatched()
	}

	covers := tail.Coverage(append(patterns, named...))
	if inPatterns := covers; s.crowded {
		// A file that has fallen beyond the limit is no longer watched, so that retention bounds the state.
		covers = func(path string) bool { return tail.IsStuck(path) && inPatterns(path) }
	}
	for _, src := range s.sources {
		if src.isConfigured() {
			src.covered = s.found[src.key()] || settings.Complete
			continue
		}
		src.covered = src.file != nil || s.found[src.path()] || covers(src.path())
	}
	s.lookForMissing()
	return s.wakeVanished(covers)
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
func (s *Scan) take(found tail.Found, asked bool) error {
	others := s.othersThan(found.Sources)
	s.crowded = s.crowded || found.Crowded
	next := s.dormant.inOrder()
	for i := range found.Sources {
		file := &found.Sources[i]
		file.Asked = asked
		for _, path := range file.Older {
			s.rotated[path] = true
		}
		if e := next(file.Path); e != nil && s.undisturbed(e, file) {
			e.file = file
			continue
		}
		if reason := refusal(*file); !reason.IsZero() {
			left := tail.Left{Path: file.Path, Skip: tail.Skip{Bytes: size(file.Info), Reason: reason}, Named: file.Named}
			if reading := s.passOver(left); asked && file.Named {
				reading.Unread = &Unread{Reason: reason}
			}
			continue
		}
		s.found[file.Path] = true
		src, err := s.known(file.Path)
		if src == nil && err == nil {
			// A file keeps the path that it was first read under, or its lines would count once for each link to it.
			if i := slices.IndexFunc(others(), func(other tail.Source) bool { return tail.SameFile(other.Info, file.Info) }); i >= 0 {
				file = &tail.Source{Path: others()[i].Path, Info: file.Info, Named: file.Named, Asked: asked}
				src, err = s.known(file.Path)
			}
		}
		if err != nil {
			return err
		}
		if src == nil {
			src = &source{saved: Saved{Source: file.Path}}
			s.sources[file.Path] = src
		}
		if src.file == nil || !src.file.Asked {
			src.file = file
		}
		s.found[file.Path] = true
	}
	for _, left := range found.Left {
		s.takeLeft(left, asked)
	}
	return nil
}

// takeLeft notes a path that gave no source. A named log that is missing is read all the same: it may have been rotated.
func (s *Scan) takeLeft(left tail.Left, asked bool) {
	src := s.sources[left.Path]
	switch {
	case !asked:
		if errors.Is(left.Err, tail.ErrStuck) || !tail.IsAbsent(left.Path) {
			s.passOver(left)
		}
	case left.Named && errors.Is(left.Err, fs.ErrNotExist) && src != nil && src.isLog() && !src.summary.Gone:
		if src.file == nil {
			src.file = &tail.Source{Path: left.Path}
		}
		src.file.Named, src.file.Asked = true, true
	case left.Err != nil:
		s.failed[left.Path] = true
		s.passOver(left)
	default:
		s.passOver(left).Unread = s.unreadIn(left)
	}
}

// known returns the source with this key, woken if need be, or nil.
func (s *Scan) known(key string) (*source, error) {
	if e := s.dormant.find(key); e != nil {
		return s.wake(e)
	}
	return s.sources[key], nil
}

// othersThan returns a function that lists the known sources which exist but are not among those found. It looks at
// them only if it is called, and only once.
func (s *Scan) othersThan(found []tail.Source) func() []tail.Source {
	return sync.OnceValue(func() (others []tail.Source) {
		var keys []string
		add := func(key string) {
			if _, among := slices.BinarySearchFunc(found, key, func(file tail.Source, key string) int { return cmp.Compare(file.Path, key) }); !among {
				keys = append(keys, key)
			}
		}
		for key, src := range s.sources {
			if key != stdin && !src.isConfigured() && !src.summary.Gone {
				add(key)
			}
		}
		for e := range s.dormant.all {
			if !e.is(isGone | isOld) {
				add(e.key)
			}
		}
		slices.Sort(keys)
		keys = slices.DeleteFunc(keys, func(key string) bool { return s.policy.unread(key) || tail.IsStuck(key) })
		// If one hangs, a new link to any of them is taken for a file of its own.
		others, _ = tail.Try("sources of other cycles", func() ([]tail.Source, error) { return existing(keys), nil })
		return others
	})
}

func existing(paths []string) (files []tail.Source) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			files = append(files, tail.Source{Path: path, Info: info})
		}
	}
	return files
}

// passOver notes a path that will not be read. The reading that it returns is valid until the next call.
func (s *Scan) passOver(left tail.Left) *Reading {
	reading := Reading{Path: s.settings.Redactor.Text(left.Path), Skipped: []Skip{}}
	if left.Err != nil {
		reading.Error = s.settings.Redactor.Text(left.Err.Error())
	} else {
		reading.Skipped = append(reading.Skipped, Skip(left.Skip))
	}
	s.passedOver = append(s.passedOver, reading)
	return &s.passedOver[len(s.passedOver)-1]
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
