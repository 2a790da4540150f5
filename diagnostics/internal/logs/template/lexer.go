package template

import "github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"

const (
	maxWord      = 100 // a longer word is data
	maxWordBytes = 640 // of words in one template
)

// span is a token's place in its message.
type span struct{ start, end int }

// lexer turns a message into its shape: its words, with one variable for each run of values between them. Punctuation
// and the values before the first word are no part of a shape.
type lexer struct {
	codes [maxTokens]code
	spans [maxTokens]span
	// pins are the digits whose values have decided something so far.
	pins memo.Pins
	pass
}

// pass is what the lexer forgets between messages.
type pass struct {
	b        []byte
	n, bytes int    // tokens, and bytes in words
	hash     uint64 // of the codes
	before   uint64 // the hash without the last code
	lead     span   // the last value before the first word
	last     role   // of the token before, if that is a word
	valued   bool   // the token before is a value
	exited   bool   // an exit has been mentioned
	// An HTTP failure keeps its route. That is known only at its status, and takes a second pass.
	request, sawRoute, afterRoute, failed, keepRoutes bool
}

func (l *lexer) shape() shape { return l.codes[:l.n] }

func (l *lexer) read(message []byte) {
	l.pass, l.pins = pass{b: message[:min(len(message), maxMessage)]}, l.pins[:0]
	if l.run(); l.failed && l.sawRoute {
		l.pass = pass{b: l.b, keepRoutes: true}
		l.run()
	}
}

func (l *lexer) full() bool { return l.n == maxTokens || l.bytes > maxWordBytes }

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
		case c == '/' && l.last&routed != 0 && is(b, i-2, upper): // after a method, "/" alone is a route too
			i = l.path(i, i)
		case c == ',' || c == '.' || c == ';' || c == ')':
			l.last = 0 // a word says nothing about the next clause
			i++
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
	case l.n > 2 && l.codes[l.n-2] == variable && l.codes[l.n-3] == l.codes[l.n-1]:
		// A list such as "id=1 id=2" has one shape at any length.
		l.n, l.hash = l.n-1, l.before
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
	l.before, l.hash = l.hash, c.mix(l.hash)
}
