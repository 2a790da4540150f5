package config

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// FleetPasswordEnv holds the password of the fleet's database. Without it, PGPASSWORD or ~/.pgpass does.
const FleetPasswordEnv = "SNAGWATCH_FLEET_PASSWORD"

const libpqPasswordEnv = "PGPASSWORD"

// The values of fleet.presence.
const (
	// Always is a host whose silence is a fault.
	Always = "always"
	// Sleeps is a host that may be away for any time.
	Sleeps = "sleeps"
	// ShortLived is a host that starts each time with a new state folder, whose counts add to those of the earlier ones.
	ShortLived = "short-lived"
)

const (
	minLease = time.Second
	// MinMaskedPassword keeps a password like "postgres" from masking that word in every log.
	MinMaskedPassword = 12
)

var hostName = lazy.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// Fleet is about sharing the ledger through PostgreSQL. It is off while URL is empty.
type Fleet struct {
	URL string `toml:"url"`
	// Host is empty for the name that the state folder last used, or else the machine's.
	Host     string `toml:"host"`
	Presence string `toml:"presence" default:"always"`
	// SilentAfter is how long this host may go without reporting. Zero is three runs of its schedule.
	SilentAfter Duration `toml:"silent_after"`
	// Lease is how long a host that died at a job holds up the others.
	Lease Duration `toml:"lease" default:"1m"`
}

// Presences returns the values of fleet.presence.
func Presences() []string { return []string{Always, Sleeps, ShortLived} }

// IsHostName reports whether a host may have this name.
func IsHostName(name string) bool { return hostName.MatchString(name) }

// On reports whether the ledger is shared.
func (f Fleet) On() bool { return f.URL != "" }

// WithFlags lays --fleet, --host and --presence over the config, unless they are empty, and checks the result.
func (f Fleet) WithFlags(address, host, presence string) (Fleet, error) {
	f.URL, f.Host, f.Presence = cmp.Or(address, f.URL), cmp.Or(host, f.Host), cmp.Or(presence, f.Presence)
	var l checklist
	f.check(&l, "--fleet", "--host", "--presence")
	l.require(f.On() || host+presence == "", "", "--host and --presence are about a fleet: add --fleet URL, or set fleet.url in the config")
	if len(l) > 0 {
		return f, invalidError{l[0]}
	}
	return f, nil
}

// FleetPassword returns the password that the environment holds, if any.
func FleetPassword(getenv func(string) string) string {
	return cmp.Or(getenv(FleetPasswordEnv), getenv(libpqPasswordEnv))
}

func maskedFleetPasswords(getenv func(string) string) []string {
	return slices.DeleteFunc([]string{getenv(FleetPasswordEnv), getenv(libpqPasswordEnv)}, func(password string) bool { return len(password) < MinMaskedPassword })
}

// namesPassword reports whether a variable may hold the fleet's password. Without a fleet, PGPASSWORD is another program's.
func (f Fleet) namesPassword(variable string) bool {
	return strings.EqualFold(variable, FleetPasswordEnv) || f.On() && strings.EqualFold(variable, libpqPasswordEnv)
}

// variables names what a service needs from the environment in order to connect.
func (f Fleet) variables() []string {
	if !f.On() {
		return nil
	}
	return []string{
		FleetPasswordEnv, libpqPasswordEnv, "PGPASSFILE", "PGHOST", "PGPORT", "PGUSER", "PGDATABASE",
		"PGSSLMODE", "PGSSLROOTCERT", "PGSSLCERT", "PGSSLKEY", "PGSSLPASSWORD",
	}
}

// check never quotes the URL, which may hold a password.
func (f Fleet) check(l *checklist, urlKey, hostKey, presenceKey string) {
	if address, err := url.Parse(f.URL); f.On() {
		valid := err == nil && (address.Scheme == "postgres" || address.Scheme == "postgresql") && address.Opaque == ""
		l.require(valid, urlKey, "is not a PostgreSQL URL; write it like postgres://USER@HOST:5432/DATABASE")
		if valid {
			_, secret := address.User.Password()
			l.require(!secret && !address.Query().Has("password") && !address.Query().Has("sslpassword"), urlKey,
				"holds a password, which process lists and reports would show; take it out, and set %s", FleetPasswordEnv)
		}
	}
	l.require(f.Host == "" || IsHostName(f.Host), hostKey, "%q is not a host name; use up to 63 letters, digits, dots, dashes and underscores", f.Host)
	l.oneOf(presenceKey, f.Presence, Presences())
	l.require(f.SilentAfter.Duration >= 0, "fleet.silent_after", "must not be negative")
	l.require(f.Lease.Duration >= minLease, "fleet.lease", "%s is too short; the least is %s", f.Lease, minLease)
}
