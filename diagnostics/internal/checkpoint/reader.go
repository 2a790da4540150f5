package checkpoint

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/scan"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxOccurrences bounds the faults that are followed for one note. The oldest makes room.
	maxOccurrences = 200
	// maxParts bounds the earlier files that a note follows.
	maxParts = 100
)

// reader reads one session's transcripts with a scan of its own. It reads them in turn, so the builder needs no lock.
type reader struct {
	scan     *scan.Scan
	redactor *redact.Redactor
	builder  *Builder
	// occurrences holds the newest faults, and unfollowed counts those that made room for them.
	occurrences []finding.Occurrence
	unfollowed  int
	// gaps says what could not be read.
	gaps []redact.Text
}

// readSession reads the session's own source, which must be readable, and then its sub-agents'.
func (r *reader) readSession(ctx context.Context, of finding.Session, known []finding.Session) error {
	r.readBases(ctx, of.Source)
	members := descendants(of, known)
	// A sub-agent that shares its parent's file is one thread of it. Any other session is all of its file.
	thread := slices.ContainsFunc(known, func(s finding.Session) bool { return s.ID == of.Parent && s.Source == of.Source })
	r.scan.Observe = func(id string, step *session.Step, change session.Change) {
		if !thread || slices.ContainsFunc(members, func(s finding.Session) bool { return s.ID == id }) {
			r.builder.Observe(id, thread && id == of.ID || !thread && step.Thread == "", step, change)
		}
	}
	if err := r.readTranscript(ctx, of.Source, agents.Named(of.Agent)); err != nil {
		return err
	}
	r.scan.Observe = func(id string, step *session.Step, change session.Change) { r.builder.Observe(id, false, step, change) }
	keys := subAgentFiles(of.Source)
	for _, member := range members {
		keys = append(keys, member.Source)
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if key == of.Source {
			continue
		}
		err := r.readTranscript(ctx, key, agents.Named(of.Agent))
		if ctx.Err() != nil {
			return err
		}
		if err != nil {
			r.gap(redact.Sprintf("A sub-agent's work: %s", r.redactor.Text(err.Error())))
		}
	}
	return nil
}

// subAgentFiles finds the transcripts in the folder that is named after a session's own, which no cycle need have seen.
func subAgentFiles(path string) []string {
	folder := filepath.Join(strings.TrimSuffix(path, filepath.Ext(path)), "subagents")
	glob := filepath.Join(tail.EscapeGlob(folder), "**", "agent-*.jsonl")
	var files []string
	for _, file := range tail.Find([]string{glob}, nil).Sources {
		files = append(files, file.Path)
	}
	return files
}

func (r *reader) gap(what redact.Text) { r.gaps = append(r.gaps, what.OneLine().Clip(faultBytes)) }

// readTranscript reads one source, and notes its faults and gaps.
func (r *reader) readTranscript(ctx context.Context, key string, format *transcript.Format) error {
	gaps, err := r.scan.ReadTranscript(ctx, key, format, r.follow)
	for _, gap := range gaps {
		r.gap(gap)
	}
	return err
}

// follow keeps the newest word on each fault, which may take it back.
func (r *reader) follow(occurrences []finding.Occurrence) {
	for _, o := range occurrences {
		r.occurrences = slices.DeleteFunc(r.occurrences, func(earlier finding.Occurrence) bool { return earlier.ID == o.ID && earlier.Key == o.Key })
		if o.Count == 0 || !o.Kind.Is(finding.HandedOver) {
			continue
		}
		r.occurrences = append(r.occurrences, o)
		if len(r.occurrences) > maxOccurrences {
			r.occurrences = slices.Delete(r.occurrences, 0, 1)
			r.unfollowed++
		}
	}
}

// historyBase is the start of a file that is a later one's history.
type historyBase struct {
	path  string
	bytes int64
}

// readBases shows the builder the history that a transcript continues, oldest first.
func (r *reader) readBases(ctx context.Context, path string) {
	var bases []historyBase
	for len(bases) < maxParts {
		base := r.baseOf(path)
		if base.path == "" && base.bytes > 0 {
			r.gap(redact.Const("The session's earlier history: the file that it was continued from is gone."))
		}
		if base.path == "" || slices.Contains(bases, base) {
			break
		}
		bases = append(bases, base)
		path = base.path
	}
	if len(bases) == maxParts {
		r.gap(redact.Sprintf("The session's history before its last %d reverts.", maxParts))
	}
	for _, base := range slices.Backward(bases) {
		r.scan.Observe = func(id string, step *session.Step, change session.Change) {
			if step.Line.Offset < base.bytes {
				r.builder.Observe(id, true, step, change)
			}
		}
		if err := r.readTranscript(ctx, base.path, nil); err != nil {
			r.gap(redact.Sprintf("The session's earlier history: %s", r.redactor.Text(err.Error())))
		}
	}
}

// baseOf returns the zero value for a file that cannot be read, which reading it then reports.
func (r *reader) baseOf(path string) (base historyBase) {
	if !tail.IsFile(path) {
		return base
	}
	files := tail.Find([]string{path}, r.scan.Config.Policy.Ignores).Sources
	if len(files) != 1 || files[0].Path != path || !scan.Refusal(files[0]).IsZero() {
		return base
	}
	in, err := tail.Open(files[0], tail.Cursor{}, tail.Options{Now: r.scan.Config.Now, All: true, Rewrites: true, ToEnd: true})
	if err != nil {
		return base
	}
	defer in.Close()
	if !in.Next() {
		return base
	}
	first := in.Line().Text
	if format := agents.Recognise(path, first); format != nil && format.Base != nil {
		base.path, base.bytes = format.Base(path, jsonview.Loose(string(first)))
	}
	return base
}
