package fix

import (
	"context"
	"fmt"
	"io"
	"io/fs"

	"github.com/snagwatch/snagwatch/agent/internal/ledger"
)

// snapshot is the base as it was just fetched. It can be read without the lane's lock until it is closed.
type snapshot struct {
	commit string
	files  fs.FS
	io.Closer
}

// fetchBase with adopt also records the fixes on the branch that the ledger lacks, so that none is proposed twice.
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
	r := &round{Lane: l}
	if err := r.fetch(ctx); err != nil {
		return snapshot{}, err
	}
	if adopt {
		if err := r.survey(ctx); err != nil {
			return snapshot{}, err
		}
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
