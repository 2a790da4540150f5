package process

import (
	"runtime"
	"time"
)

// aloneFor is how long a run keeps to one processor. It bounds the wait that this adds.
const aloneFor = 250 * time.Millisecond

// StartOnOneProcessor spares a short run, as most are, the waking of idle threads, which is a tenth of its CPU time. One
// that goes on gets all the processors back. A user who has chosen their number is left alone.
func StartOnOneProcessor(getenv func(string) string) {
	if getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
		time.AfterFunc(aloneFor, runtime.SetDefaultGOMAXPROCS)
	}
}
