package logs

// Some loggers write an error's level on one line and its reason on the next.

import (
	"bytes"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/crash"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/template"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// lack is what an error line leaves to the lines after it.
type lack uint8

const (
	lacksNothing lack = iota
	// lacksDetail takes an indented line for its reason, and lacksReason, which ends in a colon, any line with no header.
	lacksDetail
	lacksReason
	// lacksMessage has no word of its own, and takes the next line's.
	lacksMessage
)

func lackOf(line *crash.Line, t *template.Template) lack {
	switch {
	case !line.Headed:
		return lacksNothing
	case t.Wordless():
		return lacksMessage
	case bytes.HasSuffix(bytes.TrimRight(line.Message, " "), []byte(":")):
		return lacksReason
	}
	return lacksDetail
}

// complete offers a line to the last error line of its stream, which is held at this index. It reports whether the line
// is a part of that error, and whether the error still waits for its message.
func (r *Reader) complete(at int, line *crash.Line) (taken, waits bool) {
	if r.Held[at].Lacks == lacksNothing {
		return false, false
	}
	held, text := r.Held[at], line.Record.Text
	lacks := held.Lacks
	held.Lacks = lacksNothing
	switch {
	case line.Headed:
		if lacks == lacksMessage && held.Title.IsZero() && line.Level >= record.Error && line.At.Sub(held.At) < time.Second {
			r.unhold(at) // It only spaced the records of one error.
		}
		return false, false
	case lacks == lacksMessage && len(withoutTags(text)) == 0:
		held.Lacks = lacks
		return true, true
	case lacks == lacksMessage:
		r.takeBack(held)
		held.evidence(r.env).Text = redact.Join([]redact.Text{held.evidence(r.env).Text, r.env.Redactor.Head(text, fold.EvidenceBytes)}, "\n")
		message := withoutTags(text)
		r.classify(held, message, memo.Form(message), line)
		return true, false
	case len(bytes.TrimSpace(text)) > 0 && (lacks == lacksReason || !isGraphic(text[0])):
		r.takeBack(held)
		held.Words = append(held.Words, template.Describe(r.env.Redactor, reasonSlot, r.env.Redactor.Head(text, fold.EvidenceBytes))...)
	}
	return false, false
}

// withoutTags returns a text after the bracketed tags that Rails puts before each line.
func withoutTags(text []byte) []byte {
	text = bytes.TrimSpace(text)
	for len(text) > 0 && text[0] == '[' {
		_, rest, closed := bytes.Cut(text, []byte("]"))
		if !closed {
			break
		}
		text = bytes.TrimSpace(rest)
	}
	return text
}
