package transcripts

import (
	"fmt"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// maxDocument bounds a transcript that is one JSON document, since it is held in memory. It is below the size of a
// batch, so a document is always committed at once.
const maxDocument = 30 << 20

// DocumentSink returns what gathers a transcript that its agent rewrites whole, and reads it afresh. Its faults have
// keys, so they count once however often it is read.
func DocumentSink(p *source.Pass, format *transcript.Format) source.Sink {
	return &documentSink{pass: p, format: format}
}

type documentSink struct {
	pass   *source.Pass
	format *transcript.Format
	text   strings.Builder
	path   string
	// size also counts what text has no room for.
	size int
}

func (d *documentSink) Line(_ *fold.Env, line *tail.Line) {
	if file := d.pass.File; d.size == 0 && file != nil && file.Size() <= maxDocument {
		d.text.Grow(int(file.Size()) + 1) // growing by steps would take thrice the memory
	}
	d.path = line.Path
	d.size += len(line.Text) + 1
	if d.size <= maxDocument {
		d.text.Write(line.Text)
		d.text.WriteByte('\n')
	}
}

func (d *documentSink) Flush(env *fold.Env) error {
	if d.size > maxDocument {
		return fmt.Errorf("a %s transcript that is one JSON document may have %d MiB at most: exclude the file", d.format.Agent, maxDocument>>20)
	}
	text := d.text.String()
	if !jsonview.Valid(text) {
		return fmt.Errorf("not a whole JSON document: %s may be rewriting it, and the next cycle tries again; if it stays so, it is damaged: restore or exclude the file", d.format.Agent)
	}
	t := detect.NewTranscript(d.format, d.pass.Key(), false)
	t.Observe = d.pass.Observe
	if err := t.Begin(d.format, d.pass.Key()); err != nil {
		return err
	}
	line, counted := int64(1), 0
	d.format.Document.Records(jsonview.Loose(text), func(record string, offset int) {
		if offset > counted && offset <= len(text) {
			line += int64(strings.Count(text[counted:offset], "\n"))
			counted = offset
		}
		t.Line(env, tail.Line{Text: []byte(record), Path: d.path, Offset: int64(offset), Number: line})
	})
	d.pass.Summary.Content = Content{t}
	return t.Flush(env)
}
