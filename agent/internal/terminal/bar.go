package terminal

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	// A bar appears after barDelay, so that a quick scan shows none, and is redrawn every barTick.
	barDelay, barTick = time.Second, 100 * time.Millisecond
	// The bar itself has at most maxBarCells, and gives way to its words below minBarCells.
	minBarCells, maxBarCells = 5, 30
)

// ShowProgress draws a bar on standard error, if that is a terminal. It returns the function that moves the bar, or nil,
// and a logger that writes above it. Calling remove, once or more, leaves no trace of the bar.
func ShowProgress(log *slog.Logger) (move func(done, total int64), above *slog.Logger, remove func()) {
	if !capable(os.Stderr) {
		return nil, log, func() {}
	}
	b := &bar{out: os.Stderr}
	start, stop := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for wait := barDelay; ; wait = barTick {
			select {
			case <-stop:
				b.without(func() {})
				return
			case <-time.After(wait):
				b.draw(Columns(os.Stderr), time.Since(start))
			}
		}
	})
	return b.set, slog.New(aboveBar{log.Handler(), b}), sync.OnceFunc(func() {
		close(stop)
		drawing.Wait()
	})
}

// bar is one line that is redrawn in place. It needs only the carriage return, and holds no watched text.
type bar struct {
	out         io.Writer
	mu          sync.Mutex
	done, total int64
	// drawn is the width of what is on the screen.
	drawn int
}

func (b *bar) set(done, total int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.done, b.total = done, total
}

// draw keeps off the last column, where some terminals start a new line.
func (b *bar) draw(width int, elapsed time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if width <= 0 {
		width = 80
	}
	line := fmt.Sprintf("Working, %s", elapsed.Truncate(time.Second))
	if b.done < b.total {
		share := float64(b.done) / float64(b.total)
		line = fmt.Sprintf("%3d%% of %s", int(share*100), humanize.IBytes(uint64(b.total)))
		if cells := min(width-1-len("Reading [] ")-len(line), maxBarCells); cells >= minBarCells {
			line = fmt.Sprintf("Reading [%-*s] %s", cells, strings.Repeat("=", int(share*float64(cells))), line)
		}
	}
	line = line[:min(len(line), width-1)]
	_, _ = fmt.Fprintf(b.out, "\r%-*s", min(b.drawn, width-1), line)
	b.drawn = len(line)
}

// without clears the line for something else to be written.
func (b *bar) without(write func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.drawn > 0 {
		_, _ = fmt.Fprintf(b.out, "\r%*s\r", b.drawn, "")
	}
	b.drawn = 0
	write()
}

// aboveBar gives each log record a line of its own.
type aboveBar struct {
	slog.Handler
	bar *bar
}

func (h aboveBar) Handle(ctx context.Context, record slog.Record) (err error) {
	h.bar.without(func() { err = h.Handler.Handle(ctx, record) })
	return err
}

func (h aboveBar) WithAttrs(attrs []slog.Attr) slog.Handler {
	return aboveBar{h.Handler.WithAttrs(attrs), h.bar}
}

func (h aboveBar) WithGroup(name string) slog.Handler {
	return aboveBar{h.Handler.WithGroup(name), h.bar}
}
