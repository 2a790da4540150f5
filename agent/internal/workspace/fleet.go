package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/fleet"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/shared"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// UpgradeFleet brings the fleet's tables up to this version. It needs no state folder.
func UpgradeFleet(ctx context.Context, cfg config.Fleet, r *redact.Redactor) error {
	if !cfg.On() {
		return exit.Usagef("there is no fleet; add --fleet URL, or set fleet.url in the config")
	}
	client, err := shared.Open(ctx, state.ServerOf(cfg, os.Getenv), shared.Identity{}, r)
	if err != nil {
		return err
	}
	return client.Close()
}

// LeaveFleet has the state folder stand alone again. It returns the host's name, and whether the fleet forgot the host.
func (w *Workspace) LeaveFleet(ctx context.Context) (host string, forgotten bool, err error) {
	st, err := state.OpenExisting(ctx, w.StateDir, w.Redactor)
	if err != nil {
		return "", false, err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	membership, err := st.Store.Membership(ctx)
	if err != nil {
		return "", false, err
	}
	if membership.Fleet == "" {
		return "", false, exit.Usagef("this state folder is in no fleet")
	}
	if err := st.Connect(ctx, w.Config.Fleet, os.Getenv); err != nil {
		return "", false, err
	}
	if err := st.Fleet.Err(); err != nil {
		return "", false, fmt.Errorf("%w; if that fleet is gone for good, leave it with no --fleet and no fleet.url", err)
	}
	was, forgotten, err := fleet.Leave(ctx, st)
	return was.Name, forgotten, err
}
