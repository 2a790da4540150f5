package ledger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// BringMutes adds the mutes of a joining host's own ledger to the fleet's, and replaces none. A reporter's stay where
// they are, as local ones.
func (l *Ledger) BringMutes(ctx context.Context, now time.Time, own *Ledger) error {
	mutes, err := own.storedMutes(ctx, now)
	if err != nil {
		return err
	}
	return l.bringMutes(ctx, mutes, own)
}

func (l *Ledger) bringMutes(ctx context.Context, mutes []Mute, own *Ledger) error {
	if len(mutes) == 0 {
		return nil
	}
	for i, m := range mutes {
		if m.Rule != (Rule{}) {
			m.Rule = l.Portable(m.Rule)
			m.Target = m.Rule.Target()
		}
		m.Local = !l.Decides()
		m.Host = cmp.Or(m.Host, l.redactor.Text(l.identity.Name))
		mutes[i] = m
	}
	if !l.Decides() {
		return own.replaceMutes(ctx, mutes)
	}
	return l.putMutes(ctx, mutes, `NOTHING`)
}

func (l *Ledger) replaceMutes(ctx context.Context, mutes []Mute) error {
	return l.putMutes(ctx, mutes, `NOTHING`, statement{query: `DELETE FROM mutes`})
}

// LocalMutes returns the mutes of a host's own ledger that are not copies of its fleet's.
func (l *Ledger) LocalMutes(ctx context.Context, now time.Time) ([]Mute, error) {
	mutes, err := l.Mutes(ctx, now)
	return localOnly(mutes), err
}

func localOnly(mutes []Mute) []Mute {
	return slices.DeleteFunc(slices.Clone(mutes), func(m Mute) bool { return !m.Local })
}

// MirrorMutes makes a host's own mutes those of its fleet, so that they hold while that cannot be reached. Its local
// ones stay, until its login may bring them to the fleet.
func (l *Ledger) MirrorMutes(ctx context.Context, now time.Time, fleet *Ledger) error {
	have, err := l.storedMutes(ctx, now)
	if err != nil {
		return err
	}
	local := localOnly(have)
	if fleet.Decides() {
		if err := fleet.bringMutes(ctx, local, l); err != nil {
			return err
		}
		local = nil
	}
	want, err := fleet.Mutes(ctx, now)
	if err == nil {
		want, err = l.withNarrower(ctx, append(want, local...), fleet)
	}
	if err != nil || reflect.DeepEqual(have, want) {
		return err
	}
	return l.replaceMutes(ctx, want)
}

// withNarrower adds to a fleet's mutes one for each finding that is a part of a muted one there, and stands alone here.
func (l *Ledger) withNarrower(ctx context.Context, mutes []Mute, fleet *Ledger) ([]Mute, error) {
	byTarget := map[string]Mute{}
	for _, m := range mutes {
		byTarget[m.Target] = m
	}
	wider, err := pairs(ctx, fleet.db, `SELECT alias, finding FROM aliases WHERE finding IN `, slices.Collect(maps.Keys(byTarget)))
	if err != nil {
		return nil, fmt.Errorf("read the mutes: %w", err)
	}
	here, err := pairs(ctx, l.db, `SELECT id, mark FROM findings WHERE id IN `, slices.Collect(maps.Keys(wider)))
	for id := range here {
		m := byTarget[wider[id]]
		m.Target = id
		byTarget[id] = m
	}
	return slices.SortedFunc(maps.Values(byTarget), func(a, b Mute) int { return strings.Compare(a.Target, b.Target) }), err
}
