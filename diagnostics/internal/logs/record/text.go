package record

import (
	"bytes"
	"time"
)

// maxPadding is how many spaces may pad a level on the left. A line with more is indented.
const maxPadding = 2

// text reads a line that is neither a wrapper nor JSON. At is the time that it starts with, if any.
func (p *Parser) text(text []byte, at *stamp) bool {
	if isSpace(text[0]) {
		i := skipSpaces(text, 0)
		padded := i <= maxPadding && text[0] == ' ' && isUpper(peek(text, i+1))
		if dated := skipDigits(text, i) == i+4 && isDateSeparator(peek(text, i+4)); !padded && !dated {
			return true
		}
	}
	if p.klog(text) {
		return true
	}
	h := header{text: text, at: *at, timed: p.line.stamped}
	if at.size > 0 {
		h.passTime(at.size)
	}
	if p.embedded(&h) || p.dotnet(&h) {
		return true
	}
	p.walk(&h)
	if inner, ok := p.relayed(&h); ok {
		return p.inside(inner)
	}
	p.weigh(&h)
	if h.level != None || h.message > 0 {
		if p.setTime(&h.at); h.message > 0 && p.rec.Time.IsZero() {
			p.Undated++
		}
	}
	switch {
	case h.level != None:
		p.levelled(&h)
	case p.access(text):
	case h.message > 0:
		p.timed(&h)
	}
	return true
}

// isSentenceStart is a short cut for the commonest line of a syslog, which starts with two words and has no header.
func isSentenceStart(text []byte) bool {
	end := 1
	for end < len(text) && isLower(text[end]) {
		end++
	}
	if end == 1 || !isLetter(text[0]) || peek(text, end) != ' ' || !isLetter(peek(text, end+1)) {
		return false
	}
	level, _ := levelNamed(text[:end])
	return level == None
}

// relayed unwraps a syslog line whose time is in brackets, or stands after fields that a collector added.
func (p *Parser) relayed(h *header) (inner []byte, ok bool) {
	switch {
	case p.line.depth >= maxWrappers:
	case h.relayed > 0:
		return p.syslog(bytes.TrimPrefix(h.text[h.relayed:], []byte("]")), &h.at, h.text[0] != '[')
	case h.message > h.at.size && h.level == None:
		return p.syslog(bytes.TrimPrefix(h.text[h.message:], []byte("]")), &h.at, false)
	}
	return nil, false
}

// embedded reads a structured record that is the whole line, or follows its time.
func (p *Parser) embedded(h *header) bool {
	rest, kind := trimLeft(h.text[h.i:]), logfmtFormat
	if h.i > 0 && peek(rest, 0) == '{' {
		if kind = jsonFormat; !p.scanJSON(rest) || !p.fields.has(levelField) {
			return false
		}
	} else if !startsPair(rest) || !p.scanLogfmt(rest) {
		return false
	}
	p.setTime(&h.at)
	p.rec.Message = rest
	p.structured(kind)
	return true
}

// weigh drops a level that is more likely the first word of a sentence, going by the log's other lines.
func (p *Parser) weigh(h *header) {
	switch p.line.weighed = h.bare; {
	case !h.bare:
	case h.i == len(h.text):
		h.level = None
	case !h.timed && p.timeAfterLevel(h.text, skipSpaces(h.text, h.i)) > skipSpaces(h.text, h.i):
	case h.level < Error:
		p.Levels.Bare = p.Levels.Bare || !h.timed && h.level == Routine && isLower(h.text[0])
	case h.timed && p.Levels.cast(p.rec.Program, 0) < 0, !h.timed && !p.Levels.Bare:
		h.level = None
	}
}

// levelled makes the record of a line that names its level.
func (p *Parser) levelled(h *header) {
	text := h.text
	if !h.timed && (has(text, 0, "Error: ") || has(text, 0, "panic: ")) {
		p.rec.Level = h.level // The first line of a crash is the runtime's, and no header.
		return
	}
	i := skipPunctuation(text, h.i)
	if h.at.size == 0 {
		i = p.timeAfterLevel(text, i)
	}
	if h.level == Routine && !h.timed && p.access(text) {
		return
	}
	p.setLevel(h.level)
	if h.weak && h.level != Routine {
		if p.line.vote = weakVote; !h.timed {
			p.line.vote = 0
		}
	}
	p.rec.Message = withoutPosition(withoutConnection(text[i:]))
}

// timeAfterLevel reads the time in "ERROR 2026-12-20 09:00:00 text", and returns where the text starts.
func (p *Parser) timeAfterLevel(text []byte, i int) int {
	start := i
	if peek(text, i) == '[' {
		start++
	}
	var at stamp
	if p.Dates.scan(text[start:], 1, &at); at.size == 0 {
		return i
	}
	p.setTime(&at)
	return skipPunctuation(text, start+at.size)
}

// skipPunctuation passes what stands between a header and its message.
func skipPunctuation(b []byte, i int) int {
	for ; i < len(b); i++ {
		switch b[i] {
		case ' ', '\t', ':', ']', '|', ',', ';':
		case '*':
			if !isLetter(peek(b, i-1)) {
				return i
			}
		case '"':
			if !isQuotedField(b, i) {
				return i
			}
		case '-':
			if next := peek(b, i+1); next != ' ' && (next != '-' || isLetter(peek(b, i+2))) {
				return i
			}
		default:
			return i
		}
	}
	return i
}

// withoutConnection drops the process, connection and client that nginx and Apache put around a message.
func withoutConnection(message []byte) []byte {
	for has(message, 0, "[pid ") || has(message, 0, "[client ") || has(message, 0, "[remote ") {
		end := groupEnd(message, 0)
		if end < 0 {
			break
		}
		message = trimLeft(message[end+1:])
	}
	hash := skipDigits(message, 0)
	if hash == 0 || peek(message, hash) != '#' {
		return message
	}
	i := skipDigits(message, hash+1)
	if !has(message, i, ": ") {
		return message
	}
	if i += 2; peek(message, i) == '*' {
		i = skipSpaces(message, skipDigits(message, i+1))
	}
	message, _, _ = bytes.Cut(message[i:], []byte(", client: "))
	return message
}

// withoutPosition drops the place in the statement that PostgreSQL adds to an error if it knows one.
func withoutPosition(message []byte) []byte {
	const marker = " at character "
	end := len(message)
	for isDigit(peek(message, end-1)) {
		end--
	}
	if end < len(message) && has(message, end-len(marker), marker) {
		return message[:end-len(marker)]
	}
	return message
}

// timed makes the record of a line with a time and no level.
func (p *Parser) timed(h *header) {
	rest := h.text[h.message:]
	p.rec.Headed, p.rec.Message = true, rest[skipPunctuation(rest, 0):]
	switch {
	case isRedis(h.text, rest):
		p.setLevel(Routine)
		if p.rec.Message = rest[3:]; rest[1] == '#' { // Its worst level covers advice and failures alike.
			p.rec.Level, p.line.suspect = Warning, true
		}
	case h.at.twelveHour && isJavaSource(p.rec.Message):
		p.open(None)
	}
}

// isRedis recognises "pid:role TIME mark text".
func isRedis(text, rest []byte) bool {
	i := skipDigits(text, 0)
	return i > 0 && peek(text, i) == ':' && peek(text, i+2) == ' ' &&
		(has(rest, 0, " # ") || has(rest, 0, " * ") || has(rest, 0, " - ") || has(rest, 0, " . "))
}

// isJavaSource recognises the class and method that end the first line of a java.util.logging record.
func isJavaSource(b []byte) bool {
	class := skipToken(b, 0)
	return skipToken(b, skipSpaces(b, class)) == len(b) && (bytes.IndexByte(b[:class], '.') > 0 || class < len(b) && isUpper(b[0]) && !saysFailure(b))
}

// klog reads "E1220 09:00:00.000000 pid file.go:12] text", and glog's form with a year.
func (p *Parser) klog(text []byte) bool {
	end := skipDigits(text, 1)
	if end != 5 && end != 9 || peek(text, end+3) != ':' || levelLettered(text[0]) == None {
		return false
	}
	bracket := bytes.IndexByte(text, ']')
	if bracket < end {
		return false
	}
	written := text[1:bracket]
	if end == 5 {
		start := len(p.scratch)
		p.scratch = append(p.scratch, time.Month(max(1, min(12, int(text[1]-'0')*10+int(text[2]-'0')))).String()[:3]...)
		p.scratch = append(p.scratch, text[3:skipToken(text, end+1)]...)
		written = p.scratch[start:]
	}
	var at stamp
	if p.Dates.scan(written, 1, &at); at.size == 0 {
		return false
	}
	p.setKind(klogFormat)
	p.setTime(&at)
	p.setLevel(levelLettered(text[0]))
	p.rec.Message = trimLeft(text[bracket+1:])
	return true
}
