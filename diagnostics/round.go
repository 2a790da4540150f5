package diagnostics

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxReaders bounds the files read at once, and so the memory: each reader holds at most one line.
	maxReaders = 4
	// A reader that has taken slowAfter, or an eighth of the time, may be stuck, so another starts beside it. At most
	// maxSlow are passed in this way.
	slowAfter = 20 * time.Second
	maxSlow   = 4
)

// round is one reading of some sources.
type round struct {
	*Scan
	neighbours neighbours
	progress   *meter
	batches    *queue

	mu       sync.Mutex
	readings []Reading
	// abandoned holds the sources of the passes that were left behind, as those found them.
	abandoned []source
}

func (r *round) run(ctx context.Context, sources []*source, commit func([]Batch) error) ([]Reading, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	written := make(chan error)
	r.batches = newQueue()
	go func() { written <- r.batches.write(commit, stop) }()

	var stages [lastStage + 1][]*source
	for _, src := range sources {
		if !src.isConfigured() { // commands and probes are read beside all the stages
			stages[r.stageOf(src)] = append(stages[r.stageOf(src)], src)
		}
	}
	view := *r.Scan
	waitForConfigured := startConfigured(sources, func(i int) { r.read(ctx, &view, sources[i]) })
	// A host's files come first and in turn. Its log names sessions by its roster, and a reply that the log shows must
	// have had time to reach the transcript before that is read.
	for _, stage := range stages[:lastStage] {
		for _, src := range stage {
			r.readAlone(ctx, src)
		}
	}
	r.readTogether(ctx, stages[lastStage])
	waitForConfigured()
	r.batches.close()
	err := <-written
	for _, src := range r.sources {
		r.shelve(src) // a database's sessions have had no pass of their own
	}
	return r.readings, err
}

// readAlone gives a source half of the time that is left, so that it cannot keep all the others from their turn.
func (r *round) readAlone(ctx context.Context, src *source) {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	r.read(ctx, new(*r.Scan), src)
	r.reclaim()
}

func (r *round) readTogether(ctx context.Context, sources []*source) {
	patience := slowAfter
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) > 0 {
		patience = min(patience, time.Until(deadline)/8)
	}
	view, slots := *r.Scan, make(chan struct{}, min(runtime.GOMAXPROCS(0), maxReaders))
	var readers sync.WaitGroup
	var slow atomic.Int64
	for _, src := range sources {
		slots <- struct{}{}
		readers.Go(func() {
			free := sync.OnceFunc(func() { <-slots })
			defer free()
			timer := time.AfterFunc(patience, func() {
				if slow.Add(1) <= maxSlow {
					free()
				}
			})
			if r.read(ctx, &view, src); !timer.Stop() {
				slow.Add(-1)
			}
		})
	}
	readers.Wait()
	r.reclaim()
}

// read gives the pass a copy of the scan, so that one which is left behind shares nothing that changes.
func (r *round) read(ctx context.Context, view *Scan, src *source) {
	var reading *Reading
	finished, before := true, *src
	if err := view.unshelve(src); err != nil {
		reading = new(view.failure(src, err))
	} else {
		p := &pass{Scan: view, source: src, batches: r.batches, neighbours: r.neighbours, progress: r.progress}
		reading, finished = p.supervise(ctx)
	}
	if r.progress.leave(src, 0); finished {
		if reading != nil && reading.BytesRead > 0 {
			src.shedLog(view.settings.Redactor)
		}
		view.shelve(src)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if reading != nil {
		r.readings = append(r.readings, *reading)
	}
	if !finished {
		r.abandoned = append(r.abandoned, before)
	}
}
