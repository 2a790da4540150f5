package state

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
)

// ErrInFleet is the error for a decision that would be made apart from the fleet that the folder has joined.
var ErrInFleet = errors.New("this state folder is in a fleet")

// Identity is this host's place in a fleet.
type Identity struct {
	config.Fleet
	// Name and Key are the membership's Name and Claim. They are empty for a folder that only looks at the fleet.
	Name, Key string
	// Err is why the fleet's ledger is not in use, or nil.
	Err error
}

// Join chooses the name under which the folder is about to report. A first name is saved at once, since no fleet may
// be reachable yet. A change is saved only when the fleet has accepted it.
func (s *State) Join(ctx context.Context, cfg config.Fleet) error {
	_, err := s.Store.UpdateMembership(ctx, func(m *store.Membership) {
		if s.joined = new(Joined(*m, cfg)); m.Key == "" {
			*m = *s.joined
		}
	})
	return err
}

// Joined returns a membership with the name that [State.Join] chooses.
func Joined(m store.Membership, cfg config.Fleet) store.Membership {
	m.Folder, m.Name = cmp.Or(m.Folder, strings.ToLower(rand.Text())), cmp.Or(cfg.Host, m.Name, machineName())
	if m.Claim = m.Name; cfg.Presence == config.ShortLived {
		m.Claim += "+" + m.Folder
	}
	return m
}

// ServerOf says where a fleet's database is, and how to log in.
func ServerOf(cfg config.Fleet, getenv func(string) string) postgres.Server {
	return postgres.Server{URL: cfg.URL, Password: config.FleetPassword(getenv), PasswordEnv: config.FleetPasswordEnv, SSLMode: getenv("PGSSLMODE")}
}

func machineName() string {
	machine, _ := os.Hostname()
	if machine, _, _ = strings.Cut(machine, "."); !config.IsHostName(machine) {
		return "host"
	}
	return machine
}

// Connect makes the fleet's ledger the one in use, if cfg names a fleet. If that cannot be done it says why in
// s.Fleet.Err, and the machine's own stays in use. Its error is about the state folder.
func (s *State) Connect(ctx context.Context, cfg config.Fleet, getenv func(string) string) error {
	if !cfg.On() {
		return nil
	}
	m, err := s.Store.Membership(ctx)
	if err != nil {
		return err
	}
	if s.joined != nil {
		m = *s.joined
	}
	s.Fleet = &Identity{Fleet: cfg, Name: m.Name, Key: m.Claim}
	identity := ledger.Identity{Host: m.Claim, Name: cmp.Or(m.Name, machineName()), Term: cfg.Lease.Duration, Visiting: s.joined == nil}
	shared, err := ledger.OpenShared(ctx, ServerOf(cfg, getenv), identity, s.Redactor)
	if s.Fleet.Err = err; err == nil {
		s.shared, s.Ledger = shared, shared
	}
	return nil
}

// Host is the name that a decision records as where it was made. It is empty outside a fleet.
func (s *State) Host() string {
	if s.Fleet == nil {
		return ""
	}
	return cmp.Or(s.Fleet.Name, s.Fleet.Host, machineName())
}

// Disconnect goes back to the machine's own ledger, for this reason.
func (s *State) Disconnect(reason error) { s.Ledger, s.Fleet.Err = s.Own, reason }

// Shares reports whether the ledger in use is a fleet's.
func (s *State) Shares() bool { return s.Ledger != s.Own }

// Alone returns the state as it is without a fleet. It must not be closed.
func (s *State) Alone() *State {
	alone := *s
	alone.Ledger, alone.Fleet = s.Own, nil
	return &alone
}

// Now is the time by the clock of the ledger in use. A fleet goes by its server's, since those of its hosts differ.
func (s *State) Now() time.Time {
	if s.Shares() {
		return s.Ledger.Server().Now()
	}
	return time.Now().UTC()
}

// Authority fails unless the ledger in use is the one that holds this folder's decisions, proposals and budgets.
func (s *State) Authority(ctx context.Context) error {
	if s.Fleet != nil {
		return s.Fleet.Err
	}
	m, err := s.Store.Membership(ctx)
	if err == nil && m.Fleet != "" {
		return fmt.Errorf("%w, which holds its decisions and fixes: add --fleet %s, or run `snagwatch fleet leave`", ErrInFleet, m.Address)
	}
	return err
}
