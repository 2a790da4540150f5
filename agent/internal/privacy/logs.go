package privacy

import (
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// Logs reads this machine's log files for a model, but for the private ones. A nil Logs reads nothing. Use it from one
// goroutine.
type Logs struct {
	store    *store.Store
	settings diagnostics.Settings
	host     string
	covered  map[string]bool
	// keys is nil until the logs are listed.
	keys []string
}

// NewLogs returns the logs that a store knows, and reads nothing yet. host is this machine's name in its fleet. Unless
// covered is nil, it holds the only sources to read.
func NewLogs(s *store.Store, settings diagnostics.Settings, host string, covered map[string]bool) *Logs {
	return &Logs{store: s, settings: settings, host: host, covered: covered}
}

// shareable returns the logs that neither the settings nor an earlier cycle made private. It returns none if that
// cannot be told.
func (l *Logs) shareable(ctx context.Context) []string {
	if l.keys != nil {
		return l.keys
	}
	// A policy that fails to load is the zero one, which withholds everything.
	current, _ := FromSettings(ctx, l.store, l.settings)
	stored, _ := Load(ctx, l.store)
	saved, _ := l.store.Saved(ctx)
	policy := current.Union(stored)
	l.keys = slices.DeleteFunc(diagnostics.LogFiles(l.settings, saved), func(key string) bool {
		return policy.withholdsSource(key) || l.covered != nil && !l.covered[key]
	})
	return l.keys
}

// has reports whether a finding's first line was read on this machine. Another's file of the same path is another file.
func (l *Logs) has(f finding.Finding) bool {
	return l != nil && len(f.Evidence) > 0 && (f.Evidence[0].Host == "" || f.Evidence[0].Host == l.host)
}

// Around returns the lines round a finding's first line.
func (l *Logs) Around(ctx context.Context, f finding.Finding) diagnostics.Context {
	if !l.has(f) {
		return diagnostics.Context{}
	}
	return diagnostics.ReadContext(ctx, l.settings, f, l.shareable(ctx), nil)
}

// Searcher returns what searches the logs round the time of a finding, or nil if they cannot tell of it. What stands
// near a secret may be another, so a finding of one gets none.
func (l *Logs) Searcher(ctx context.Context, f finding.Finding) func(prompts.Lookup) prompts.Found {
	if !l.has(f) || f.Kind == finding.TranscriptSecret {
		return nil
	}
	return func(lookup prompts.Lookup) prompts.Found {
		m := diagnostics.SearchLogs(ctx, l.settings, f.Evidence[0], l.shareable(ctx), lookup.Text)
		summary := redact.Sprintf("%d lines match in %d logs", m.Count, m.Searched)
		if m.Skipped > 0 {
			summary = redact.Sprintf("%s, and %d more logs were not read", summary, m.Skipped)
		}
		return prompts.Found{Lookup: lookup, Summary: summary, Lines: m.Lines}
	}
}
