package record

import (
	"bytes"

	"github.com/cespare/xxhash/v2"
)

// maxName bounds the name of a host or a program.
const maxName = 96

// timedSyslog reads a syslog line that opens with its time.
func (p *Parser) timedSyslog(h *header) (inner []byte, ok bool) {
	text, at := h.text, &h.at
	// With an offset, syslog writes whole seconds or microseconds, and programs mostly milliseconds.
	likely := at.yearless && isLetter(text[0]) || at.offset && peek(text, 10) == 'T' && skipDigits(text, 20) != 23
	return p.syslog(text[at.size:], at, likely)
}

// syslog reads " host program[pid]: text" after a time. Without a pid that looks much like a sentence, so it then
// counts only after the kinds of time that syslog writes, which is what likely says.
func (p *Parser) syslog(b []byte, at *stamp, likely bool) (inner []byte, ok bool) {
	if len(b) < 4 || b[0] != ' ' || !isWord(b[1]) && b[1] != '#' || len(p.rec.Program) > 0 {
		return nil, false
	}
	if p.sender.opens(b) {
		return p.sent(b, at, &p.sender), true
	}
	start := 1 + bytes.IndexByte(b[1:], ' ') + 1
	if start == 1 || start > maxName {
		return nil, false
	}
	host, priority := b[1:start-1], None
	if host[len(host)-1] == ':' { // There is no host, and this is the program.
		start, likely = 1, false
	} else if level, use := levelNamed(host); level != None && use != labelled {
		return nil, false
	}
	nameEnd, end, pid := scanTag(b, start)
	usual := end > 0
	if !usual && likely {
		start, priority = skipFacility(b, start)
		if nameEnd, end, pid = scanTag(b, start); end == 0 {
			nameEnd, end, pid = scanSpacedTag(b, start)
		}
	}
	name := b[start:max(start, nameEnd)]
	if end == 0 || !pid && string(name) != "kernel" && (!likely || isSentence(b[:nameEnd], name)) {
		return nil, false
	}
	if level, use := levelNamed(name); level != None && use == plainly {
		return nil, false
	}
	p.line.priority = max(p.line.priority, priority)
	from := &p.sender
	from.nameStart, from.nameEnd, from.end, from.stream, from.size = start, start+len(name), end, xxhash.Sum64(b[:end]), 0
	if usual && pid && b[end-1] == ':' && b[end-2] == ']' && end < min(len(b), len(from.text)) {
		from.size = copy(from.text[:], b[:end+1])
	}
	return p.sent(b, at, from), true
}

// sender is the " host program[pid]: " of the last syslog line. A program most often writes several lines in a row, and
// then one comparison stands in for reading it.
type sender struct {
	// text is kept only in the usual form, which reads the same after any time and before any message.
	text                          [64]byte
	size, nameStart, nameEnd, end int
	stream                        uint64
}

// opens reports whether b starts with the sender, or with another process of its program, which it then becomes.
func (s *sender) opens(b []byte) bool {
	if s.size == 0 {
		return false
	}
	if len(b) >= s.size && string(b[:s.size]) == string(s.text[:s.size]) {
		return true
	}
	pid := s.nameEnd + len("[")
	end := skipDigits(b, pid) + len("]:")
	if end == pid+len("]:") || end >= len(s.text) || !has(b, end-len("]:"), "]: ") || string(b[:pid]) != string(s.text[:pid]) {
		return false
	}
	s.end, s.stream, s.size = end, xxhash.Sum64(b[:end]), copy(s.text[:], b[:end+1])
	return true
}

// sent takes a syslog line whose sender has been read.
func (p *Parser) sent(b []byte, at *stamp, from *sender) (inner []byte) {
	if at.offset && at.nanos == 0 {
		p.setKind(journalFormat)
	}
	p.setKind(syslogFormat)
	p.setTime(at)
	p.rec.Program, p.rec.Stream, p.writer = b[from.nameStart:from.nameEnd], from.stream, b[:from.end]
	return p.unescapeSyslog(b[min(from.end+1, len(b)):])
}

// isSentence tells "connection failed: why" and "db ALERT: why" from a host and a program.
func isSentence(both, name []byte) bool {
	level, _ := levelNamed(name)
	return level != None && isUpper(name[0]) || saysFailure(both)
}

// endsName marks the bytes that end a program's name.
var endsName = [256]bool{' ': true, '\t': true, '[': true, ':': true, '=': true, '"': true}

// scanTag reads "program[pid]:" or "program:". End is 0 if there is neither.
func scanTag(b []byte, start int) (nameEnd, end int, pid bool) {
	for nameEnd = start; nameEnd < len(b) && !endsName[b[nameEnd]]; {
		nameEnd++
	}
	if end = nameEnd; nameEnd == start || nameEnd-start > maxName {
		return 0, 0, false
	}
	if peek(b, end) == '[' {
		if end = skipDigits(b, end+1); end == nameEnd+1 || peek(b, end) != ']' {
			return 0, 0, false
		}
		end, pid = end+1, true
		if has(b, end, " (") { // macOS names the job that launchd speaks of.
			end += bytes.Index(b[end:], []byte("):")) + 1
		} else if has(b, end, " <") { // It also puts a level here.
			return nameEnd, end, true
		}
	}
	if peek(b, end) != ':' || end+1 < len(b) && b[end+1] != ' ' {
		return 0, 0, false
	}
	return nameEnd, end + 1, pid
}

// scanSpacedTag reads a tag whose name has up to four words, as an application's may.
func scanSpacedTag(b []byte, start int) (nameEnd, end int, pid bool) {
	for range 3 {
		word := skipLetters(b, start)
		if level, _ := levelNamed(b[start:word]); level != None || word == start || peek(b, word) != ' ' {
			break
		}
		start = word + 1
		if nameEnd, end, pid = scanTag(b, start); pid {
			return nameEnd, end, true
		}
	}
	return 0, 0, false
}

// skipFacility reads the "daemon.err " that BusyBox puts before the program.
func skipFacility(b []byte, start int) (int, Level) {
	dot := skipDigits(b, skipLetters(b, start))
	if peek(b, dot) != '.' {
		return start, None
	}
	end := skipLetters(b, dot+1)
	if level, _ := levelNamed(b[dot+1 : end]); level != None && peek(b, end) == ' ' {
		return end + 1, level
	}
	return start, None
}

// prioritised reads a line that starts with <PRI>: RFC 5424, RFC 3164, or a line for the kernel's log or the journal.
func (p *Parser) prioritised(h *header) (inner []byte, ok bool) {
	text := h.text
	p.line.literal = true
	value, end := number(text, 1)
	if end == 1 || end > 4 || value > 191 || peek(text, end) != '>' {
		return nil, false
	}
	p.setKind(syslogFormat)
	p.line.priority, text = levelOfPriority(value%8), text[end+1:]
	if !has(text, 0, "1 ") {
		return text, true
	}
	var parts [6][]byte // version, time, host, program, pid, message id
	rest := text
	for i := range parts {
		parts[i], rest, _ = bytes.Cut(rest, []byte(" "))
	}
	var at stamp
	if p.Dates.scan(parts[1], 0, &at); at.size == 0 && string(parts[1]) != "-" {
		return text, true
	}
	p.setTime(&at)
	if string(parts[3]) != "-" {
		p.rec.Program = parts[3]
	}
	p.rec.Stream = xxhash.Sum64(parts[2])*31 + xxhash.Sum64(parts[3])*7 + xxhash.Sum64(parts[4])
	rest = rest[min(skipStructuredData(rest)+1, len(rest)):]
	return p.unescapeSyslog(bytes.TrimPrefix(rest, []byte("\ufeff"))), true
}

// skipStructuredData returns -1 if there is neither data nor the dash that stands for none.
func skipStructuredData(b []byte) int {
	if peek(b, 0) == '-' {
		return 1
	}
	i := 0
	for peek(b, i) == '[' {
		for i < len(b) && b[i] != ']' {
			if b[i] == '"' {
				i, _ = stringEnd(b, i+1)
			}
			i++
		}
		i++
	}
	if i == 0 {
		return -1
	}
	return i
}

// unescapeSyslog undoes rsyslog's octal escapes of tab, line feed, carriage return and the start of a colour code.
func (p *Parser) unescapeSyslog(text []byte) []byte {
	start, done := len(p.scratch), 0
	for i := 0; ; i++ {
		next := bytes.IndexByte(text[i:], '#')
		if next < 0 {
			break
		}
		i += next
		if has(text, i, "#011") || has(text, i, "#012") || has(text, i, "#015") || has(text, i, "#033[") {
			p.scratch = append(append(p.scratch, text[done:i]...), (text[i+2]-'0')<<3|(text[i+3]-'0'))
			done = i + 4
		}
	}
	if done == 0 {
		return text
	}
	p.scratch = append(p.scratch, text[done:]...)
	return bytes.TrimRight(p.scratch[start:], "\r")
}

func (f *fields) isJournal() bool { return f.has(journalField) && f.has(messageField) }

// journal reads a record of "journalctl -o json" and returns its message.
func (p *Parser) journal() []byte {
	p.setKind(journalJSONFormat)
	p.timeFromField()
	p.rec.Program = p.value(programField)
	p.rec.Stream = xxhash.Sum64(p.rec.Program)*31 + xxhash.Sum64(p.value(pidField))*7 + xxhash.Sum64(p.value(hostField))
	// Whatever a service prints gets priority 6, and Docker's driver gives all of standard error 3.
	priority := p.value(priorityField)
	if !p.fields.has(containerField) && (string(priority) != "6" || string(p.value(transportField)) != "stdout") {
		p.line.priority = levelOfValue(priority)
	}
	message := p.value(messageField)
	if p.fields.values[messageField].kind != listValue {
		return message
	}
	start := len(p.scratch)
	for i := 0; i < len(message); i++ {
		if isDigit(message[i]) {
			var c int
			c, i = number(message, i)
			p.scratch = append(p.scratch, byte(c))
		}
	}
	return p.scratch[start:]
}
