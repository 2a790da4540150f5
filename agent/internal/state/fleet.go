package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/shared"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var (
	// ErrInFleet is the error for a decision that would be made apart from the fleet that the folder has joined.
	ErrInFleet = errors.New("this state folder is in a fleet")
	// ErrNoFleet is the error for what a machine on its own cannot do.
	ErrNoFleet = errors.New("there is no fleet")
)

// Fleet is the hosts that a state answers for. It is a machine on its own, until [State.Connect] makes it a [*Member] or
// a [*CutOff].
type Fleet interface {
	// HostName is the name under which the folder reports. It is empty if it never has, and on a machine on its own.
	HostName() string
	// Err is why the fleet's ledger is not in use although it should be, or nil.
	Err() error
	// Shared returns the connection to the fleet, or why there is none.
	Shared() (*shared.Client, error)
	// Hosts returns the hosts that have reported, by name.
	Hosts(ctx context.Context) ([]report.Host, error)
	// Coverage says what a query covers that asks for the hosts of this name, or with no name for all.
	Coverage(ctx context.Context, host string) (Coverage, error)

	// signature is [State.Host], and authority is [State.Authority].
	signature() string
	authority(ctx context.Context, folder *store.Store) error
	close()
}

// Coverage is the part of a fleet that one query covers.
type Coverage struct {
	// Report is what a report says of the fleet. It is nil on a machine on its own.
	Report *report.Fleet
	// Host limits the ledger in use to the hosts of one name, unless it is empty.
	Host string
	// Local says that the folder's own sessions and last cycle are covered.
	Local bool
	// LacksPrivate says that the folder's private source totals are covered, and are not in the ledger in use.
	LacksPrivate bool
	// Sessions holds those of other hosts.
	Sessions []finding.Session
	// NewsWindow is how long ago another host may have changed a finding's status and notified nobody.
	NewsWindow time.Duration
}

// standalone is a machine on its own: a fleet of one, whose ledger is its own.
type standalone struct{}

func (standalone) HostName() string                             { return "" }
func (standalone) Err() error                                   { return nil }
func (standalone) Shared() (*shared.Client, error)              { return nil, ErrNoFleet }
func (standalone) Hosts(context.Context) ([]report.Host, error) { return nil, nil }
func (standalone) signature() string                            { return "" }
func (standalone) close()                                       {}

func (standalone) Coverage(_ context.Context, host string) (Coverage, error) {
	if host != "" {
		return Coverage{}, ErrNoFleet
	}
	return Coverage{Local: true}, nil
}

func (standalone) authority(ctx context.Context, folder *store.Store) error {
	m, err := folder.Membership(ctx)
	if err == nil && m.Fleet != "" {
		return fmt.Errorf("%w, which holds its decisions and fixes: add --fleet %s, or run `snagwatch fleet leave`", ErrInFleet, m.Address)
	}
	return err
}

// Identity is this host's place in a fleet.
type Identity struct {
	Config config.Fleet
	// Name and Key are the membership's Name and Claim. They are empty for a folder that only looks at the fleet.
	Name, Key string
}

// HostName implements [Fleet].
func (i Identity) HostName() string { return i.Name }

func (i Identity) signature() string { return cmp.Or(i.Name, i.Config.Host, machineName()) }

// Member is a host that is connected to its fleet.
type Member struct {
	Identity
	Client *shared.Client
}

// Err implements [Fleet].
func (*Member) Err() error { return nil }

// Shared implements [Fleet].
func (m *Member) Shared() (*shared.Client, error) { return m.Client, nil }

// Hosts implements [Fleet].
func (m *Member) Hosts(ctx context.Context) ([]report.Host, error) {
	return m.Client.Hosts(ctx, m.Client.Server.Now(), "")
}

// Coverage implements [Fleet]. What a folder has scanned is no part of the fleet until it has reported.
func (m *Member) Coverage(ctx context.Context, host string) (Coverage, error) {
	hosts, err := m.Client.Hosts(ctx, m.Client.Server.Now(), host)
	if err != nil {
		return Coverage{}, err
	}
	sessions, leftOut, err := m.Client.OthersSessions(ctx, host)
	local := m.Name != "" && (host == "" || host == m.Name)
	return Coverage{
		Report: &report.Fleet{Host: m.Name, Whole: host == "", Hosts: hosts, SessionsLeftOut: leftOut},
		Host:   host, Local: local, LacksPrivate: local, Sessions: sessions, NewsWindow: ledger.HistoryAfter,
	}, err
}

func (*Member) authority(context.Context, *store.Store) error { return nil }

// close ignores an error: all was committed, so a server that has gone away is no failure.
func (m *Member) close() { _ = m.Client.Close() }

// CutOff is a host that cannot use its fleet, and answers from its own ledger.
type CutOff struct {
	Identity
	reason   error
	redactor *redact.Redactor
}

// Err implements [Fleet].
func (c *CutOff) Err() error { return c.reason }

// Shared implements [Fleet].
func (c *CutOff) Shared() (*shared.Client, error) { return nil, c.reason }

// Hosts implements [Fleet].
func (c *CutOff) Hosts(context.Context) ([]report.Host, error) { return nil, c.reason }

// Coverage implements [Fleet].
func (c *CutOff) Coverage(_ context.Context, host string) (Coverage, error) {
	if host != "" && host != c.Name {
		return Coverage{}, c.reason
	}
	reason := c.redactor.Text(c.reason.Error()).OneLine()
	return Coverage{Report: &report.Fleet{Host: c.Name, Hosts: []report.Host{}, Error: reason, Refused: postgres.IsRefusal(c.reason)}, Local: true}, nil
}

func (c *CutOff) authority(context.Context, *store.Store) error { return c.reason }
func (*CutOff) close()                                          {}
