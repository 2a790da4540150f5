package process

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// mostPercent puts the first collection at a heap of 9 MiB, which a quiet cycle does not reach.
	mostPercent = 225
	// Between later ones the heap may grow by slack and leastPercent, where the default would double a large one.
	slack, leastPercent = 2560 << 10, 25
)

// TuneCollector spares a short run all collections, and keeps a long one small. A memory limit would make a large heap
// thrash. A program that embeds the agent is left alone, and so is a user who has tuned the collector.
func TuneCollector(getenv func(string) string) {
	if getenv("GOGC") == "" && getenv("GOMEMLIMIT") == "" {
		pace(new(sentinel))
	}
}

// sentinel is garbage whose finalizer marks the end of a collection. It is a large object, since those are swept first.
// A cleanup would run only when all is swept, which in a busy process is too late to move the next collection.
type sentinel [33 << 10]byte

// pace sets when the next collection comes, and runs again after it.
func pace(s *sentinel) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(percentFor(live[0].Value.Uint64()))
	runtime.SetFinalizer(s, pace)
}

func percentFor(live uint64) int { return int(min(leastPercent+100*slack/max(live, 1), mostPercent)) }
