// Package hook keeps what agents' hooks have said. A [Folder] holds a file AGENT/SESSION.json with each session's last
// event:
//
//	{"type":"approval","at":"2027-01-01T12:00:00.5Z","text":"make deploy","pane":"%3","socket":"/tmp/tmux-1000/default",
//	 "process":{"pid":4242,"started":1336630000000,"domain":"9c1f"},"is_agent":true,"fired":1400010000000}
//
// A hook runs inside an agent's turn, so it takes no lock and opens no database. It puts its file in place by a rename,
// from a name that starts with a dot. The file is not synced: a crash that loses it also ends the wait that it tells of.
package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// An agent's newest maxRecords are kept, for keptFor at most.
	maxRecords = 1000
	keptFor    = 30 * 24 * time.Hour
	// maxRecordBytes is well above what a record's bounded fields come to.
	maxRecordBytes = 16 << 10

	suffix = ".json"
	// failureFile holds why the last hook that went wrong did so.
	failureFile = ".failure"
)

// Record is a session's last event.
type Record struct {
	Type transcript.HookType `json:"type"`
	At   time.Time           `json:"at"`
	Text redact.Text         `json:"text,omitzero"`
	// Branch is the one that was checked out in the session's folder.
	Branch redact.Text `json:"branch,omitzero"`
	// Pane and Socket are those of tmux.
	Pane   redact.Text `json:"pane,omitzero"`
	Socket redact.Text `json:"socket,omitzero"`
	// Process ran the hook. Unless IsAgent is set it may be a wrapper.
	Process probe.Instance `json:"process,omitzero"`
	IsAgent bool           `json:"is_agent,omitempty"`
	// Fired is when the hook's own process started, as Process counts time.
	Fired time.Duration `json:"fired,omitempty"`
}

// Folder is the path of the folder of records, which need not exist. The empty Folder has none.
type Folder string

func (f Folder) path(agent, id string) string {
	return filepath.Join(string(f), agent, transcript.SafeID(id)+suffix)
}

// Globs match every record.
func (f Folder) Globs() []string {
	if f == "" {
		return nil
	}
	return []string{filepath.Join(tail.EscapeGlob(string(f)), "*", "*"+suffix)}
}

// SessionAt returns the id of the session whose record lies at a path, if that is the path of a record.
func (f Folder) SessionAt(path string) (id string, ok bool) {
	id, ok = strings.CutSuffix(filepath.Base(path), suffix)
	return id, ok && filepath.Dir(filepath.Dir(path)) == string(f)
}

// Read returns a session's record, if there is one that can be understood.
func (f Folder) Read(r *redact.Redactor, agent, id string) (record Record, found bool) {
	if f == "" {
		return record, false
	}
	text := readSmall(f.path(agent, id))
	if text == nil || r.Unmarshal(text, &record) != nil {
		return Record{}, false
	}
	return record, record.Type != "" && !record.At.IsZero()
}

// readSmall returns the start of a regular file, or nil.
func readSmall(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxRecordBytes)) // a part is refused when it is decoded
	return text
}

// Write replaces a session's record. A session's first one makes room for itself.
func (f Folder) Write(agent, id string, record Record) error {
	text, err := json.Marshal(record)
	if err != nil {
		return err
	}
	path := f.path(agent, id)
	_, missing := os.Lstat(path)
	if err := replace(path, text); err != nil {
		return err
	}
	if missing != nil {
		f.prune(agent, record.At)
	}
	return nil
}

func replace(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	_, err = file.Write(append(text, '\n'))
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// prune also deletes, in time, what a killed hook has left.
func (f Folder) prune(agent string, now time.Time) {
	for i, file := range f.files(agent) {
		if i >= maxRecords || now.Sub(file.ModTime()) > keptFor {
			_ = os.Remove(filepath.Join(string(f), agent, file.Name())) // another hook may have been quicker
		}
	}
}

// files lists an agent's folder, newest first.
func (f Folder) files(agent string) []os.FileInfo {
	if f == "" {
		return nil
	}
	folder, err := os.Open(filepath.Join(string(f), agent))
	if err != nil {
		return nil
	}
	defer folder.Close()
	files, _ := folder.Readdir(0) // what could be listed will do
	slices.SortFunc(files, func(a, b os.FileInfo) int {
		return cmp.Or(b.ModTime().Compare(a.ModTime()), cmp.Compare(a.Name(), b.Name()))
	})
	return files
}

// Sessions returns when each of an agent's sessions last had an event, by id.
func (f Folder) Sessions(agent string) map[string]time.Time {
	sessions := map[string]time.Time{}
	for _, file := range f.files(agent) {
		if id, isRecord := strings.CutSuffix(file.Name(), suffix); isRecord {
			sessions[id] = file.ModTime()
		}
	}
	return sessions
}

// Fail notes why a hook went wrong, since it must not tell the agent.
func (f Folder) Fail(agent string, cause redact.Text) error {
	return replace(filepath.Join(string(f), agent, failureFile), []byte(cause.Clip(maxRecordBytes/4).String()))
}

// Failure returns the last cause that was given to Fail, and when. Both are zero if there is none.
func (f Folder) Failure(r *redact.Redactor, agent string) (cause redact.Text, at time.Time) {
	path := filepath.Join(string(f), agent, failureFile)
	info, err := os.Stat(path)
	if err != nil {
		return cause, at
	}
	return r.Text(string(readSmall(path))).OneLine(), info.ModTime()
}

// Forget deletes all that an agent's hooks have said.
func (f Folder) Forget(agent string) error { return os.RemoveAll(filepath.Join(string(f), agent)) }
