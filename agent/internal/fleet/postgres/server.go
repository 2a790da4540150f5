package postgres

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// connectWait is short, since a host that cannot connect goes on alone.
const connectWait = 10 * time.Second

// Server is where a fleet's database is.
type Server struct {
	// URL holds no password.
	URL string
	// Password may be empty. It came from the variable PasswordEnv, which errors name.
	Password, PasswordEnv string
	// SSLMode is that of the environment, if any.
	SSLMode string
}

func (s Server) config() (*pgx.ConnConfig, error) {
	address, err := url.Parse(s.URL)
	if err != nil {
		return nil, errors.New("the fleet's URL is not valid")
	}
	// The driver's default would send the password to whoever answers.
	if query := address.Query(); !query.Has("sslmode") && s.SSLMode == "" && !isLocal(address) {
		query.Set("sslmode", "verify-full")
		address.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	}
	config, err := pgx.ParseConfig(address.String())
	if err != nil {
		return nil, fmt.Errorf("the fleet's URL: %w", err)
	}
	if s.Password != "" {
		config.Password = s.Password
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectWait
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "snagwatch"
	}
	return config, nil
}

func (s Server) needsTLS() bool {
	config, err := s.config()
	plain := func(fallback *pgconn.FallbackConfig) bool { return fallback.TLSConfig == nil }
	return err == nil && config.TLSConfig != nil && !slices.ContainsFunc(config.Fallbacks, plain)
}

// isLocal reports whether a URL names loopback or a socket's folder.
func isLocal(address *url.URL) bool {
	host := address.Hostname()
	if named := address.Query().Get("host"); named != "" {
		host = named
	}
	return isLocalHost(host)
}

func isLocalHost(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || ip.IsLoopback() || strings.HasPrefix(host, "/") && !strings.Contains(host, ",")
}
