// Package diagnostics finds faults in transcripts and logs. Sources and saved state go in; findings and new state come
// out. It has no store, model or screen, and never writes to what it reads.
//
// One cycle is [Discover] or [Resume], then [Scan.Fold], then [Scan.Judge].
package diagnostics

import (
	"io"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Settings say what one cycle looks at.
type Settings struct {
	Redactor *redact.Redactor
	// Paths are files, folders and globs. "-" is Stdin.
	Paths []string
	Stdin io.Reader
	// Home is the folder under which the agents' data is looked for. If it is empty, none is.
	Home string
	// Getenv reads the agents' own location variables. If it is nil, they are ignored.
	Getenv func(string) string
	// Exclude and Private are globs for sources and project folders. The first are not read. The second are, but
	// must never reach a model, a notifier, a fleet or a pull request.
	Exclude, Private []string
	// Logs say how ordinary logs are read. All that match a log apply, in order.
	Logs []Log
	// AppHolds, unless it is nil, reports whether a frame that looks like a library's is in the program's own repository.
	// It is called from several goroutines.
	AppHolds func(function, file string) bool
	// Commands and Probes are sources too.
	Commands []Command
	Probes   []Probe
	// Complete says that Commands and Probes are all that there are, so that one which was saved and is not among them
	// has been removed.
	Complete bool
	// Own names snagwatch's own files and folders, which are never read as sources.
	Own []string
	// All reads the whole of a source on first sight, whatever its age or size, and goes back for a skipped head.
	All bool
	// Gate says that an exit code rests on the cycle, so a log's unfinished last line counts if it shows a fault.
	Gate bool
	// Now is the instant as of which ages are judged.
	Now time.Time
	// Probe allows Probes to be tried, and connections to the ports that sources name.
	Probe bool
	// Sleeps are the spans in which this machine is known to have been asleep. No session stalls during one.
	Sleeps []Span
	// Progress, unless it is nil, is told how many bytes of the changed files Fold has got through, read or passed over.
	// Calls come one at a time, and must not block.
	Progress func(done, total int64)
}

// Span is a stretch of time.
type Span struct{ From, To time.Time }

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

// Reading says how the look at one source went.
type Reading struct {
	Path   redact.Text `json:"path"`
	Format string      `json:"format"`
	// BytesRead is the new content taken in during this cycle.
	BytesRead int64  `json:"bytes_read"`
	Skipped   []Skip `json:"skipped"`
	// Notes say what was assumed in reading it, such as that levels were inferred. The key is absent if nothing was.
	Notes []redact.Text `json:"notes,omitempty"`
	// Error is why the source could not be read, or empty.
	Error redact.Text `json:"error"`
	// Unread is set if Skipped holds something that was asked for. It is not saved.
	Unread *Unread `json:"-"`
}

// Skip counts content that was left out for one reason. The reason is the same for every source that it applies to,
// and names the flag or setting that changes it, if there is one.
type Skip struct {
	Bytes  int64       `json:"bytes"`
	Reason redact.Text `json:"reason"`
}

// Verdict is what is true now.
type Verdict struct {
	// Conditions holds only those whose whole basis is settled. Like Sessions, it leaves out those of the sources that
	// stayed dormant.
	Conditions []finding.Condition
	// Sessions holds the sessions of every saved source, covered by this cycle or not.
	Sessions []finding.Session
	// Covered holds the sources that this cycle's paths and home folder take in, with those that have vanished from there.
	Covered map[string]bool
	// Settled holds the covered sources that were read to their end or are gone. Only these prove an absence.
	Settled map[string]bool
	// Private holds the sources that must not leave this machine.
	Private map[string]bool
	// Gone holds the settled sources that no longer exist.
	Gone map[string]bool
	// Faults names the sources that could not be judged, which are therefore not settled.
	Faults []Reading
	// Judged lists the sources that were not dormant, and Dormant is the index for the next cycle. Both are nil unless
	// the scan was resumed.
	Judged  []string
	Dormant *Dormant
}
