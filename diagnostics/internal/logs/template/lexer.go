package template

import "bytes"

const (
	maxWord      = 100 // a longer word is data
	maxWordBytes = 640 // of words in one template
)

// span is a token's place in its message.
type span struct{ start, end int }

// lexer turns a message into its shape: its words, with one variable for each run of values between them. Punctuation
// and the values before the first word are no part of a shape.
type lexer struct {
	codes [MaxTokens]code
	spans [MaxTokens]span
	pass
}

// pass is what the lexer forgets between messages.
type pass struct {
	b        []byte
	n, bytes int    // tokens, and bytes in words
	hash     uint64 // of the codes
	lead     span   // the last value before the first word
	last     role   // of the token before, if that is a word
	valued   bool   // the token before is a value
	exited   bool   // an exit has been mentioned
	// An HTTP failure keeps its route. That is known only at its status, and takes a second pass.
	request, sawRoute, afterRoute, failed, keepRoutes bool
}

func (l *lexer) shape() shape { return l.codes[:l.n] }

func (l *lexer) read(message []byte) {
	l.pass = pass{b: message[:min(len(message), MaxMessage)]}
	if l.run(); l.failed && l.sawRoute {
		l.pass = pass{b: l.b, keepRoutes: true}
		l.run()
	}
}

func (l *lexer) full() bool { return l.n == MaxTokens || l.bytes > maxWordBytes }

func (l *lexer) run() {
	b := l.b
	for i := 0; i < len(b); {
		switch c := b[i]; {
		case c == ' ':
			i++
		case l.full():
			return
		case classes[c]&core != 0:
			i = l.word(i)
		case c == '=':
			i = l.assigned(i + 1)
		case c == '[':
			i = l.bracket(i)
		case classes[c]&slash != 0 && is(b, i+1, core|dot), (c == '~' || c == '.') && is(b, i+1, slash):
			i = l.path(i, i)
		default:
			i++
		}
	}
}

// keep adds a word to the shape.
func (l *lexer) keep(w word, kind code, r role) int {
	if !l.full() {
		l.push(wordCode(w, kind), span{w.start, w.end})
		l.bytes += w.end - w.start
	}
	l.last, l.valued, l.afterRoute = r, false, false
	return w.end
}

// mask adds a value to the shape.
func (l *lexer) mask(start, end int) int {
	switch {
	case l.n == 0:
		l.lead = span{start, end}
	case l.valued:
		l.spans[l.n-1].end = end
	case !l.full():
		l.push(variable, span{start, end})
	}
	l.last, l.valued, l.afterRoute = 0, true, false
	return end
}

func (l *lexer) push(c code, at span) {
	l.codes[l.n], l.spans[l.n] = c, at
	l.n++
	l.hash = (l.hash ^ l.hash>>29 + uint64(c) + 1) * 0x9E3779B97F4A7C15
}

// word takes the word at i, and returns where to go on from, as do the methods below.
func (l *lexer) word(i int) int {
	b := l.b
	w := scan(b, i)
	if byteAt(b, w.end) == ':' && is(b, w.end+1, slash|digit) && w.has&letter != 0 {
		switch {
		case byteAt(b, w.end+1) == '/' && byteAt(b, w.end+2) == '/':
			return l.path(i, w.end+len("://"))
		case w.end == i+1 && is(b, w.end+1, slash):
			return l.mask(i, valueEnd(b, i))
		case l.last&ordinary != 0 && w.has&upper == 0 && roleOf(w.hash) == 0 && isPort(b, w.end+1):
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

func isPort(b []byte, i int) bool {
	w := scan(b, i)
	return w.has == digit && w.end-i >= 2 && w.end-i <= 5
}

// plain takes a word of letters alone.
func (l *lexer) plain(w word) int {
	text, r := l.b[w.start:w.end], roleOf(w.hash)
	key := byteAt(l.b, w.end) == '='
	switch {
	case key:
		if saysWhatHappened(text) && !endsWith(text, "ed") && !endsWith(text, "ing") && !endsWith(text, "tion") {
			r |= telling
		}
		return l.keep(w, fixed, r)
	case r&constant != 0, r&unit != 0 && l.valued, r&calendar != 0 && w.has&upper != 0, w.has&notHex == 0 && l.isHex(w, r):
		return l.mask(w.start, w.end)
	case r != 0 && r&(ordinary|status|routed|subject|coded|exits) != 0:
		l.exited = l.exited || r&exits != 0
		return l.keep(w, fixed, r)
	case l.last&subject != 0, saysWhatHappened(text):
		return l.keep(w, fixed, r)
	case l.last&identity != 0:
		return l.mask(w.start, w.end)
	case w.has&(lower|wide) == 0:
		return l.keep(w, fixed, r) // capitals are a state or a code, such as ECONNRESET
	}
	return l.keep(w, loose, r)
}

// isHex tells a hexadecimal number that happens to have no digit from a word such as "added".
func (l *lexer) isHex(w word, r role) bool {
	size := w.end - w.start
	if size >= 8 {
		return true
	}
	joined := byteAt(l.b, w.start-1) == ':' && l.valued || byteAt(l.b, w.end) == ':' && is(l.b, w.end+1, core)
	return (size == 2 || size == 4) && joined || size == 2 && l.valued && r == 0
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
		l.last&subject != 0 && is(text, 0, letter) && digits(text) <= 2 && len(text) > 3,
		l.last&coded != 0 && len(text) == len("42P01"):
		return l.keep(w, fixed, 0)
	case w.has&digit == 0 && byteAt(l.b, w.end) == '=':
		return l.plain(w)
	case w.has&(dot|upper) == dot|upper && l.last&identity == 0 && isClassName(text):
		if saysWhatHappened(text) {
			return l.keep(w, fixed, 0)
		}
		return l.keep(w, loose, 0)
	}
	return l.mask(w.start, w.end)
}

// number masks a number, unless it says which failure this is.
func (l *lexer) number(w word) int {
	size, first := w.end-w.start, l.b[w.start]
	if w.has != digit || size > 5 || l.last == 0 && !l.afterRoute {
		return l.mask(w.start, w.end)
	}
	switch {
	case l.last&coded != 0 && byteAt(l.b, w.start-1) != '-', l.exited && l.last&status != 0:
		return l.keep(w, fixed, 0)
	case size == 3 && (l.afterRoute || l.last&status != 0) && (first == '5' || first == '4' && !l.request):
		l.failed = true
		return l.keep(w, fixed, 0)
	}
	return l.mask(w.start, w.end)
}

// path takes a path or a URL. For a URL, host is where its host starts.
func (l *lexer) path(start, host int) int {
	end := valueEnd(l.b, start)
	route := l.last&routed != 0 && l.b[start] != '~' && l.b[start] != '\\'
	if l.sawRoute = l.sawRoute || route; !route || !l.keepRoutes {
		l.mask(start, end)
		l.afterRoute = route
		return end
	}
	i := start
	if host > start {
		for i = min(host, end); i < end && l.b[i] != '/'; {
			i++
		}
		l.mask(start, i)
	}
	l.route(i, end)
	l.afterRoute = true
	return end
}

// route keeps the words of a route, and masks its ids and its query.
func (l *lexer) route(i, end int) {
	for i < end {
		next := i + 1
		for next < end && l.b[next] != '/' && l.b[next] != '?' {
			next++
		}
		w := scan(l.b[:next], i+1)
		switch {
		case l.b[i] == '?':
			l.mask(i, end)
			return
		case next == i+1:
		case w.end == next && w.has&(digit|atSign) == 0 && next-i <= maxWord:
			l.keep(w, loose, 0)
		default:
			l.mask(i+1, next)
		}
		i = next
	}
}

// assigned takes what follows an equals sign: a value, unless the key or the value says what happened.
func (l *lexer) assigned(i int) int {
	b := l.b
	if l.valued || l.last&(telling|subject|coded|status) != 0 || !is(b, i-2, core) {
		return i
	}
	switch c := byteAt(b, i); {
	case c == '"' || c == '\'':
		size := bytes.IndexByte(b[i+1:], c)
		if size >= 0 && bytes.Count(b[i+1:i+1+size], []byte(" ")) < 2 && !is(b, i+1, slash) && !tells(b, i+1, i+1+size) {
			return l.mask(i+1, i+1+size) + 1
		}
	case c == 0 || c == ',' || c == ' ' && byteAt(b, scan(b, i+1).end) == '=':
		return l.mask(i, i)
	case classes[c]&letter != 0:
		if w := scan(b, i); w.has&(digit|slash) == 0 && byteAt(b, w.end) != ':' && !tells(b, i, w.end) {
			return l.mask(i, w.end)
		}
	}
	return i
}

// tells reports whether a short value ends in a word such as "refused".
func tells(b []byte, start, end int) bool { return saysWhatHappened(b[start:end]) }

// bracket takes a redactor's mask as a value, and passes over a header's group such as a thread or a request id. A
// group of one plain word names a component, and stays.
func (l *lexer) bracket(i int) int {
	masked := bytes.HasPrefix(l.b[i:], []byte("[redacted:"))
	if l.n > 0 && !masked {
		return i + 1
	}
	end := groupEnd(l.b, i)
	if end == 0 {
		return i + 1
	}
	if masked {
		return l.mask(i, end)
	}
	w := scan(l.b, i+1)
	r := roleOf(w.hash)
	if w.end == end-1 && w.has&(digit|dot) == 0 && r&thread == 0 || r&coded != 0 || !bytes.ContainsFunc(l.b[end:], isLetter) {
		return i + 1
	}
	l.lead = span{}
	return end
}

func isLetter(r rune) bool { return r >= 0x80 || classes[r]&letter != 0 }
