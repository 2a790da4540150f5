package cache

import (
	"fmt"
	"strings"
	"sync"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/stored"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// noteSeparator stands between the notes of a log's entry.
const noteSeparator = "\x00"

// AddLog puts a settled log into the next index if, while its file stays the same, no cycle would open it, raise a
// condition on it, or report any of it as left out. One that has just grown stays out, since it will probably grow
// again, and each entry that comes or goes has the whole index written anew.
func (c *Cache) AddLog(src *source.Source, private bool) {
	content, ok := src.Summary.Content.(*logfile.Content)
	if c.archive == nil || !ok || src.Grew || src.Summary.Lost != nil || content.Log.MayFallSilent() || content.Log.Parser.Spread {
		return
	}
	e := entry{key: src.Key(), format: src.Summary.Format, heads: src.Cursor.Heads(), flags: isLog | isCovered, added: true}
	e.set(isPrivate, private)
	e.set(isGone, src.Summary.Gone)
	for _, skip := range src.Summary.Skipped {
		e.since = max(e.since, skip.At.Add(source.SkipsShownFor).Unix()+1)
	}
	notes := make([]string, len(content.Log.Notes))
	for i, note := range content.Log.Notes {
		notes[i] = note.String()
	}
	e.notes = strings.Join(notes, noteSeparator)

	dormant := src.Summary.Gone && src.File == nil
	if !src.Summary.Gone && src.File != nil && !src.Cursor.Held && src.Cursor.SkippedHead().Bytes == 0 {
		e.stamp = src.Cursor.Idle
		e.set(isNamed, src.File.Named)
		dormant = c.logUnchanged(&e, src.File)
	}
	if dormant {
		c.added.entries = append(c.added.entries, e)
	}
}

// logUnchanged asks of the file what the reader of a loaded log would.
func (c *Cache) logUnchanged(e *entry, file *tail.Source) bool {
	return e.is(isNamed) == file.Named && c.config.Now.Unix() >= e.since && !c.config.LimitsSilence(e.key) &&
		tail.Cursor{Idle: e.stamp}.Unchanged(*file, tail.Options{})
}

// Logs is the dormant logs as the readers of other files see them. A file that turns up may be a copy of one, or what one
// was before it moved. It is safe for concurrent use.
type Logs struct {
	cache *Cache

	mu      sync.Mutex
	loaded  map[string]*source.Source
	failure error
}

// Logs returns the cache's logs, none of them loaded yet.
func (c *Cache) Logs() *Logs { return &Logs{cache: c, loaded: map[string]*source.Source{}} }

// Heads yields the key of each log, and how its files start.
func (l *Logs) Heads(yield func(string, tail.Heads) bool) {
	for e := range l.cache.index.all {
		if e.is(isLog) && !yield(e.key, e.heads) {
			return
		}
	}
}

// Has reports whether the source with this key is a dormant log.
func (l *Logs) Has(key string) bool {
	e := l.cache.index.find(key)
	return e != nil && e.is(isLog)
}

// Load returns a log's cursor, targets and coverage, and leaves it dormant. It returns nil if there is no such log.
func (l *Logs) Load(key string) *source.Source {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.loaded[key] != nil || !l.Has(key) {
		return l.loaded[key]
	}
	saved, err := l.cache.archive.Load(key)
	if err != nil {
		l.failure = fmt.Errorf("load the state of a dormant log: %w", err)
		return nil
	}
	whole := &source.Source{Saved: saved}
	_ = stored.Decode(whole, l.cache.config.Redactor) // a damaged log has no cursor, whether it is dormant or not
	l.loaded[key] = &source.Source{
		Cursor: whole.Cursor, Summary: source.Summary{Targets: whole.Summary.Targets}, Covered: l.cache.index.find(key).is(isCovered),
	}
	return l.loaded[key]
}

// Err returns an error if a load has failed. What was read since may count lines again, and must not be stored.
func (l *Logs) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure
}
