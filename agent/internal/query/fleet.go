package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/agent/report"
)

// ErrNoHost is the error for a name that no host of the fleet has.
var ErrNoHost = errors.New("the fleet has no host named")

// Connect has the reader answer for the fleet that cfg names, if any. If its database is only away, and this host has a
// state of its own, reports are made from that and say so. Nothing can be decided then.
func (d *Reader) Connect(ctx context.Context, cfg config.Fleet, getenv func(string) string) error {
	if err := d.state.Connect(ctx, cfg, getenv); err != nil || d.state.Fleet == nil {
		return err
	}
	if err := d.state.Fleet.Err; postgres.IsRefusal(err) || !d.state.Lasting {
		return err
	}
	return nil
}

// FleetErr is why the fleet that the reader was connected to cannot be used, or nil.
func (d *Reader) FleetErr() error {
	if d.state.Fleet == nil {
		return nil
	}
	return d.state.Fleet.Err
}

// Hosts returns the fleet's hosts by name.
func (d *Reader) Hosts(ctx context.Context) ([]report.Host, error) {
	if err := d.inFleet(); err != nil {
		return nil, err
	}
	return d.state.Ledger.Hosts(ctx, d.state.Now(), "")
}

// Forget deletes a host from the fleet with all that it reported. If it is still running, its next cycle brings it back.
func (d *Reader) Forget(ctx context.Context, name string) error {
	if err := d.inFleet(); err != nil {
		return err
	}
	forgotten, err := d.state.Ledger.Forget(ctx, d.state.Now(), name)
	if err == nil && forgotten == 0 {
		return noHost(name)
	}
	return err
}

// Assign hands a host to another database login.
func (d *Reader) Assign(ctx context.Context, name, login string) error {
	if err := d.inFleet(); err != nil {
		return err
	}
	assigned, err := d.state.Ledger.Assign(ctx, name, login)
	if err == nil && assigned == 0 {
		return noHost(name)
	}
	return err
}

func (d *Reader) inFleet() error {
	if d.state.Fleet == nil {
		return fmt.Errorf("%w: there is no fleet; add --fleet URL, or set fleet.url in the config", ErrRefused)
	}
	return d.state.Fleet.Err
}

func noHost(name string) error {
	return fmt.Errorf("%w %q: `snagwatch fleet hosts` lists them", ErrNoHost, name)
}

// loadFleet adds to a view the hosts that it covers, their sessions, and what this host keeps to itself.
func (v *View) loadFleet(ctx context.Context) (err error) {
	identity, host := v.state.Fleet, v.query.Host
	switch {
	case identity == nil && host != "":
		return fmt.Errorf("%w %q, as there is no fleet: add --fleet URL, or set fleet.url in the config", ErrNoHost, host)
	case identity == nil:
		return nil
	}
	v.fleet = &report.Fleet{Host: identity.Name, Hosts: []report.Host{}}
	if !v.state.Shares() {
		if host != "" && host != identity.Name {
			return identity.Err
		}
		v.fleet.Error, v.fleet.Refused = v.state.Redactor.Text(identity.Err.Error()).OneLine(), postgres.IsRefusal(identity.Err)
		return nil
	}
	v.span.Host, v.fleet.Whole = host, host == ""
	if identity.Name == "" { // what the folder has scanned is no part of the fleet
		v.sessions = nil
	}
	if v.fleet.Hosts, err = v.state.Ledger.Hosts(ctx, v.state.Now(), host); err != nil {
		return err
	}
	if host != "" && host != identity.Name {
		if v.sessions = nil; len(v.fleet.Hosts) == 0 {
			return noHost(host)
		}
	} else if err := v.loadWithheld(ctx); err != nil {
		return err
	}
	others, leftOut, err := v.state.Ledger.OthersSessions(ctx, host)
	v.sessions, v.fleet.SessionsLeftOut = slices.Concat(v.sessions, others), leftOut
	return err
}

// lastCycle is this host's, or none if the view does not cover this host.
func (v *View) lastCycle(ctx context.Context) (store.Cycle, error) {
	if v.state.Shares() && (v.fleet.Host == "" || v.query.Host != "" && v.query.Host != v.fleet.Host) {
		return store.Cycle{}, nil
	}
	return v.state.Store.LastCycle(ctx)
}

// loadWithheld reads the source totals that the fleet is never told, since the people at this host may see them.
func (v *View) loadWithheld(ctx context.Context) error {
	private, err := v.state.Store.Private(ctx)
	if err != nil || len(private) == 0 || v.state.Fleet.Name == "" {
		return err
	}
	sessions, err := v.state.Store.SessionsOf(ctx, private)
	if err != nil {
		return err
	}
	sources := map[string]bool{}
	for _, source := range private {
		sources[source] = true
	}
	withheld := Withholds(sessions, sources)
	records, err := v.state.Own.Findings(ctx, v.query.Now, ledger.Filter{Closed: true})
	v.withheld = map[string]ledger.Record{}
	for _, r := range records {
		if r.SourceTotals = slices.DeleteFunc(r.SourceTotals, func(s ledger.SourceTotal) bool { return !withheld(s) }); len(r.SourceTotals) > 0 {
			for i, s := range r.SourceTotals {
				r.SourceTotals[i] = s.On(v.state.Fleet.Name)
			}
			v.withheld[r.ID] = r
		}
	}
	return err
}

// withWithheld adds the findings that only this host knows to some ids.
func (v *View) withWithheld(ids []string) []string {
	if len(v.withheld) == 0 {
		return ids
	}
	for id := range v.withheld {
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// records is [ledger.Ledger.Findings], with the withheld source totals. One that is open here shows even if the fleet's
// part of its finding is over.
func (v *View) records(ctx context.Context, filter ledger.Filter) ([]ledger.Record, error) {
	filter.Host = v.span.Host
	records, err := v.state.Ledger.Findings(ctx, v.query.Now, filter)
	if err != nil || len(v.withheld) == 0 {
		return records, err
	}
	ids := filter.IDs
	if ids == nil {
		ids = slices.DeleteFunc(v.withWithheld(nil), func(id string) bool { return !strings.HasPrefix(id, filter.Prefix) })
	}
	for _, id := range ids {
		own := v.withheld[id]
		own.SourceTotals = slices.DeleteFunc(slices.Clone(own.SourceTotals), func(s ledger.SourceTotal) bool { return filter.Sources != nil && !filter.Sources[s.Source] })
		at := slices.IndexFunc(records, func(r ledger.Record) bool { return r.ID == id })
		switch {
		case len(own.SourceTotals) == 0:
		case at < 0 && (filter.Closed || own.Status != report.Resolved):
			records = append(records, own)
		case at < 0:
		case records[at].Status == report.Resolved && own.Status != report.Resolved:
			own.SourceTotals = append(records[at].SourceTotals, own.SourceTotals...)
			records[at] = own
		default:
			records[at].SourceTotals = append(records[at].SourceTotals, own.SourceTotals...)
		}
	}
	return records, nil
}

// sharesOf counts a finding by host, the most first. It is nil outside a fleet.
func sharesOf(sourceTotals []ledger.SourceTotal) (shares []report.HostShare) {
	if len(sourceTotals) == 0 || sourceTotals[0].Host == "" {
		return nil
	}
	byHost := map[string][]ledger.SourceTotal{}
	for _, s := range sourceTotals {
		byHost[s.Host] = append(byHost[s.Host], s)
	}
	for name, its := range byHost {
		merged, ended := ledger.Merge(its)
		shares = append(shares, report.HostShare{Name: name, Count: merged.Count, LastSeen: merged.LastSeen, Ended: ended})
	}
	slices.SortFunc(shares, func(a, b report.HostShare) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name))
	})
	return shares
}

// newsSince is how far back a turn in a finding's life may be news that nobody has told. On one machine only the cycle
// itself makes turns; in a fleet any host may have, at any time.
func (v *View) newsSince() time.Time {
	if v.state.Shares() {
		return v.query.Now.Add(-HistoryAfter)
	}
	return v.query.Now.Truncate(time.Millisecond)
}
