package scan

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/command"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/probes"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Discover finds the sources, and pairs them with the saved ones: those that are given, and the archive's.
func (s *Scan) Discover(saved []source.Saved) error {
	if err := s.cache.Open(); err != nil {
		return err
	}
	for _, state := range saved {
		if _, err := s.admit(state); err != nil {
			return err
		}
	}
	c := s.Config
	named := slices.DeleteFunc(slices.Clone(c.Paths), func(path string) bool { return path == source.Stdin })
	if len(named) < len(c.Paths) {
		s.sources[source.Stdin] = source.New(source.Stdin)
		s.sources[source.Stdin].File = &tail.Source{Path: source.Stdin, Asked: true}
	}
	limit := s.limits.Sources
	search := tail.Search{Prune: c.Policy.Ignores, Limit: limit, Expected: min(len(s.sources)+s.cache.Len(), limit)}
	found := search.Find(named)
	s.asked = tail.NewPatterns(named, found)
	if err := s.take(found, true); err != nil {
		return err
	}
	places, patterns := agentData(c.Home, c.Getenv)
	if err := s.take(search.Find(patterns), false); err != nil {
		return err
	}
	s.noteUnknownStores()
	s.searched = slices.Concat(c.Paths, places)
	for _, settings := range c.Commands {
		s.takeConfigured(source.CommandPrefix+settings.Name, command.Reader(settings))
	}
	for _, settings := range c.Probes {
		s.takeConfigured(source.ProbePrefix+settings.Name, probes.Reader(settings))
	}
	for _, glob := range c.Policy.Stuck {
		err := fmt.Errorf("until the links in this glob can be followed, every source is private: %w", tail.ErrStuck)
		s.passOver(tail.Left{Path: glob, Err: err})
	}
	if s.sources[source.Stdin] == nil { // standard input is read with no saved sources to go by
		s.noteUnmatched()
	}
	return s.markCovered(append(patterns, named...))
}

// markCovered notes which sources the cycle's patterns take in, whether they were found or not.
func (s *Scan) markCovered(patterns []string) error {
	inPatterns := tail.Coverage(patterns)
	covers := inPatterns
	if s.overLimit {
		// A file that has fallen beyond the limit is no longer watched, so that retention bounds the state.
		covers = func(path string) bool { return tail.IsStuck(path) && inPatterns(path) }
	}
	for _, src := range s.sources {
		if src.IsConfigured() {
			src.Covered = s.found[src.Key()] || s.Config.Complete
		} else {
			src.Covered = src.File != nil || s.found[src.Path()] || covers(src.Path())
		}
	}
	if err := s.cache.InvalidateMissing(covers); err != nil {
		return err
	}
	s.lookForMissing()
	return nil
}

// take adds what a search found. Asked says that the search was for the user's own paths.
func (s *Scan) take(found tail.Found, asked bool) error {
	others := sync.OnceValue(func() []tail.Source { return s.othersThan(found.Sources) })
	s.overLimit = s.overLimit || found.Crowded
	cached := s.cache.Lookup()
	for i := range found.Sources {
		file := &found.Sources[i]
		file.Asked = asked
		for _, path := range file.Older {
			s.rotated[path] = true
		}
		if cached(file) {
			continue
		}
		if reason := Refusal(*file); !reason.IsZero() {
			reading := s.passOver(tail.Left{Path: file.Path, Skip: tail.Skip{Bytes: file.Size(), Reason: reason}})
			if asked && file.Named {
				reading.Unread = &source.Unread{Reason: reason}
			}
			continue
		}
		if err := s.takeFile(file, others); err != nil {
			return err
		}
	}
	for _, left := range found.Left {
		if err := s.cache.Invalidate(left.Path); err != nil {
			return err
		}
		s.takeLeft(left, asked)
	}
	return nil
}

// takeFile pairs a file with its source, which may be new. A file keeps the path that it was first read under, which
// may be among the others, or its lines would count once for each link to it.
func (s *Scan) takeFile(file *tail.Source, others func() []tail.Source) error {
	s.found[file.Path] = true
	if err := s.cache.Invalidate(file.Path); err != nil {
		return err
	}
	if s.sources[file.Path] == nil {
		same := func(other tail.Source) bool { return tail.SameFile(other.Info, file.Info) }
		if i := slices.IndexFunc(others(), same); i >= 0 {
			file = &tail.Source{Path: others()[i].Path, Info: file.Info, Named: file.Named, Asked: file.Asked}
			if err := s.cache.Invalidate(file.Path); err != nil {
				return err
			}
		}
	}
	if src := s.add(file.Path); src.File == nil || !src.File.Asked {
		src.File = file
	}
	return nil
}

// add notes that a source was found, and returns it.
func (s *Scan) add(key string) *source.Source {
	s.found[key] = true
	if s.sources[key] == nil {
		s.sources[key] = source.New(key)
	}
	return s.sources[key]
}

// takeConfigured adds a command or a probe.
func (s *Scan) takeConfigured(key string, reader source.Reader) {
	if !s.Config.Policy.Ignores(key) {
		s.add(key).Reader = reader
		s.searched = append(s.searched, key)
	}
}

// takeLeft notes a path that gave no source. Where the agents might keep data, finding nothing is not reported. A named
// log that is missing is read all the same, since it may have been rotated.
func (s *Scan) takeLeft(left tail.Left, asked bool) {
	src := s.sources[left.Path]
	switch {
	case !asked:
		if errors.Is(left.Err, tail.ErrStuck) || !tail.IsAbsent(left.Path) {
			s.passOver(left)
		}
	case left.Named && errors.Is(left.Err, fs.ErrNotExist) && src != nil && logfile.Is(src) && !src.Summary.Gone:
		if src.File == nil {
			src.File = &tail.Source{Path: left.Path}
		}
		src.File.Named = true
		src.File.Asked = true
	case left.Err != nil:
		s.failed[left.Path] = true
		s.passOver(left)
	case left.Skip.NoMatch() && s.Config.Complete, left.Skip.NoLog() && !left.Named:
		// A glob in the config may await its first file, while one on the command line is likelier mistyped.
		s.passOver(left)
	default:
		s.passOver(left).Unread = &source.Unread{Reason: left.Skip.Reason}
	}
}

// othersThan returns the known files that exist but are not among those found, which are in the order of their paths.
func (s *Scan) othersThan(found []tail.Source) []tail.Source {
	var keys []string
	consider := func(key string) {
		// A new file must not cost a stat of every old one between cycles. Behind a linked folder it has the same name.
		if s.partial && !slices.ContainsFunc(found, func(file tail.Source) bool { return strings.HasSuffix(key, filepath.Base(file.Path)) }) {
			return
		}
		_, among := slices.BinarySearchFunc(found, key, func(file tail.Source, key string) int { return cmp.Compare(file.Path, key) })
		if !among && !s.Config.Policy.Ignores(key) && !tail.IsStuck(key) {
			keys = append(keys, key)
		}
	}
	for key, src := range s.sources {
		if key != source.Stdin && !src.IsConfigured() && !src.Summary.Gone {
			consider(key)
		}
	}
	for key, present := range s.cache.Keys {
		if present {
			consider(key)
		}
	}
	slices.Sort(keys)
	// If one hangs, a new link to any of them is taken for a file of its own.
	others, _ := tail.Try("sources of other cycles", func() ([]tail.Source, error) { return existing(keys), nil })
	return others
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
func (s *Scan) passOver(left tail.Left) *source.Reading {
	reading := source.Reading{Path: s.Config.Redactor.Text(left.Path), Skipped: []source.Skip{}}
	if left.Err != nil {
		reading.Error = s.Config.Redactor.Text(left.Err.Error())
	} else {
		reading.Skipped = append(reading.Skipped, left.Skip)
	}
	s.passedOver = append(s.passedOver, reading)
	return &s.passedOver[len(s.passedOver)-1]
}

// noteUnmatched reports each Log whose glob matches no source, of this cycle or an earlier one.
func (s *Scan) noteUnmatched() {
	seen := map[string]bool{"": true}
	for i, log := range s.Config.Logs {
		if !seen[log.Match] && !s.hasSource(func(key string) bool { return s.Config.LogApplies(i, key) }) {
			glob := s.Config.Redactor.Text(log.Match)
			note := redact.Sprintf("a [[log]] or [[rule]] in the config is for %s, which matches no source; check the glob", glob)
			s.passedOver = append(s.passedOver, source.Reading{Path: glob, Skipped: []source.Skip{}, Notes: []redact.Text{note}})
		}
		seen[log.Match] = true
	}
}

func (s *Scan) hasSource(matches func(key string) bool) bool {
	for key := range s.sources {
		if matches(key) {
			return true
		}
	}
	for key := range s.cache.Keys {
		if matches(key) {
			return true
		}
	}
	return false
}
