package cli

import "os"

// heapFloor is counted by the garbage collector as if it were in use.
const heapFloor = 6 << 20

// ballast is never touched, so it takes no memory.
var ballast []byte //nolint:unused // its size is its whole job

// relaxCollector lets a small heap gather heapFloor more garbage between collections, which spares a short run most of
// them. A higher GOGC would multiply a large heap, and a memory limit would make one thrash. A program that embeds the
// agent is left alone, and so is a user who has tuned the collector.
func relaxCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, heapFloor)
	}
}
