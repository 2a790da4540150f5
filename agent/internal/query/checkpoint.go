package query

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// ErrNoSession and ErrManySessions are the errors for a name that fits no session, or several.
var (
	ErrNoSession    = errors.New("no session has an id that starts with")
	ErrManySessions = errors.New("several sessions have an id that starts with")
)

// ErrElsewhere is the error for a session whose transcript another host of the fleet has.
var ErrElsewhere = errors.New("its transcript never leaves its host")

// Elsewhere says where to run a verb that needs the transcript of another host's session.
func Elsewhere(s finding.Session, verb string) error {
	return fmt.Errorf("that session is on %s, and %w: run `snagwatch %s %s` there", s.Host, ErrElsewhere, verb, s.ID)
}

// CheckpointOf is [Reader.Checkpoint] for a session of a report. Another host may have written its id, so that is never
// taken for a path or a prefix.
func (d *Reader) CheckpointOf(ctx context.Context, settings diagnostics.Settings, s finding.Session) (*diagnostics.Checkpoint, error) {
	if s.Source == "" {
		return nil, Elsewhere(s, "checkpoint")
	}
	return d.Checkpoint(ctx, settings, s.ID)
}

// Checkpoint builds the hand-over note of the session that name stands for: the start of an id, or a transcript's path.
func (d *Reader) Checkpoint(ctx context.Context, settings diagnostics.Settings, name string) (*diagnostics.Checkpoint, error) {
	session, known, err := d.Session(ctx, name)
	if err != nil {
		return nil, err
	}
	slept, err := d.state.Store.Sleep(ctx)
	if err != nil {
		return nil, err
	}
	settings.Sleeps = slept.Spans
	return diagnostics.NewCheckpoint(ctx, settings, session, known)
}

// Session returns the session of this host that name stands for, as in [Reader.Checkpoint], and all that are known.
func (d *Reader) Session(ctx context.Context, name string) (session finding.Session, known []finding.Session, err error) {
	if known, err = d.state.Store.Sessions(ctx); err != nil {
		return session, nil, err
	}
	slices.SortStableFunc(known, func(a, b finding.Session) int { return b.LastActive.Compare(a.LastActive) })
	session, err = sessionNamed(name, known)
	return session, known, err
}

// sessionNamed takes known newest first. Of several copies of one session, the newest is meant.
func sessionNamed(name string, known []finding.Session) (finding.Session, error) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() || strings.ContainsAny(name, `/\`) {
		return sessionAt(name, known)
	}
	prefix := strings.ToLower(strings.TrimSpace(name))
	var found []finding.Session
	for _, s := range known {
		if s.ID == name {
			return s, nil
		}
		if strings.HasPrefix(strings.ToLower(s.ID), prefix) && !slices.ContainsFunc(found, func(other finding.Session) bool { return other.ID == s.ID }) {
			found = append(found, s)
		}
	}
	// Some agents' sub-agents have ids that start with their parent's.
	found = slices.DeleteFunc(found, func(s finding.Session) bool {
		return s.Parent != "" && strings.HasPrefix(strings.ToLower(s.Parent), prefix) && strings.HasPrefix(s.ID, s.Parent)
	})
	switch {
	case len(found) == 0 || prefix == "":
		return finding.Session{}, fmt.Errorf("%w %q: `snagwatch sessions` lists those that a scan has seen; a transcript's path will also do", ErrNoSession, name)
	case len(found) == 1:
		return found[0], nil
	}
	list := candidates(found, func(s finding.Session) string { return fmt.Sprintf("%s  %s  %s", s.ID, s.Agent, s.Title.OneLine()) })
	return finding.Session{}, fmt.Errorf("%w %q; give more of it:%s", ErrManySessions, name, list)
}

// sessionAt prefers what the state knows of a transcript, because that leads to sub-agents in other files.
func sessionAt(path string, known []finding.Session) (finding.Session, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return finding.Session{}, fmt.Errorf("find the transcript: %w", err)
	}
	for _, s := range known {
		if s.Source == path && !slices.ContainsFunc(known, func(parent finding.Session) bool { return parent.ID == s.Parent && parent.Source == path }) {
			return s, nil
		}
	}
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return finding.Session{}, fmt.Errorf("%w %q, and there is no such file", ErrNoSession, path)
	}
	return finding.Session{Source: path}, nil
}
