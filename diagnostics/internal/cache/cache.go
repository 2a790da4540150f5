// Package cache makes a cycle's cost follow what has changed. It keeps an [Index] of the dormant sources, each of
// which costs a cycle one stat: it is not loaded, read or judged until something invalidates its entry. The cache also
// evicts loaded sources from memory when there are many. Readers and rules know nothing of either.
package cache

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// Archive is where batches and verdicts are stored. A scan reads from it only what it needs.
type Archive interface {
	// Dormant returns the last verdict's index, or nil.
	Dormant() (*Index, error)
	// Each shows every saved source. With awakeOnly it shows those that the last verdict did not put in its index, and
	// those whose state or conditions have been changed or deleted since. A deleted one has only its Source.
	Each(awakeOnly bool, show func(source.Saved) error) error
	// Load returns a source as it was last committed. It must be safe for concurrent use.
	Load(key string) (source.Saved, error)
}

// Cache is the index during one cycle. Without an archive it holds nothing and evicts nothing.
type Cache struct {
	archive Archive
	config  *source.Config
	// admit makes a saved source one of the cycle's.
	admit func(source.Saved) (*source.Source, error)

	index *Index
	// added holds the entries that this cycle has made.
	added Index
	// early holds, by key, those of the logs that were evicted as dormant, until they are judged and added.
	early struct {
		sync.Mutex
		entries map[string]entry
	}
	// invalidated names the sessions of the entries that have left the index, as they were then.
	invalidated []source.Name
	// room is how many more encoded bytes of sources may stay in memory.
	room atomic.Int64
}

// New returns an empty cache that calls admit with each source that it loads. The archive may be nil. Sources are
// evicted once memory bytes of their encoded summaries are held.
func New(archive Archive, config *source.Config, memory int64, admit func(source.Saved) (*source.Source, error)) *Cache {
	c := &Cache{archive: archive, config: config, admit: admit, added: Index{locks: map[lockFolder]bool{}}}
	c.early.entries = map[string]entry{}
	c.room.Store(memory)
	return c
}

// Open reads the archive's index, and loads the sources that are not in it.
func (c *Cache) Open() error {
	if c.archive == nil {
		return nil
	}
	index, err := c.archive.Dormant()
	if err != nil {
		return err
	}
	fingerprint := c.fingerprint()
	valid := index != nil && index.fingerprint == fingerprint
	if !valid {
		index = &Index{fingerprint: fingerprint, locks: map[lockFolder]bool{}}
	}
	c.index = index
	return c.archive.Each(valid, func(saved source.Saved) error {
		if e := index.find(saved.Source); e != nil {
			c.invalidate(e)
		}
		if saved.Summary == nil {
			return nil
		}
		_, err := c.admit(saved)
		return err
	})
}

// fingerprint covers all that bears on every source's verdict. The program's own files are no part of it, since they
// differ with where a run's output goes.
func (c *Cache) fingerprint() uint64 {
	policy := &c.config.Policy
	redactor := c.config.Redactor.Fingerprint()
	return xxhash.Sum64(fmt.Appendf(nil, "%q %x %q %q", source.Build(), redactor, policy.Exclude.Globs, policy.Private.Globs))
}

// Len returns the number of entries.
func (c *Cache) Len() int { return c.index.len() }

// Keys yields the key of each valid entry, and whether its file was read and was still there.
func (c *Cache) Keys(yield func(key string, present bool) bool) {
	for e := range c.index.all {
		if !yield(e.key, !e.is(isGone|isOld)) {
			return
		}
	}
}

// LockFolders yields each folder in which a cached session's lock would appear, after its agent.
func (c *Cache) LockFolders(yield func(agent, path string) bool) {
	for folder := range c.index.locks {
		if !yield(folder.agent, folder.path) {
			return
		}
	}
}

// Lookup returns a function that reports whether a file is cached and unchanged. It must be given files in the order
// of their paths, which takes one step where a search takes a dozen.
func (c *Cache) Lookup() func(*tail.Source) bool {
	x, at := c.index, 0
	return func(file *tail.Source) bool {
		for at < x.len() && x.entries[at].key < file.Path {
			at++
		}
		if at == x.len() {
			return false
		}
		e := &x.entries[at]
		if e.key != file.Path || e.invalid || !c.unchanged(e, file) {
			return false
		}
		e.file = file
		return true
	}
}

// Found reports whether a lookup has found the file at a path unchanged in this cycle.
func (c *Cache) Found(path string) bool {
	e := c.index.search(path)
	return e != nil && e.file != nil
}

// unchanged reports whether an entry still holds for the file that was found.
func (c *Cache) unchanged(e *entry, file *tail.Source) bool {
	if e.is(isLog) {
		return !e.is(isGone) && c.logUnchanged(e, file)
	}
	format := agents.Named(e.format)
	if e.is(isGone) || file.Stamp(format != nil && format.Locks.Beside) != e.stamp {
		return false
	}
	wanted := c.config.All || file.Asked && (file.Named || c.config.Gate)
	putBack := c.config.Now.Unix() < e.since // its last record may be recent again, although its file is not
	return !e.is(isOld) || !wanted && !putBack && c.config.Now.Sub(file.Info.ModTime()) > tail.FirstSightAge
}

// Report adds the cached sources to the sets of a verdict that they belong in.
func (c *Cache) Report(covered, settled, private, gone map[string]bool) {
	for e := range c.index.all {
		if e.is(isPrivate) {
			private[e.key] = true
		}
		if !e.is(isCovered) {
			continue
		}
		covered[e.key] = true
		if !e.is(isOld) {
			settled[e.key] = true
		}
		if e.is(isGone) {
			gone[e.key] = true
		}
	}
}
