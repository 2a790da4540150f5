// Package web serves the page and the routes, and writes a report as one HTML file. It asks the reader for everything.
//
// The page loads nothing from elsewhere, and works without its one script, which keeps it current and adds keys.
//
// Browsers send a host's cookies to all of its ports, so another local server may hold the session cookie. It therefore
// opens the page but never the routes, and a decision on a fix needs the token itself.
package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/reports"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxHeaderBytes leaves room for the cookies of other servers on the same host.
	maxHeaderBytes = 64 << 10
	// maxBodyBytes leaves room for the ids of a whole page of findings.
	maxBodyBytes = 32 << 10

	readTimeout  = 10 * time.Second
	workTimeout  = 20 * time.Second
	writeTimeout = 30 * time.Second
	idleTimeout  = time.Minute
	// closeWait is how long requests may go on once the server is told to stop.
	closeWait = time.Second

	// maxReaders bounds the requests that have the state open. The others wait.
	maxReaders = 4
)

// Setup is what a reload of the config may change.
type Setup struct {
	Config   config.Config
	Redactor *redact.Redactor
	// Sync starts a sync of the fix lane, and does not wait. It is nil if the lane is off.
	Sync func()
	Lane LaneStatus
}

// LaneStatus says whether the fix lane is at work, and why it last failed, if it did. Failure is redacted.
type LaneStatus struct {
	Busy    bool
	Failure string
}

// Options are all needed, but for Hosts, Now and Open.
type Options struct {
	Token string
	// Hosts are further names by which the server may be called.
	Hosts    []string
	StateDir string
	Reports  reports.Folder
	Render   view.Options
	// Now, unless it is zero, is the instant as of which ages are judged.
	Now time.Time
	// Open is given a link that signs one browser in.
	Open   func(link string) error
	Setup  func() Setup
	Getenv func(string) string
	Log    *slog.Logger
}

// Listener is a bound address on which nothing is served yet.
type Listener struct {
	net.Listener
	// name is the host as it was given.
	name string
}

// Listen binds HOST:PORT. With no host, as in "7777" and ":7777", it binds loopback.
func Listen(ctx context.Context, address string) (*Listener, error) {
	full := address
	if !strings.Contains(full, ":") {
		full = ":" + full
	}
	host, port, err := net.SplitHostPort(full)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return nil, fmt.Errorf("%w: cannot listen on %q; give a port or HOST:PORT, like 7624 or 127.0.0.1:7624", config.ErrInvalid, address)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("serve the page: %w; name another address with --listen", err)
	}
	return &Listener{l, host}, nil
}

func (l *Listener) tcp() *net.TCPAddr { return l.Addr().(*net.TCPAddr) }

// Loopback reports whether only this machine can connect.
func (l *Listener) Loopback() bool { return l.tcp().IP.IsLoopback() }

// URL is the page's address for a browser on this machine.
func (l *Listener) URL() string {
	host := l.name
	if l.tcp().IP.IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(l.tcp().Port))
}

// Serve answers requests until ctx ends, and closes the listener and every connection before it returns.
func (l *Listener) Serve(ctx context.Context, o Options) error {
	return newServer(l, o).serve(ctx)
}

func (s *server) serve(ctx context.Context) error {
	httpServer := &http.Server{
		Handler: s.handler(), MaxHeaderBytes: maxHeaderBytes, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- httpServer.Serve(s.listener) }()
	if s.Open != nil {
		go s.openBrowser() // it may not return until the browser is closed
	}
	select {
	case err := <-failed:
		return errors.Join(fmt.Errorf("serve the page: %w", err), httpServer.Close())
	case <-ctx.Done():
	}
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeWait)
	defer cancel()
	if httpServer.Shutdown(closing) != nil {
		_ = httpServer.Close() // it can only fail on the listener, which is closed
	}
	<-failed
	return nil
}

type server struct {
	Options
	listener *Listener
	logins   logins
	seats    chan struct{}
}

func newServer(l *Listener, o Options) *server {
	return &server{Options: o, listener: l, seats: make(chan struct{}, maxReaders)}
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	for path, route := range s.routes() {
		mux.Handle("GET "+path, route)
	}
	mux.Handle("/v1/", s.bearer(http.HandlerFunc(noRoute)))
	mux.HandleFunc("GET /style.css", asset("text/css; charset=utf-8", style))
	mux.HandleFunc("GET /icon.svg", asset("image/svg+xml", icon))
	mux.HandleFunc("GET /page.js", asset("text/javascript; charset=utf-8", script))
	mux.HandleFunc("GET /login", s.loginByLink)
	mux.HandleFunc("POST /login", s.login)
	for _, p := range pages() {
		mux.Handle(p.pattern, s.signedIn(p))
	}
	return s.guarded(mux)
}

// withReader is withOwnReader with the fleet, if there is one. Should that be away, work still runs, and may answer for this
// host alone if it says so.
func (s *server) withReader(ctx context.Context, work func(*query.Reader) error) error {
	return s.withOwnReader(ctx, func(d *query.Reader) error {
		if err := d.Connect(ctx, s.Setup().Config.Fleet, s.Getenv); err != nil && d.FleetErr() == nil {
			return err
		}
		switch err := work(d); {
		case err == nil || !s.inFleet():
			return err
		case errors.Is(err, postgres.ErrNoDecider):
			return refusal{http.StatusForbidden, "Nothing was changed: " + postgres.ErrNoDecider.Error() + "."}
		case errors.Is(err, postgres.ErrOnlyReports):
			return refusal{http.StatusForbidden, "Nothing was changed: " + postgres.ErrOnlyReports.Error() + ". Decide on a worker's page or command line."}
		case errors.Is(err, d.FleetErr()), postgres.Unreachable(err), postgres.IsRefusal(err):
			return refusal{http.StatusServiceUnavailable, "that needs the fleet's database: " + err.Error()}
		default:
			return err
		}
	})
}

// withOwnReader opens the state for one request, so that the server holds no file between them.
func (s *server) withOwnReader(ctx context.Context, work func(*query.Reader) error) error {
	select {
	case s.seats <- struct{}{}:
		defer func() { <-s.seats }()
	case <-ctx.Done():
		return ctx.Err()
	}
	d, err := query.Open(ctx, s.StateDir, s.Setup().Redactor)
	if err != nil {
		return err
	}
	defer d.Close() // the answer has been sent, and every change was committed before
	return work(d)
}

func (s *server) now() time.Time {
	if s.Now.IsZero() {
		return time.Now().UTC()
	}
	return s.Now.UTC()
}

// refusal is an error that is the caller's, with its status.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

// explain returns the status and the redacted message for an error.
func (s *server) explain(err error) (int, string) {
	status, message := http.StatusInternalServerError, s.Setup().Redactor.Text(err.Error()).String()
	var refused refusal
	switch {
	case errors.As(err, &refused):
		status = refused.status
	case errors.Is(err, query.ErrNotFound), errors.Is(err, fix.ErrNotFound), errors.Is(err, query.ErrNoReport), errors.Is(err, query.ErrNoHost),
		errors.Is(err, query.ErrNoSession):
		status = http.StatusNotFound
	case errors.Is(err, query.ErrAmbiguous), errors.Is(err, fix.ErrAmbiguous), errors.Is(err, fix.ErrRefused),
		errors.Is(err, query.ErrRefused), errors.Is(err, query.ErrElsewhere):
		status = http.StatusConflict
	case errors.Is(err, context.DeadlineExceeded):
		status, message = http.StatusServiceUnavailable, fmt.Sprintf("that took over %s; try again, or use the command line", workTimeout)
	}
	return status, message
}
