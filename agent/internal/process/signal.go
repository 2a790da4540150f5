package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// stopGrace keeps a stop within 5 seconds even if a read hangs, as on a dead mount or an idle standard input. Leaving
// then loses nothing, because the state is written in whole transactions.
const stopGrace = 4 * time.Second

// UntilSignal returns a context that ends on SIGINT or SIGTERM. Unless release is called within stopGrace of that, the
// process exits. A second signal ends it at once.
func UntilSignal(parent context.Context) (ctx context.Context, release func()) {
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

// Interruptible runs work until a signal comes. If work then fails, the error says so, with this advice.
func Interruptible(ctx context.Context, advice string, work func(context.Context) error) error {
	ctx, release := UntilSignal(ctx)
	defer release()
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted; " + advice)
	}
	return err
}
