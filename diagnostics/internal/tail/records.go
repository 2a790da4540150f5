package tail

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
)

// A file of JSON records that are not one to a line is split into records in place of lines. It may be a list, a list
// in an envelope such as {"events": [...]}, or indented objects one after another. Offsets stay those of the file, and a
// mark stands right after a record, so a list that is written again with more records is read on from there.

// recordKeys tell a log's record from other JSON.
var recordKeys = []string{"level", "levelname", "severity", "msg", "message", "log", "textpayload", "@l", "@m", "@mt"}

const jsonSpace = " \t\r\n"

// withRecords returns the layout for a file that starts with raw. Split, which may be nil, is Options.Split.
func (l layout) withRecords(raw []byte, split func(sample []byte) bool) layout {
	if split == nil || !l.mayHoldRecords(raw) {
		return l
	}
	sample := raw
	if l.Encoding != utf8Text {
		sample = l.appendUTF8(nil, raw)
	}
	text := string(sample)
	preamble := len(sample) - len(afterComments(sample))
	start, found := recordsStart(text[preamble:])
	start += preamble
	if !found || !split(sample) {
		return l
	}
	if l.Encoding != utf8Text {
		start = 2 * len(utf16.Encode([]rune(text[:start])))
	}
	l.Records, l.LoneCR = true, false
	l.Start += int64(start)
	return l
}

// mayHoldRecords rules out most logs by their first line.
func (l layout) mayHoldRecords(raw []byte) bool {
	if l.Encoding != utf8Text {
		raw = l.appendUTF8(nil, raw[:min(len(raw), window)])
	}
	raw = bytes.TrimLeft(afterComments(raw), jsonSpace)
	if list, isList := bytes.CutPrefix(raw, []byte("[")); isList {
		return bytes.HasPrefix(bytes.TrimLeft(list, jsonSpace), []byte("{"))
	}
	first, rest, _ := bytes.Cut(raw, []byte("\n"))
	oneToALine := bytes.HasSuffix(bytes.TrimSpace(first), []byte("}")) && bytes.HasPrefix(rest, []byte("{"))
	return bytes.HasPrefix(raw, []byte("{")) && !oneToALine
}

// afterComments drops leading lines that are comments, or open a Markdown fence, as in JSON that was pasted.
func afterComments(text []byte) []byte {
	for bytes.HasPrefix(text, []byte("//")) || bytes.HasPrefix(text, []byte("# ")) || bytes.HasPrefix(text, []byte("```")) {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return text
}

// recordsStart returns where the records begin in the start of a file, which may be cut anywhere.
func recordsStart(text string) (start int, found bool) {
	top := jsonview.Loose(text)
	if top.IsArray() {
		first := strings.TrimLeft(strings.TrimLeft(top.Raw()[1:], jsonSpace), "{")
		return 0, strings.HasPrefix(strings.TrimLeft(first, jsonSpace), `"`)
	}
	if isRecord(top) {
		firstLine, _, _ := strings.Cut(top.Raw(), "\n")
		return 0, strings.TrimSpace(firstLine) == "{"
	}
	for _, value := range top.ForEach {
		if value.IsArray() && isRecord(value.Query("0")) {
			return value.Offset(), true
		}
	}
	return 0, false
}

func isRecord(object jsonview.Value) bool {
	if !object.IsObject() {
		return false
	}
	for key := range object.ForEach {
		if slices.Contains(recordKeys, strings.ToLower(key)) {
			return true
		}
	}
	return false
}

// countLines returns the number of line ends between two offsets that are near the start of a file.
func (l layout) countLines(f *file, from, to int64) int64 {
	defer f.rest()
	raw := make([]byte, to-from)
	n, _ := f.ReadAt(raw, from) // an error is met again when the file is read
	return l.lineEnds(raw[:n])
}

func (l layout) lineEnds(b []byte) (count int64) {
	for i := l.lineEnd(b); i >= 0; i = l.lineEnd(b) {
		count++
		b = b[i+l.unit():]
	}
	return count
}

// sampleRecords returns the records in b, one on each line.
func (l layout) sampleRecords(b []byte) (sample []byte) {
	s := &scanner{in: bytes.NewReader(b), layout: l, tally: &tally{}, last: func([]byte) int { return 0 }}
	s.begin(0, nil)
	defer s.release()
	for line := (Line{}); s.next(&line); {
		sample = append(append(sample, line.Text...), '\n')
	}
	return sample
}

// nextRecord is next for a file of records. Each is given as one compact line. What is no valid record is given line by
// line, so nothing is left out.
func (s *scanner) nextRecord(line *Line) bool {
	for !s.skipping {
		rest := s.buf[s.pos:]
		start := s.punctuation(rest)
		ended := s.err != nil || len(rest) > maxLine
		if start < s.whole(len(rest)) && s.at(rest, start) != '{' {
			s.takeSpan(s.lastLineStart(rest[:start]))
			break
		}
		length := s.objectLength(rest[start:])
		if length > 0 && s.emitRecord(line, start, length) {
			return true
		}
		if length < 0 && !ended {
			s.fillRecord()
			continue
		}
		if start == s.whole(len(rest)) && s.err != nil {
			s.trailing = int64(len(rest))
			return false
		}
		if length < 0 && s.err != nil && (!errors.Is(s.err, io.EOF) || s.last(rest[:s.whole(len(rest))]) == 0) {
			return false // its writer may not have finished
		}
		return s.nextInvalid(line, start, length)
	}
	return s.nextLine(line)
}

// punctuation returns the length of what may stand between records at the start of b.
func (l layout) punctuation(b []byte) (n int) {
	for unit := l.unit(); n+unit <= len(b); n += unit {
		switch l.at(b, n) {
		case ' ', '\t', '\r', '\n', ',', '[', ']', '}':
		default:
			return n
		}
	}
	return n
}

// closesEnvelope reports whether the end of a file is what follows the list in an envelope, up to its last brace.
func (l layout) closesEnvelope(end []byte) bool {
	start := l.punctuation(end)
	return l.Records && start < len(end) && l.at(end, start) != '{' && l.at(end, len(end)-l.unit()) == '}'
}

// lastLineStart returns the index after the last line end in b, or 0.
func (l layout) lastLineStart(b []byte) (start int) {
	for i := l.lineEnd(b); i >= 0; i = l.lineEnd(b[start:]) {
		start += i + l.unit()
	}
	return start
}

// objectLength returns the length of the object that b starts with: -1 if b ends first, and 0 if a string in it runs
// over a line end.
func (l layout) objectLength(b []byte) int {
	depth, quoted := 0, false
	for i, unit := 0, l.unit(); i+unit <= len(b); i += unit {
		switch c := l.at(b, i); {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i += unit
		case quoted && c == '\n':
			return 0
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
			if depth == 0 {
				return i + unit
			}
		}
	}
	return -1
}

// fillRecord reads more. It hides the file from makeRoom, which would take a list on one line for an over-long line.
func (s *scanner) fillRecord() {
	if len(s.buf) == cap(s.buf) {
		plain := s.plain
		s.plain = nil
		s.makeRoom()
		s.plain = plain
	}
	s.fill()
}

// emitRecord takes in the object of this length at start, unless it is not valid.
func (s *scanner) emitRecord(line *Line, start, length int) bool {
	s.compact = append(s.compact[:0], s.text(s.buf[s.pos+start:s.pos+start+length])...)
	if s.compact.Compact() != nil {
		return false
	}
	s.emitSpan(line, start, length)
	line.Text = s.compact
	return true
}

// nextInvalid gives the first line of an object that is not valid, or all of it if it ends on that line.
func (s *scanner) nextInvalid(line *Line, start, length int) bool {
	object := s.buf[s.pos+start:]
	s.tally.invalid += int64(max(length, s.lineEnd(object), 1))
	if length <= 0 || s.lineEnd(object[:length]) >= 0 {
		s.takeSpan(start)
		return s.nextLine(line)
	}
	s.emitSpan(line, start, length)
	line.Text = s.text(object[:length])
	return true
}

// emitSpan takes in length bytes at start, and gives line their place.
func (s *scanner) emitSpan(line *Line, start, length int) {
	s.takeSpan(start)
	line.Offset, line.Number = s.offset(), s.lines+1
	s.takeSpan(length)
	s.tally.longest = max(s.tally.longest, int64(length))
}

// takeSpan takes in n bytes that may hold line ends.
func (s *scanner) takeSpan(n int) {
	s.lines += s.lineEnds(s.buf[s.pos : s.pos+n])
	s.take(n)
}
