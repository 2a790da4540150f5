package scan

import (
	"context"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/lines"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/stored"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxReaders bounds the files read at once, and so the memory: each reader holds at most one line.
	maxReaders = 4
	// maxCommands bounds the outputs that are held at once, and maxProbes the connections.
	maxCommands = 4
	maxProbes   = 32
	// A reader that has taken slowAfter, or an eighth of the time, may be stuck, so another starts beside it. At most
	// maxSlow are passed in this way.
	slowAfter = 20 * time.Second
	maxSlow   = 4
)

// stage says when a source is read. PolyPilot's files come first and in turn: its log names sessions by its roster,
// and a reply that the log shows must have had time to reach the transcript before that is read.
type stage int

const (
	rosterStage stage = iota
	polyPilotLogStage
	databaseStage
	// The files of this stage are read in parallel.
	fileStage
	// Commands and probes are read beside all the stages, so that no backlog or slow command holds up the others.
	commandStage
	probeStage
)

func stageOf(src *source.Source, config *source.Config) stage {
	switch name := filepath.Base(src.Key()); {
	case strings.HasPrefix(src.Key(), source.CommandPrefix):
		return commandStage
	case strings.HasPrefix(src.Key(), source.ProbePrefix):
		return probeStage
	case name == polypilot.RosterFile || src.Summary.Row != "":
		return rosterStage
	case name == polypilot.LogFile || polypilot.Of(src).Log != nil:
		return polyPilotLogStage
	case name == polypilot.HistoryFile || config.DatabaseFormat(src.Key()) != nil:
		return databaseStage
	}
	return fileStage
}

// round is one reading of some sources.
type round struct {
	scan       *Scan
	neighbours lines.Neighbours
	progress   *meter
	batches    *queue
	workers    workers

	// mu guards the fields below, and the replacing of the scan's set of sources.
	mu       sync.Mutex
	readings []source.Reading
	// abandoned holds the sources of the tasks that hung, as they were before.
	abandoned []source.Source
}

func (r *round) run(ctx context.Context, sources []*source.Source, commit func([]source.Batch) error) ([]source.Reading, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	written := make(chan error)
	r.batches, r.workers = newQueue(), make(workers)
	defer close(r.workers)
	go func() { written <- r.batches.write(commit, stop) }()

	var stages [probeStage + 1][]*source.Source
	for _, src := range sources {
		at := stageOf(src, r.scan.Config)
		stages[at] = append(stages[at], src)
	}
	var beside sync.WaitGroup
	beside.Go(func() { r.readConfigured(ctx, stages[commandStage], maxCommands) })
	beside.Go(func() { r.readConfigured(ctx, stages[probeStage], maxProbes) })
	for _, src := range slices.Concat(stages[:fileStage]...) {
		r.readAlone(ctx, src)
	}
	r.readTogether(ctx, stages[fileStage])
	beside.Wait()
	r.batches.close()
	err := <-written
	for _, src := range r.scan.sources {
		r.scan.release(src) // a database's sessions have had no task of their own
	}
	return r.readings, err
}

// readConfigured reads commands or probes, limit at a time.
func (r *round) readConfigured(ctx context.Context, sources []*source.Source, limit int) {
	var group errgroup.Group
	group.SetLimit(limit)
	for _, src := range sources {
		group.Go(func() error {
			r.read(ctx, src)
			return nil
		})
	}
	_ = group.Wait() // a source's error is in its reading
}

// readAlone gives a source half of the time that is left, so that it cannot keep all the others from their turn.
func (r *round) readAlone(ctx context.Context, src *source.Source) {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	r.read(ctx, src)
	r.reclaim()
}

func (r *round) readTogether(ctx context.Context, sources []*source.Source) {
	patience := slowAfter
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) > 0 {
		patience = min(patience, time.Until(deadline)/8)
	}
	slots := make(chan struct{}, min(runtime.NumCPU(), maxReaders)) // not GOMAXPROCS, which rises during a long run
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
			r.read(ctx, src)
			if !timer.Stop() {
				slow.Add(-1)
			}
		})
	}
	readers.Wait()
	r.reclaim()
}

// read runs one source's task, and records how it went.
func (r *round) read(ctx context.Context, src *source.Source) {
	s := r.scan
	r.mu.Lock()
	t := r.newTask(src)
	r.mu.Unlock()

	var reading *source.Reading
	finished, before := true, *src
	if err := s.reloadToRead(src); err != nil {
		reading = new(s.failure(src, err))
	} else {
		reading, finished = t.supervise(ctx)
	}
	r.progress.update(src, 0)
	if finished {
		if reading != nil && reading.BytesRead > 0 {
			src.Grew = before.IsSaved()
			if !s.cache.EvictLog(src) {
				compactLog(src, s.Config.Redactor)
			}
		}
		s.release(src)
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

// reloadToRead brings an evicted source back, unless its turn will read and save nothing.
func (s *Scan) reloadToRead(src *source.Source) error {
	if !src.Covered || src.File != nil && !src.Cursor.Held && lines.Unchanged(src, s.Config) {
		return nil
	}
	return s.cache.Reload(src)
}

// compactLog swaps a log's state for what was saved of it. That frees the indexes and buffers of reading, which are
// several times as large, and would otherwise add up over a first scan of many logs.
func compactLog(src *source.Source, r *redact.Redactor) {
	saved := &source.Source{Saved: src.Saved}
	if logfile.Of(src) != nil && stored.Decode(saved, r) == nil && logfile.Of(saved) != nil {
		src.Summary.Content = saved.Summary.Content
	}
}

// reclaim replaces the sources that abandoned tasks own with what those last committed. The tasks keep the old set.
func (r *round) reclaim() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.abandoned) == 0 {
		return
	}
	s := r.scan
	s.sources = maps.Clone(s.sources)
	for _, before := range r.abandoned {
		for key, owned := range s.sources {
			if key != before.Key() && !strings.HasPrefix(key, before.Key()+source.RowSeparator) {
				continue
			}
			src := &source.Source{Saved: owned.Saved, Covered: before.Covered, Pinned: before.Pinned}
			if key == before.Key() {
				src.File = before.File
			}
			src.Damage = stored.Decode(src, s.Config.Redactor)
			s.sources[key] = src
		}
	}
	r.abandoned = nil
}
