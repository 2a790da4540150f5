package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// The collector runs when the heap has grown by gcPercent, and counts heapFloor as if it were in use.
const gcPercent, heapFloor = 25, 32 << 20

// ballast is never touched, so it takes no memory.
var ballast []byte

// tuneCollector has the heap gather 8 MiB of garbage between collections, and a quarter of what is in use. That spares a
// short run most collections, and a large heap the doubling. A memory limit would make a large one thrash. A program
// that embeds the agent is left alone, and so is a user who has tuned the collector.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, heapFloor)
		runtime.KeepAlive(ballast)
		debug.SetGCPercent(gcPercent)
	}
}
