package transcript

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// Damage is what is wrong with a line.
type Damage uint8

// The sorts of damage.
const (
	Sound Damage = iota
	// NULs is a run of zero bytes.
	NULs
	// Joined is several whole records on one line.
	Joined
	// Torn is a part of a record, on one line with a whole one.
	Torn
	// Broken is a line with no whole record. It may turn out to be the first piece of a Split one.
	Broken
	// Piece is a further such line.
	Piece
	// Split is the last piece of a record that raw line breaks spread over several lines.
	Split
	// Separator is a raw U+2028 or U+2029, which leaves the JSON valid. [HasSeparator] finds it.
	Separator
)

// HasSeparator reports whether text holds a raw U+2028 or U+2029.
func HasSeparator(text []byte) bool {
	return bytes.Contains(text, []byte("\u2028")) || bytes.Contains(text, []byte("\u2029"))
}

const (
	// maxPieces and maxSplitBytes bound the attempt to rejoin a split record.
	maxPieces     = 2000
	maxSplitBytes = 4 << 20
	// maxJoined bounds the records taken from one line.
	maxJoined = 10_000
)

// Salvager gets the whole records out of a file's lines, damaged or not.
type Salvager struct {
	// Start is the offset of the first of the Pieces lines that have not made a record yet. Their text is never stored:
	// a later cycle reads it from the file again.
	Start  int64 `json:"start,omitempty"`
	Pieces int   `json:"pieces,omitempty"`

	joined []byte
	braces braces
	parser *jsonview.Parser
	one    [1]jsonview.Value
}

// parsers spares each of thousands of transcripts from growing an index of its own.
var parsers = sync.Pool{New: func() any { return new(jsonview.Parser) }}

// Whole reports whether a last line with no newline is finished: it is a whole record, or it holds a zero byte, which
// no writer is in the middle of writing.
func Whole(last []byte) bool {
	return bytes.IndexByte(last, 0) >= 0 || bytes.HasSuffix(bytes.TrimSpace(last), []byte("}")) && jsonview.Valid(last)
}

// Records returns the whole records that a line holds or completes. They last as long as the line's text, and until the
// next call.
func (s *Salvager) Records(line tail.Line) ([]jsonview.Value, Damage) {
	if s.parser == nil {
		s.parser = parsers.Get().(*jsonview.Parser)
	}
	if record, ok := s.parser.Parse(bytes.TrimSpace(line.Text)); ok && record.IsObject() {
		s.Pieces, s.joined, s.one[0] = 0, nil, record
		return s.one[:], Sound
	}
	texts, damage := s.salvage(line)
	records := make([]jsonview.Value, len(texts))
	for i, text := range texts {
		records[i] = jsonview.Loose(text)
	}
	return records, damage
}

// End lets go of the last line, its index, and the pieces, which are read again if more of them come.
func (s *Salvager) End() {
	if s.parser != nil {
		s.parser.Release()
		parsers.Put(s.parser)
	}
	*s = Salvager{Start: s.Start, Pieces: s.Pieces}
}

// salvage reads a line that is not one whole record.
func (s *Salvager) salvage(line tail.Line) ([]string, Damage) {
	text := strings.TrimSpace(string(line.Text))
	if text == "" && s.Pieces == 0 {
		return nil, Sound
	}
	if strings.IndexByte(text, 0) >= 0 {
		s.Pieces, s.joined = 0, nil
		records, _ := wholeRecords(strings.ReplaceAll(text, "\x00", ""))
		return records, NULs
	}
	if s.Pieces > 0 {
		if record, ok := s.rejoin(line); ok {
			return []string{record}, Split
		}
	}
	if records, torn := wholeRecords(text); len(records) > 0 {
		s.Pieces, s.joined = 0, nil
		if torn {
			return records, Torn
		}
		return records, Joined
	}
	if s.Pieces > 0 && !opensRecord(line.Text) {
		return nil, Piece
	}
	s.Start, s.Pieces, s.joined = line.Offset, 1, slices.Clone(line.Text[:min(len(line.Text), maxSplitBytes)])
	s.braces = braces{}
	return nil, Broken
}

// rejoin adds a piece, and returns the record if that completes it.
func (s *Salvager) rejoin(line tail.Line) (string, bool) {
	s.Pieces++
	if s.Pieces > maxPieces || line.Offset+int64(len(line.Text))-s.Start > maxSplitBytes {
		s.joined = nil
		return "", false
	}
	if s.joined == nil {
		s.joined, s.braces = reread(line.Path, s.Start, line.Offset), braces{}
	}
	s.joined = append(append(s.joined, `\n`...), line.Text...)
	if !closeAtEnd(&s.braces, s.joined) {
		return "", false
	}
	record := strings.ReplaceAll(string(s.joined), "\t", `\t`)
	if !isRecord(record) {
		return "", false
	}
	s.Pieces, s.joined = 0, nil
	return record, true
}

// braces follows a growing text to the end of its first object, so that the text is checked once and not for each piece.
type braces struct {
	at, depth      int
	quoted, closed bool
}

func closeAtEnd[T string | []byte](b *braces, text T) bool {
	for ; b.at < len(text) && !b.closed; b.at++ {
		switch c := text[b.at]; {
		case c == '\\':
			b.at++
		case c == '"':
			b.quoted = !b.quoted
		case b.quoted:
		case c == '{':
			b.depth++
		case c == '}':
			b.depth--
			b.closed = b.depth == 0
		}
	}
	return b.closed && b.at == len(text)
}

// reread returns the pieces that an earlier cycle saw. If it cannot, the record simply stays broken.
func reread(path string, from, to int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return []byte{}
	}
	defer file.Close()
	text := make([]byte, max(to-from, 0))
	n, _ := file.ReadAt(text, from)
	text = bytes.TrimSuffix(bytes.ReplaceAll(text[:n], []byte("\r\n"), []byte("\n")), []byte("\n"))
	return bytes.ReplaceAll(text, []byte("\n"), []byte(`\n`))
}

func isRecord(text string) bool { return strings.HasPrefix(text, "{") && jsonview.Valid(text) }

// opensRecord reports whether a line starts as a record does. A further piece of a string cannot, since its quotes are
// escaped.
func opensRecord(line []byte) bool {
	key, found := bytes.CutPrefix(line, []byte(`{"`))
	return found && len(key) > 0 && (isWordByte(key[0]) || key[0] == '$')
}

// wholeRecords takes whole records off both ends of text. Torn says that something is left between them.
func wholeRecords(text string) (records []string, torn bool) {
	records, text = fromStart(text)
	last, rest := fromEnd(text)
	if rest != "" && len(last) > 0 && !standsAlone(rest, last[0]) {
		last = last[1:]
	}
	return append(records, last...), rest != ""
}

// standsAlone reports whether an object that follows a torn record is a record too, and not a value inside that one.
func standsAlone(torn, object string) bool {
	return strings.Contains(object, `"timestamp"`) || !strings.ContainsAny(torn[len(torn)-1:], ":,[") && strings.Contains(object, `":`)
}

// fromStart takes whole records off the start of text, and returns them with what is left after them.
func fromStart(text string) (records []string, rest string) {
	for len(records) < maxJoined {
		text = strings.TrimSpace(text)
		if !strings.HasPrefix(text, `{"`) {
			break
		}
		record := text[:objectEnd(text)]
		if !isRecord(record) {
			break
		}
		records, text = append(records, record), text[len(record):]
	}
	return records, text
}

// objectEnd returns where the object that starts text ends, or the text's length.
func objectEnd(text string) int {
	var b braces
	closeAtEnd(&b, text)
	return min(b.at, len(text))
}

// fromEnd takes whole records off the end of text, and returns them in order with what is left before them.
func fromEnd(text string) (records []string, rest string) {
	for len(records) < maxJoined {
		text = strings.TrimSpace(text)
		start := openingBrace(text)
		if start < 0 || !isRecord(text[start:]) {
			break
		}
		records, text = append(records, text[start:]), text[:start]
	}
	slices.Reverse(records)
	return records, text
}

// openingBrace returns where the object that ends text begins, or -1.
func openingBrace(text string) int {
	if !strings.HasSuffix(text, "}") {
		return -1
	}
	depth, quoted := 0, false
	for i := len(text) - 1; i >= 0; i-- {
		switch c := text[i]; {
		case c == '"':
			if backslashes := i - len(strings.TrimRight(text[:i], `\`)); backslashes%2 == 0 {
				quoted = !quoted
			}
		case quoted:
		case c == '}':
			depth++
		case c == '{':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}
