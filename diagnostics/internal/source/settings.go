package source

import (
	"io"
	"regexp"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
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
	// Hooks is the folder in which agents' hooks leave their events. If it is empty, none is read.
	Hooks string
	// All reads the whole of a source on first sight, whatever its age or size, and goes back for a skipped head.
	All bool
	// Gate says that an exit code rests on the cycle, so a log's unfinished last line counts if it shows a fault.
	Gate bool
	// Now is the instant as of which ages are judged.
	Now time.Time
	// Probe allows Probes to be tried, and connections to the ports that sources name.
	Probe bool
	// Poll has sessions followed between cycles without file events.
	Poll bool
	// Sleeps are the spans in which this machine is known to have been asleep. No session stalls during one.
	Sleeps []fold.Span
	// Progress, unless it is nil, is told how many bytes of the changed files Fold has got through, read or passed over.
	// Calls come one at a time, and must not block.
	Progress func(done, total int64)
}

// Log says how to read the logs that it matches. The zero value of a field leaves it as an earlier Log set it.
type Log struct {
	// Match is a glob, read like those of Settings.Exclude. If it is empty, the Log applies to all.
	Match string
	// Zone is that of times which name none. If it is nil, they are local.
	Zone *time.Location
	// DayFirst reads 01/02/2026 as the first of February.
	DayFirst bool
	// Pattern reads a home-made format.
	Pattern *record.Pattern
	// SilentAfter is how long the log may say nothing.
	SilentAfter time.Duration
	// Rules and Ignore add to those of earlier Logs. An ignored line is no finding of any kind.
	Rules  []Rule
	Ignore []*regexp.Regexp
	// AppCode adds packages, namespaces and folders whose frames are the program's own, wherever they are installed.
	AppCode []string
}

// Rule makes a finding of the lines that it matches.
type Rule struct {
	Name, Remedy string
	Match        *regexp.Regexp
	Severity     finding.Severity
}

// Command is a program whose output is read as a log, such as journalctl.
type Command struct {
	// Name is unique among commands, and has no slash. Globs that select sources match it.
	Name string
	// Args holds the program and its arguments. No shell reads them.
	Args []string
	// Env is its whole environment, and Dir its working folder.
	Env []string
	Dir string
	// Timeout is 30 seconds if it is zero.
	Timeout time.Duration
	// OutputLimit is how many of each stream's newest bytes are read. It is 16 MiB if it is zero.
	OutputLimit int
}

// Probe names something that should be up. It sets one of PIDFile, Process, TCP and HTTP, or the first two together.
type Probe struct {
	// Name is unique among probes, and has no slash. Globs that select sources match it.
	Name string
	// PIDFile is a path, Process a program's name, TCP a host and port, and HTTP a URL.
	PIDFile, Process, TCP, HTTP string
}
