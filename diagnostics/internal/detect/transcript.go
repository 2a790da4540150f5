// Package detect holds the rules about sessions and transcripts, one file for each kind of finding.
//
// A rule that must count events watches each step as a transcript is folded, and keeps what it needs in Memory. A rule
// about the present judges a Case. Neither reads a file or a clock.
package detect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxThreads bounds the sub-agents that are kept for one file. The tokens of an older one pass to its parent.
const maxThreads = 64

// Transcript is the saved state of one transcript file.
type Transcript struct {
	// Threads holds the file's own session, then the sub-agents that share the file.
	Threads []*Thread `json:"threads"`
	// Reader is the state of the agent's reader.
	Reader   json.RawMessage     `json:"reader,omitempty"`
	Salvager transcript.Salvager `json:"salvager,omitzero"`
	// Named says that the session's id is settled. Until then it is the file's name.
	Named bool `json:"named,omitempty"`
	// Lines and Known count the lines with anything on them, and the records that the reader understood.
	Lines int64 `json:"lines"`
	Known int64 `json:"known"`
	// Clock is the time of the newest record that had one.
	Clock time.Time `json:"clock,omitzero"`
	// Touched is when the file last changed, while no record has a time.
	Touched time.Time `json:"touched,omitzero"`

	// CopiedFrom is set within the history of a repaired copy, and Replaces from that history's end on.
	CopiedFrom string   `json:"copied_from,omitempty"`
	Replaces   Replaces `json:"replaces,omitzero"`

	// Damage, Secrets and Size belong to the rules that look at lines, not events.
	Damage  damageMemory `json:"damage,omitzero"`
	Secrets secretMemory `json:"secrets,omitzero"`
	Size    sizeMemory   `json:"size,omitzero"`

	// Observe, if set, is shown each step after the session with that id has taken it in. It may keep the strings.
	Observe func(sessionID string, step *session.Step, change session.Change) `json:"-"`

	// Crowded sums the lines, since the state was loaded, at which a running call or sub-agent had to make room for another.
	Crowded int64 `json:"-"`

	// Busy has End keep the reader, for a transcript that is read every second. Decoding it is a fifth of such a read.
	Busy bool `json:"-"`

	format *transcript.Format
	reader transcript.Reader
	// emit is the method event, which would be allocated anew for each line.
	emit    func(transcript.Event)
	step    session.Step
	crowded bool
}

// Thread is one session, with what the rules remember about it.
type Thread struct {
	session.Summary
	Memory Memory `json:"memory,omitzero"`
}

// NewTranscript returns the state of a transcript that has not been read yet.
func NewTranscript(format *transcript.Format, path string, partial bool) *Transcript {
	id, parent := format.Identify(path)
	main := &Thread{}
	main.ID = transcript.SafeID(cmp.Or(id, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))))
	main.Parent, main.Partial = transcript.SafeID(parent), partial
	return &Transcript{Threads: []*Thread{main}, Named: id != ""}
}

// Begin makes the state ready for more lines of the file at path.
func (t *Transcript) Begin(format *transcript.Format, path string) error {
	if t.Busy && t.reader != nil {
		return nil
	}
	t.format, t.reader, t.emit = format, format.NewReader(path), t.event
	if len(t.Reader) == 0 {
		return nil
	}
	if err := json.Unmarshal(t.Reader, t.reader); err != nil {
		return fmt.Errorf("decode the state of the %s reader: %w", format.Agent, err)
	}
	return nil
}

// Line folds the next line.
func (t *Transcript) Line(env *fold.Env, line tail.Line) {
	records, damage := t.Salvager.Records(line)
	if len(records) == 0 && damage == transcript.Sound {
		return
	}
	if damage != transcript.Piece || t.Known == 0 {
		t.Lines++
	}
	t.step, t.crowded = session.Step{Env: env, Line: line}, false
	unread := t.Damage.End > 0 && line.Offset-t.Damage.End >= oversizedLine // the line before was too long to be read
	if unread || damage != transcript.Sound && damage != transcript.Joined {
		for _, thread := range t.Threads {
			thread.Doubt()
		}
		if reader, ok := t.reader.(interface{ Damaged() }); ok {
			reader.Damaged()
		}
	}
	t.enterCopy(line.Text, records)
	for _, record := range records {
		if t.reader.Read(record, t.emit) {
			t.Known++
		}
	}
	if t.crowded {
		t.Crowded += int64(len(line.Text))
	}
	copied := t.CopiedFrom != "" && len(records) > 0
	if copied {
		t.creditCopy()
	}
	t.Damage.watch(t, damage)
	t.Secrets.watch(t)
	t.Size.watch(t, records)
	if copied {
		t.leaveCopy(records[len(records)-1])
	}
}

// Flush makes the state ready to be saved or judged.
func (t *Transcript) Flush(*fold.Env) (err error) {
	for _, thread := range t.Threads {
		thread.Settle()
		thread.Memory.settle()
	}
	t.step, t.Secrets.authors = session.Step{}, lineAuthors{}
	t.Reader, err = json.Marshal(t.reader)
	return err
}

// End lets go of all that only further lines need, which thousands of transcripts must not each keep. Call it after Flush,
// and Begin before the next line.
func (t *Transcript) End() {
	if !t.Busy {
		t.reader, t.emit = nil, nil
	}
	t.Salvager.End()
}

// Main returns the file's own session.
func (t *Transcript) Main() *Thread { return t.Threads[0] }

// now returns the time of the current line, as well as it is known.
func (t *Transcript) now() time.Time { return cmp.Or(t.Clock, t.step.Env.Modified) }

// here returns the current line's place.
func (t *Transcript) here(text redact.Text) finding.Evidence {
	return t.step.Env.Evidence(t.step.Line, t.now(), text)
}

func (t *Transcript) event(event transcript.Event) {
	if !event.Time.IsZero() {
		t.Clock = event.Time
	}
	event.Time = t.now()
	event.Copied = event.Copied || t.CopiedFrom != ""
	if event.Info.ID != "" && event.Thread == "" && !t.Named {
		t.Main().ID, t.Named = transcript.SafeID(event.Info.ID), true
	}
	thread := t.thread(event.Thread)
	t.step.Event = event
	thread.Memory.Pace.attribute(&t.step.Event, thread)
	t.Secrets.authors.note(&event, thread.Parent != "")
	change := thread.Apply(&t.step)
	t.crowded = t.crowded || change.Crowded
	if change.Finished != nil {
		t.Secrets.authors.noteResult(change.Finished, event.Text)
	}
	m := &moment{Step: &t.step, Change: change, thread: thread, format: t.format, recorded: event.Origin}
	if t.CopiedFrom == "" {
		watch(m)
	}
	brokenChain(m)
	if t.Observe != nil {
		if event.Type == transcript.CallEnd {
			t.step.Text = strings.Clone(t.step.Text)
		}
		t.step.Tool.Arguments = strings.Clone(t.step.Tool.Arguments)
		t.Observe(thread.ID, &t.step, change)
	}
}

func (t *Transcript) thread(id string) *Thread {
	main := t.Main()
	if id == "" {
		return main
	}
	id = transcript.SafeID(id)
	if i := slices.IndexFunc(t.Threads, func(thread *Thread) bool { return thread.ID == id }); i >= 0 {
		return t.Threads[i]
	}
	if len(t.Threads) > maxThreads {
		oldest := 1 + max(slices.IndexFunc(t.Threads[1:], func(thread *Thread) bool { return !thread.Open }), 0)
		t.crowded = t.crowded || t.Threads[oldest].Open
		main.Absorb(&t.Threads[oldest].Summary)
		t.Threads = slices.Delete(t.Threads, oldest, oldest+1)
	}
	child := &Thread{}
	child.Identity = main.Identity
	child.ID, child.Parent, child.Author, child.Title = id, main.ID, "", redact.Text{}
	t.Threads = append(t.Threads, child)
	return child
}
