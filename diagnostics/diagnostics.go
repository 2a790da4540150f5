// Package diagnostics finds faults in transcripts and logs. Sources and saved state go in; findings and new state come
// out. It has no store, model or screen, and never writes to what it reads. Only a [Repair] adds a copy beside it.
//
// One cycle is [Discover] or [Resume], then [Scan.Fold], then [Scan.Judge]. [Follow] does the same between cycles, for
// only the sessions that change.
package diagnostics

import (
	"context"
	"io"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/cache"
	"github.com/snagwatch/snagwatch/diagnostics/internal/checkpoint"
	"github.com/snagwatch/snagwatch/diagnostics/internal/excerpt"
	"github.com/snagwatch/snagwatch/diagnostics/internal/incident"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/scan"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/stored"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Scan is one cycle's look at the sources.
type Scan struct{ scan *scan.Scan }

// Discover finds the sources and pairs them with their saved state. It fails only if a later release wrote that state.
func Discover(settings Settings, saved []Saved) (*Scan, error) {
	return start(scan.New(settings, nil, scan.DefaultLimits), saved)
}

// Resume is [Discover] at a cost that follows what has changed. Its verdict leaves out the sessions and conditions of
// the sources that stayed dormant.
func Resume(settings Settings, archive Archive) (*Scan, error) {
	return start(scan.New(settings, archive, scan.DefaultLimits), nil)
}

func start(s *scan.Scan, saved []Saved) (*Scan, error) {
	if err := s.Discover(saved); err != nil {
		return nil, err
	}
	return &Scan{s}, nil
}

// Fold reads what is new in every source, and returns how that went. It hands batches to commit, from one goroutine,
// and each call is to be one transaction. When ctx ends it commits what it has, and counts the rest as skipped: the next
// cycle goes on from there. It fails only if commit or the archive does.
func (s *Scan) Fold(ctx context.Context, commit func([]Batch) error) ([]Reading, error) {
	return s.scan.Fold(ctx, commit)
}

// Judge returns what is true now, from the summaries, the processes that hold sessions, and the time.
func (s *Scan) Judge() Verdict { return s.scan.Judge() }

// Searched lists the places in which sources were looked for.
func (s *Scan) Searched() []redact.Text { return s.scan.Searched() }

// Follow starts to gather the changes, since an instant, to the transcripts and locks that the settings cover. Polling is
// called once if file events are not to be had. The result must be loaded before it is used, and closed afterwards.
func Follow(settings Settings, since time.Time, polling func(reason error)) *Live {
	return scan.Follow(settings, since, polling)
}

// Oddities returns the warnings that a log had never held until lately, and the sessions that ended in failing calls.
// It takes only the sources that the verdict covers and does not call private.
func (s *Scan) Oddities(verdict Verdict) []Oddity { return excerpt.Oddities(s.scan, verdict) }

// DecodeDormant decodes what Dormant.Encode returned. It returns nil for anything but an intact index.
func DecodeDormant(data string) *Dormant { return cache.Decode(data) }

// RedactAgain returns a source's saved state as today's rules would have stored it. Storing the batch moves each finding
// whose id came from text that is now masked to its new id.
func RedactAgain(r *redact.Redactor, saved Saved) (Batch, error) { return stored.RedactAgain(r, saved) }

// PrivateSources returns the keys of the saved sources that settings make private. It goes by their summaries, and opens
// none of them. It fails only if a later release wrote their state.
func PrivateSources(settings Settings, saved []Saved) ([]string, error) {
	return scan.PrivateSources(settings, saved)
}

// CompileLogPattern takes a regular expression with the named group message, and perhaps time, level and program.
// TimeLayout is a layout of package time, or empty for the usual spellings.
func CompileLogPattern(expression, timeLayout string) (*LogPattern, error) {
	return record.Compile(expression, timeLayout)
}

// Incidents links the findings that share a session, a process or a moment. A finding is in one incident at most, and
// most are in none. The result does not depend on the order of the findings.
func Incidents(findings []finding.Finding) []finding.Incident { return incident.Link(findings) }

// NewCheckpoint reads a session and its sub-agents from the start. The session is one of known, or has only its Source
// set, to a transcript's absolute path. Of the settings, those that say where to look are ignored. It saves nothing.
func NewCheckpoint(ctx context.Context, settings Settings, of finding.Session, known []finding.Session) (*Checkpoint, error) {
	return checkpoint.Read(ctx, settings, of, known)
}

// ReadContext reads what surrounds a finding, with bounded reads. It opens only the sources whose keys are given, so
// the caller leaves out the private ones. Of the settings, those that say where to look are ignored.
func ReadContext(ctx context.Context, settings Settings, f finding.Finding, sources []string, sessions []finding.Session) Context {
	return excerpt.ReadContext(ctx, settings, f, sources, sessions)
}

// LastSteps returns up to 40 of a session's last steps, oldest first. It reads the last MiB of the transcript.
func LastSteps(ctx context.Context, settings Settings, of finding.Session) ([]ContextLine, error) {
	return excerpt.LastSteps(ctx, settings, of)
}

// LogFiles returns the keys of the saved sources that are log files.
func LogFiles(settings Settings, saved []Saved) []string { return excerpt.LogFiles(settings, saved) }

// SearchLogs finds the lines that hold a text, in any case, round the time of a fault's line. With no text it finds
// the warnings and errors. It opens only the given logs, so the caller leaves out the private ones.
func SearchLogs(ctx context.Context, settings Settings, own finding.Evidence, logs []string, text string) Matches {
	return excerpt.SearchLogs(ctx, settings, own, logs, text)
}

// FindPatterns reads a log, which may be compressed, to its end. With byLine it also keeps each line's template, and
// then fails on a log of over 50 million lines, or with a line that cannot be read.
func FindPatterns(r *redact.Redactor, in io.Reader, name string, byLine bool) (*Patterns, error) {
	return excerpt.FindPatterns(r, in, name, byLine)
}
