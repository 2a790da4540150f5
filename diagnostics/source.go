package diagnostics

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/command"
	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs"
	"github.com/snagwatch/snagwatch/diagnostics/internal/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// stateVersion is the version of a Saved's cursor and summary.
const stateVersion = 1

var errLaterState = errors.New("upgrade it")

// skipsShownFor is how long content that was passed over stays in reports.
const skipsShownFor = 7 * 24 * time.Hour

// source is one file, command or probe, or standard input, during one cycle.
type source struct {
	saved   Saved
	cursor  tail.Cursor
	summary summary

	// One of file, command and probe is set if this cycle found it.
	file    *tail.Source
	command *Command
	probe   *Probe
	// covered and settled are as in Verdict.
	covered, settled bool
	// dropped says that it was lost, and that the config no longer names it.
	dropped bool
	// damage is why its saved state could not be decoded.
	damage error

	// names is as in a sleeper. A shelved source's saved state and transcript or templates are in the archive alone, and a held
	// one's never are.
	names         string
	shelved, held bool
}

// summary is what Saved.Summary holds. Format says which of the parts is in use.
type summary struct {
	Version int    `json:"version"`
	Format  string `json:"format,omitempty"`
	// Gone says that the file no longer exists.
	Gone bool `json:"gone,omitempty"`
	// Lost is set while the source is gone or unreadable, and should not be.
	Lost *loss `json:"lost,omitempty"`
	// ExcludedFolder stands in for a transcript whose project is excluded, so that it need not be opened again.
	ExcludedFolder redact.Text `json:"excluded_folder,omitzero"`
	Skipped        []datedSkip `json:"skipped,omitempty"`
	// Targets holds the files that the source's path has led to, if that has a link in it.
	Targets []redact.Text `json:"targets,omitempty"`
	// Stamp tells whether a file that is read whole has changed.
	Stamp string `json:"stamp,omitempty"`
	// Document says that the transcript is one JSON document, read from its start whenever it changes.
	Document bool `json:"document,omitempty"`
	// Row is the id of a session that lies in a database, and RowCursor is how far it has been read.
	Row       string          `json:"row,omitempty"`
	RowCursor json.RawMessage `json:"row_cursor,omitempty"`

	Transcript *detect.Transcript `json:"transcript,omitempty"`
	Log        *logs.State        `json:"log,omitempty"`
	HostLog    *polypilot.Log     `json:"host_log,omitempty"`
	Roster     *polypilot.Roster  `json:"roster,omitempty"`
	History    *polypilot.History `json:"history,omitempty"`
	Server     *polypilot.Server  `json:"server,omitempty"`
	Command    *command.State     `json:"command,omitempty"`
	Probe      *probe.State       `json:"probe,omitempty"`
}

type datedSkip struct {
	Skip
	At time.Time `json:"at"`
}

func (s *source) key() string { return s.saved.Source }

// restore decodes the state that was last saved, and drops whatever has been folded since.
func (s *source) restore(r *redact.Redactor) error {
	s.cursor, s.summary = tail.Cursor{}, summary{}
	if len(s.saved.Summary) == 0 {
		return nil
	}
	err := r.Unmarshal(s.saved.Summary, &s.summary)
	if s.summary.Version > stateVersion {
		return fmt.Errorf("the state of %s has version %d, and this snagwatch knows %d: %w", r.Text(s.key()), s.summary.Version, stateVersion, errLaterState)
	}
	if t := s.summary.Transcript; err == nil && t != nil && (len(t.Threads) == 0 || slices.Contains(t.Threads, nil)) {
		err = errors.New("a session is missing")
	}
	if err == nil && len(s.saved.Cursor) > 0 {
		err = json.Unmarshal(s.saved.Cursor, &s.cursor)
	}
	if err != nil {
		s.cursor, s.summary = tail.Cursor{}, summary{}
		return fmt.Errorf("decode the state of %s: %w", r.Text(s.key()), err)
	}
	return nil
}

// save encodes the state, and reports whether it differs from what was last saved.
func (s *source) save() (changed bool, err error) {
	s.summary.Version = stateVersion
	next := Saved{Source: s.key()}
	if next.Cursor, err = json.Marshal(s.cursor); err == nil {
		next.Summary, err = json.Marshal(&s.summary)
	}
	if err != nil {
		return false, fmt.Errorf("encode its state: %w", err)
	}
	changed = !bytes.Equal(next.Cursor, s.saved.Cursor) || !bytes.Equal(next.Summary, s.saved.Summary)
	s.saved = next
	return changed, nil
}

// recentSkips returns what has been passed over lately.
func (s *summary) recentSkips(now time.Time) []datedSkip {
	return slices.DeleteFunc(slices.Clone(s.Skipped), func(skip datedSkip) bool { return now.Sub(skip.At) > skipsShownFor })
}

// recurring returns the skips that need no remembering.
func recurring(skips []tail.Skip) (kept []Skip) {
	for _, skip := range skips {
		if skip.Recurs() {
			kept = append(kept, Skip(skip))
		}
	}
	return kept
}

// withSkips adds this cycle's skips to earlier ones, but for those that the next cycle will tell again.
func withSkips(earlier []datedSkip, added []tail.Skip, now time.Time) []datedSkip {
	all := slices.Clone(earlier)
	for _, skip := range added {
		if skip.Recurs() {
			continue
		}
		i := slices.IndexFunc(all, func(other datedSkip) bool { return other.Reason == skip.Reason })
		if i < 0 {
			i, all = len(all), append(all, datedSkip{Skip: Skip{Reason: skip.Reason}})
		}
		all[i].Bytes, all[i].At = all[i].Bytes+skip.Bytes, now
	}
	return all
}
