package cache

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// noteSeparator stands between the notes of a log's entry.
const noteSeparator = "\x00"

// AddLog puts a settled log into the next index, if it is dormant.
func (c *Cache) AddLog(src *source.Source, private bool) {
	e, dormant := c.early.entries[src.Key()]
	if !dormant {
		e, dormant = c.logEntry(src)
	}
	if dormant && c.archive != nil {
		e.set(isPrivate, private)
		c.added.entries = append(c.added.entries, e)
	}
}

// EvictLog evicts a log of any size that has had its turn, and reports whether it could. Judging it needs no reload. Of
// one that is dormant, only the entry is kept. It is safe to call for several sources at once.
func (c *Cache) EvictLog(src *source.Source) bool {
	if logfile.Of(src) == nil || !c.canEvict(src) {
		return false
	}
	evict(src)
	if e, dormant := c.logEntry(src); dormant && src.Settled && !src.Cursor.Deleted() {
		src.Summary.Content = nil
		c.early.Lock()
		defer c.early.Unlock()
		c.early.entries[e.key] = e
	}
	return true
}

// logEntry returns a log's entry, and whether the log is dormant: while its file stays the same, no cycle would open it,
// raise a condition on it, offer its warnings for review, or report any of it as left out. One that has just grown is not,
// since it will probably grow again, and each entry that comes or goes has the whole index written anew.
func (c *Cache) logEntry(src *source.Source) (entry, bool) {
	content, ok := src.Summary.Content.(*logfile.Content)
	if !ok || src.Grew || src.Summary.Lost != nil || content.Log.Parser.Spread {
		return entry{}, false
	}
	e := entry{key: src.Key(), format: src.Summary.Format, heads: src.Cursor.Heads(), flags: isLog | isCovered, added: true}
	e.set(isGone, src.Summary.Gone)
	after, ever := content.Log.DormantAfter()
	for _, skip := range src.Summary.Skipped {
		after = fold.Later(after, skip.At.Add(source.SkipsShownFor))
	}
	e.since = max(after.Unix()+1, 0)
	notes := make([]string, len(content.Log.Notes))
	for i, note := range content.Log.Notes {
		notes[i] = note.String()
	}
	e.notes = strings.Join(notes, noteSeparator)

	switch {
	case c.config.Now.Unix() < e.since:
		return e, false
	case src.Summary.Gone:
		return e, src.File == nil
	case !ever || src.File == nil || src.Cursor.Held || src.Cursor.SkippedHead().Bytes > 0:
		return e, false
	}
	e.stamp = src.Cursor.Idle
	e.set(isNamed, src.File.Named)
	return e, c.logUnchanged(&e, src.File)
}

// logUnchanged asks of the file what the reader of a loaded log would.
func (c *Cache) logUnchanged(e *entry, file *tail.Source) bool {
	return e.is(isNamed) == file.Named && c.config.Now.Unix() >= e.since && !c.config.LimitsSilence(e.key) &&
		tail.Cursor{Idle: e.stamp}.Unchanged(*file, tail.Options{})
}
