package record

import "bytes"

const (
	// maxHeaderFields and maxHeaderSize bound the search for a line's time and level.
	maxHeaderFields = 12
	maxHeaderSize   = 240
)

// header is a walk over the fields that open a line of text: times, numbers, names, and groups in brackets. It ends at
// the level, or where prose starts.
type header struct {
	text []byte
	// body is where the text starts after any leading time and spaces.
	body int
	// i is where the next field starts, and message where the message does if no level is found.
	i, message int
	// relayed is the end of a time in syslog's style that other fields stand before.
	relayed int
	at      stamp
	// timed says that a time has been passed.
	timed bool
	// fields counts the fields since the time or the start, words the plain words among them, and names the others
	// that start with a letter. Numbers counts the numbers just passed.
	fields, words, names, numbers int
	// separated says that a dash or a bar stands before the next field.
	separated bool
	level     Level
	// bare is a level with nothing to set it apart from prose, and weak one in lower case that may be a sentence's.
	bare, weak bool
}

// walk looks for the time and the level.
func (p *Parser) walk(h *header) {
	for range maxHeaderFields {
		h.skipSeparators()
		if h.i >= min(len(h.text), maxHeaderSize) {
			return
		}
		c := h.text[h.i]
		if c == '[' || c == '(' || c == '<' {
			if !p.group(h) {
				return
			}
		} else if !p.timeAt(h, h.i) && (h.levelAt(h.i) || !h.token()) {
			return
		}
	}
}

func (h *header) skipSeparators() {
	for h.separated = false; h.i < len(h.text); h.i++ {
		switch h.text[h.i] {
		case ' ', '\t', ']', ')', ':', '*':
		case '|', ',', ';':
			h.separated = true
		case '-':
			if next := peek(h.text, h.i+1); next != ' ' && next != '-' {
				return
			}
			h.separated = true
		case '"':
			if !isQuotedField(h.text, h.i) {
				return
			}
		default:
			return
		}
	}
}

// isQuotedField reports whether the quote at b[i] is one of a CSV cell's.
func isQuotedField(b []byte, i int) bool {
	return i == 0 || b[i-1] == ',' || b[i-1] == ';' || peek(b, i+1) == ',' || peek(b, i+1) == ';'
}

// timeAt passes a time at text[i]. The first one with a date is the line's.
func (p *Parser) timeAt(h *header, i int) bool {
	if i == 0 || !mayStartTime(h.text[i:]) {
		return false // The caller of walk has looked at the start.
	}
	var at stamp
	if p.Dates.scan(h.text[i:], 1, &at); at.size == 0 {
		return false
	}
	if h.isValue(i, &at, len(p.rec.Program) > 0) {
		return false
	}
	if h.at.unix == 0 {
		h.at = at
	}
	if h.passTime(i + at.size); at.yearless && isLetter(h.text[i]) {
		h.relayed = h.i
	}
	return true
}

// isValue reports whether the time at text[i] is part of the message, as in "TIME|Meter|7|lastSync = 1797933600000".
// Tagged says that a wrapper has named the program already.
func (h *header) isValue(i int, at *stamp, tagged bool) bool {
	leading, epoch := h.timed && h.message <= h.at.size+1, skipDigits(h.text, i) == i+at.size
	switch {
	case h.words > 0 && (isLower(h.text[0]) || leading):
		return true // Plain words stand before a time only in a row of columns, which starts with neither.
	case h.names+h.words == 0:
		return false
	case i+at.size == len(h.text):
		return true
	}
	return leading && !at.yearless || epoch && (h.timed || tagged)
}

func (h *header) passTime(end int) {
	h.i, h.message, h.timed = end, end, true
	h.fields, h.words, h.names, h.numbers = 0, 0, 0, 0
}

// group passes a field in brackets, and reports whether the walk goes on.
func (p *Parser) group(h *header) bool {
	b, open := h.text, h.i
	start := skipSpaces(b, open+1)
	if p.timeAt(h, start) {
		return true
	}
	end := groupEnd(b, open)
	if end < 0 {
		return false
	}
	inner := bytes.TrimRight(b[min(start, end):end], " ")
	if h.words <= 1 || h.timed {
		if h.level = levelInBrackets(inner, b[open]); h.level != None {
			h.i = end + 1
			return false
		}
	}
	if word := skipLetters(b, start); peek(b, word) == ' ' && !h.timed { // [ERROR 2026-12-20 09:00:00 name]
		if level := levelOfValue(b[start:word]); level != None && p.timeAt(h, skipSpaces(b, word)) {
			h.level, h.i = level, max(h.i, end+1)
			return false
		}
	}
	if dot := skipDigits(inner, 0); open == 0 && dot > 0 && peek(inner, dot) == '.' && skipDigits(inner, dot+1) == dot+7 {
		h.passTime(end + 1) // The kernel's seconds since it started.
		return true
	}
	h.i, h.numbers = end+1, 0
	return true
}

// groupEnd returns the index of the bracket that closes the one at b[open], or -1.
func groupEnd(b []byte, open int) int {
	closer := b[open] + 2
	if b[open] == '(' {
		closer = ')'
	}
	depth := 0
	for i := open; i < min(len(b), maxHeaderSize); i++ {
		switch b[i] {
		case b[open]:
			depth++
		case closer:
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// levelInBrackets reads "[error]", "[E]", Apache's "[core:error]" and "[main/ERROR]".
func levelInBrackets(inner []byte, open byte) Level {
	if len(inner) == 1 && open == '[' {
		return levelLettered(inner[0])
	}
	start := len(inner)
	if start > 0 && isDigit(inner[start-1]) { // trace1 to trace8
		start--
	}
	end := start
	for start > 0 && isLetter(inner[start-1]) {
		start--
	}
	level, use := levelNamed(inner[start:end])
	switch before := peek(inner, start-1); {
	case level == None, end < len(inner) && level != Routine:
	case use == labelled:
		// These are also names of threads and modules; only MySQL's two are levels here.
		if string(inner) == "Note" || string(inner) == "System" || string(inner) == "NOTE" || string(inner) == "LOG" {
			return level
		}
	case start == 0, before == ':' && peek(inner, start-2) != ':', before == '/' && isUpper(inner[end-1]):
		return level
	}
	return None
}

// levelAt reads a level at text[start], if one can stand there.
func (h *header) levelAt(start int) bool {
	b := h.text
	end := skipLetters(b, start)
	if end == start+1 {
		return h.letterAt(start)
	}
	level, use := levelNamed(b[start:end])
	if level == None {
		return false
	}
	capitals := isUpper(b[end-1])
	if capitals && level == Routine && isDigit(peek(b, end)) { // PostgreSQL's DEBUG1
		end++
	}
	next, fenced := peek(b, end), h.fencedAt(end)
	colon := next == ':' && peek(b, end+1) != ':'
	switch {
	case !colon && !fenced && next != ' ' && next != 0 && (!capitals || next != '[' && next != ',' && (next != '/' || b[0] != '[')):
		return false
	case use == labelled && (!capitals || !colon && (string(b[start:end]) != "LOG" || !h.timed)):
		return false
	case fenced && (h.separated || h.timed):
	case !h.timed && (h.names > 0 || h.words > 0) && (!h.separated || !capitals):
		return false
	case capitals:
		if h.words > 1 && !has(b, end, ":  ") {
			return false
		}
	case h.words > 0 || h.names > 1 && !colon:
		return false
	case colon:
		h.weak = true
	case use == marked || h.fields > 0 && !h.timed:
		return false
	default:
		h.bare, h.weak = true, true
	}
	if next == '/' { // Celery's "[TIME: ERROR/worker]"
		end = skipToken(b, end)
	}
	h.level, h.i = level, end
	return true
}

// fencedAt reports whether a separator follows the word that ends at text[end], which makes it a column of its own.
func (h *header) fencedAt(end int) bool {
	next, after := peek(h.text, end), peek(h.text, skipSpaces(h.text, end))
	return after == '|' || next == '\t' || next == ']' || next == '*' || h.separated && (after == '-' || next == ',' || next == ';' || next == '"')
}

// letterAt reads logcat's level: a letter after the process and the thread, or before a slash and the tag.
func (h *header) letterAt(i int) bool {
	switch next := peek(h.text, i+1); {
	case next == ' ' && h.timed && h.numbers >= 2 && h.numbers == h.fields:
	case next == '/' && h.fields == 0 && bytes.Contains(h.text[i:min(len(h.text), i+maxName)], []byte("): ")) &&
		isLetter(peek(h.text, i+3)):
	default:
		return false
	}
	if h.level = levelLettered(h.text[i]); h.level != None {
		h.i = i + 2
	}
	return h.level != None
}

// endsToken marks the bytes that end a field.
var endsToken = [256]bool{' ': true, '\t': true, '|': true, ',': true, ';': true, '[': true, '"': true}

// token passes a field that is neither a time nor a level, and reports whether the header may go on after it.
func (h *header) token() bool {
	b, start := h.text, h.i
	end := start + 1
	for end < len(b) && isLower(b[end]) {
		end++
	}
	lowerEnd := end
	for end < len(b) && !endsToken[b[end]] {
		end++
	}
	h.i, h.fields = end, h.fields+1
	colon := b[end-1] == ':'
	if !isLetter(b[start]) {
		if h.numbers++; skipDigits(b, start) != end {
			h.numbers = 0
		}
		return b[start] != '"' && b[start] != '/' && b[start] != '\'' && b[start] != '{'
	}
	h.numbers = 0
	if lowerEnd == end && end > start+1 && peek(b, end) != '[' {
		return h.word(b[start:end])
	}
	h.names++
	if h.timed && h.fields == 1 && h.levelInName(start, end) {
		return false
	}
	// "Name:" opens a message, such as an exception's, unless a time came before.
	return (!colon || h.timed && h.fields <= 2) && !isMethod(b[start:end])
}

// levelInName reads a level that is joined to its logger's name, as in "shop.ERROR:" and "shop:ERROR:text".
func (h *header) levelInName(start, end int) bool {
	b := h.text
	for i := start + 1; i < end; i++ {
		if (b[i-1] == '.' || b[i-1] == ':') && isUpper(b[i]) && isUpper(peek(b, i+1)) && peek(b, skipLetters(b, i)) == ':' && h.levelAt(i) {
			return true
		}
	}
	return false
}

// word passes a plain word. One or two may be the names of a host or a logger; more are prose.
func (h *header) word(word []byte) bool {
	h.words++
	if next := peek(h.text, skipSpaces(h.text, h.i)); next == '-' || next == '|' || h.separated && (next == ',' || next == ';') {
		return h.words <= 2
	}
	if !h.timed {
		return h.words <= 3 && isDigit(h.text[0])
	}
	return h.words <= 2 && !isProse(word)
}

// isProse knows the words that most often stand before a level's name in a sentence.
func isProse(word []byte) bool {
	var buffer wordBuffer
	switch string(buffer.lower(word)) {
	case "an", "the", "no", "got", "saw", "is", "was", "to", "of", "in", "on", "at", "with", "and", "level", "state",
		"status", "found", "sent", "set":
		return true
	}
	return len(word) > 5 && has(word, len(word)-2, "ed")
}

func isMethod(word []byte) bool {
	switch string(word) {
	case "GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS":
		return true
	}
	return false
}
