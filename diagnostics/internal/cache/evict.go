package cache

import (
	"fmt"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/stored"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
)

// largeLog is the encoded size from which a log's summary is worth evicting before it has had its turn.
const largeLog = 16 << 10

// Evict drops a transcript's state or most of a large log's from memory, unless there is room for it. It is reloaded from
// the archive each time that it is needed. On a first scan of 25,000 small transcripts, that takes half as much CPU
// again, and lowers the peak from 328 to 190 MiB. It is safe to call for several sources at once.
//
// A transcript that is excluded or not understood stays, so the turn of an evicted source needs no reload unless its
// file has changed.
func (c *Cache) Evict(src *source.Source) {
	size := len(src.Saved.Summary)
	isLarge := transcripts.Of(src) != nil || logfile.Of(src) != nil && size >= largeLog
	if !isLarge || !c.canEvict(src) || transcripts.CheckUnderstood(src) != nil || c.config.Policy.Exclude.HasFolder(src.Project()) {
		return
	}
	if c.room.Add(-int64(size)) >= 0 {
		src.Pinned = true
		return
	}
	evict(src)
}

func (c *Cache) canEvict(src *source.Source) bool {
	return c.archive != nil && !src.Pinned && src.Saved.Summary != nil && src.Summary.Row == "" && src.Key() != source.Stdin
}

func evict(src *source.Source) {
	src.Evicted = true
	src.Saved = source.Saved{Source: src.Key()}
	if log := logfile.Of(src); log != nil {
		log.Shrink()
	} else {
		src.Summary.Content = nil
	}
}

// Reload brings an evicted source back into memory.
func (c *Cache) Reload(src *source.Source) error {
	if !src.Evicted {
		return nil
	}
	saved, err := c.archive.Load(src.Key())
	if err != nil {
		return fmt.Errorf("load its state: %w", err)
	}
	src.Saved = saved
	src.Evicted = false
	return stored.Decode(src, c.config.Redactor)
}
