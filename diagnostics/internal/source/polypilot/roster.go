package polypilot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	maxRosterBytes   = 16 << 20
	maxRosterEntries = 2000
	maxNameBytes     = 120
	maxFolderBytes   = 1024
)

// idShape is what may be stored as a session's id without redaction. The app's own are GUIDs.
var idShape = lazy.MustCompile(`^[0-9A-Za-z][0-9A-Za-z-]{0,63}$`)

// Roster is active-sessions.json, the only map from the names in the log to sessions' ids.
type Roster struct {
	Path    redact.Text `json:"path"`
	Entries []entry     `json:"entries"`
}

type entry struct {
	ID string `json:"id"`
	// Key is the nameKey of the name, which still matches the log when redaction has changed Name.
	Key      string      `json:"key"`
	Name     redact.Text `json:"name"`
	Folder   redact.Text `json:"folder"`
	Created  time.Time   `json:"created,omitzero"`
	Updated  time.Time   `json:"updated"`
	Offset   int64       `json:"offset"`
	Line     int64       `json:"line"`
	Phantom  bool        `json:"phantom,omitempty"`
	Excluded bool        `json:"excluded,omitempty"`
}

// listing is the part of an entry that is decoded. LastPrompt is left out on purpose.
type listing struct {
	SessionID                     string
	DisplayName, WorkingDirectory string
	CreatedAt, LastUpdatedAt      string
}

// ReadRoster reads active-sessions.json. An entry with no usable id names no session, and is passed over.
func ReadRoster(env *fold.Env, path string) (Roster, error) {
	data, err := readSmall(path, maxRosterBytes)
	if err != nil {
		return Roster{}, err
	}
	entries, err := decodeRoster(env, data)
	if err != nil {
		return Roster{}, fmt.Errorf("read %s: %w; PolyPilot writes it anew when a session is opened or closed", path, err)
	}
	return Roster{Path: env.Redactor.Text(path), Entries: entries}, nil
}

func decodeRoster(env *fold.Env, data []byte) ([]entry, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if token, err := decoder.Token(); err != nil || token != json.Delim('[') {
		return nil, errors.New("not a JSON array of sessions")
	}
	var entries []entry
	offset, line := int64(0), int64(1)
	for decoder.More() {
		if len(entries) == maxRosterEntries {
			return nil, fmt.Errorf("over the limit of %d sessions", maxRosterEntries)
		}
		start := int64(len(data) - len(bytes.TrimLeft(data[decoder.InputOffset():], ", \t\r\n")))
		line += int64(bytes.Count(data[offset:start], []byte("\n")))
		offset = start
		var l listing
		if err := decoder.Decode(&l); err != nil {
			return nil, fmt.Errorf("the session at line %d: %w", line, err)
		}
		if !idShape.MatchString(l.SessionID) {
			continue
		}
		created := rosterTime(l.CreatedAt)
		entries = append(entries, entry{
			ID: l.SessionID, Key: nameKey(l.DisplayName), Offset: offset, Line: line,
			Name:    env.Redactor.Head([]byte(l.DisplayName), maxNameBytes).OneLine(),
			Folder:  env.Redactor.Head([]byte(l.WorkingDirectory), maxFolderBytes),
			Created: created, Updated: cmp.Or(rosterTime(l.LastUpdatedAt), created, env.Modified, env.Now).UTC(),
			Phantom: phantomName.MatchString(l.DisplayName),
		})
	}
	if _, err := decoder.Token(); err != nil {
		return nil, fmt.Errorf("the array of sessions does not end: %w", err)
	}
	return entries, nil
}

// rosterTime returns zero for null, for .NET's own zero time and for anything unreadable.
func rosterTime(text string) time.Time {
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil || t.Unix() <= 0 || t.Year() > maxYear {
		return time.Time{}
	}
	return t.UTC()
}

// Exclude leaves out the sessions whose working directory matches: their log lines and conditions are ignored from
// now on. It replaces any earlier choice.
func (r *Roster) Exclude(matches func(folder redact.Text) bool) {
	for i, e := range r.entries() {
		r.Entries[i].Excluded = matches(e.Folder)
	}
}

func (r *Roster) entries() []entry {
	if r == nil {
		return nil
	}
	return r.Entries
}

// byID returns the entry with this id, or the zero entry.
func (r *Roster) byID(id string) entry {
	for _, e := range r.entries() {
		if e.ID == id {
			return e
		}
	}
	return entry{}
}

// named returns the entries that share a name.
func (r *Roster) named(key string) []entry {
	var found []entry
	entries := r.entries()
	for i := range entries {
		if entries[i].Key == key {
			found = append(found, entries[i])
		}
	}
	return found
}

// nameKey stands for a session's name in saved state.
func nameKey(name string) string { return strconv.FormatUint(xxhash.Sum64String(name), 36) }
