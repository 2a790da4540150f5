package reconcile

import (
	"context"
	"fmt"
	"io"
	"io/fs"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
)

// Snapshot is the base as it was just fetched. It can be read without the lane's lock until it is closed.
type Snapshot struct {
	Commit string
	Files  fs.FS
	io.Closer
}

// FetchBase returns the newest commit of the base. With adopt it also records the fixes in the repository that the ledger lacks, so that none is proposed twice.
func (rc *Reconciler) FetchBase(ctx context.Context, adopt bool) (base Snapshot, err error) {
	if !adopt {
		return rc.takeSnapshot(ctx, false)
	}
	err = rc.o.Ledger.Holding(ctx, ledger.Branch, func(ctx context.Context) (err error) {
		base, err = rc.takeSnapshot(ctx, true)
		return err
	})
	return base, err
}

func (rc *Reconciler) takeSnapshot(ctx context.Context, adopt bool) (Snapshot, error) {
	unlock, err := rc.lock(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	defer unlock()
	r := &round{Reconciler: rc, state: &syncState{}}
	steps := []func(context.Context) error{r.fetch}
	// Without the descriptions, a fix would be recorded with no proof or approver.
	if adopt && (!rc.hasForge() || rc.token() != "") {
		recall := func(ctx context.Context) error { return rc.o.Ledger.FixStatus(ctx, r.state) }
		steps = []func(context.Context) error{recall, r.readLedger, r.listPulls, r.fetch, r.compare, r.recoverFixes}
	}
	if err := runSteps(ctx, steps...); err != nil {
		return Snapshot{}, err
	}
	files, err := r.repo.Files(r.tips.Base)
	if err != nil {
		return Snapshot{}, err
	}
	readers := rc.readers()
	if err := readers.RLock(); err != nil {
		return Snapshot{}, fmt.Errorf("lock the clone for reading: %w", err)
	}
	return Snapshot{r.tips.Base, files, readers}, nil
}
