package diagnostics

import (
	"cmp"
	"encoding/binary"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Dormant is the index of the transcripts about which nothing can change until their file, a lock, a related session,
// the settings or the clock wakes them. Such a transcript costs a cycle one stat: its summary is not loaded or judged,
// and its stored sessions and conditions stand. A nil Dormant is empty.
//
// It is stored as one value, since even a small row for each source takes longer to read than the file takes to stat.
type Dormant struct {
	// terms is the fingerprint of the settings and the program under which all were judged.
	terms    uint64
	sleepers []sleeper // by key
	locks    map[lockFolder]bool
	// byName is made when it is first needed.
	byName []namedSleeper
	// stored is set while it is as it was decoded.
	stored bool
}

// sleeper is one dormant source.
type sleeper struct {
	key, format string
	// names holds eight bytes for each session that the source has, or names as a parent.
	names string
	stamp uint64
	// size is what a passedOver one leaves unread. since is in Unix seconds, for [detect.Dormant].
	size, since int64
	traits      traits

	// file is set if this cycle found it unchanged, woken once it has left the index, and judged if it has just entered.
	file          *tail.Source
	woken, judged bool
}

type traits uint8

const (
	// isOld marks a file that was too old on first sight, and so has no saved state.
	isOld traits = 1 << iota
	isGone
	isPrivate
	// isCovered is as of the last cycle.
	isCovered
)

func (e *sleeper) is(t traits) bool { return e.traits&t != 0 }

func (e *sleeper) set(t traits, on bool) {
	if e.traits &^= t; on {
		e.traits |= t
	}
}

// name stands for a session's id. Two ids with one name only wake each other.
type name uint64

const nameBytes = 8

func nameOf(id string) name { return name(xxhash.Sum64String(id)) }

func eachName(names string) iter.Seq[name] {
	return func(yield func(name) bool) {
		for rest := names; len(rest) >= nameBytes; rest = rest[nameBytes:] {
			if !yield(name(binary.LittleEndian.Uint64([]byte(rest[:nameBytes])))) {
				return
			}
		}
	}
}

type namedSleeper struct {
	name name
	at   int
}

// find returns nil for a source that is not dormant.
func (d *Dormant) find(key string) *sleeper {
	if e := d.entry(key); e != nil && !e.woken {
		return e
	}
	return nil
}

// inOrder returns find for keys that come in order, which takes one step where a search takes a dozen.
func (d *Dormant) inOrder() func(key string) *sleeper {
	at := 0
	return func(key string) *sleeper {
		for at < d.size() && d.sleepers[at].key < key {
			at++
		}
		if at == d.size() || d.sleepers[at].key != key || d.sleepers[at].woken {
			return nil
		}
		return &d.sleepers[at]
	}
}

// wasFound reports whether this cycle found a source unchanged.
func (d *Dormant) wasFound(key string) bool {
	e := d.entry(key)
	return e != nil && e.file != nil
}

func (d *Dormant) size() int {
	if d == nil {
		return 0
	}
	return len(d.sleepers)
}

// entry returns one that has woken too.
func (d *Dormant) entry(key string) *sleeper {
	if d == nil {
		return nil
	}
	low, high := 0, len(d.sleepers) // by hand, as slices.BinarySearchFunc copies each element that it tries
	for low < high {
		if middle := (low + high) / 2; d.sleepers[middle].key < key {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low == len(d.sleepers) || d.sleepers[low].key != key {
		return nil
	}
	return &d.sleepers[low]
}

// all yields those that are still dormant.
func (d *Dormant) all(yield func(*sleeper) bool) {
	for i := 0; d != nil && i < len(d.sleepers); i++ {
		if !d.sleepers[i].woken && !yield(&d.sleepers[i]) {
			return
		}
	}
}

// kin returns the dormant sources that are linked to these names, directly or through one another.
func (d *Dormant) kin(names []name) (found []*sleeper) {
	if d == nil || len(names) == 0 {
		return nil
	}
	if d.byName == nil {
		d.byName = make([]namedSleeper, 0, len(d.sleepers))
		for i := range d.sleepers {
			for n := range eachName(d.sleepers[i].names) {
				d.byName = append(d.byName, namedSleeper{n, i})
			}
		}
		slices.SortFunc(d.byName, func(a, b namedSleeper) int { return cmp.Compare(a.name, b.name) })
	}
	asked, taken := map[name]bool{}, map[int]bool{}
	for names = slices.Clone(names); len(names) > 0; {
		n := names[len(names)-1]
		if names = names[:len(names)-1]; asked[n] {
			continue
		}
		asked[n] = true
		i, _ := slices.BinarySearchFunc(d.byName, n, func(s namedSleeper, n name) int { return cmp.Compare(s.name, n) })
		for ; i < len(d.byName) && d.byName[i].name == n; i++ {
			if at := d.byName[i].at; !taken[at] && !d.sleepers[at].woken {
				taken[at], found = true, append(found, &d.sleepers[at])
				names = slices.AppendSeq(names, eachName(d.sleepers[at].names))
			}
		}
	}
	return found
}

// Has reports whether a source is dormant.
func (d *Dormant) Has(source string) bool { return d.find(source) != nil }

// Stands reports whether a source was dormant all through the cycle, so that what is stored of it still holds.
func (d *Dormant) Stands(source string) bool {
	e := d.find(source)
	return e != nil && !e.judged
}

// Sources returns the sources whose sessions the verdict leaves out.
func (d *Dormant) Sources() (sources []string) {
	for e := range d.all {
		if !e.is(isOld|isGone) && !e.judged {
			sources = append(sources, e.key)
		}
	}
	return sources
}

// SourcesOf returns those of Sources that hold these sessions, or others of their trees.
func (d *Dormant) SourcesOf(sessionIDs []string) (sources []string) {
	names := make([]name, len(sessionIDs))
	for i, id := range sessionIDs {
		names[i] = nameOf(id)
	}
	for _, e := range d.kin(names) {
		if !e.judged {
			sources = append(sources, e.key)
		}
	}
	return sources
}

// AddReadings adds to a cycle's readings those of the dormant sources that it covered, all in order. If brief is set,
// it only counts the ones that there is nothing to say about.
func (d *Dormant) AddReadings(r *redact.Redactor, readings []Reading, brief bool) (all []Reading, leftOut int) {
	told := make(map[redact.Text]bool, len(readings))
	for _, reading := range readings {
		told[reading.Path] = true
	}
	all = slices.Clone(readings)
	for e := range d.all {
		switch {
		case !e.is(isCovered) || e.is(isGone) || e.judged:
		case brief && !e.is(isOld):
			leftOut++
		default:
			reading := Reading{Path: r.Text(e.key), Format: e.format, Skipped: []Skip{}}
			if e.is(isOld) {
				reading.Skipped = []Skip{Skip(tail.TooOld(e.size))}
			}
			if !told[reading.Path] {
				all = append(all, reading)
			}
		}
	}
	slices.SortStableFunc(all, byPath)
	return all, leftOut
}

// Formats counts by format the sources that [Dormant.AddReadings] adds, but for those that were too old to be read. It
// is never nil.
func (d *Dormant) Formats() map[string]int {
	counts := map[string]int{}
	for e := range d.all {
		if e.is(isCovered) && !e.is(isGone) && !e.is(isOld) && !e.judged {
			counts[cmp.Or(e.format, "unknown")]++
		}
	}
	return counts
}

func byPath(a, b Reading) int { return strings.Compare(a.Path.String(), b.Path.String()) }

// with returns the index without those that have woken, and with others.
func (d *Dormant) with(others *Dormant) *Dormant {
	next := &Dormant{terms: d.terms, locks: maps.Clone(d.locks), sleepers: others.sleepers}
	maps.Copy(next.locks, others.locks)
	if len(others.sleepers) == 0 {
		next.sleepers, next.byName, next.stored = d.sleepers, d.byName, d.stored
		return next
	}
	next.sleepers = slices.Grow(next.sleepers, len(d.sleepers))
	for e := range d.all {
		next.sleepers = append(next.sleepers, *e)
	}
	slices.SortFunc(next.sleepers, func(a, b sleeper) int { return strings.Compare(a.key, b.key) })
	return next
}

func (e *sleeper) quietSince() time.Time { return time.Unix(e.since, 0) }
