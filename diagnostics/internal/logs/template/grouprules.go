package template

import "bytes"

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
		if size >= 0 && bytes.Count(b[i+1:i+1+size], []byte(" ")) < 2 && !is(b, i+1, slash) && !saysWhatHappened(b[i+1:i+1+size]) {
			return l.mask(i+1, i+1+size) + 1
		}
	case c == 0 || c == ',' || c == ' ' && byteAt(b, scan(b, i+1).end) == '=':
		return l.mask(i, i)
	case classes[c]&letter != 0:
		if w := scan(b, i); w.has&(digit|slash) == 0 && byteAt(b, w.end) != ':' && !saysWhatHappened(b[i:w.end]) {
			return l.mask(i, w.end)
		}
	}
	return i
}

// bracket takes a redactor's mask as a value, and passes over a header's group such as a thread or a request id. A
// group of one plain word names a component, and stays, unless a logger follows it.
func (l *lexer) bracket(i int) int {
	masked := bytes.HasPrefix(l.b[i:], []byte("[redacted:"))
	method := byteAt(l.b, i-1) == '-' || byteAt(l.b, i-1) == '+' // Objective-C's "-[Class method]"
	if (l.n > 0 || method) && !masked {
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
	if w.end == end-1 && w.has&(digit|dot) == 0 && r&thread == 0 && !startsWithLogger(l.b[end:]) || r&coded != 0 || !bytes.ContainsFunc(l.b[end:], isLetter) {
		return i + 1
	}
	l.lead = span{}
	return end
}

func startsWithLogger(b []byte) bool {
	b = bytes.TrimLeft(b, " ")
	name := b[:scan(b, 0).end]
	return isClassName(name) && !saysWhatHappened(name)
}

func isLetter(r rune) bool { return r >= 0x80 || classes[r]&letter != 0 }
