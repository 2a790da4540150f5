// Package scan runs one cycle over the sources. It finds them (discover.go), has each read by the reader of its kind
// (fold.go, round.go), passes what those commit to one writer (store.go, queue.go), and runs the rules (judge.go).
// Between cycles, [Live] does the same for the transcripts that change.
package scan

import (
	"errors"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/cache"
	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/stored"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Limits bound the work and the memory of a scan.
type Limits struct {
	// Sources is how many files one search takes in, and how many sessions one database.
	Sources int
	// Memory is how many encoded bytes of summaries stay loaded. It applies only with an archive.
	Memory int64
}

// DefaultLimits are the limits that the manual states.
var DefaultLimits = Limits{Sources: tail.MaxSources, Memory: 1 << 20}

// Scan is one cycle's look at the sources.
type Scan struct {
	Config *source.Config
	// Observe, if set, is shown every step of every transcript that is read.
	Observe source.Observer

	limits Limits
	// partial says that the scan is a [Live]'s, which reads and judges only what has changed.
	partial bool
	// admitted, if set, is shown each saved source as it is decoded.
	admitted func(*source.Source)

	cache *cache.Cache
	// sources holds those that were found now or saved before, but for those in the cache.
	sources source.Set

	// found holds the keys of the sources that were found now, but for those that the cache found unchanged.
	found map[string]bool
	// rotated holds the paths of the rotated files that those take in.
	rotated map[string]bool
	// asked holds the user's own paths, and failed those of them that gave an error.
	asked  *tail.Patterns
	failed map[string]bool
	// overLimit says that a search found more files than the limit.
	overLimit bool
	// passedOver holds the paths that will not be read, with the reason.
	passedOver []source.Reading
	searched   []string
}

// New returns a scan with no sources. The archive may be nil.
func New(settings source.Settings, archive cache.Archive, limits Limits) *Scan {
	s := &Scan{
		Config: source.NewConfig(settings), limits: limits, sources: source.Set{},
		found: map[string]bool{}, rotated: map[string]bool{}, failed: map[string]bool{},
	}
	s.cache = cache.New(archive, s.Config, limits.Memory, s.admit)
	return s
}

// admit adds a saved source. One that cannot be decoded costs only itself, unless a later release wrote it.
func (s *Scan) admit(saved source.Saved) (*source.Source, error) {
	src := &source.Source{Saved: saved}
	err := stored.Decode(src, s.Config.Redactor)
	if errors.Is(err, stored.ErrNewer) {
		return nil, err
	}
	if err != nil {
		src = source.New(saved.Source)
		src.Damage = err
	}
	s.sources[saved.Source] = src
	if s.admitted != nil {
		s.admitted(src)
	}
	s.release(src)
	return src, nil
}

// release frees what a source does not need until it is next read or judged.
func (s *Scan) release(src *source.Source) {
	transcripts.Finish(src)
	s.cache.Evict(src)
}

// failure returns the reading of a source of which nothing is known but an error.
func (s *Scan) failure(src *source.Source, err error) source.Reading {
	r := s.Config.Redactor
	return source.Reading{Path: r.Text(src.Key()), Format: src.Summary.Format, Skipped: []source.Skip{}, Error: r.Text(err.Error())}
}

// Sources returns the sources that are not in the cache, in the order of their keys.
func (s *Scan) Sources() []*source.Source { return s.sources.Sorted() }

// Thread returns the summary of one of the verdict's sessions. It fails only if the archive does.
func (s *Scan) Thread(of finding.Session) (*detect.Thread, error) {
	src := s.sources[of.Source]
	if err := s.cache.Reload(src); err != nil {
		return nil, err
	}
	defer s.release(src)
	threads := transcripts.Of(src).Threads
	return threads[slices.IndexFunc(threads, func(t *detect.Thread) bool { return t.ID == of.ID })], nil
}

// Searched lists the places in which sources were looked for.
func (s *Scan) Searched() []redact.Text {
	places := make([]redact.Text, len(s.searched))
	for i, place := range s.searched {
		places[i] = s.Config.Redactor.Text(place)
	}
	return places
}
