package template

import (
	"bytes"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
)

// word takes the word at i, and returns where to go on from, as do the lexer's other rules.
func (l *lexer) word(i int) int {
	b := l.b
	w := scan(b, i)
	if byteAt(b, w.end) == ':' && is(b, w.end+1, slash|digit) && w.has&letter != 0 {
		switch {
		case byteAt(b, w.end+1) == '/' && byteAt(b, w.end+2) == '/':
			return l.path(i, w.end+len("://"))
		case w.end == i+1 && is(b, w.end+1, slash):
			return l.mask(i, valueEnd(b, i))
		case (l.last&addressed != 0 || l.n == 0 && l.valued) && w.has&upper == 0 && roleOf(w.hash)&shaping == 0 && isPort(scan(b, w.end+1)):
			return l.mask(i, w.end)
		}
	}
	if w.has&(digit|wide) == digit|wide {
		w = w.firstScript(b)
	}
	switch {
	case w.has&letter == 0:
		return l.number(w)
	case w.end-i > maxWord:
		return l.mask(i, w.end)
	case w.has&(digit|dot|slash|atSign) != 0:
		return l.compound(w)
	}
	return l.plain(w)
}

func isPort(w word) bool { return w.has == digit && w.end-w.start <= len("65535") }

// plain takes a word of letters alone.
func (l *lexer) plain(w word) int {
	text, r := l.b[w.start:w.end], roleOf(w.hash)
	if w.has&lower == 0 && isWebDAVMethod(text) {
		r |= routed
	}
	switch {
	case byteAt(l.b, w.end) == '=':
		if saysWhatHappened(text) && !endsWith(text, "ed") && !endsWith(text, "ing") && !endsWith(text, "tion") {
			r |= telling
		}
		return l.keep(w, fixed, r)
	case r&naming != 0:
		return l.keep(w, fixed, l.last&subject)
	case r&constant != 0 && text[0]|0x20 == 'n' && byteAt(l.b, w.end) == ' ' && roleOf(scan(l.b, w.end+1).hash)&nullable != 0:
		return l.keep(w, fixed, 0)
	case r&constant != 0, r&unit != 0 && l.valued, r&calendar != 0 && w.has&upper != 0, w.has&notHex == 0 && l.isHex(w, r):
		return l.mask(w.start, w.end)
	case r&(ordinary|status|routed|subject|coded|exits) != 0:
		l.exited = l.exited || r&exits != 0
		return l.keep(w, fixed, r)
	case l.last&subject != 0, saysWhatHappened(text):
		return l.keep(w, fixed, r)
	case l.last&identity != 0, opensRange(l.b, w.end):
		return l.mask(w.start, w.end)
	case w.has&(lower|wide) == 0:
		return l.keep(w, fixed, r) // capitals are a state or a code, such as ECONNRESET
	}
	return l.keep(w, loose, r)
}

// isWebDAVMethod is apart from the vocabulary because several of these are common words in lower case.
func isWebDAVMethod(text []byte) bool {
	switch string(text) {
	case "PROPFIND", "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK", "REPORT":
		return true
	}
	return false
}

// isHex tells a hexadecimal number that happens to have no digit from a word such as "added".
func (l *lexer) isHex(w word, r role) bool {
	size := w.end - w.start
	if size >= 8 {
		return true
	}
	joined := byteAt(l.b, w.start-1) == ':' && l.valued || byteAt(l.b, w.end) == ':' && is(l.b, w.end+1, core)
	return (size == 2 || size == 4) && joined || size == 2 && l.valued && r&shaping == 0 && !is(l.b, w.start-4, core)
}

// compound takes a word with a digit, a dot, a slash or an at sign.
func (l *lexer) compound(w word) int {
	text := l.b[w.start:w.end]
	switch {
	case w.has&slash != 0 && bytes.HasPrefix(text, []byte("HTTP/")):
		l.request = l.sawRoute
		l.mask(w.start, w.end)
		l.afterRoute = true
		return w.end
	case w.has&(digit|dot|atSign) == 0 && bytes.Count(text, []byte("/")) == 1 && len(text) <= len("input/output"):
		return l.keep(w, loose, 0)
	case w.has&(slash|atSign) != 0:
	case roleOf(w.hash)&technical != 0, w.has&lower == 0 && isErrorCode(text),
		bytes.HasPrefix(text, []byte("U+")) && byteAt(l.b, w.start-1) == '<', // how the redactor shows an unseen character
		l.last&subject != 0 && is(text, 0, letter) && memo.CountDigits(text) <= 2 && len(text) > 3,
		l.last&coded != 0 && len(text) == len("42P01"):
		return l.keep(w, fixed, 0)
	case w.has&digit == 0 && byteAt(l.b, w.end) == '=':
		return l.plain(w)
	case w.has&(dot|upper) == dot|upper && l.last&identity == 0 && isClassName(text):
		if saysWhatHappened(text) {
			return l.keep(w, fixed, 0)
		}
		if l.n == 0 { // a logger, whose package may be shortened to fit a column
			w = scan(l.b, w.start+bytes.LastIndexByte(text, '.')+1)
		}
		return l.keep(w, loose, 0)
	}
	return l.mask(w.start, w.end)
}

// number masks a number, unless it says which failure this is.
func (l *lexer) number(w word) int {
	size, first := w.end-w.start, l.b[w.start]
	if w.has == digit && size <= 3 && l.n > 0 && byteAt(l.b, w.start-1) == '(' && bytes.HasPrefix(l.b[w.end:], []byte(": ")) && is(l.b, w.end+2, upper) {
		return l.keep(w, fixed, 0) // an errno, as in "(111: Connection refused)"
	}
	if rest := l.b[w.end:]; w.has == digit && size == 3 && (bytes.HasPrefix(rest, []byte(" Client Error")) || bytes.HasPrefix(rest, []byte(" Server Error"))) {
		return l.keep(w, fixed, 0) // a status from Python's requests, after which some servers give no reason
	}
	if w.has != digit || size > 5 || l.last&shaping == 0 && !l.afterRoute {
		return l.mask(w.start, w.end)
	}
	switch {
	case l.last&coded != 0 && byteAt(l.b, w.start-1) != '-', l.exited && l.last&status != 0:
		return l.keep(w, fixed, 0)
	case size == 3 && (l.afterRoute || l.last&status != 0):
		l.pin(l.b[w.start : w.start+1])
		if first == '5' || first == '4' && !l.request {
			l.failed = true
			return l.keep(w, fixed, 0)
		}
	}
	return l.mask(w.start, w.end)
}
