package fleet

import (
	"context"

	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
)

// Leave has the folder stand alone again, and returns what its membership was. If s is connected to that fleet, the
// fleet forgets the host first, and forgotten is set.
func Leave(ctx context.Context, s *state.State) (was store.Membership, forgotten bool, err error) {
	unlock, err := s.LockSharing(ctx)
	if err != nil {
		return was, false, err
	}
	defer unlock()
	was, err = s.Store.Membership(ctx)
	if err != nil || was.Fleet == "" {
		return was, false, err
	}
	if member, ok := s.Fleet.(*state.Member); ok && member.Client.Server.ID == was.Fleet {
		if err := member.Client.Withdraw(ctx, s.Now(), was.Key, was.Folder); err != nil {
			return was, false, err
		}
		forgotten = true
	}
	return was, forgotten, save(ctx, s, was.Alone())
}
