package detect

import (
	"testing"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestCacheCollapse(t *testing.T) {
	request := func(model string, read, write int64) event {
		return event{Type: transcript.Usage, Load: transcript.Load{Model: model, CacheRead: read, CacheWrite: write}}
	}
	hit, miss := request("m", 80000, 500), request("m", 12000, 68500)
	check(t, finding.SessionCacheCollapse, map[string]scene{
		"three misses":       {script: script{hit, miss, miss, miss}, want: 1, title: "3 requests"},
		"one hit is no cure": {script: script{hit, miss, miss, miss, miss, hit}, want: 1, title: "4 requests"},

		"two misses":          {script: script{hit, miss, miss, hit, miss, miss}},
		"the first request":   {script: script{miss, miss, miss}},
		"the cache expired":   {script: script{hit, miss, 6 * time.Minute, miss, miss}},
		"another model":       {script: script{hit, miss, request("n", 0, 80000), miss}},
		"a compaction":        {script: script{hit, miss, event{Type: transcript.Compaction}, miss, miss}},
		"large new results":   {script: script{request("m", 0, 9000), request("m", 9000, 20000), request("m", 29000, 40000), request("m", 69000, 90000)}},
		"the cache came back": {script: script{hit, miss, miss, miss, hit, hit, hit}},
	})
}
