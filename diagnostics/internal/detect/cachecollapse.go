package detect

// session.cache-collapse: three requests in a row each write most of the context to the prompt cache again. It lasts
// until three in a row hit the cache. Key: the root session.
//
// Look-alikes: a first request, an expired cache, another model, a compaction, a resume, and a large new tool result.
// With those left out, ordinary sessions still had two in a row, but never three.

import (
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	collapseRun   = 3
	cacheLifetime = 5 * time.Minute
	// minRewrite is the least that counts. Below it a miss costs next to nothing.
	minRewrite = 5000
)

type cacheMemory struct {
	// Model, At and Cached are of the last request. Cached is what it left in the cache, or 0 if that is void.
	Model  uint64    `json:"model,omitempty"`
	At     time.Time `json:"at,omitzero"`
	Cached int64     `json:"cached,omitempty"`
	Hits   int       `json:"hits,omitempty"`
	// Run is the misses in a row, and Collapse is the last run that was long enough.
	Run      misses `json:"run,omitzero"`
	Collapse misses `json:"collapse,omitzero"`
}

type misses struct {
	Requests  int                `json:"requests"`
	Rewritten int64              `json:"rewritten"`
	First     []finding.Evidence `json:"first"`
}

func (c *cacheMemory) watch(m *moment) {
	if m.Type == transcript.Compaction || m.Type == transcript.Resume {
		c.Cached = 0
	}
	load := m.Load
	if m.Type != transcript.Usage || load.CacheRead+load.CacheWrite == 0 {
		return
	}
	model := xxhash.Sum64String(load.Model)
	// What was cached but not read has been lost. It is a miss if that is written again, and is most of the context.
	rewritten := min(c.Cached-load.CacheRead, load.CacheWrite)
	switch {
	case c.Cached == 0 || model != c.Model || m.Time.Sub(c.At) >= cacheLifetime:
		c.Run = misses{}
	case rewritten >= minRewrite && 2*rewritten >= c.Cached:
		c.Hits, c.Run.Requests, c.Run.Rewritten = 0, c.Run.Requests+1, c.Run.Rewritten+rewritten
		if c.Run.Requests <= collapseRun {
			text := redact.Sprintf("request read %d tokens from the cache and wrote %d, although %d were cached", load.CacheRead, load.CacheWrite, c.Cached)
			c.Run.First = append(c.Run.First, m.Env.Evidence(m.Line, m.Time, text))
		}
		if c.Run.Requests >= collapseRun {
			c.Collapse = c.Run
		}
	default:
		if c.Run, c.Hits = (misses{}), min(c.Hits+1, collapseRun); c.Hits == collapseRun {
			c.Collapse = misses{}
		}
	}
	c.Model, c.At, c.Cached = model, m.Time, load.CacheRead+load.CacheWrite
}

// expired returns how much a request that has not been watched yet wrote again because the cache had expired.
func (c *cacheMemory) expired(m *moment) int64 {
	rewritten := min(c.Cached-m.Load.CacheRead, m.Load.CacheWrite)
	if rewritten < minRewrite || m.Time.Sub(c.At) < cacheLifetime || xxhash.Sum64String(m.Load.Model) != c.Model {
		return 0
	}
	return rewritten
}

func cacheCollapse(c *Case) *finding.Finding {
	for memory := range c.current {
		if run := memory.Cache.Collapse; run.Requests > 0 {
			return c.condition(finding.SessionCacheCollapse, wording{
				title:  redact.Sprintf("The prompt cache was rewritten on %d requests in a row (%dk tokens)", run.Requests, run.Rewritten/1000),
				remedy: redact.Const("Every request is paying for the whole context again. Compact the session or start a new one, and upgrade the agent."),
			}, run.First...)
		}
	}
	return nil
}
