package transcript

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Format is all that is known about one agent.
type Format struct {
	// Agent is its name in reports.
	Agent string
	// Folder is where its data lies under a home folder, with forward slashes.
	Folder string
	// Relocated returns the other places where its data may lie. Getenv reads the agent's own variables.
	Relocated func(home string, getenv func(string) string) []string
	// Transcripts and Logs are globs under such a place, or match a place that is a file. Its own logs are never read: healthy runs fill them with errors.
	Transcripts, Logs []string
	// Beside holds globs for the files and folders that could be taken for sessions, but which known versions keep
	// beside their transcripts, such as an index. Any other such file is reported as not read.
	Beside []string
	// SessionDepth is how many folders below such a place a new session appears.
	SessionDepth int
	// Recognise reports whether a record, one of a file's first, can only be this agent's.
	Recognise func(record jsonview.Value) bool
	// Document, if set, reads a transcript that is one JSON document, rewritten whole.
	Document *Document
	// Database, if set, reads sessions that are rows of a SQLite file.
	Database *Database
	// Identify returns the ids that a transcript's path tells, if any.
	Identify func(path string) (id, parent string)
	// Part, if set, returns the name of the part that a transcript is of a session that has gone on in a new file. It
	// is empty for the first part.
	Part func(path string) string
	// Base, if set, returns the transcript whose first bytes are the history before a given one, and how many they are.
	// It is told that one's first record. The path is empty if there is no such history, or if its file is gone.
	Base func(path string, first jsonview.Value) (base string, bytes int64)
	// NewReader returns a pointer to an empty reader, into which saved state may be decoded.
	NewReader func(path string) Reader
	// Locks tells which process holds a session. It is zero if the agent leaves no trace of one.
	Locks Locks
	// Hooks is zero if the agent runs none.
	Hooks Hooks
	// Settings says where each part of its set-up is defined.
	Settings map[Part]redact.Text
	// KeptOpen holds globs for the names of transcripts that the agent keeps open. Windows need not update the
	// modification time of such a file, so one that looks old may not be.
	KeptOpen []string
	// MarksApprovals says that every wait for a person's approval is recorded.
	MarksApprovals bool
	// DelaysCalls says that a call which awaits approval may be recorded only once that is given.
	DelaysCalls bool
	// RefusesSeparators says that the agent may fail to load a transcript with a raw U+2028 or U+2029 in it.
	RefusesSeparators bool
	// FatalSize, if set, is the size from which the agent may soon fail to load a transcript.
	FatalSize int64
	// ResumeCommand, followed by a session's id, takes that session up again.
	ResumeCommand string
	// Repair, if set, says how to make a mended copy of a session.
	Repair *Repair
	// TimePrefix is how many characters at the start of a session's id tell only when it began.
	TimePrefix int
}

// Locks reads an agent's lock or pid files.
type Locks struct {
	// Writer looks for the process that holds a session.
	Writer func(path, id string) Writer
	// Unlocked, if set, reports whether a session that a given version wrote has no lock, although that version holds
	// one for as long as it has a session open.
	Unlocked func(path, id, version string) bool

	// The other fields let the cache notice that a process has taken up a dormant session, without asking about each.
	// With a Writer and none of them, the agent's sessions are never cached.

	// Beside says that a lock lies in its transcript's folder, whose own stamp then shows it.
	Beside bool
	// Folder returns where a transcript's lock would lie otherwise, or "". Sessions lists those that have one there.
	Folder   func(path string) string
	Sessions func(folder string) []string
}

// Reader turns one file's records into events. If it has a method Damaged(), that is called for each line that was
// lost in whole or in part. Its exported fields are its state between cycles: JSON, small, bounded,
// and with no text from the transcript but ids. Any cutting of a file into cycles must yield the same events.
type Reader interface {
	// Read reports whether the record is of a type that it knows, also if that yields no event. The record and the values
	// in it last only for this call; their strings may be kept.
	Read(record jsonview.Value, emit func(Event)) (known bool)
}

// Document turns a whole transcript into the records that the agent's Reader takes.
type Document struct {
	// Recognise is given a file's start, which may be cut anywhere. It must refuse a file of one record a line.
	Recognise func(start jsonview.Value) bool
	// Records yields each record, with its offset in the document.
	Records func(document jsonview.Value, yield func(record string, offset int))
}

// Database turns rows into the records that the agent's Reader takes. Each session is then a source of its own.
type Database struct {
	// Name is a glob for the file's name.
	Name string
	// Sessions shows every session that was updated since an instant, which may be zero. It is called only when the file or
	// its write-ahead log has changed.
	Sessions func(ctx context.Context, db *sql.DB, since time.Time, show func(Stored)) error
	// Records yields, in order, one session's records after a cursor (nil at first), and returns the next cursor, also
	// with an error. A cursor is small JSON with no text of the session. Any timing of calls must yield the same events.
	// Skip is told, once for each row, how many of its bytes were not read.
	Records func(ctx context.Context, db *sql.DB, id string, cursor json.RawMessage, yield func(record string), skip func(bytes int64)) (json.RawMessage, error)
	// Unread returns the tables that hold something and are not understood.
	Unread func(ctx context.Context, db *sql.DB) ([]string, error)
	// Predecessor is the folder, beside the file, in which earlier releases kept sessions. It is not read.
	Predecessor string
}

// Stored is a session in a database.
type Stored struct {
	ID      string
	Updated time.Time
	// Stamp changes whenever one of the session's rows does.
	Stamp string
}

// Writer is what a lock, a pid file or a hook says of a session's process.
type Writer struct {
	Life probe.Life
	// Path is that file, and PID the process that it names, or 0.
	Path string
	PID  int
	// Idle says that a live process reports no work, whatever the transcript's end looks like. Waiting says that it
	// reports a wait for a person. HasStatus says that its own file tells both, so that no hook knows better.
	Idle, Waiting, HasStatus bool
	// Wait is what a hook or the process says that it waits for now. Answered is when such a wait last ended, if that
	// left no record in the transcript.
	Wait     finding.Wait
	Answered time.Time
	// TellsApprovals says that the process is alive and fires hooks, so that it waits for no approval but Wait.
	TellsApprovals bool
	// Pane is the id of the tmux pane that the process runs in ($TMUX_PANE), and Socket is the first field of $TMUX.
	Pane, Socket redact.Text
	// Branch is the one that a hook last saw checked out, for the agents that record none.
	Branch redact.Text
	// Swept says that the process is known to be gone only because its lock is. Path is then the transcript's.
	Swept bool
	// Hooked says that only a hook tells of the process. Path is then the transcript's too.
	Hooked bool
}

// maxID bounds an id that is stored.
const maxID = 128

// SafeID cuts an id down to what is harmless in a terminal, a shell and a file name, since ids are stored unredacted.
func SafeID(id string) string {
	safe := []byte(id[:min(len(id), maxID)])
	for i, c := range safe {
		if !isWordByte(c) && (i == 0 || !strings.ContainsRune(".:-", rune(c))) {
			safe[i] = '_'
		}
	}
	return string(safe)
}

// year10000 is the first second that JSON's times cannot hold.
const year10000 = 253_402_300_800

// Time reads an RFC 3339 time or epoch milliseconds. It returns zero for anything else.
func Time(value jsonview.Value) time.Time {
	if value.IsNumber() && value.Float() > 0 && value.Float() < 1e14 {
		return time.UnixMilli(value.Int()).UTC()
	}
	at, err := time.Parse(time.RFC3339Nano, value.PeekStr())
	if err != nil || at.Unix() < 0 || at.Unix() >= year10000 {
		return time.Time{}
	}
	return at.UTC()
}

// First returns the first of an object's fields that holds a string which is not empty.
func First(object jsonview.Value, fields ...string) string {
	for _, field := range fields {
		if s := object.Get(field).Str(); s != "" {
			return s
		}
	}
	return ""
}

// Starts reports whether text starts with one of the prefixes.
func Starts(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// Hash returns the hash of the parts joined, without joining them.
func Hash(parts ...string) uint64 {
	var hash xxhash.Digest
	hash.Reset()
	for _, part := range parts {
		_, _ = hash.WriteString(part) // cannot fail
	}
	return hash.Sum64()
}

// Gist is equal for two texts whose first 4 KiB differ only in words with a digit, such as counts and ids.
func Gist(text string) uint64 {
	const compared = 4 << 10
	kept := make([]byte, 0, compared)
	word, numbered := 0, false
	for _, c := range []byte(text[:min(len(text), compared)]) {
		switch {
		case !isWordByte(c):
			kept = append(kept, c)
			word, numbered = len(kept), false
		case c >= '0' && c <= '9':
			kept, numbered = kept[:word], true
		case !numbered:
			kept = append(kept, c)
		}
	}
	return xxhash.Sum64(kept)
}
