package scan

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
)

const (
	// bytesPerCommit bounds the summaries of one transaction. Many small files cost one sync, and one write of each page of
	// an index that they share.
	bytesPerCommit = 1 << 20
	// maxWaiting bounds the batches that wait behind a transaction.
	maxWaiting = 64
	// maxQueued bounds the occurrences that wait to be committed, since readers find them faster than they are stored.
	maxQueued = 2000
	// gatherFor is how long batches wait for more, while they hold under fewQueued occurrences. A transcript is read about
	// as fast as it is committed, so without a wait nearly each would have a sync of its own.
	gatherFor = 250 * time.Millisecond
	fewQueued = maxQueued / 4
)

// queue takes batches from the readers to the one writer.
type queue struct {
	batches chan source.Batch
	room    *semaphore.Weighted
}

func newQueue() *queue {
	return &queue{make(chan source.Batch, maxWaiting), semaphore.NewWeighted(maxQueued)}
}

// weight lets a batch that is larger than the queue have it all.
func weight(b source.Batch) int64 { return int64(min(len(b.Occurrences), maxQueued)) }

// put waits for room.
func (q *queue) put(b source.Batch) {
	_ = q.room.Acquire(context.Background(), weight(b)) // only its context could fail it
	q.batches <- b
}

func (q *queue) close() { close(q.batches) }

// write commits whatever batches are ready. After a failure it stops the readers, and commits nothing more.
func (q *queue) write(commit func([]source.Batch) error, stop func()) error {
	var failure error
	for first := range q.batches {
		ready := q.gather(first)
		if failure == nil {
			failure = commit(ready)
			if failure != nil {
				stop()
			}
		}
		for _, b := range ready {
			q.room.Release(weight(b))
		}
	}
	return failure
}

// gather adds the batches that come soon after the first.
func (q *queue) gather(first source.Batch) []source.Batch {
	ready, held, size := []source.Batch{first}, weight(first), len(first.Summary)
	timer := time.NewTimer(gatherFor)
	defer timer.Stop()
	for size < bytesPerCommit && (held < fewQueued || len(q.batches) > 0) {
		select {
		case next, open := <-q.batches:
			if !open {
				return ready
			}
			ready = append(ready, next)
			held += weight(next)
			size += len(next.Summary)
		case <-timer.C:
			return ready
		}
	}
	return ready
}
