package polypilot

// probe.down: server.pid names a port on which nothing accepts a connection. The key is the file's name.
//
// Look-alikes: no server.pid, as in the modes that have no server, and a stale pid with the port open.
//
// The test and its one-second timeout are the app's own.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	maxServerBytes = 256
	defaultPort    = 4321
)

// Server is server.pid, and what a probe of its port found.
type Server struct {
	Path redact.Text `json:"path"`
	PID  int         `json:"pid"`
	Port int         `json:"port"`
	// Down is when the port was first found closed. It is zero if the port is open or was not tried.
	Down time.Time `json:"down,omitzero"`
	// Life is looked up only while the server is down.
	Life probe.Life `json:"life,omitempty"`
}

// ReadServer reads server.pid and, if connect is set, tries its port on loopback. A missing file is the zero Server.
// With an error it returns previous.
func ReadServer(ctx context.Context, env *fold.Env, path string, previous Server, connect bool) (Server, error) {
	data, err := readSmall(path, maxServerBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return Server{}, nil
	}
	if err != nil {
		return previous, err
	}
	server, ok := parseServer(string(data))
	if !ok {
		return previous, fmt.Errorf("read %s: expected a process id and a port on two lines; restart PolyPilot's server to write it anew", path)
	}
	server.Path = env.Redactor.Text(path)
	if !connect || probe.TCP(ctx, net.JoinHostPort("127.0.0.1", strconv.Itoa(server.Port))) == nil {
		return server, nil
	}
	if err := ctx.Err(); err != nil {
		return previous, fmt.Errorf("probe the port in %s: %w", path, err)
	}
	server.Down, server.Life = env.Now.UTC(), probe.Process(server.PID, "copilot", "node")
	if !previous.Down.IsZero() {
		server.Down = previous.Down
	}
	return server, nil
}

func parseServer(text string) (Server, bool) {
	fields := append(strings.Fields(text), strconv.Itoa(defaultPort))
	if len(fields) < 2 || len(fields) > 3 {
		return Server{}, false
	}
	pid, pidErr := strconv.ParseUint(fields[0], 10, 31)
	port, portErr := strconv.ParseUint(fields[1], 10, 16)
	return Server{PID: int(pid), Port: int(port)}, pidErr == nil && portErr == nil && pid > 0 && port > 0
}

func (h Home) serverDown() finding.Condition {
	s := h.Server
	if s == nil || s.Down.IsZero() {
		return finding.Condition{}
	}
	state := redact.Const("could not be inspected")
	remedy := redact.Const("Restart PolyPilot, which starts a new server and replaces server.pid. Until then none of its sessions can run.")
	switch s.Life {
	case probe.Gone:
		state = redact.Const("is gone")
	case probe.Alive:
		state = redact.Const("still runs")
		remedy = redact.Sprintf("The server runs but does not listen. End process %d, then restart PolyPilot, which starts a new one.", s.PID)
	}
	return finding.Condition{Basis: basis(h.ServerSource), Finding: finding.Finding{
		ID: finding.ID(finding.ProbeDown, "polypilot", "server.pid"), Kind: finding.ProbeDown, Severity: finding.Critical,
		Title: redact.Sprintf("PolyPilot's Copilot server does not answer on port %d", s.Port),
		Count: 1, FirstSeen: s.Down, LastSeen: s.Down, Remedy: remedy,
		Evidence: []finding.Evidence{{
			Path: s.Path, Line: 1, Time: s.Down,
			Text: redact.Sprintf("port %d on loopback accepts no connection, and process %d %s", s.Port, s.PID, state),
		}},
	}}
}
