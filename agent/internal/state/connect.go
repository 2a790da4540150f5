package state

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/shared"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
)

// Connect makes the fleet's ledger the one in use, if cfg names a fleet. If that cannot be done, s.Fleet is a [*CutOff]
// and the machine's own stays in use. Its error is about the state folder.
func (s *State) Connect(ctx context.Context, cfg config.Fleet, getenv func(string) string) error {
	return s.connect(ctx, cfg, getenv, false)
}

// Join is [State.Connect] for a cycle, which is about to report: it chooses the host's name, and may migrate the fleet's tables.
func (s *State) Join(ctx context.Context, cfg config.Fleet, getenv func(string) string) error {
	return s.connect(ctx, cfg, getenv, true)
}

// connect is the one place where a state's [Fleet] is chosen.
func (s *State) connect(ctx context.Context, cfg config.Fleet, getenv func(string) string, joining bool) error {
	if !cfg.On() {
		return nil
	}
	m, err := s.Store.Membership(ctx)
	if err == nil && joining {
		m, err = s.chooseName(ctx, cfg)
	}
	if err != nil {
		return err
	}
	identity := Identity{Config: cfg, Name: m.Name, Key: m.Claim}
	caller := shared.Identity{Host: m.Claim, Name: cmp.Or(m.Name, machineName()), Term: cfg.Lease.Duration, Visiting: !joining}
	client, failure := shared.Open(ctx, ServerOf(cfg, getenv), caller, s.Redactor)
	if failure != nil {
		s.Fleet = &CutOff{Identity: identity, reason: failure, redactor: s.Redactor}
		return nil //nolint:nilerr // the host goes on alone, and its reports say why
	}
	s.Fleet = &Member{Identity: identity, Client: client}
	s.Ledger = client.Ledger
	s.Lasting = true
	return nil
}

// chooseName returns the membership under which the folder is about to report. A first name is saved at once, since no
// fleet may be reachable yet. A change is saved only when the fleet has accepted it.
func (s *State) chooseName(ctx context.Context, cfg config.Fleet) (chosen store.Membership, err error) {
	_, err = s.Store.UpdateMembership(ctx, func(m *store.Membership) {
		chosen = Joined(*m, cfg)
		if m.Key == "" {
			*m = chosen
		}
	})
	return chosen, err
}

// Joined returns a membership with the name that [State.Join] chooses.
func Joined(m store.Membership, cfg config.Fleet) store.Membership {
	m.Folder = cmp.Or(m.Folder, strings.ToLower(rand.Text()))
	m.Name = cmp.Or(cfg.Host, m.Name, machineName())
	m.Claim = m.Name
	if cfg.Presence == config.ShortLived {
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
	machine, _, _ = strings.Cut(machine, ".")
	if !config.IsHostName(machine) {
		return "host"
	}
	return machine
}

// Disconnect closes a member's connection, and goes back to the machine's own ledger for this reason.
func (s *State) Disconnect(m *Member, reason error) {
	m.close()
	s.Fleet = &CutOff{Identity: m.Identity, reason: reason, redactor: s.Redactor}
	s.Ledger = s.Own
}

// Alone returns the state as it is without a fleet. It must not be closed.
func (s *State) Alone() *State {
	alone := *s
	alone.Ledger = s.Own
	alone.Fleet = standalone{}
	return &alone
}

// Host is the name that a decision records as where it was made. It is empty outside a fleet.
func (s *State) Host() string { return s.Fleet.signature() }

// Now is the time by the clock of the ledger in use. A fleet goes by its server's, since those of its hosts differ.
func (s *State) Now() time.Time { return s.Ledger.DB.Now() }

// Authority fails unless the ledger in use is the one that holds this folder's decisions, proposals and budgets.
func (s *State) Authority(ctx context.Context) error { return s.Fleet.authority(ctx, s.Store) }
