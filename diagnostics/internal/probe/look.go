package probe

// probe.down: three tries in a row fail, half a second apart. Key: the probe's name.
//
// Look-alikes: a server that refuses for a moment while it restarts, a process that cannot be inspected, and a try that
// the cycle's deadline cut short.

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	tries      = 3
	tryPause   = 500 * time.Millisecond
	tryTimeout = 5 * time.Second
)

// Target is what a probe asks after.
type Target struct{ PIDFile, Process, TCP, HTTP string }

// State is what is kept about a probe between cycles.
type State struct {
	// Target is a hash, since a URL may hold a password.
	Target uint64 `json:"target"`
	// Down is when the outage was first seen, and Why is what its last try found. Both are zero while it is up.
	Down time.Time   `json:"down,omitzero"`
	Why  redact.Text `json:"why,omitzero"`
	// Processes holds those that were found, oldest first.
	Processes []watched `json:"processes,omitempty"`
}

// outage is a try's proof that the target is down. Any other error proves nothing.
type outage struct{ error }

func down(format string, args ...any) error { return outage{fmt.Errorf(format, args...)} }

// Look tries the target and returns its next state. Previous may be nil. An error says nothing about the target.
func Look(ctx context.Context, env *fold.Env, target Target, previous *State, sleeps []fold.Span) (*State, error) {
	next := &State{Target: xxhash.Sum64String(fmt.Sprintf("%q", target))}
	if previous == nil || previous.Target != next.Target {
		previous = &State{}
	}
	for try := 1; ; try++ {
		found, err := target.try(ctx, previous.Processes)
		if err == nil {
			next.Processes = sample(found, previous.Processes, env.Now, sleeps)
			return next, nil
		}
		if deadline, ok := ctx.Deadline(); ctx.Err() != nil || ok && !time.Now().Before(deadline) {
			<-ctx.Done() // a connection can notice the deadline first
			return nil, ctx.Err()
		}
		if !errors.As(err, new(outage)) {
			return nil, err
		}
		if try == tries {
			next.Down, next.Why = previous.Down, env.Redactor.Head([]byte(err.Error()), fold.EvidenceBytes).OneLine()
			if next.Down.IsZero() {
				next.Down = env.Now.UTC()
			}
			return next, nil
		}
		select {
		case <-ctx.Done():
		case <-time.After(tryPause):
		}
	}
}

func (t Target) try(ctx context.Context, known []watched) ([]running, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	switch {
	case t.PIDFile != "":
		return byPIDFile(t.PIDFile, t.Process, known)
	case t.Process != "":
		return byName(ctx, t.Process)
	case t.TCP != "":
		return nil, connect(ctx, t.TCP)
	}
	return nil, get(ctx, t.HTTP)
}

// Findings returns what is wrong, for the probe with this key, shown name and path. The state may be nil.
func (s *State) Findings(key string, name, path redact.Text) []finding.Finding {
	if s == nil {
		return nil
	}
	if s.Down.IsZero() {
		return s.leaks(key, name, path)
	}
	return []finding.Finding{{
		ID: finding.ID(finding.ProbeDown, key), Kind: finding.ProbeDown, Severity: finding.Critical,
		Title: redact.Sprintf("%s is down: %s", name, s.Why.Clip(120)), Count: 1, FirstSeen: s.Down, LastSeen: s.Down,
		Evidence: []finding.Evidence{{Path: path, Time: s.Down, Text: redact.Sprintf("%d tries in a row failed: %s", tries, s.Why)}},
		Remedy:   redact.Const("Read the end of its log for the cause, then start it again. If it has moved or is retired, change its [[probe]] in the config."),
	}}
}
