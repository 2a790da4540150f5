package crash

import (
	"bytes"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxRowBytes is how much of a line a machine reads. It is far more than is ever shown, so that the redactor sees
	// the whole of a secret.
	maxRowBytes = 8 << 10
	// nameBytes bounds a stored type, function, file or message.
	nameBytes = 240
)

// input is one line of text: a record's own, or one of those in its stack or message.
type input struct {
	env   *fold.Env
	line  *Line
	cache *cache
	// lead is the error record that stands just before the line, or nil.
	lead   *lead
	text   []byte
	headed bool
	inner  bool
	// pins are the digits of text on whose values a move has depended, and are noted only while it is learned. Singular
	// says that it has depended on more than its situation holds, so that it cannot be remembered.
	pins               memo.Pins
	learning, singular bool
}

// row is a line as a machine sees it, after any header.
type row struct {
	in *input
	// text has no white space at either end, and indent is the width of what stood before it.
	text   string
	indent int
	// own says that nothing marks the line as another writer's: it has no header, or that of the trace's first line.
	own bool
	// kernel says that the kernel wrote it.
	kernel bool
}

func (in *input) row(text []byte, own bool) row {
	rest := bytes.TrimLeft(text, " \t")
	space := text[:len(text)-len(rest)]
	return row{
		in: in, own: own, kernel: string(in.line.Program) == "kernel",
		text:   string(bytes.TrimSpace(rest[:min(len(rest), maxRowBytes)])),
		indent: len(space) + 7*bytes.Count(space, []byte("\t")),
	}
}

// searched returns the part of the line in which a crash's first words are looked for.
func (in *input) searched() []byte { return trimEnd(in.text[:min(len(in.text), maxRowBytes)]) }

func isBlank(text []byte) bool {
	return len(text) == 0 || text[len(text)-1]-'!' > '~'-'!' && len(bytes.TrimSpace(text)) == 0
}

// trimEnd is called for every line, and bytes.TrimRight would build its set of characters each time.
func trimEnd(text []byte) []byte {
	for n := len(text); n > 0 && (text[n-1] == ' ' || text[n-1] == '\t' || text[n-1] == '\r'); n-- {
		text = text[:n-1]
	}
	return text
}

// offer reports whether t's machine takes the line: behind the trace's margin, as it is, or behind its own header.
func (in *input) offer(t *trace) bool {
	if pad := t.Margin - len(in.text); t.Gap == 0 && (pad == 0 || pad == 1) { // It may be a blank line behind the margin.
		if marginShape(append(slices.Clip(in.text), " "[:pad]...)) == t.MarginShape {
			return true
		}
	}
	if t.Margin > 0 && t.Margin < len(in.text) && marginShape(in.text[:t.Margin]) == t.MarginShape {
		r := in.row(in.text[t.Margin:], true)
		return r.text == "" && t.Gap == 0 || r.text != "" && advance(t, r)
	}
	if advance(t, in.row(in.text, !in.headed)) {
		return true
	}
	if !in.headed || t.Margin == 0 {
		return false
	}
	message := in.line.Message
	if _, rest, tagged := bytes.Cut(message, []byte("] ")); tagged && message[0] == '[' { // "[stderr] "
		message = rest
	}
	r := in.row(message, false)
	return r.text != "" && advance(t, r)
}

// marginShape hashes a header so that only its digits may differ.
func marginShape(header []byte) uint32 {
	hash := fnv.New32a()
	_, _ = hash.Write(bytes.Map(func(c rune) rune {
		if '0' <= c && c <= '9' {
			return '0'
		}
		return c
	}, header))
	return hash.Sum32()
}

// logged reports whether a logger wrote the line or the record before it, so that the program is likely to have gone on.
func (r row) logged() bool {
	return r.in.lead != nil || r.in.line.Headed && r.in.line.Level != record.None
}

func (r row) is(pattern *lazy.Regexp) bool { return r.match(pattern) != nil }

func (r row) starts(prefixes ...string) bool { return hasPrefix(r.text, prefixes...) }

// name redacts a part of the line that names code.
func (r row) name(part string) redact.Text { return r.code(part, nameBytes) }

// code is name with a limit of its own.
func (r row) code(part string, limit int) redact.Text {
	r.in.pinWords(part)
	return r.head(part, limit)
}

// isZero reports whether a number in the line is 0.
func (r row) isZero(digits string) bool {
	if len(digits) == 1 {
		r.in.pinWords(digits)
	}
	return digits == "0"
}

// message redacts a part of the line that may hold values. What stands before it can mark it as a secret, and then
// the whole line stands in for it.
func (r row) message(part string) redact.Text {
	if part == "" {
		return redact.Text{}
	}
	line, alone := r.head(r.text, 4*nameBytes), r.head(part, nameBytes)
	if strings.Contains(line.String(), strings.TrimSuffix(alone.String(), "…")) {
		return alone
	}
	return line.Clip(nameBytes)
}

func hasPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func contains(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

// number returns 0 for a group that is empty or out of range.
func number(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func baseName(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }
