package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Public is the state as somebody else's model may see it. To it, a private session is one that no scan has found.
type Public struct {
	page     *Page
	settings diagnostics.Settings
	policy   privacy.Policy
	cycle    store.Cycle
	// sessions holds the most recently active first.
	sessions privacy.Sessions
}

// Public withholds what the settings' globs make private or exclude now, and what was private to the last cycle, which
// may have had another config. The result is good until the reader is closed.
func (d *Reader) Public(ctx context.Context, settings diagnostics.Settings) (*Public, error) {
	// The findings are read first, so that they hold nothing from a source that a running cycle adds after the check.
	// Another host's sessions may have run in a folder of the same name, so of a fleet it holds only this host's share.
	q := Query{Now: settings.Now, Host: d.state.Fleet.HostName()}
	if q.Host == "" {
		d = &Reader{state: d.state.Alone()}
	}
	page, err := d.Find(ctx, q)
	if err != nil {
		return nil, err
	}
	if err := page.loadSources(ctx); err != nil {
		return nil, err
	}
	current, err := privacy.FromSettings(ctx, d.state.Store, settings)
	if err != nil {
		return nil, err
	}
	stored, err := privacy.Load(ctx, d.state.Store)
	if err != nil {
		return nil, err
	}
	cycle, err := d.state.Store.LastCycle(ctx)
	if err != nil {
		return nil, err
	}
	sessions := page.sessionsInScope()
	policy := current.Union(stored).IncludingTrees(sessions)
	return &Public{page: page, settings: settings, policy: policy, cycle: cycle, sessions: policy.Sessions(sessions, nil)}, nil
}

// LastCycle is when a cycle last ran, or nil.
func (s *Public) LastCycle() *time.Time { return s.cycle.Ran }

// Session returns the session whose id starts with prefix. It never takes that for a path.
func (s *Public) Session(prefix string) (finding.Session, error) {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	var found []finding.Session
	for _, session := range s.sessions.All() {
		id := strings.ToLower(session.ID)
		if id == prefix {
			return session, nil
		}
		// Some agents' sub-agents have ids that start with their parent's.
		viaParent := len(prefix) <= len(session.Parent) && strings.HasPrefix(session.ID, session.Parent)
		if strings.HasPrefix(id, prefix) && !viaParent {
			found = append(found, session)
		}
	}
	switch {
	case len(found) == 0 || prefix == "":
		return finding.Session{}, fmt.Errorf("%w %q", ErrNoSession, prefix)
	case slices.ContainsFunc(found, func(other finding.Session) bool { return other.ID != found[0].ID }):
		return finding.Session{}, fmt.Errorf("%w %q; give more of it", ErrManySessions, prefix)
	}
	return found[0], nil
}

// Unread says why the last cycle could not read all of a session's transcript.
func (s *Public) Unread(session finding.Session) []redact.Text {
	path, reasons := s.settings.Redactor.Text(session.Source), []redact.Text{}
	for _, reading := range s.cycle.Readings {
		if reading.Path != path {
			continue
		}
		if !reading.Error.IsZero() {
			reasons = append(reasons, reading.Error)
		}
		for _, skip := range reading.Skipped {
			reasons = append(reasons, skip.Reason)
		}
	}
	return reasons
}

// Checkpoint reads a session's transcripts as they are now, and builds its hand-over note.
func (s *Public) Checkpoint(ctx context.Context, session finding.Session) (privacy.Checkpoint, error) {
	slept, err := s.page.state.Store.Sleep(ctx)
	if err != nil {
		return privacy.Checkpoint{}, err
	}
	settings := s.settings
	settings.Sleeps = slept.Spans
	note, err := diagnostics.NewCheckpoint(ctx, settings, session, s.sessions.All())
	if err != nil {
		return privacy.Checkpoint{}, err
	}
	shareable, err := privacy.CheckpointOf(note)
	if err != nil {
		return shareable, errors.New("this session's note may not go to a model (sources.private); a person can print it with `snagwatch checkpoint`")
	}
	return shareable, nil
}
