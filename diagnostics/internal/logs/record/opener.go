package record

import "time"

// opener is a header line whose message is on the next line, as .NET and java.util.logging write them.
type opener struct {
	Open   bool      `json:"open,omitempty"`
	Level  Level     `json:"level,omitempty"`
	Time   time.Time `json:"time,omitzero"`
	Stream uint64    `json:"stream,omitempty"`
}

// open makes the current line an opener. It has no level itself, so that an error is known by its message.
func (p *Parser) open(level Level) {
	p.Opened = opener{Open: true, Level: level, Time: p.rec.Time, Stream: p.rec.Stream}
	p.rec.Headed, p.line.settled, p.line.literal, p.line.vote = true, true, true, routineVote
}

// followOpener hands the opener's time and level to the line that has its message.
func (p *Parser) followOpener() {
	rec, opened := &p.rec, p.Opened
	message := trimLeft(rec.Text)
	if rec.Stream != opened.Stream || has(message, 0, "=> ") { // .NET's scopes come first.
		return
	}
	p.Opened = opener{}
	if opened.Level != None {
		if len(message) == len(rec.Text) {
			return
		}
		p.setLevel(opened.Level)
		rec.Message, rec.Form = message, nil
	}
	if rec.Time.IsZero() {
		rec.Time = opened.Time
	}
}

// dotnet reads "fail: Category[event]", which has the message on the same line or indented on the next.
func (p *Parser) dotnet(h *header) bool {
	b, i := h.text, h.body
	if peek(b, i) == '[' && !h.timed { // The usual TimestampFormat has brackets.
		var at stamp
		if p.Dates.scan(b[i+1:], 1, &at); at.size > 0 && peek(b, i+1+at.size) == ']' {
			return p.dotnetAt(b, skipSpaces(b, i+at.size+2), &at)
		}
	}
	return p.dotnetAt(b, i, &h.at)
}

func (p *Parser) dotnetAt(b []byte, i int, at *stamp) bool {
	if !has(b, i+4, ": ") {
		return false
	}
	level, end := levelOfValue(b[i:i+4]), skipToken(b, i+6)
	open := end - 2
	for open > i && (isDigit(b[open]) || b[open] == '-') {
		open--
	}
	if level == None || b[end-1] != ']' || b[open] != '[' || open == end-2 || open == i+6 {
		return false
	}
	p.setTime(at)
	if p.rec.Message = trimLeft(b[end:]); len(p.rec.Message) > 0 {
		p.setLevel(level)
		return true
	}
	p.rec.Message = b[i+6:]
	p.open(level)
	return true
}
