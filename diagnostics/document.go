package diagnostics

import (
	"bytes"
	"fmt"

	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// maxDocument bounds a transcript that is one JSON document, since it is held in memory. It is below batchBytes, so a
// document is always one batch.
const maxDocument = 30 << 20

// recogniseDocument returns the agent whose whole-document transcript starts with sample, or nil.
func recogniseDocument(sample []byte) *transcript.Format {
	if sample = bytes.TrimSpace(sample); !bytes.HasPrefix(sample, []byte("{")) {
		return nil
	}
	start := jsonview.Loose(string(sample))
	for _, format := range formats {
		if format.Document != nil && format.Document.Recognise(start) {
			return format
		}
	}
	return nil
}

// documentFolder gathers a transcript that its agent rewrites whole, and folds it afresh. Its faults have keys, so they
// count once however often it is read.
type documentFolder struct {
	pass   *pass
	format *transcript.Format
	text   []byte
	path   string
}

func (d *documentFolder) Line(_ *fold.Env, line tail.Line) {
	if d.path = line.Path; len(d.text) <= maxDocument {
		d.text = append(append(d.text, line.Text...), '\n')
	}
}

func (d *documentFolder) Flush(env *fold.Env) error {
	if len(d.text) > maxDocument {
		return fmt.Errorf("a %s transcript that is one JSON document may have %d MiB at most: exclude the file", d.format.Agent, maxDocument>>20)
	}
	if !jsonview.Valid(d.text) {
		return fmt.Errorf("not a whole JSON document: %s may be rewriting it, and the next cycle tries again; if it stays so, it is damaged: restore or exclude the file", d.format.Agent)
	}
	t := detect.NewTranscript(d.format, d.pass.key(), false)
	if err := d.pass.begin(t, d.format, d.pass.key()); err != nil {
		return err
	}
	line, counted := int64(1), 0
	d.format.Document.Records(jsonview.Loose(string(d.text)), func(record string, offset int) {
		if offset > counted && offset <= len(d.text) {
			line, counted = line+int64(bytes.Count(d.text[counted:offset], []byte("\n"))), offset
		}
		t.Line(env, tail.Line{Text: []byte(record), Path: d.path, Offset: int64(offset), Number: line})
	})
	d.pass.summary.Transcript = t
	return t.Flush(env)
}
