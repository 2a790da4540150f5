package query

import (
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
)

// A reporter's login decides nothing for a fleet. It may still mute and resolve the private findings that only its host
// knows, and end its local mutes. Those decisions go to the host's own ledger.

var errNoDecider = &postgres.Refusal{Err: postgres.ErrNoDecider}

// deciding returns the ledger that takes a mute or a resolution of the chosen findings.
func (d *Reader) deciding(ctx context.Context, o Order, chosen []Entry) (*ledger.Ledger, error) {
	if d.state.Ledger.Decides() {
		return d.state.Ledger, nil
	}
	if len(o.IDs) == 0 {
		return nil, errNoDecider
	}
	for _, e := range chosen {
		shared, err := d.state.Ledger.Findings(ctx, o.Now, ledger.Filter{IDs: []string{e.ID}, Closed: true})
		if err != nil {
			return nil, err
		}
		if len(shared) > 0 {
			return nil, errNoDecider
		}
	}
	return d.state.Own, nil
}

// unmuting returns the ledger in which the mutes with these targets can be ended.
func (d *Reader) unmuting(ctx context.Context, o Order, targets []string) (*ledger.Ledger, error) {
	if d.state.Ledger.Decides() {
		return d.state.Ledger, nil
	}
	shared, err := d.state.Ledger.Mutes(ctx, o.Now)
	if err == nil && slices.ContainsFunc(shared, func(m ledger.Mute) bool { return slices.Contains(targets, m.Target) }) {
		return nil, errNoDecider
	}
	return d.state.Own, err
}

// allMutes returns the mutes that hold for this host: the ledger's, and a reporter's local ones.
func (v *View) allMutes(ctx context.Context) ([]ledger.Mute, error) {
	mutes, err := v.state.Ledger.Mutes(ctx, v.query.Now)
	if err != nil || v.state.Ledger.Decides() {
		return mutes, err
	}
	local, err := v.state.Own.LocalMutes(ctx, v.query.Now)
	return append(mutes, local...), err
}
