package postgres

import (
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Refusal is a failure that lasts until a person changes something: a password, a role, a name or a version.
type Refusal struct{ Err error }

func (r *Refusal) Error() string { return r.Err.Error() }
func (r *Refusal) Unwrap() error { return r.Err }

// Refuse returns a [*Refusal].
func Refuse(format string, args ...any) error { return &Refusal{fmt.Errorf(format, args...)} }

// IsRefusal reports whether an error is or wraps a [*Refusal].
func IsRefusal(err error) bool {
	_, refused := errors.AsType[*Refusal](err)
	return refused
}

// ErrOnlyReports is the reason why a reporter's role cannot do something.
var ErrOnlyReports = errors.New("this host's database role may only report; that takes a member of " + WorkerRole)

// ErrNoDecider is the reason why a reporter cannot make a decision that holds for other hosts.
var ErrNoDecider = errors.New("this holds for the whole fleet, so it takes a login that is a member of " + DeciderRole + " or " + WorkerRole)

// errNoTables is no refusal, as hosts start in any order.
var errNoTables = errors.New("has no tables yet, and this role may not create them: start a host that is a member of " + WorkerRole)

// The server's error codes.
const (
	codeDenied      = "42501"
	codeNoTable     = "42P01"
	codeNoDatabase  = "3D000"
	codeBadPassword = "28P01"
	codeBadLogin    = "28000"
	codeTooMany     = "53300"
	codeIdleTooLong = "25P03"
	codeTableExists = "42P07"

	classConnection = "08"
	classShutdown   = "57P"
)

func code(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// Unreachable reports whether an error is the loss of the server, so that the same again may work.
func Unreachable(err error) bool {
	if c := code(err); c != "" {
		return strings.HasPrefix(c, classConnection) || strings.HasPrefix(c, classShutdown) || c == codeTooMany || c == codeIdleTooLong
	}
	_, dialing := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[*net.OpError](err)
	return dialing || network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, pgconn.ErrConnClosed)
}

// explain says what to do about a failure to open.
func (s Server) explain(err error) error {
	untrusted, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	answer, _ := errors.AsType[*pgconn.PgError](err)
	switch c := code(err); {
	case IsRefusal(err):
		return err
	case errors.Is(err, errNoTables):
		return fmt.Errorf("%s %w", s.URL, err)
	case c == codeBadPassword && s.Password == "":
		return Refuse("%s wants a password: set %s", s.URL, s.PasswordEnv)
	case c == codeBadPassword, c == codeBadLogin:
		return Refuse("%s refused the login: %s; check the user in the URL, and the password in %s", s.URL, answer.Message, s.PasswordEnv)
	case c == codeNoDatabase:
		return Refuse("%s: %s; `snagwatch fleet setup` prints the SQL that makes it", s.URL, answer.Message)
	case c == codeDenied:
		return Refuse("%s: %s; make the user a member of %s or %s", s.URL, answer.Message, ReporterRole, WorkerRole)
	case c == codeTableExists:
		return Refuse("%s holds another program's tables (%s) and is left as it is: give the fleet a database of its own", s.URL, answer.Message)
	case isUntrusted:
		return Refuse("%s: %w; name its authority with ?sslrootcert=FILE in the URL", s.URL, untrusted)
	case strings.Contains(err.Error(), "server refused TLS") && s.needsTLS(): // else the try without it failed too, for a cause of its own
		return Refuse("%s offers no TLS: turn it on there or, on a network that you trust, add ?sslmode=disable to the URL", s.URL)
	}
	return fmt.Errorf("%s cannot be reached: %w", s.URL, cause(err))
}

// cause leaves out the driver's list of every address and mode that it tried.
func cause(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return lookup
	}
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		return answer
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("it did not answer in time (%w)", context.DeadlineExceeded)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network
	}
	return err
}
