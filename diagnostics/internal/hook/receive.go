package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxPayloadBytes bounds an event, which may hold the whole of a file that is to be written.
	maxPayloadBytes = 16 << 20
	// maxTerminalBytes bounds each name that tmux gives.
	maxTerminalBytes = 256
)

// Receive records the event that an agent has handed this process. It reads one JSON value, and does not wait for the
// end of the input. An excluded session gets no record, and a private one gets none of its text.
func Receive(settings source.Settings, agent string, input io.Reader) error {
	format := agents.Named(agent)
	if format == nil || format.Hooks.Read == nil {
		return fmt.Errorf("%q is no agent with hooks", agent)
	}
	var payload json.RawMessage
	limited := &io.LimitedReader{R: input, N: maxPayloadBytes}
	if err := json.NewDecoder(limited).Decode(&payload); err != nil && limited.N == 0 {
		return fmt.Errorf("an event was over %d MiB", maxPayloadBytes>>20)
	} else if err != nil {
		return fmt.Errorf("an event was not JSON: %w", err)
	}
	event := format.Hooks.Read(jsonview.Loose(string(payload)))
	if event.Session == "" {
		return errors.New("an event named no session; the agent's format may have changed")
	}
	r, policy := settings.Redactor, source.NewConfig(settings).Policy
	selected := func(s source.Selection) bool {
		return !s.IsEmpty() && (event.Path != "" && s.HasPath(event.Path) || s.HasFolder(r.Text(event.Folder)))
	}
	if event.Type == "" || selected(policy.Exclude) {
		return nil
	}
	record := Record{Type: event.Type, At: settings.Now, Fired: probe.Self().Started}
	record.Process, record.IsAgent = probe.Caller(agent)
	if !selected(policy.Private) {
		record.Text, record.Branch = session.Label(r, event.Text), session.Label(r, branchAt(event.Folder))
	}
	record.addPane(r)
	return Folder(settings.Hooks).Write(agent, event.Session, record)
}

// addPane takes the pane from tmux's variables. Codex's daemon has those of whichever pane started it, and gets none.
func (r *Record) addPane(redactor *redact.Redactor) {
	fields := strings.Split(os.Getenv("TMUX"), ",") // the socket, the server's pid and a session's number
	if len(fields) < 3 {
		return
	}
	server, _ := strconv.Atoi(fields[len(fields)-2])
	if r.IsAgent && !r.Process.InTerminalOf(server) {
		return
	}
	short := func(name string) redact.Text { return redactor.Head([]byte(name), maxTerminalBytes).OneLine() }
	r.Pane, r.Socket = short(os.Getenv("TMUX_PANE")), short(strings.Join(fields[:len(fields)-2], ","))
}

// waits reports whether the event began a wait for a person.
func (r Record) waits() bool {
	return r.Type == transcript.HookApproval || r.Type == transcript.HookQuestion
}
