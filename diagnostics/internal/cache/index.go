package cache

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Index lists the dormant transcripts and logs: those about which nothing can change until their file, a lock, a related
// session, the settings or the clock does. Their stored sessions and conditions stand. A nil Index is empty.
//
// It is stored as one value, since even a small row for each source takes longer to read than the file takes to stat.
type Index struct {
	// fingerprint is that of the settings and the build under which all entries were judged.
	fingerprint uint64
	entries     []entry // in the order of their keys
	// locks says whether each folder existed.
	locks map[lockFolder]bool
	// byName is made when it is first needed.
	byName []namedEntry
	// stored is set while the index is as it was decoded.
	stored bool
}

// entry is one dormant source.
type entry struct {
	key, format string
	names       source.Names
	stamp       uint64
	// heads and notes are a log's.
	heads tail.Heads
	notes string
	// size is that of a file that is too old to be read. since is when the source fell quiet or was found too old, or
	// from when a log is dormant, in Unix seconds.
	size, since int64
	flags       flags

	// file is set if this cycle found the file unchanged.
	file *tail.Source
	// invalid is set once the entry has left the index, and added if it was made in this cycle.
	invalid, added bool
}

type flags uint8

const (
	// isOld marks a file that was too old on first sight, and so has no saved state.
	isOld flags = 1 << iota
	isGone
	isPrivate
	// isCovered is as of the last cycle.
	isCovered
	isLog
	// isNamed marks a log that the user named by its own path.
	isNamed
)

// is reports whether any of the flags is set.
func (e *entry) is(f flags) bool { return e.flags&f != 0 }

func (e *entry) set(f flags, on bool) {
	e.flags &^= f
	if on {
		e.flags |= f
	}
}

// lockFolder is a folder of one agent's locks.
type lockFolder struct{ agent, path string }

// namedEntry says that the entry at a position has a session of that name.
type namedEntry struct {
	name source.Name
	at   int
}

func (x *Index) len() int {
	if x == nil {
		return 0
	}
	return len(x.entries)
}

// search returns the entry with a key, valid or not, or nil.
func (x *Index) search(key string) *entry {
	i := sort.Search(x.len(), func(i int) bool { return x.entries[i].key >= key }) // slices would copy each entry it tries
	if i == x.len() || x.entries[i].key != key {
		return nil
	}
	return &x.entries[i]
}

// find returns the valid entry with a key, or nil.
func (x *Index) find(key string) *entry {
	if e := x.search(key); e != nil && !e.invalid {
		return e
	}
	return nil
}

// all yields the valid entries.
func (x *Index) all(yield func(*entry) bool) {
	for i := range x.len() {
		if !x.entries[i].invalid && !yield(&x.entries[i]) {
			return
		}
	}
}

// related returns the valid entries that are linked to these names, directly or through one another.
func (x *Index) related(names []source.Name) (found []*entry) {
	if x == nil || len(names) == 0 {
		return nil
	}
	if x.byName == nil {
		x.byName = make([]namedEntry, 0, len(x.entries))
		for i := range x.entries {
			for name := range x.entries[i].names.All {
				x.byName = append(x.byName, namedEntry{name, i})
			}
		}
		slices.SortFunc(x.byName, func(a, b namedEntry) int { return cmp.Compare(a.name, b.name) })
	}
	visited, taken := map[source.Name]bool{}, map[int]bool{}
	stack := slices.Clone(names)
	for len(stack) > 0 {
		name := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if visited[name] {
			continue
		}
		visited[name] = true
		i, _ := slices.BinarySearchFunc(x.byName, name, func(e namedEntry, n source.Name) int { return cmp.Compare(e.name, n) })
		for ; i < len(x.byName) && x.byName[i].name == name; i++ {
			at := x.byName[i].at
			if e := &x.entries[at]; !taken[at] && !e.invalid {
				taken[at] = true
				found = append(found, e)
				stack = slices.AppendSeq(stack, e.names.All)
			}
		}
	}
	return found
}

// Has reports whether the source with this key is dormant.
func (x *Index) Has(key string) bool { return x.find(key) != nil }

// Stands reports whether a source was dormant all through the cycle, so that what is stored of it still holds.
func (x *Index) Stands(key string) bool {
	e := x.find(key)
	return e != nil && !e.added
}

// Sources returns the keys of the sources whose sessions the verdict leaves out.
func (x *Index) Sources() (keys []string) {
	for e := range x.all {
		if !e.is(isOld|isGone|isLog) && !e.added {
			keys = append(keys, e.key)
		}
	}
	return keys
}

// SourcesOf returns those of Sources that hold these sessions, or others of their trees.
func (x *Index) SourcesOf(sessionIDs []string) (keys []string) {
	for _, e := range x.related(slices.Collect(source.PackNames(sessionIDs).All)) {
		if !e.added {
			keys = append(keys, e.key)
		}
	}
	return keys
}

// AddReadings adds to a cycle's readings those of the dormant sources that it covered, all in order. If brief is set,
// it only counts the ones that there is nothing to say about.
func (x *Index) AddReadings(r *redact.Redactor, readings []source.Reading, brief bool) (all []source.Reading, leftOut int) {
	listed := make(map[redact.Text]bool, len(readings))
	for _, reading := range readings {
		listed[reading.Path] = true
	}
	all = slices.Clone(readings)
	for e := range x.all {
		switch {
		case !e.is(isCovered) || e.is(isGone) || e.added:
		case brief && !e.is(isOld) && e.notes == "":
			leftOut++
		default:
			reading := source.Reading{Path: r.Text(e.key), Format: e.format, Skipped: []source.Skip{}}
			if e.is(isOld) {
				reading.Skipped = []source.Skip{tail.TooOld(e.size)}
			}
			for note := range strings.SplitSeq(e.notes, noteSeparator) {
				if note != "" {
					reading.Notes = append(reading.Notes, r.Text(note))
				}
			}
			if !listed[reading.Path] {
				all = append(all, reading)
			}
		}
	}
	source.SortReadings(all)
	return all, leftOut
}

// Formats counts by format the sources that [Index.AddReadings] adds, but for those that were too old to be read. The
// result is never nil.
func (x *Index) Formats() map[string]int {
	counts := map[string]int{}
	for e := range x.all {
		if e.is(isCovered) && !e.is(isGone|isOld) && !e.added {
			counts[cmp.Or(e.format, "unknown")]++
		}
	}
	return counts
}
