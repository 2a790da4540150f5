// Package source defines what all kinds of source share: the settings, the state of a [Source], and the [Pass] in which
// one is read. Each kind is a package below this one that implements [Reader] and [Content].
package source

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// Stdin is the path and the key of standard input.
	Stdin = "-"
	// CommandPrefix starts the key of a command, before its name. No absolute path starts so.
	CommandPrefix = "command:"
	// ProbePrefix does the same for a probe.
	ProbePrefix = "probe:"
	// RowSeparator joins a database's path and a session's id into the key of that session's source.
	RowSeparator = "#"
)

// Reader reads one kind of source.
type Reader interface {
	// Read takes in what is new in the pass's source, and commits it. It sets Settled if it got to the end.
	Read(ctx context.Context, p *Pass) error
}

// Content is what has been learned from a source so far. Each kind has its own type, which package stored encodes.
type Content interface {
	// Judge returns the conditions that rest on this source alone. It does no I/O.
	Judge(key string, config *Config, sleeps []fold.Span) []finding.Finding
	// Project returns the folder of the one project that the source is about, or the zero text.
	Project() redact.Text
}

// Source is one file, command, probe or session in a database, or standard input, during one cycle.
type Source struct {
	// Saved is the state that was last committed. Cursor and Summary are its decoded form, and run ahead of it.
	Saved   Saved
	Cursor  tail.Cursor
	Summary Summary

	// File is set for a file that this cycle found, and Reader for a command or a probe that its settings name.
	File   *tail.Source
	Reader Reader
	// Covered says that the cycle's paths take the source in, and Settled that it was read to its end or is gone.
	Covered, Settled bool
	// Grew says that this cycle read more of a source that an earlier one had read.
	Grew bool
	// Dropped says that it was lost, and that the config no longer names it.
	Dropped bool
	// Damage is why its saved state could not be decoded.
	Damage error

	// Names holds the sessions of a transcript, and their parents.
	Names Names
	// Evicted says that Saved and most of the Content have left memory until the cache reloads them. Pinned says that
	// they never will.
	Evicted, Pinned bool
}

// Summary is what is saved about a source, apart from its cursor.
type Summary struct {
	Version int    `json:"version"`
	Format  string `json:"format,omitempty"`
	// Gone says that the file no longer exists.
	Gone bool `json:"gone,omitempty"`
	// Lost is set while the source is gone or unreadable, and should not be.
	Lost *Loss `json:"lost,omitempty"`
	// ExcludedFolder stands in for a transcript whose project is excluded, so that it need not be opened again.
	ExcludedFolder redact.Text `json:"excluded_folder,omitzero"`
	Skipped        []DatedSkip `json:"skipped,omitempty"`
	// Targets holds the files that the source's path has led to, if that has a link in it.
	Targets []redact.Text `json:"targets,omitempty"`
	// Stamp tells whether a file that is read whole has changed.
	Stamp string `json:"stamp,omitempty"`
	// Document says that the transcript is one JSON document, read from its start whenever it changes.
	Document bool `json:"document,omitempty"`
	// Row is the id of a session that lies in a database, and RowCursor is how far it has been read.
	Row       string          `json:"row,omitempty"`
	RowCursor json.RawMessage `json:"row_cursor,omitempty"`

	// Content is nil until something has been read.
	Content Content `json:"-"`
}

// Loss is what is saved about a source while it is gone or unreadable.
type Loss struct {
	Since time.Time `json:"since"`
	// Cycles counts the cycles that missed it, up to the number that raises a finding. It is 0 for a log
	// that has just vanished, until all sources have been read.
	Cycles int `json:"cycles"`
	// Subject is what the finding is about: the source, or what it shares its fate with.
	Subject redact.Text `json:"subject"`
	Cause   redact.Text `json:"cause"`
	// Configured says that a cycle over the config's sources saw it, and not only one over paths of its own.
	Configured bool `json:"configured,omitempty"`
}

// Saved is what must be kept about one source from cycle to cycle.
type Saved struct {
	// Source is the source's key: its absolute path, not redacted, or "command:" or "probe:" and a name.
	Source string
	// Cursor and Summary are opaque, and carry their own version.
	Cursor, Summary []byte
}

// Batch is a source's new state and what was learned on the way to it. It must be stored whole or not at all.
type Batch struct {
	Saved
	// Renames apply to what earlier batches recorded, in order, and before Occurrences are added.
	Renames     []finding.Rename
	Occurrences []finding.Occurrence
	// Forget says that the source is now excluded: drop all that was recorded from it. Then store Saved as usual,
	// unless its Summary is nil.
	Forget bool
}

// New returns a source of which nothing is known.
func New(key string) *Source { return &Source{Saved: Saved{Source: key}} }

// Key returns the name under which the source is saved.
func (s *Source) Key() string { return s.Saved.Source }

// Path returns the path of the file that holds the source. It differs from the key for a session in a database.
func (s *Source) Path() string {
	if s.Summary.Row != "" {
		return strings.TrimSuffix(s.Key(), RowSeparator+s.Summary.Row)
	}
	return s.Key()
}

// Project returns the folder of the source's project, or the zero text.
func (s *Source) Project() redact.Text {
	if s.Summary.Content == nil {
		return redact.Text{}
	}
	return s.Summary.Content.Project()
}

// IsSaved reports whether any state of the source has been committed.
func (s *Source) IsSaved() bool { return s.Saved.Summary != nil || s.Evicted }

// IsConfigured reports whether the source is a command or a probe, now or formerly.
func (s *Source) IsConfigured() bool {
	_, ok := ConfiguredName(s.Key())
	return ok
}

// ConfiguredName returns the name in the key of a command or a probe.
func ConfiguredName(key string) (name string, ok bool) {
	if name, ok := strings.CutPrefix(key, CommandPrefix); ok {
		return name, true
	}
	return strings.CutPrefix(key, ProbePrefix)
}

// Set holds sources by their keys.
type Set map[string]*Source

// Sorted returns the sources in the order of their keys.
func (s Set) Sorted() []*Source {
	sources := make([]*Source, 0, len(s))
	for _, key := range slices.Sorted(maps.Keys(s)) {
		sources = append(sources, s[key])
	}
	return sources
}
