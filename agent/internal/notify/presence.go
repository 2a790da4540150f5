package notify

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// tmuxTimeout bounds the wait for a tmux server, which answers in milliseconds unless it is stopped.
const tmuxTimeout = 2 * time.Second

// presence is what a session's terminal shows of its person. A zero field is unknown.
type presence struct {
	lastKey time.Time
	// pane is tmux's name for it, such as "work:2.1".
	pane string
}

// presenceAt prefers tmux, which tells a person's keys from a script's. It never learns which keys they were.
func (s system) presenceAt(ctx context.Context, t finding.Terminal) presence {
	if s.presence != nil {
		return s.presence(t)
	}
	if seen := askTmux(ctx, t); seen.pane != "" {
		return seen
	}
	return presence{lastKey: lastInput(t.PID)}
}

// askTmux returns the zero presence if there is no such server or pane.
func askTmux(ctx context.Context, t finding.Terminal) (seen presence) {
	socket := t.Socket.String()
	if rest, underHome := strings.CutPrefix(socket, "~/"); underHome { // as redaction has left it
		home, _ := os.UserHomeDir()
		socket = filepath.Join(home, rest)
	}
	if t.Pane.IsZero() || !filepath.IsAbs(socket) {
		return seen
	}
	ctx, cancel := context.WithTimeout(ctx, tmuxTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "tmux", "-u", "-S", socket,
		"list-panes", "-a", "-F", "#{pane_id} name #{session_name}:#{window_index}.#{pane_index}", ";",
		"list-clients", "-F", "#{pane_id} key #{client_activity}")
	cmd.WaitDelay = tmuxTimeout / 4 // the client hands its output to the server, which outlives it
	out, _ := cmd.Output()          // with no answer, nothing is known
	for line := range strings.Lines(string(out)) {
		line = strings.TrimSuffix(line, "\n")
		if name, ok := strings.CutPrefix(line, t.Pane.String()+" name "); ok {
			seen.pane = name
		} else if key, ok := strings.CutPrefix(line, t.Pane.String()+" key "); ok {
			if seconds, _ := strconv.ParseInt(key, 10, 64); seconds > seen.lastKey.Unix() {
				seen.lastKey = time.Unix(seconds, 0)
			}
		}
	}
	return seen
}
