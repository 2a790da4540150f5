package query

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/shared"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/agent/report"
)

// ErrNoHost is the error for a name that no host of the fleet has.
var ErrNoHost = errors.New("the fleet has no host named")

// Connect has the reader answer for the fleet that cfg names, if any. If its database is only away, and this host has a
// state of its own, reports are made from that and say so. Nothing can be decided then.
func (d *Reader) Connect(ctx context.Context, cfg config.Fleet, getenv func(string) string) error {
	if err := d.state.Connect(ctx, cfg, getenv); err != nil {
		return err
	}
	if err := d.FleetErr(); postgres.IsRefusal(err) || !d.state.Lasting {
		return err
	}
	return nil
}

// FleetErr is why the fleet that the reader was connected to cannot be used, or nil.
func (d *Reader) FleetErr() error { return d.state.Fleet.Err() }

// Hosts returns the fleet's hosts by name. It fails unless the reader is connected to a fleet.
func (d *Reader) Hosts(ctx context.Context) ([]report.Host, error) {
	if _, err := d.Shared(); err != nil {
		return nil, err
	}
	return d.state.Fleet.Hosts(ctx)
}

// Shared returns the connection to the fleet, or why there is none.
func (d *Reader) Shared() (*shared.Client, error) {
	client, err := d.state.Fleet.Shared()
	if errors.Is(err, state.ErrNoFleet) {
		return nil, fmt.Errorf("%w: %w; add --fleet URL, or set fleet.url in the config", ErrRefused, err)
	}
	return client, err
}

// NoHost returns [ErrNoHost] for a name.
func NoHost(name string) error {
	return fmt.Errorf("%w %q: `snagwatch fleet hosts` lists them", ErrNoHost, name)
}

// loadFleet reads the hosts that the snapshot covers, their sessions, and what this host keeps to itself.
func (s *snapshot) loadFleet(ctx context.Context) (err error) {
	host := s.base.Host
	s.fleet, err = s.state.Fleet.Coverage(ctx, host)
	switch {
	case errors.Is(err, state.ErrNoFleet):
		return fmt.Errorf("%w %q, as %w: add --fleet URL, or set fleet.url in the config", ErrNoHost, host, err)
	case err != nil:
		return err
	case s.fleet.Local:
		s.sessions = append(slices.Clip(s.sessions), s.fleet.Sessions...)
	case host != "" && len(s.fleet.Report.Hosts) == 0:
		return NoHost(host)
	default:
		s.sessions = s.fleet.Sessions
	}
	if s.fleet.LacksPrivate {
		return s.loadWithheld(ctx)
	}
	return nil
}

// lastCycle is this host's, or none if the snapshot does not cover this host.
func (s *snapshot) lastCycle(ctx context.Context) (store.Cycle, error) {
	if !s.fleet.Local {
		return store.Cycle{}, nil
	}
	return s.state.Store.LastCycle(ctx)
}

// loadWithheld reads the source totals that this host never shares with the fleet, since the people here may see them.
func (s *snapshot) loadWithheld(ctx context.Context) error {
	policy, err := privacy.Load(ctx, s.state.Store)
	if err != nil || policy.AllowsAll() {
		return err
	}
	records, err := s.state.Own.Findings(ctx, s.base.Now, ledger.Filter{Closed: true})
	s.withheld = map[string]ledger.Record{}
	for _, r := range records {
		var totals []ledger.SourceTotal
		for _, total := range r.SourceTotals {
			if policy.Withholds(total) {
				totals = append(totals, total.On(s.state.Fleet.HostName()))
			}
		}
		if len(totals) > 0 {
			s.withheld[r.ID] = r.With(totals)
		}
	}
	return err
}

// addWithheld adds the withheld source totals that filter takes to the fleet's records. A finding that is open here shows
// even if the fleet's part of it is over.
func (s *snapshot) addWithheld(records []ledger.Record, filter ledger.Filter) []ledger.Record {
	ids := filter.IDs
	if ids == nil {
		ids = slices.DeleteFunc(slices.Collect(maps.Keys(s.withheld)), func(id string) bool { return !strings.HasPrefix(id, filter.Prefix) })
	}
	for _, id := range ids {
		own := s.withheld[id]
		totals := slices.DeleteFunc(slices.Clone(own.SourceTotals), s.outOfScope)
		if len(totals) == 0 {
			continue
		}
		openHere := own.Status != report.Resolved
		at := slices.IndexFunc(records, func(r ledger.Record) bool { return r.ID == id })
		switch {
		case at < 0 && (filter.Closed || openHere):
			records = append(records, own.With(totals))
		case at < 0:
		case records[at].Status == report.Resolved && openHere:
			records[at] = own.With(append(records[at].SourceTotals, totals...))
		default:
			records[at] = records[at].With(append(records[at].SourceTotals, totals...))
		}
	}
	return records
}
