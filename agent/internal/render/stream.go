package render

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"

	"github.com/snagwatch/snagwatch/agent/report"
)

// streamJSON writes the same bytes as writeJSON would for the whole report, but holds one finding at a time.
func streamJSON(w io.Writer, rep *report.Report) error {
	frame := *rep
	frame.Findings = []report.Finding{}
	var around, one bytes.Buffer
	if err := writeJSON(&around, &frame); err != nil {
		return err
	}
	const opening = "\n  \"findings\": ["
	before, after, _ := bytes.Cut(around.Bytes(), []byte(opening))
	out, enc := bufio.NewWriterSize(w, 64<<10), json.NewEncoder(&one)
	enc.SetEscapeHTML(false)
	enc.SetIndent("    ", "  ")
	_, _ = out.Write(before) // a bufio.Writer keeps its first error
	_, _ = out.WriteString(opening)
	separator, closing := "\n    ", ""
	for f, err := range rep.Every() {
		if err != nil {
			return err
		}
		one.Reset()
		if err := enc.Encode(f); err != nil {
			return err
		}
		_, _ = out.WriteString(separator)
		if _, err := out.Write(bytes.TrimSuffix(one.Bytes(), []byte("\n"))); err != nil {
			return err
		}
		separator, closing = ",\n    ", "\n  "
	}
	_, _ = out.WriteString(closing)
	_, _ = out.Write(after)
	return out.Flush()
}
