package record

import (
	"bytes"
	"strconv"
)

// startsPair reports whether b starts with "key=".
func startsPair(b []byte) bool {
	i := 0
	for i < len(b) && (isWord(b[i]) || b[i] == '.' || b[i] == '@' || b[i] == '-') {
		i++
	}
	return i > 0 && peek(b, i) == '='
}

// scanLogfmt collects the known fields of key=value pairs, and reports whether they make a record.
func (p *Parser) scanLogfmt(b []byte) bool {
	f := &p.fields
	f.present, f.torn = 0, false
	loose := 0
	for i := 0; i < len(b); i = skipSpaces(b, i) {
		start := i
		for i < len(b) && b[i] != '=' && !isSpace(b[i]) {
			i++
		}
		if peek(b, i) != '=' {
			loose++
			continue
		}
		k := keyNamed(b[start:i], topScope)
		if peek(b, i+1) == '"' {
			end, kind := stringEnd(b, i+2)
			f.put(k, b[i+2:end], kind)
			i = end + 1
			continue
		}
		start, i = i+1, skipToken(b, i)
		if k.field == timeField { // A time may hold a space and yet have no quotes.
			var at stamp
			p.Dates.scan(b[start:], p.line.depth, &at)
			i = max(i, start+at.size)
		}
		f.put(k, b[start:i], plainValue)
	}
	return f.has(levelField) || loose == 0 && (f.has(timeField) || f.has(methodField) && f.has(statusField))
}

// structured makes the record from its fields.
func (p *Parser) structured(kind format) {
	p.line.literal = true
	p.setKind(kind)
	p.timeFromField()
	rec := &p.rec
	rec.Headed = true
	if level := p.levelFromFields(); level != None {
		p.setLevel(level)
	}
	if rec.Level >= Error {
		p.openMessage()
	}
	message, cause := p.lines(messageField), p.lines(errorField)
	if len(message) == 0 {
		message = p.lines(logField)
	}
	switch string(cause) {
	case "<nil>", "nil", "null", "none", "None", "false", "0":
		cause = nil
	}
	rec.Stack = p.stack(message, cause)
	if len(cause) == 0 && bytes.IndexByte(rec.Stack, '\n') < 0 {
		cause = rec.Stack
	}
	if len(message) == 0 && len(cause) == 0 {
		cause = rec.Stack
	}
	if len(rec.Stack) == 0 && p.structuredRequest(message, cause) {
		return
	}
	if summary := p.joined(firstLine(message), firstLine(cause)); len(summary) > 0 {
		rec.Message = summary
	}
	if rec.Level == None && len(cause) > 0 && p.Levels.cast(rec.Program, 0) <= 0 {
		rec.Level, rec.Inferred, p.Levels.Inferred = Error, true, true
	}
}

// trailingFields reads the JSON that zap's console format puts after a message and a tab, so that the record is the same
// as in its JSON format.
func (p *Parser) trailingFields() {
	rec := &p.rec
	if peek(rec.Message, len(rec.Message)-1) != '}' {
		return
	}
	tab := bytes.LastIndexByte(rec.Message, '\t')
	if tab < 0 || peek(rec.Message, tab+1) != '{' || !p.scanJSON(rec.Message[tab+1:]) {
		return
	}
	message, cause := rec.Message[:tab], p.lines(errorField)
	rec.Message, rec.Stack, rec.Form = p.joined(message, firstLine(cause)), p.stack(message, cause), nil
}

// openMessage replaces a message that is an object by the message inside it, if it has one. The object's other fields
// yield to the record's.
func (p *Parser) openMessage() {
	f := &p.fields
	whole := f.values[messageField]
	if !f.has(messageField) || whole.kind != plainValue || !has(whole.raw, 0, `{"`) {
		return
	}
	before := *f
	f.present &^= 1 << messageField
	f.object(whole.raw, 0, extraScope, 1)
	if !f.has(messageField) {
		*f = before
	}
}

func (p *Parser) levelFromFields() Level {
	if p.fields.has(severityNumberField) {
		if level := levelOfSeverity(p.whole(p.value(severityNumberField))); level != None {
			return level
		}
	}
	written := p.whole(p.value(levelField))
	if len(written) == 1 && isDigit(written[0]) {
		return p.levelOfDigit(int(written[0] - '0'))
	}
	if level := levelOfValue(written); level != None {
		return level
	}
	switch {
	case p.line.kind == csvFormat && len(written) > 0:
		return eventViewerLevels[string(written)]
	case p.fields.has(levelNumberField):
		n, _ := number(p.value(levelNumberField), 0)
		return Level(min(max(n/10-1, int(Routine)), int(Fatal)))
	case p.fields.has(serilogField), p.fields.has(levelField):
		return Routine // Also a level of the program's own making, such as "http".
	}
	// A number under these keys is as likely a job's priority or an HTTP status.
	for _, which := range [...]field{priorityField, statusField} {
		word := p.value(which)
		if string(word) == "timeout" {
			return Error
		}
		if level := levelOfValue(word); level != None && isLetter(word[0]) && (len(word) > 1 || which == priorityField) {
			return level
		}
	}
	if kind := p.value(typeField); len(kind) == len("error") && hasFolded(kind, 0, "error") {
		return Error
	}
	return None
}

// whole rewrites a number such as "4.0" or "4.00E+00", as spreadsheets and data frames save it, as "4".
func (p *Parser) whole(text []byte) []byte {
	if end := skipDigits(text, 0); end == 0 || end == len(text) {
		return text
	}
	n, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return text
	}
	start := len(p.scratch)
	p.scratch = strconv.AppendInt(p.scratch, int64(n), 10)
	return p.scratch[start:]
}

// levelOfDigit reads a level of one digit, on the scale that the record's keys or the log's other levels show.
func (p *Parser) levelOfDigit(n int) Level {
	lowest := &p.Levels.Lowest
	switch {
	case p.fields.has(windowsField):
		return windowsLevels[n]
	case p.fields.has(nextcloudField), *lowest >= risingAfter:
		return risingLevels[n]
	case n >= 5:
		*lowest = -1
	case n <= 1 && *lowest >= 0:
		*lowest++
	}
	return levelOfPriority(n)
}

func (p *Parser) timeFromField() {
	text := p.value(timeField)
	var at stamp
	if peek(text, 1) == '.' && bytes.ContainsAny(text, "eE") { // Older zap writes 1.7e+09.
		if seconds, err := strconv.ParseFloat(string(text), 64); err == nil && seconds < 1e10 {
			start := len(p.scratch)
			p.scratch = strconv.AppendFloat(p.scratch, seconds, 'f', 6, 64)
			text = p.scratch[start:]
		}
	}
	p.Dates.scan(text, p.line.depth, &at)
	p.setTime(&at)
}

// lines returns a text field. A list of strings gives a line for each, and any other list nothing.
func (p *Parser) lines(which field) []byte {
	text := p.value(which)
	if len(text) == 0 || p.fields.values[which].kind != listValue {
		return p.withoutColour(text)
	}
	start := len(p.scratch)
	for i := skipSpaces(text, 1); peek(text, i) == '"'; {
		end, _ := stringEnd(text, i+1)
		if p.scratch = appendUnescaped(p.scratch, text[i+1:end]); !bytes.HasSuffix(p.scratch[start:], newline) {
			p.scratch = append(p.scratch, '\n')
		}
		i = skipSpaces(text, skipSpaces(text, end+1)+1)
	}
	return bytes.TrimSuffix(p.scratch[start:], newline)
}

// stack returns the stack field, or else an error or message of several lines. Frames that come without the line that
// names their error are given one.
func (p *Parser) stack(message, cause []byte) []byte {
	stack := p.lines(stackField)
	switch {
	case len(stack) == 0 || string(stack) == "NoneType: None":
		for _, text := range [...][]byte{cause, message} {
			if len(text) > 0 && bytes.IndexByte(bytes.TrimSpace(text), '\n') >= 0 {
				return text
			}
		}
		return nil
	case has(trimLeft(stack), 0, "at ") && p.fields.has(errorTypeField):
		title := p.joined(p.value(errorTypeField), firstLine(cause))
		start := len(p.scratch)
		p.scratch = append(append(append(p.scratch, title...), '\n'), stack...)
		return p.scratch[start:]
	}
	return stack
}

func firstLine(text []byte) []byte {
	if len(text) == 0 {
		return nil
	}
	line, _, _ := bytes.Cut(bytes.TrimSpace(text), newline)
	return bytes.TrimSpace(line)
}

// joined returns "message: cause", without saying the same twice.
func (p *Parser) joined(message, cause []byte) []byte {
	switch {
	case len(message) == 0:
		return cause
	case bytes.Contains(message, cause):
		return message
	}
	start := len(p.scratch)
	p.scratch = append(append(append(p.scratch, bytes.TrimSuffix(message, []byte(":"))...), ": "...), cause...)
	return p.scratch[start:]
}

// structuredRequest reads a record that is about a request, unless it is an error with words of its own.
func (p *Parser) structuredRequest(message, cause []byte) bool {
	if !p.fields.has(statusField) {
		return false
	}
	if string(message) == "handled request" { // Caddy's, which before 2.7 calls every 4xx an error.
		return p.requestFromFields(true)
	}
	own := p.rec.Level
	if own >= Error && len(message)+len(cause) > 0 || !p.requestFromFields(len(message) == 0) {
		return false
	}
	p.rec.Level = max(own, p.rec.Level)
	return true
}

// requestFromFields reads a structured access record. One with a message of its own is changed only by a 5xx.
func (p *Parser) requestFromFields(wordless bool) bool {
	status := p.value(statusField)
	if !isStatus(status, 0) || !wordless && status[0] != '5' {
		return false
	}
	method, path := p.value(methodField), p.value(pathField)
	if len(method) == 0 || len(path) == 0 {
		method, path = splitRequest(p.value(requestField))
	}
	if len(path) == 0 {
		return false
	}
	p.request(method, path, status[:3])
	return true
}
