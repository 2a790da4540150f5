package diagnostics

import (
	"bytes"
	"fmt"
	"strings"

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
	text   strings.Builder
	path   string
	// size also counts what text has no room for.
	size int
}

func (d *documentFolder) Line(_ *fold.Env, line tail.Line) {
	if file := d.pass.file; d.size == 0 && file != nil && size(file.Info) <= maxDocument {
		d.text.Grow(int(size(file.Info)) + 1) // growing by steps would take thrice the memory
	}
	if d.path, d.size = line.Path, d.size+len(line.Text)+1; d.size <= maxDocument {
		d.text.Write(line.Text)
		d.text.WriteByte('\n')
	}
}

func (d *documentFolder) Flush(env *fold.Env) error {
	if d.size > maxDocument {
		return fmt.Errorf("a %s transcript that is one JSON document may have %d MiB at most: exclude the file", d.format.Agent, maxDocument>>20)
	}
	text := d.text.String()
	if !jsonview.Valid(text) {
		return fmt.Errorf("not a whole JSON document: %s may be rewriting it, and the next cycle tries again; if it stays so, it is damaged: restore or exclude the file", d.format.Agent)
	}
	t := detect.NewTranscript(d.format, d.pass.key(), false)
	if err := d.pass.begin(t, d.format, d.pass.key()); err != nil {
		return err
	}
	line, counted := int64(1), 0
	d.format.Document.Records(jsonview.Loose(text), func(record string, offset int) {
		if offset > counted && offset <= len(text) {
			line, counted = line+int64(strings.Count(text[counted:offset], "\n")), offset
		}
		t.Line(env, tail.Line{Text: []byte(record), Path: d.path, Offset: int64(offset), Number: line})
	})
	d.pass.summary.Transcript = t
	return t.Flush(env)
}
