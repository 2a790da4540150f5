package logs

import (
	"bytes"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// secrecy masks the secrets that only an earlier line gives away, before any rule sees the line. The rules redact the
// lines that they quote one at a time, which would miss those.
type secrecy struct {
	Lines redact.Lines `json:"lines,omitzero"`
	// End is where the last line ended, without its line break. A line that starts there is the rest of one that was
	// read before its writer had finished it.
	End int64 `json:"end,omitempty"`
}

// mask returns the line and its record as they are, or copies with the secrets masked.
func (s *secrecy) mask(line *tail.Line, rec *record.Record) (*tail.Line, *record.Record) {
	torn := line.Offset == s.End && s.End > 0 && !rec.Headed
	s.End = line.Offset + int64(len(line.Text))
	if form := rec.Form; form != nil && !torn && s.Lines.IsIdle() {
		if !form.Notes.Screened {
			form.Notes.Screened, form.Notes.Mute = true, redact.IsMute(rec.Text)
		}
		if form.Notes.Mute {
			return line, rec
		}
	}
	text := s.Lines.Mask(rec.Text, torn)
	if text == nil {
		return line, rec
	}
	maskedLine, masked := *line, *rec
	maskedLine.Text, masked.Text, masked.Message, masked.Form = text, text, text, nil
	if header, ok := bytes.CutSuffix(rec.Text, rec.Message); ok {
		masked.Message = bytes.TrimPrefix(text, header)
	}
	return &maskedLine, &masked
}
