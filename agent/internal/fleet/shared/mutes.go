package shared

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// BringMutes adds the mutes of a joining host's own ledger to the fleet's, and replaces none. A reporter's stay where
// they are, as local ones.
func (cl *Client) BringMutes(ctx context.Context, now time.Time, own *ledger.Ledger) error {
	mutes, err := own.StoredMutes(ctx, now)
	if err != nil {
		return err
	}
	return cl.bringMutes(ctx, mutes, own)
}

func (cl *Client) bringMutes(ctx context.Context, mutes []ledger.Mute, own *ledger.Ledger) error {
	if len(mutes) == 0 {
		return nil
	}
	for i, m := range mutes {
		if m.Rule != (ledger.Rule{}) {
			m.Rule = cl.Portable(m.Rule)
			m.Target = m.Rule.Target()
		}
		m.Local = !cl.Decides()
		m.Host = cmp.Or(m.Host, cl.Redactor.Text(cl.identity.Name))
		mutes[i] = m
	}
	if !cl.Decides() {
		return own.ReplaceMutes(ctx, mutes)
	}
	return cl.AddMutes(ctx, mutes)
}

// MirrorMutes makes a host's own mutes those of its fleet, so that they hold while that cannot be reached. Its local
// ones stay, until its login may bring them to the fleet.
func (cl *Client) MirrorMutes(ctx context.Context, now time.Time, own *ledger.Ledger) error {
	have, err := own.StoredMutes(ctx, now)
	if err != nil {
		return err
	}
	local := slices.DeleteFunc(slices.Clone(have), func(m ledger.Mute) bool { return !m.Local })
	if cl.Decides() {
		if err := cl.bringMutes(ctx, local, own); err != nil {
			return err
		}
		local = nil
	}
	want, err := cl.Mutes(ctx, now)
	if err == nil {
		want, err = cl.withNarrower(ctx, append(want, local...), own)
	}
	if err != nil || reflect.DeepEqual(have, want) {
		return err
	}
	return own.ReplaceMutes(ctx, want)
}

// withNarrower adds to a fleet's mutes one for each finding that is a part of a muted one there, and stands alone in own.
func (cl *Client) withNarrower(ctx context.Context, mutes []ledger.Mute, own *ledger.Ledger) ([]ledger.Mute, error) {
	byTarget := map[string]ledger.Mute{}
	for _, m := range mutes {
		byTarget[m.Target] = m
	}
	wider, err := sqldb.Pairs(ctx, cl.DB, `SELECT alias, finding FROM aliases WHERE finding IN `, slices.Collect(maps.Keys(byTarget)))
	if err != nil {
		return nil, fmt.Errorf("read the mutes: %w", err)
	}
	here, err := sqldb.Pairs(ctx, own.DB, `SELECT id, mark FROM findings WHERE id IN `, slices.Collect(maps.Keys(wider)))
	for id := range here {
		m := byTarget[wider[id]]
		m.Target = id
		byTarget[id] = m
	}
	return slices.SortedFunc(maps.Values(byTarget), func(a, b ledger.Mute) int { return strings.Compare(a.Target, b.Target) }), err
}
