package render

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"iter"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// manySessions is the number above which encoding them at once would be the peak of a scan's memory.
const manySessions = 100

// streamJSON writes the same bytes as writeJSON would for the whole report, but holds one finding or session at a time.
func streamJSON(w io.Writer, rep *report.Report) error {
	frame := *rep
	frame.Findings, frame.Sessions = []report.Finding{}, rep.Sessions[:0]
	var around bytes.Buffer
	if err := writeJSON(&around, &frame); err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	rest, err := streamList(out, around.Bytes(), "findings", rep.Every())
	if err != nil {
		return err
	}
	rest, err = streamList(out, rest, "sessions", func(yield func(*finding.Session, error) bool) {
		for i := range rep.Sessions {
			if !yield(&rep.Sessions[i], nil) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	_, _ = out.Write(rest)
	return out.Flush()
}

// streamList writes frame up to the empty list under a key, fills that list, and returns the rest of the frame.
func streamList[T any](out *bufio.Writer, frame []byte, key string, entries iter.Seq2[T, error]) (rest []byte, err error) {
	_, rest, _ = bytes.Cut(frame, []byte("\n  \""+key+"\": ["))
	_, _ = out.Write(frame[:len(frame)-len(rest)]) // a bufio.Writer keeps its first error
	var one bytes.Buffer
	enc := json.NewEncoder(&one)
	enc.SetEscapeHTML(false)
	enc.SetIndent("    ", "  ")
	separator, closing := "\n    ", ""
	for entry, err := range entries {
		if err != nil {
			return nil, err
		}
		one.Reset()
		if err := enc.Encode(entry); err != nil {
			return nil, err
		}
		_, _ = out.WriteString(separator)
		if _, err := out.Write(bytes.TrimSuffix(one.Bytes(), []byte("\n"))); err != nil {
			return nil, err
		}
		separator, closing = ",\n    ", "\n  "
	}
	_, _ = out.WriteString(closing)
	return rest, nil
}
