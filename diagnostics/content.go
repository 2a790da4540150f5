package diagnostics

// What tail needs to know about a file's content, and cannot tell without the readers.

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// The last record of a transcript is looked for in its last firstLook bytes, and then in ever more, up to lastLook.
const firstLook, lastLook = 8 << 10, 32 << 20

// whole reports whether a last line with no newline counts at once. A NUL ends only a transcript's: a log's writer may go
// on after one, and the second half of a secret could not be recognised.
func (p *pass) whole(last []byte) bool {
	mayBeTranscript := p.summary.Transcript != nil || agentAt(p.key()) != nil
	if p.summary.Document || transcript.Whole(last) && (mayBeTranscript || !slices.Contains(last, 0)) {
		return true
	}
	return p.settings.Gate && !mayBeTranscript && p.showsFault(last)
}

// showsFault reports whether a log's line, taken by itself, would raise a finding.
func (p *pass) showsFault(text []byte) bool {
	if bytes.ContainsAny(text, "\x00\n") {
		return false
	}
	env := fold.Env{Redactor: p.settings.Redactor, Now: p.env.Now, Modified: p.env.Modified}
	reader := new(logs.State).Reader(&env, p.logOptions(p.key()), text)
	reader.Line(&tail.Line{Text: text, Path: p.key()})
	reader.Flush()
	return env.Len() > 0
}

// dated reports whether any line of a sample carries a date.
func (p *pass) dated(sample []byte) bool {
	var parser record.Parser
	parser.Begin(p.logOptions(p.key()).Options, sample, p.env.Modified)
	for line := range bytes.Lines(sample) {
		rec, whole := parser.Parse(bytes.TrimRight(line, "\r\n"))
		if whole && !rec.Time.IsZero() {
			return true
		}
	}
	return false
}

// splittable reports whether a JSON file that starts so is a log's records, and no transcript or report.
func (p *pass) splittable(sample []byte) bool {
	return !p.summary.Document && p.summary.Transcript == nil && !ownReport.Match(sample) &&
		recogniseDocument(sample) == nil && recogniseAgent(p.key(), sample) == nil
}

// mayLookOld reports whether a file's modification time may be that of its first write. Codex keeps a transcript open,
// and Windows then need not update the time.
func mayLookOld(path string) bool {
	return matchesAny([]string{"rollout-*.jsonl"}, filepath.Base(path))
}

// onlyLooksOld reports whether a file that is too old for first sight ends in a recent record.
func (p *pass) onlyLooksOld() bool {
	info, now := p.file.Info, p.settings.Now
	if p.cursor.Seen || p.settings.All || info == nil || now.Sub(info.ModTime()) <= tail.FirstSightAge || !mayLookOld(p.key()) {
		return false
	}
	return now.Sub(lastRecordTime(p.key(), info.Size())) <= tail.FirstSightAge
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
