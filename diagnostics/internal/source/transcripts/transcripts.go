// Package transcripts is the kind of source for an agent's transcript. It takes in a transcript's records, and judges
// the trees of sessions that related transcripts form. Package detect holds the rules.
package transcripts

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// A transcript of at least minLinesToDoubt lines, of which under one in knownShare is understood, is an error.
const (
	minLinesToDoubt = 5
	knownShare      = 10
)

// Content is what has been learned from a transcript.
type Content struct{ Transcript *detect.Transcript }

// Judge implements [source.Content]. It finds nothing, since a transcript is judged with its [Family].
func (Content) Judge(string, *source.Config, []fold.Span) []finding.Finding { return nil }

// Project implements [source.Content].
func (c Content) Project() redact.Text { return c.Transcript.Main().Folder }

// Of returns the state of a transcript, or nil for any other source and for one that is evicted.
func Of(src *source.Source) *detect.Transcript {
	c, _ := src.Summary.Content.(Content)
	return c.Transcript
}

// Start makes a source an agent's empty transcript. Name is its path, or its id in a database. Partial says that its
// first records will not be read.
func Start(src *source.Source, format *transcript.Format, name string, partial bool) {
	src.Summary.Format = format.Agent
	src.Summary.Content = Content{detect.NewTranscript(format, name, partial)}
}

// Sink returns what takes in the records of the pass's transcript.
func Sink(p *source.Pass, format *transcript.Format) (source.Sink, error) {
	t := Of(p.Source)
	t.Observe = p.Observe
	return recordSink{t}, t.Begin(format, p.Path())
}

type recordSink struct{ *detect.Transcript }

func (s recordSink) Line(env *fold.Env, line *tail.Line) { s.Transcript.Line(env, *line) }

// Finish frees what only reading a transcript needs, and brings the source's Names up to date.
func Finish(src *source.Source) {
	t := Of(src)
	if t == nil {
		if !src.Evicted {
			src.Names = ""
		}
		return
	}
	t.End()
	ids := make([]string, 0, 2)
	for _, thread := range t.Threads {
		ids = append(ids, thread.ID)
		if thread.Parent != "" {
			ids = append(ids, thread.Parent)
		}
	}
	if t.Replaces.ID != "" {
		ids = append(ids, t.Replaces.ID)
	}
	src.Names = source.PackNames(ids)
}

// Crowding counts the lines at which a transcript had more going on than is followed.
func Crowding(src *source.Source) []source.Skip {
	if t := Of(src); t != nil && t.Crowded > 0 {
		return []source.Skip{{Bytes: t.Crowded, Reason: source.Crowded}}
	}
	return nil
}

// Measure tells a transcript what only its file can show: its longest line, and when it changed.
func Measure(p *source.Pass, reader *tail.Reader) {
	t := Of(p.Source)
	if t == nil {
		return
	}
	t.Size.Skipped(p.Reading.Path, reader.LongestLine(), p.Env.Modified)
	if t.Clock.IsZero() { // no record can tell when the session was last active
		t.Touched = p.Env.Modified
	}
}

// CheckUnderstood fails for a transcript that says nothing about its session, because almost none of it was understood.
func CheckUnderstood(src *source.Source) error {
	t := Of(src)
	if t == nil || t.Lines < minLinesToDoubt || t.Known*knownShare >= t.Lines {
		return nil
	}
	return fmt.Errorf("only %d of its %d lines are %s records that snagwatch knows: "+
		"the format may have changed, so upgrade snagwatch or exclude the file", t.Known, t.Lines, src.Summary.Format)
}

// The last record of a transcript is looked for in its last firstLook bytes, and then in ever more, up to lastLook.
const firstLook, lastLook = 8 << 10, 32 << 20

// OnlyLooksOld reports whether a file that is too old for first sight ends in a recent record.
func OnlyLooksOld(p *source.Pass) bool {
	info, now := p.File.Info, p.Config.Now
	if p.Cursor.Seen || p.Config.All || info == nil || now.Sub(info.ModTime()) <= tail.FirstSightAge {
		return false
	}
	return agents.MayLookOld(p.Key()) && now.Sub(lastRecordTime(p.Key(), info.Size())) <= tail.FirstSightAge
}

// lastRecordTime returns the timestamp of a transcript's last record that has one, or the zero time.
func lastRecordTime(path string, size int64) time.Time {
	file, err := os.Open(path)
	if err != nil {
		return time.Time{}
	}
	defer file.Close()
	for look := int64(firstLook); look <= lastLook; look *= 8 {
		end := make([]byte, min(look, size))
		n, err := file.ReadAt(end, size-int64(len(end)))
		if err != nil && err != io.EOF {
			break
		}
		lines := bytes.Split(end[:n], []byte("\n"))
		if look < size {
			lines = lines[1:] // it starts in the middle of one
		}
		for _, line := range slices.Backward(lines) {
			if at := transcript.Time(jsonview.Loose(string(line)).Get("timestamp")); !at.IsZero() {
				return at
			}
		}
		if look >= size {
			break
		}
	}
	return time.Time{}
}
