package diagnostics

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/template"
)

// maxHeld bounds the encoded size of the transcripts' summaries that a scan keeps in memory. It loads any others from
// the archive each time it needs them, so that a first scan's memory does not grow with them.
const maxHeld = 1 << 20

// largeLog is the encoded size from which a log's summary counts towards maxHeld.
const largeLog = 16 << 10

// Archive is where batches and verdicts are stored. A scan reads from it only what it needs.
type Archive interface {
	// Dormant returns the last verdict's index, or nil.
	Dormant() (*Dormant, error)
	// Each shows every saved source. With awakeOnly it shows those that the last verdict did not put in its index, and
	// those whose state or conditions have been changed or deleted since. A deleted one has only its Source.
	Each(awakeOnly bool, show func(Saved) error) error
	// Load returns a source as it was last committed. It must be safe for concurrent use.
	Load(source string) (Saved, error)
}

// Resume is [Discover] at a cost that follows what has changed. Its verdict leaves out the sessions and conditions of
// the sources that stayed dormant.
func Resume(settings Settings, archive Archive) (*Scan, error) {
	s := newScan(settings)
	index, err := archive.Dormant()
	if err != nil {
		return nil, err
	}
	valid := index != nil && index.terms == s.terms()
	if s.archive, s.dormant = archive, index; !valid {
		s.dormant = &Dormant{terms: s.terms(), locks: map[lockFolder]bool{}}
	}
	err = archive.Each(valid, func(saved Saved) (err error) {
		if e := s.dormant.find(saved.Source); e != nil {
			s.rouse(e)
		}
		if saved.Summary != nil {
			_, err = s.admit(saved)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, s.discover()
}

// admit adds a saved source. One that cannot be decoded costs only itself, unless a later release wrote it.
func (s *Scan) admit(saved Saved) (*source, error) {
	src := &source{saved: saved}
	if err := src.restore(s.settings.Redactor); errors.Is(err, errLaterState) {
		return nil, err
	} else if err != nil {
		*src = source{saved: Saved{Source: saved.Source}, damage: err}
	}
	s.sources[saved.Source] = src
	s.shelve(src)
	return src, nil
}

// shelve notes a transcript's sessions, and lets go of its summary if too many are held.
func (s *Scan) shelve(src *source) {
	t := src.summary.Transcript
	if t == nil {
		if !src.shelved {
			src.names = ""
		}
		s.shelveLog(src)
		return
	}
	t.End()
	var names []byte
	for _, thread := range t.Threads {
		names = binary.LittleEndian.AppendUint64(names, uint64(nameOf(thread.ID)))
		if thread.Parent != "" {
			names = binary.LittleEndian.AppendUint64(names, uint64(nameOf(thread.Parent)))
		}
	}
	src.names = string(names)
	if s.archive == nil || src.held || src.saved.Summary == nil || src.summary.Row != "" || src.key() == stdin {
		return
	}
	if src.held = s.held.Add(int64(len(src.saved.Summary))) <= maxHeld; !src.held {
		src.shelved, src.summary.Transcript, src.saved = true, nil, Saved{Source: src.key()}
	}
}

// shelveLog lets go of a large log's templates if too much is held. Only reading needs them.
func (s *Scan) shelveLog(src *source) {
	if s.archive == nil || src.held || src.summary.Log == nil || len(src.saved.Summary) < largeLog || src.key() == stdin {
		return
	}
	if src.held = s.held.Add(int64(len(src.saved.Summary))) <= maxHeld; !src.held {
		src.shelved, src.summary.Log.Templates, src.saved = true, template.Miner{}, Saved{Source: src.key()}
	}
}

// unshelve brings a summary back.
func (s *Scan) unshelve(src *source) error {
	if !src.shelved {
		return nil
	}
	saved, err := s.archive.Load(src.key())
	if err != nil {
		return fmt.Errorf("load its state: %w", err)
	}
	src.saved, src.shelved = saved, false
	return src.restore(s.settings.Redactor)
}

func (s *source) namedIn(names map[name]bool) bool {
	for n := range eachName(s.names) {
		if names[n] {
			return true
		}
	}
	return false
}

// families groups the transcripts so that no tree of sessions spans two groups. It keeps their order.
func families(sources []*source) (all [][]*source) {
	leader := map[name]name{}
	lead := func(n name) name {
		top := n
		for next, ok := leader[top]; ok; next, ok = leader[top] {
			top = next
		}
		for n != top {
			next := leader[n]
			leader[n], n = top, next
		}
		return top
	}
	first := func(src *source) name { return lead(name(binary.LittleEndian.Uint64([]byte(src.names[:nameBytes])))) }
	for _, src := range sources {
		for n := range eachName(src.names) {
			if a, b := lead(n), first(src); a != b {
				leader[a] = b
			}
		}
	}
	at := map[name]int{}
	for _, src := range sources {
		if src.names == "" {
			continue
		}
		i, known := at[first(src)]
		if !known {
			i, all = len(all), append(all, nil)
			at[first(src)] = i
		}
		all[i] = append(all[i], src)
	}
	return all
}
