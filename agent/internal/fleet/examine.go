package fleet

import (
	"context"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/shared"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
)

// Examine says under which name the next cycle of a folder with this membership would report, and how the fleet would
// receive it. It changes nothing.
func Examine(ctx context.Context, m store.Membership, cfg config.Fleet, getenv func(string) string) (name string, _ shared.Exam, _ error) {
	m = state.Joined(m, cfg)
	exam, err := shared.Examine(ctx, state.ServerOf(cfg, getenv), func(id string) shared.Member {
		if m.Fleet != id {
			m = m.Alone()
		}
		return shared.Member{Host: m.Claim, Former: m.Key, Folder: m.Folder, Machine: machine()}
	})
	return m.Name, exam, err
}
