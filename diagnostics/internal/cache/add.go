package cache

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// AddFamily puts a family of settled transcripts into the next index, if all of it is dormant. Since is when its
// sessions fell quiet, and private holds the keys of the private sources.
func (c *Cache) AddFamily(family []*source.Source, since time.Time, sleeps []fold.Span, private map[string]bool) {
	if c.archive == nil {
		return
	}
	entries := make([]entry, len(family))
	for i, src := range family {
		e, ok := newEntry(src)
		if !ok {
			return
		}
		entries[i] = e
		for _, skip := range src.Summary.Skipped {
			since = fold.Later(since, skip.At.Add(source.SkipsShownFor))
		}
	}
	since = since.Truncate(time.Second).Add(time.Second)
	if !detect.Dormant(since, c.config.Now, sleeps) {
		return
	}
	for _, e := range entries {
		e.since = since.Unix()
		e.set(isPrivate, private[e.key])
		c.added.entries = append(c.added.entries, e)
		if format := agents.Named(e.format); format != nil && format.Locks.Folder != nil && format.Locks.Folder(e.key) != "" {
			folder := lockFolder{e.format, format.Locks.Folder(e.key)}
			if _, known := c.added.locks[folder]; !known {
				c.added.locks[folder] = transcripts.KeepsLocks(folder.agent, folder.path)
			}
		}
	}
}

// newEntry returns false unless the source is a file that is gone, or was read whole and has locks that can be watched.
func newEntry(src *source.Source) (entry, bool) {
	e := entry{key: src.Key(), format: src.Summary.Format, names: src.Names, flags: isCovered, added: true}
	e.set(isGone, src.Summary.Gone)
	switch {
	case src.Summary.Row != "":
		return e, false
	case src.Summary.Gone:
		return e, src.File == nil
	case src.File == nil || src.Cursor.Held || src.Cursor.SkippedHead().Bytes > 0 || !src.Cursor.Unchanged(*src.File, tail.Options{}):
		return e, false
	}
	locks := agents.Named(e.format).Locks
	if locks.Writer != nil && !locks.Beside && locks.Folder == nil {
		return e, false
	}
	e.stamp = src.File.Stamp(locks.Beside)
	return e, e.stamp != 0
}

// AddIfOld puts a transcript that was too old on first sight into the next index. Most of a long-used home is such.
func (c *Cache) AddIfOld(src *source.Source, private bool) {
	if c.archive == nil || src.IsSaved() || src.Damage != nil || src.File == nil || src.File.Info == nil {
		return
	}
	e := entry{key: src.Key(), size: src.File.Size(), stamp: src.File.Stamp(false), flags: isOld | isCovered, added: true}
	e.since = c.config.Now.Unix()
	e.set(isPrivate, private)
	if e.stamp == 0 || !c.unchanged(&e, src.File) || c.config.DatabaseFormat(e.key) != nil {
		return
	}
	if agents.At(e.key) != nil || agents.MayLookOld(e.key) {
		c.added.entries = append(c.added.entries, e)
	}
}

// Next returns the index for the next cycle: the entries that are still valid, and those that were added. It is nil
// without an archive.
func (c *Cache) Next() *Index {
	if c.archive == nil {
		return nil
	}
	next := *c.index
	next.locks = maps.Clone(next.locks)
	maps.Copy(next.locks, c.added.locks)
	if len(c.added.entries) == 0 {
		return &next
	}
	entries := slices.Grow(c.added.entries, c.index.len())
	for e := range c.index.all {
		entries = append(entries, *e)
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	return &Index{fingerprint: next.fingerprint, locks: next.locks, entries: entries}
}
