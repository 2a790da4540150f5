package record

import (
	"bytes"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// The sizes of the times that "docker logs --timestamps", GitHub Actions and foreman put before each line.
const (
	dockerStampSize  = len("2006-01-02T15:04:05.000000000Z")
	actionsStampSize = len("2006-01-02T15:04:05.0000000Z")
	foremanStampSize = len("15:04:05")
)

// setWriter names the record's program, unless an outer wrapper has, and gives it the stream that id stands for.
func (p *Parser) setWriter(program, id []byte) {
	p.setProgram(program)
	p.rec.Stream, p.writer = p.rec.Stream*31+xxhash.Sum64(id), id
}

// bareStamp takes off a time that was put before every line, whatever the line is.
func (p *Parser) bareStamp(h *header) (inner []byte, ok bool) {
	text, size := h.text, h.at.size
	if size < len(text) && text[size] != ' ' {
		return nil, false
	}
	inner = text[min(size+1, len(text)):]
	switch size {
	case dockerStampSize, actionsStampSize:
		if text[size-1] != 'Z' {
			return nil, false
		}
		p.setTime(&h.at)
		p.line.stamped = true
		return inner, true
	case foremanStampSize:
		name, _ := streamName(inner)
		return inner, isDigit(peek(name, len(name)-1)) && bytes.IndexByte(name, '.') > 0
	}
	return nil, false
}

// namedStream reads the "web-1  | " of Docker Compose and foreman, and the "0|web  | " of pm2.
func (p *Parser) namedStream(h *header) (inner []byte, ok bool) {
	if len(p.rec.Program) > 0 {
		return nil, false
	}
	text := h.text
	id := skipDigits(text, 0)
	if id > 0 && peek(text, id) == '|' {
		text = text[id+1:]
	}
	name, start := streamName(text)
	if len(name) == 0 {
		return nil, false
	}
	if bytes.IndexByte(bytes.TrimSpace(text[start:]), ' ') < 0 && redact.NamesSecret(string(name)) {
		return nil, false // a row such as "password | VALUE", whose name the redactor must see
	}
	p.setWriter(name, h.text[:len(h.text)-len(text)+len(name)])
	return text[start:], true
}

// streamName returns the name in "name  | text", and where the text starts. A level or an outcome is no name.
func streamName(text []byte) (name []byte, start int) {
	if !isLetter(peek(text, 0)) {
		return nil, 0
	}
	size := 1
	for size < len(text) && (isWord(text[size]) || text[size] == '-' || text[size] == '.' || text[size] == '@') {
		size++
	}
	bar := skipSpaces(text, size)
	if bar == size || size > maxName || peek(text, bar) != '|' || bar+1 < len(text) && text[bar+1] != ' ' {
		return nil, 0
	}
	name = text[:size]
	level, use := levelNamed(name)
	if level != None && (use != labelled || isUpper(name[0])) || isUpper(name[0]) && saysFailure(name) {
		return nil, 0
	}
	return name, min(bar+2, len(text))
}

// kubectl reads the "[pod/name/container] " of "kubectl logs --prefix".
func (p *Parser) kubectl(h *header) (inner []byte, ok bool) {
	text := h.text
	end := skipToken(text, 0)
	if !has(text, 0, "[pod/") || text[end-1] != ']' {
		return nil, false
	}
	p.setWriter(text[bytes.LastIndexByte(text[:end], '/')+1:end-1], text[:end])
	return text[min(end+1, len(text)):], true
}

// heroku reads the " app[web.1]: " and " heroku[router]: " that follow the time in "heroku logs".
func (p *Parser) heroku(h *header) (inner []byte, ok bool) {
	text := h.text[h.body:]
	if !has(text, 0, "app[") && !has(text, 0, "heroku[") {
		return nil, false
	}
	end := skipToken(text, 0)
	open := bytes.IndexByte(text, '[')
	if !has(text, end-2, "]:") || !isLetter(text[open+1]) {
		return nil, false
	}
	p.setKind(syslogFormat)
	p.setTime(&h.at)
	p.setWriter(text[:end-1], text[:end])
	return text[min(end+1, len(text)):], true
}

// pm2Daemon reads the ": PM2 log: " that follows the time in pm2's own log.
func (p *Parser) pm2Daemon(h *header) (inner []byte, ok bool) {
	inner, ok = bytes.CutPrefix(h.text[h.body:], []byte(": PM2 log: "))
	if ok {
		p.setTime(&h.at)
		p.setProgram(h.text[h.body+len(": ") : h.body+len(": PM2")])
	}
	return inner, ok
}

// buildStep reads the "#8 0.345 " that "docker build" puts before what a step prints.
func (p *Parser) buildStep(h *header) (inner []byte, ok bool) {
	text := h.text
	step := skipDigits(text, 1)
	dot := skipDigits(text, step+1)
	end := skipDigits(text, dot+1)
	if peek(text, step) != ' ' || dot == step+1 || peek(text, dot) != '.' || end == dot+1 || peek(text, end) != ' ' {
		return nil, false
	}
	p.setWriter(nil, text[:step])
	return text[end+1:], true
}

var fpmName = []byte("php-fpm")

// fpmWorker reads `[TIME] WARNING: [pool www] child 41 said into stderr: "text"`. PHP-FPM calls all that a worker
// prints a warning, so that is not the line's level.
func (p *Parser) fpmWorker(h *header) (inner []byte, ok bool) {
	const pool = "] WARNING: [pool "
	text := h.text
	bracket := bytes.IndexByte(text, ']')
	if !has(text, bracket, pool) {
		return nil, false
	}
	worker, said, ok := bytes.Cut(text[bracket+len(pool):], []byte(" said into std"))
	if !ok {
		return nil, false
	}
	var at stamp
	p.Dates.scan(text[1:], p.line.depth, &at)
	p.setTime(&at)
	p.setWriter(fpmName, worker)
	p.line.literal = true // The program's name is not in the line.
	_, said, _ = bytes.Cut(said, []byte(`: "`))
	said = bytes.TrimSuffix(bytes.TrimSuffix(said, []byte(", pipe is closed")), []byte(`"`))
	return bytes.TrimPrefix(said, []byte("NOTICE: PHP message: ")), true
}
