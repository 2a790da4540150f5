package process

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// mostPercent puts the first collection at a heap of 12 MiB, which a quiet cycle does not reach.
	mostPercent = 300
	// Between later ones the heap may grow by slack and leastPercent, where the default would double a large one.
	slack, leastPercent = 8 << 20, 25
)

// TuneCollector spares a short run all collections, and keeps a long one small. A memory limit would make a large heap
// thrash. A program that embeds the agent is left alone, and so is a user who has tuned the collector.
func TuneCollector(getenv func(string) string) {
	if getenv("GOGC") == "" && getenv("GOMEMLIMIT") == "" {
		pace(struct{}{})
	}
}

// pace sets when the next collection comes, and runs again after it.
func pace(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(percentFor(live[0].Value.Uint64()))
	runtime.AddCleanup(new([64]byte), pace, struct{}{})
}

func percentFor(live uint64) int { return int(min(leastPercent+100*slack/max(live, 1), mostPercent)) }
