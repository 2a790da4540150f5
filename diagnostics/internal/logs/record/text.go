package record

import "bytes"

// maxPadding is how many spaces may pad a level on the left. A line with more is indented.
const maxPadding = 2

// text reads a line that is neither a wrapper nor JSON.
func (p *Parser) text(h *header) bool {
	text := h.text
	if isSpace(text[0]) {
		i := h.body
		padded := i <= maxPadding && text[0] == ' ' && isUpper(peek(text, i+1))
		if dated := skipDigits(text, i) == i+4 && isDateSeparator(peek(text, i+4)); !padded && !dated {
			return true
		}
	}
	if h.at.size > 0 {
		h.passTime(h.at.size)
	}
	if p.byLayout(h) {
		return true
	}
	p.walk(h)
	if inner, ok := p.relayed(h); ok {
		return p.inside(inner)
	}
	p.weigh(h)
	if h.level != None || h.message > 0 {
		p.setTime(&h.at)
	}
	switch {
	case h.level != None:
		p.levelled(h)
	case p.byAccessLog(h), p.prefixedJSON(h):
	case h.message > 0:
		p.timed(h)
	}
	if h.message > 0 && p.rec.Time.IsZero() {
		p.line.undated = true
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

// weigh drops a level that is more likely the first word of a sentence, going by the log's other lines.
func (p *Parser) weigh(h *header) {
	p.line.literal = p.line.literal || h.bare
	switch {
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
	if h.level >= Error && !h.timed && isPassingTest(text) {
		return
	}
	p.setLevel(h.level)
	if h.level == Routine && !h.timed && p.commonLog(h) {
		p.setKind(accessFormat)
		return
	}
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

// withoutConnection drops the process, connection and client that nginx, Apache and HAProxy put around a message.
func withoutConnection(message []byte) []byte {
	for has(message, 0, "[pid ") || has(message, 0, "[client ") || has(message, 0, "[remote ") {
		end := groupEnd(message, 0)
		if end < 0 {
			break
		}
		message = trimLeft(message[end+1:])
	}
	if pid := skipDigits(message, 1); pid > 1 && message[0] == '(' && has(message, pid, ") : ") {
		return message[pid+len(") : "):]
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
			p.rec.Level, p.line.suspect = Warning, !has(rest, 3, "WARNING")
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
