package record

import (
	"bytes"
	"math/bits"
)

// special is a message of a known program whose level, or lack of one, says the wrong thing.
type special struct {
	// The message starts with prefix, after any tags in brackets, and holds part.
	prefix, part string
	level        Level
	// read, if it is set, decides in place of level, and reports whether it did.
	read func(p *Parser, message []byte) bool
}

var specials = [...]special{
	// supervisord
	{prefix: "gave up: ", part: " entered FATAL state", level: Error},
	{prefix: "spawnerr: ", level: Error},
	{prefix: "exited: ", part: "; not expected)", level: Error},
	{prefix: "Supervisor is running as root", level: Warning},
	{prefix: "Supervisor running as root", level: Warning},
	{prefix: "Server '", part: "running without any HTTP authentication", level: Warning},
	// Rails and Phoenix
	{prefix: "Completed 5", read: (*Parser).completedRequest},
	{prefix: "Sent 5", read: (*Parser).completedRequest},
	// Sidekiq
	{prefix: "fail", read: (*Parser).sidekiqFailure},
	{prefix: `{"context":"Job raised exception"`, read: (*Parser).sidekiqFailure},
	// Caddy
	{prefix: "http.log.access", part: "\thandled request\t", read: (*Parser).caddyRequest},
	// Next.js, TAP and npm
	{prefix: "⨯ ", read: (*Parser).nextError},
	{prefix: "not ok ", read: (*Parser).failedTest},
	{prefix: "npm ", read: (*Parser).npm},
}

var specialIndex = indexStarts(len(specials), func(i int) start {
	return start{first: specials[i].prefix[:1], second: specials[i].prefix[1:2]}
})

// bySpecial gives the record its true level if it is one of specials.
func (p *Parser) bySpecial(message []byte) bool {
	for peek(message, 0) == '[' {
		end := bytes.IndexByte(message, ']')
		if end < 0 {
			return false
		}
		message = trimLeft(message[end+1:])
	}
	for rows := specialIndex.rows(message, 0, false); rows != 0; rows &= rows - 1 {
		s := &specials[bits.TrailingZeros32(rows)]
		if !has(message, 0, s.prefix) || !bytes.Contains(message, []byte(s.part)) {
			continue
		}
		p.rec.Form = nil
		if s.read != nil {
			return s.read(p, message)
		}
		p.rec.Level = s.level
		return true
	}
	return false
}

// completedRequest reads "Completed 500 Internal Server Error in 4ms (...)" and "Sent 500 in 4ms".
func (p *Parser) completedRequest(message []byte) bool {
	outcome, took, ok := bytes.Cut(message, []byte(" in "))
	status := skipToken(message, 0) + 1
	named := len(outcome) > status+4 && isUpper(outcome[status+4])
	if !ok || !isStatus(message, status) || !isDigit(peek(took, 0)) || named != (message[0] == 'C') || !named && len(outcome) != status+3 {
		return false
	}
	p.rec.Level, p.rec.Message = Error, outcome
	return true
}

// sidekiqFailure reads "class=Job jid=1 INFO: fail", or else the warning about the same failure that follows it.
func (p *Parser) sidekiqFailure(message []byte) bool {
	marker := ` class=`
	switch {
	case message[0] == '{' && p.Above.Level < Error:
		marker = `"class":"`
	case string(message) != "fail":
		return false
	}
	_, class, ok := bytes.Cut(p.rec.Text, []byte(marker))
	if !ok {
		return false
	}
	class = class[:max(bytes.IndexAny(class, ` "`), 0)]
	p.rec.Level, p.rec.Message = Error, p.concat([]byte("job "), class, []byte(" failed"))
	return true
}

// caddyRequest reads the access record of Caddy's console format, whose fields follow as JSON.
func (p *Parser) caddyRequest(message []byte) bool {
	return p.scanJSON(message[bytes.LastIndexByte(message, '\t')+1:]) && p.requestFromFields(true)
}

func (p *Parser) nextError(message []byte) bool {
	p.rec.Level, p.rec.Message = Error, trimLeft(message[len("⨯"):])
	return true
}

func (p *Parser) failedTest(message []byte) bool {
	if isDigit(peek(message, len("not ok "))) && !bytes.Contains(message, []byte("# TODO")) {
		p.rec.Level = Error
	}
	return true
}

var npmName = []byte("npm")

// npm reads "npm error text" and "npm ERR! text". It marks each line of a long report so, of which only the code and
// the first sentence count.
func (p *Parser) npm(message []byte) bool {
	var words [3][]byte
	splitFields(message, words[:])
	level, _ := levelNamed(bytes.TrimSuffix(words[1], []byte("!")))
	if level == None || p.rec.Level != None {
		return false
	}
	text := trimLeft(trimLeft(message[len("npm"):])[len(words[1]):])
	p.rec.Message = text
	p.setProgram(npmName)
	switch label := string(words[2]); {
	case level < Error:
		p.rec.Level = level
	case has(text, 0, "A complete log "):
		p.Above = above{}
	case label == "code":
		p.rec.Level, p.rec.Inferred = Error, true
	case label == "", label == "errno", label == "syscall", label == "path":
	case p.Above.Level >= Error && p.Above.Stream == p.rec.Stream:
		p.Above.Lines = 0
	default:
		p.rec.Level = Error
	}
	return true
}
