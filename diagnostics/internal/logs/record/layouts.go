package record

import (
	"bytes"
	"time"
)

// klog reads "E1220 09:00:00.000000 pid file.go:12] text", and glog's form with a year.
func (p *Parser) klog(h *header) bool {
	text := h.text
	end := skipDigits(text, 1)
	if end != 5 && end != 9 || peek(text, end+3) != ':' {
		return false
	}
	p.line.literal = true
	bracket := bytes.IndexByte(text, ']')
	if bracket < end || text[1] > '2' {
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
	p.setHeader(&at, levelLettered(text[0]), text[bracket+1:])
	return true
}

// setHeader makes the record of a line whose time, level and message have been found.
func (p *Parser) setHeader(at *stamp, level Level, message []byte) {
	p.setTime(at)
	p.setLevel(level)
	p.rec.Message = trimLeft(message)
}

// telegraf reads "TIME E! [plugin] text".
func (p *Parser) telegraf(h *header) bool {
	if peek(h.text, h.body+2) != ' ' {
		return false
	}
	p.setHeader(&h.at, levelLettered(h.text[h.body]), h.text[h.body+2:])
	return true
}

// etcd reads "TIME E | package: text", as etcd wrote it before 3.5.
func (p *Parser) etcd(h *header) bool {
	if !has(h.text, h.body+1, " | ") {
		return false
	}
	p.setHeader(&h.at, levelLettered(h.text[h.body]), h.text[h.body+len("E | "):])
	return true
}

// mongo reads "TIME E STORAGE [thread] text", as MongoDB wrote it before 4.4.
func (p *Parser) mongo(h *header) bool {
	b := h.text
	component := skipSpaces(b, h.body+1)
	end := skipToken(b, component)
	thread := skipSpaces(b, end)
	if peek(b, thread) != '[' || !isUpper(b[end-1]) && b[component] != '-' {
		return false
	}
	p.setHeader(&h.at, levelLettered(b[h.body]), b[skipToken(b, thread):])
	return true
}

// phpLevels are the labels of PHP's own messages.
var phpLevels = map[string]Level{
	"Fatal error": Fatal, "Parse error": Fatal, "Recoverable fatal error": Fatal, "Catchable fatal error": Fatal,
	"Warning": Warning, "Notice": Routine, "Deprecated": Routine, "Strict Standards": Routine,
}

// php reads "[TIME] PHP Parse error:  text". The time may be missing, and may name its zone as "Europe/Berlin".
func (p *Parser) php(h *header) bool {
	rest, at := h.text[h.body:], h.at
	if rest[0] == '[' {
		end := bytes.IndexByte(rest, ']')
		if !has(rest, end, "] PHP ") {
			return false
		}
		p.Dates.scan(rest[1:], 1, &at)
		rest = rest[end+2:]
	}
	if !has(rest, 0, "PHP ") {
		return false
	}
	label, message, _ := bytes.Cut(rest[len("PHP "):], []byte(":"))
	level := phpLevels[string(label)]
	if level == None {
		return false
	}
	p.setHeader(&at, level, message)
	p.line.vote = 0 // What the program itself gives to error_log has no level.
	return true
}

// workflowLevels are the marks of GitHub Actions and Azure Pipelines.
var workflowLevels = map[string]Level{
	"error": Error, "warning": Warning, "notice": Routine, "debug": Routine, "group": Routine, "command": Routine, "section": Routine,
}

// workflowCommand reads "##[error]text" and "::error file=a.go::text".
func (p *Parser) workflowCommand(h *header) bool {
	rest := h.text[h.body:]
	name, closer := 2, "::"
	if has(rest, 0, "##[") {
		name, closer = 3, "]"
	}
	level := workflowLevels[string(rest[name:skipLetters(rest, name)])]
	if level == None {
		return false
	}
	_, message, ok := bytes.Cut(rest[name:], []byte(closer))
	if !ok {
		return false
	}
	p.setHeader(&h.at, level, message)
	p.line.vote = 0 // The steps' own output has no levels.
	return true
}

// logfmt reads key=value pairs that are the whole line, or follow its time.
func (p *Parser) logfmt(h *header) bool {
	rest := h.text[h.body:]
	if !startsPair(rest) || !p.scanLogfmt(rest) {
		return false
	}
	p.setTime(&h.at)
	p.rec.Message = rest
	p.structured(logfmtFormat)
	return true
}

// prefixedJSON reads a JSON record that ends the line, after a header that has no level. So it needs no knowledge of
// what wrote the prefix.
func (p *Parser) prefixedJSON(h *header) bool {
	if h.words > 2 {
		return false
	}
	open := bytes.IndexByte(h.text[:min(len(h.text), maxHeaderSize)], '{')
	if open <= 0 {
		return false
	}
	object := trimRight(h.text[open:])
	first := h.timed && skipPunctuation(h.text, h.message) == open
	if !first && (object[len(object)-1] != '}' || isProsePrefix(h.text[h.message:max(open, h.message)])) {
		return false
	}
	if !p.scanJSON(object) || !p.fields.namesLevel() && (!first || !p.fields.has(messageField) && !p.fields.has(statusField)) {
		return false
	}
	p.rec.Message = object
	p.structured(jsonFormat)
	return true
}

// isProsePrefix tells "sent the event " and "payload=" from the names of a pod and its container.
func isProsePrefix(prefix []byte) bool {
	words := 0
	for word := range bytes.FieldsSeq(prefix) {
		if skipLetters(word, 0) == len(bytes.TrimSuffix(word, []byte(":"))) {
			words++
		}
	}
	return words > 1 || bytes.HasSuffix(prefix, []byte("="))
}
