package detect

// transcript.oversized: a file of 100 MB, or a line of 10 MB. It is critical near a size that the agent cannot load.
// Key: the root session.
//
// Look-alike: lines of a megabyte or two that hold screenshots. The largest ordinary line measured was 1.5 MB.

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	megabyte                     = 1_000_000
	oversizedFile, oversizedLine = 100 * megabyte, 10 * megabyte
	// Only lines of bulkyLine bytes are asked for their type, and maxBulkyTypes types are kept.
	bulkyLine, maxBulkyTypes = 32 << 10, 8
)

type sizeMemory struct {
	File    int64 `json:"file,omitempty"`
	Longest int64 `json:"longest,omitempty"`
	// Over is where a limit was first passed.
	Over *finding.Evidence `json:"over,omitempty"`
	// Bulk holds the bytes in long lines by record type.
	Bulk map[string]int64 `json:"bulk,omitempty"`
}

func (s *sizeMemory) watch(t *Transcript, records []jsonview.Value) {
	length := int64(len(t.step.Line.Text))
	s.File, s.Longest = max(s.File, t.step.Line.Offset+length), max(s.Longest, length)
	if length >= bulkyLine {
		if s.Bulk == nil {
			s.Bulk = map[string]int64{}
		}
		if len(records) == 0 {
			records = []jsonview.Value{jsonview.Loose(string(t.step.Line.Text))}
		}
		name := t.step.Env.Redactor.Text(records[0].Get("type").Str()).Clip(40).String()
		if name = transcript.SafeID(name); s.Bulk[name] > 0 || len(s.Bulk) < maxBulkyTypes {
			s.Bulk[name] += length
		}
	}
	if s.Over == nil && (s.File >= oversizedFile || length >= oversizedLine) {
		s.Over = new(t.here(redact.Sprintf("a line of %d bytes, %d MB into the file", length, t.step.Line.Offset/megabyte)))
	}
}

// Skipped notes the longest line that the file has shown, which may have been too long to be read.
func (s *sizeMemory) Skipped(path redact.Text, longest int64, at time.Time) {
	if s.Longest = max(s.Longest, longest); s.Over == nil && longest >= oversizedLine {
		s.Over = &finding.Evidence{Path: path, Time: at, Text: redact.Sprintf("a line of %d bytes, too long to be read", longest)}
	}
}

func oversized(c *Case) *finding.Finding {
	for member := range c.Root.All {
		size := c.Files[member.Summary].Size
		if size.Over == nil {
			continue
		}
		title := redact.Sprintf("A line of its transcript is %d MB", size.Longest/megabyte)
		if size.File >= oversizedFile {
			title = redact.Sprintf("Its transcript is %d MB", size.File/megabyte)
		}
		for name, bytes := range size.Bulk {
			if name != "" && 2*bytes > size.File {
				title = redact.Sprintf("%s, mostly `%s` records", title, c.Redactor.Text(name))
			}
		}
		f := c.condition(finding.TranscriptOversized, wording{
			title:   title,
			remedy:  redact.Const("The agent may hang or fail when it loads this. Start a new session from a checkpoint, and move the file out of the agent's folder."),
			command: c.checkpointCommand(),
		}, *size.Over)
		if fatal := c.Format.FatalSize; fatal > 0 && max(size.File, size.Longest) >= fatal {
			f.Severity = finding.Critical
		}
		return f
	}
	return nil
}
