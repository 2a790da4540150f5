package cache

import (
	"maps"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
)

// invalidate takes an entry out of the index. Its former relatives must follow, since it may be leaving their tree.
func (c *Cache) invalidate(e *entry) {
	e.invalid = true
	c.index.stored = false
	c.invalidated = slices.AppendSeq(c.invalidated, e.names.All)
}

// load invalidates an entry and admits its source. It returns nil for one of which there is neither state nor file.
func (c *Cache) load(e *entry) (src *source.Source, err error) {
	c.invalidate(e)
	saved := source.Saved{Source: e.key}
	if !e.is(isOld) {
		saved, err = c.archive.Load(e.key)
	}
	if err != nil || saved.Summary == nil && e.file == nil {
		return nil, err
	}
	src, err = c.admit(saved)
	if err != nil {
		return nil, err
	}
	src.File = e.file
	src.Covered = e.is(isCovered)
	return src, nil
}

// Invalidate loads the source with this key, if it is cached.
func (c *Cache) Invalidate(key string) (err error) {
	if e := c.index.find(key); e != nil {
		_, err = c.load(e)
	}
	return err
}

// InvalidateMissing notes which entries the cycle covers, and loads those of them that no lookup has found.
func (c *Cache) InvalidateMissing(covers func(path string) bool) error {
	for e := range c.index.all {
		covered := e.file != nil || covers(e.key)
		if covered != e.is(isCovered) {
			e.set(isCovered, covered)
			c.index.stored = false
		}
		if e.file == nil && (covered && !e.is(isGone) || c.config.Policy.Owns(e.key)) {
			if _, err := c.load(e); err != nil {
				return err
			}
		}
	}
	return nil
}

// InvalidateRelated loads and returns the sources that must be judged although their files are unchanged: those that
// share a tree with one of the loaded sources, that a lock, a hook or PolyPilot names, or that are too recent after all.
func (c *Cache) InvalidateRelated(sources source.Set) (loaded []*source.Source, err error) {
	if c.Len() == 0 {
		return nil, nil
	}
	names := slices.Collect(maps.Keys(polypilot.Sessions(sources)))
	for _, src := range sources {
		names = slices.AppendSeq(names, src.Names.All)
	}
	for folder, existed := range c.index.locks {
		if exists := transcripts.KeepsLocks(folder.agent, folder.path); exists != existed {
			c.index.locks[folder], c.index.stored = exists, false
			for e := range c.index.all {
				if e.format == folder.agent {
					names = slices.AppendSeq(names, e.names.All)
				}
			}
		}
		for _, id := range transcripts.Locked(folder.agent, folder.path) {
			names = append(names, source.NameOf(id))
		}
	}
	for _, id := range transcripts.Hooked(c.config) {
		names = append(names, source.NameOf(id))
	}
	sleeps := polypilot.NewHomes(sources, c.config).Sleeps(c.config.Sleeps)
	return c.InvalidateNamed(slices.Concat(names, c.invalidated, c.tooRecent(sleeps)))
}

// InvalidateNamed loads and returns the cached sources of the trees that these sessions are in.
func (c *Cache) InvalidateNamed(names []source.Name) (loaded []*source.Source, err error) {
	for _, e := range c.index.related(names) {
		src, err := c.load(e)
		if err != nil {
			return nil, err
		}
		if src != nil {
			loaded = append(loaded, src)
		}
	}
	return loaded, nil
}

// tooRecent names the sessions that are not dormant after all, since the clock went back or a sleep came to light.
func (c *Cache) tooRecent(sleeps []fold.Span) (names []source.Name) {
	var latest *entry // the latest that is still dormant, which all earlier ones then are too
	for e := range c.index.all {
		switch {
		case e.is(isOld|isGone|isLog) || latest != nil && e.since <= latest.since:
		case detect.Dormant(time.Unix(e.since, 0), c.config.Now, sleeps):
			latest = e
		default:
			names = slices.AppendSeq(names, e.names.All)
		}
	}
	return names
}
