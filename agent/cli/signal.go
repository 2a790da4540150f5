package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// stopGrace keeps a stop within 5 seconds even if a read hangs, as on a dead mount or an idle standard input. Leaving
// then loses nothing, because the state is written in whole transactions.
const stopGrace = 4 * time.Second

// untilSignal returns a context that ends on SIGINT or SIGTERM. Unless release is called within stopGrace of that, the
// process exits. A second signal ends it at once.
func untilSignal(parent context.Context) (ctx context.Context, release func()) {
	ctx, restore := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	released := make(chan struct{})
	context.AfterFunc(ctx, func() {
		restore()
		select {
		case <-released:
		case <-time.After(stopGrace):
			fmt.Fprintln(os.Stderr, "snagwatch: stopped without waiting for work that hung; what was saved is intact")
			os.Exit(1)
		}
	})
	return ctx, func() {
		close(released)
		restore()
	}
}
