package fix

import (
	"context"
	"fmt"
	"io"
	"io/fs"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
)

// snapshot is the base as it was just fetched. It can be read without the lane's lock until it is closed.
type snapshot struct {
	commit string
	files  fs.FS
	io.Closer
}

// fetchBase with adopt also records the fixes in the repository that the ledger lacks, so that none is proposed twice.
func (l *Lane) fetchBase(ctx context.Context, adopt bool) (base snapshot, err error) {
	if !adopt {
		return l.takeSnapshot(ctx, false)
	}
	err = l.o.Ledger.Holding(ctx, ledger.Branch, func(ctx context.Context) (err error) {
		base, err = l.takeSnapshot(ctx, true)
		return err
	})
	return base, err
}

func (l *Lane) takeSnapshot(ctx context.Context, adopt bool) (snapshot, error) {
	unlock, err := l.lock(ctx)
	if err != nil {
		return snapshot{}, err
	}
	defer unlock()
	r := &round{Lane: l, memory: &memory{}}
	steps := []func(context.Context) error{r.fetch}
	// Without the descriptions, a fix would be recorded with no proof or approver.
	if adopt && (!l.hasForge() || l.token() != "") {
		recall := func(ctx context.Context) error { return l.o.Ledger.FixStatus(ctx, r.memory) }
		steps = []func(context.Context) error{recall, r.readLedger, r.listPulls, r.fetch, r.compare, r.recoverFixes}
	}
	if err := inTurn(ctx, steps...); err != nil {
		return snapshot{}, err
	}
	files, err := r.repo.Files(r.tips.Base)
	if err != nil {
		return snapshot{}, err
	}
	readers := l.readers()
	if err := readers.RLock(); err != nil {
		return snapshot{}, fmt.Errorf("lock the clone for reading: %w", err)
	}
	return snapshot{r.tips.Base, files, readers}, nil
}
