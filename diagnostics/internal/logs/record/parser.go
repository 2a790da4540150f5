package record

import (
	"bytes"
	"cmp"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxWrappers is how many wrappers are taken off one line. What lies deeper is read as the program's own text.
	maxWrappers = 4
	// maxScratch is the most room for decoded text that is kept from one line to the next.
	maxScratch = 1 << 20
	// learnedLines is how many lines a parser must have read before the start of the file can teach it nothing more.
	learnedLines = 2000
)

// Options is what the user says about a log.
type Options struct {
	// Zone is the zone of times that name none. Nil means local time.
	Zone *time.Location
	// Pattern is tried on each line before the built-in formats.
	Pattern *Pattern
	// DayFirst reads 01/02/2026 as the first of February.
	DayFirst bool
	// Skip, unless it is nil, reports whether a line is to give no record. It must not look at the values of digits.
	Skip func(line []byte) bool
}

// Parser reads one log, line by line. Each line is recognised by itself, so formats may be mixed and nested. The
// exported fields are the state to save between cycles. The zero Parser is ready for Begin.
type Parser struct {
	// Lines counts the lines that were not blank, and Matched those that the user's pattern matched.
	Lines   int64 `json:"lines,omitempty"`
	Matched int64 `json:"matched,omitempty"`
	// Untimed counts the matched lines whose time could not be read.
	Untimed int64 `json:"untimed,omitempty"`
	// Undated counts the other lines that have a time, but no date that could be read and believed.
	Undated int64 `json:"undated,omitempty"`
	// Spread says that the file holds JSON records, but not one on each line.
	Spread bool `json:"spread,omitempty"`
	// Pattern is a hash of the pattern to which the counts belong.
	Pattern uint64 `json:"pattern,omitempty"`
	// Kind is the format that most lines have, and Lead is how far it is ahead of the others.
	Kind   format   `json:"kind,omitempty"`
	Lead   int      `json:"lead,omitempty"`
	Levels levels   `json:"levels,omitzero"`
	Dates  calendar `json:"dates,omitzero"`
	// Opened is a header whose message is on the next line.
	Opened opener `json:"opened,omitzero"`
	// Held is the start of a split line on standard output and on standard error.
	Held [2]piece `json:"held,omitzero"`
	// Table is the state of a log that has columns.
	Table table `json:"table,omitzero"`
	// Above is the warning or error that the next lines may be more of.
	Above above `json:"above,omitzero"`

	pattern *Pattern
	skip    func(line []byte) bool
	rec     Record
	line    lineState
	head    header
	fields  fields
	// batch holds the current line's records that Next has yet to return.
	batch  []batched
	sender sender
	forms  memo.Table[Form]
	// writer is the part of the current line whose hash went into its stream.
	writer []byte
	asked  asked
	// scratch holds the current line's decoded text. It is only appended to, so slices of it stay valid.
	scratch []byte
}

// lineState is what is known about the current line beside its Record.
type lineState struct {
	kind  format
	depth uint8
	// probe says which search for a time gave the record its own, from 1. It is set only while a form is learned.
	probe uint8
	// zoned says that the record's time named its zone.
	zoned bool
	// stamped says that the last wrapper was a bare time, which may as well be the program's own.
	stamped bool
	// priority is the wrapper's level.
	priority Level
	// vote is what the line says about whether its writer uses levels.
	vote int8
	// settled says that the line is to get no level from its wrapper or its words.
	settled bool
	// suspect says that failure words count although the line has a level.
	suspect bool
	matched bool
	// undated says that it has a time, but no date that could be read and believed.
	undated bool
	// literal says that the reading rests on the values of digits or on other lines, or changes how the next is read.
	// It then holds for no other line of this form.
	literal bool
}

// Begin starts a cycle. The sample is the start of the file, and may be empty. Modified dates the times that have no
// year.
func (p *Parser) Begin(options Options, sample []byte, modified time.Time) {
	p.pattern, p.skip = options.Pattern, options.Skip
	if id := p.pattern.id(); id != p.Pattern {
		p.Pattern, p.Lines, p.Matched, p.Untimed, p.Undated = id, 0, 0, 0, 0
	}
	p.Dates.begin(options, modified)
	p.forms.Forget()
	for i := range p.Held {
		p.Held[i].resume()
	}
	p.Table.resume()
	if len(sample) > 0 {
		p.learnColumns(sample)
		p.Spread = isSpreadJSON(sample)
	}
	if p.Lines >= learnedLines || len(sample) == 0 {
		return
	}
	var trial Parser
	options.Skip = nil
	trial.Begin(options, nil, modified)
	for line := range bytes.Lines(sample) {
		trial.Parse(bytes.TrimRight(line, "\r\n"))
	}
	p.Levels.adopt(&trial.Levels)
	p.Dates.Order = cmp.Or(p.Dates.Order, trial.Dates.Order)
	if p.Lead == 0 {
		p.Kind, p.Lead = trial.Kind, trial.Lead
	}
}

// Parse takes a line apart. It returns false for one that is skipped, and for a piece of a line that Docker or a CRI
// runtime split, which is held until its last piece comes. The Record is reused. If the line holds several, Next
// returns the others.
func (p *Parser) Parse(line []byte) (rec *Record, ok bool) {
	if cap(p.scratch) > maxScratch {
		p.scratch = nil
	}
	p.rec, p.line, p.scratch, p.batch = Record{}, lineState{}, p.scratch[:0], nil
	if !p.recall(line) {
		return nil, false
	}
	return p.finish(), true
}

// readLine reads a whole line. It returns false if the line is held or skipped.
func (p *Parser) readLine(line []byte) bool {
	if p.skip != nil && p.skip(line) {
		p.line.literal = true
		return false
	}
	p.writer, p.asked = nil, asked{}
	line = p.withoutColour(p.withPlainSpaces(line))
	return p.mayBeTable(line) && p.byTable(line) || p.read(line)
}

// finish settles and counts the record that has been read.
func (p *Parser) finish() *Record {
	p.rec.Message = trimRight(p.rec.Message)
	if len(trimRight(p.rec.Text)) > 0 {
		p.settleLevel()
		p.count()
	}
	return &p.rec
}

// Save readies the state for storing.
func (p *Parser) Save(r *redact.Redactor) {
	for i := range p.Held {
		p.Held[i].save(r)
	}
	p.Table.save(r)
}

// read recognises a line, or what a wrapper holds. It returns false if the line is held.
func (p *Parser) read(text []byte) bool {
	if p.line.depth > 0 && len(p.scratch) > 0 { // Unless something was decoded, this is part of what was looked at.
		text = p.withoutColour(text)
	}
	p.rec.Text, p.rec.Message = text, text
	if len(text) == 0 {
		return true
	}
	h := &p.head
	timely := mayStartTime(text)
	if !timely && p.pattern == nil && !p.line.stamped && isSentenceStart(text) {
		return true
	}
	*h = header{}
	h.text, h.timed = text, p.line.stamped
	if timely {
		p.Dates.scan(text, p.line.depth, &h.at)
	}
	h.body = skipSpaces(text, h.at.size)
	wraps := p.line.depth < maxWrappers
	if wraps && h.at.size > 0 && isCRI(text[h.at.size:]) {
		return p.cri(&h.at, text[h.at.size:])
	}
	if p.pattern != nil && !bytes.HasPrefix(text, dockerStart) && p.byPattern(text) {
		return true
	}
	if wraps && !isSpace(text[0]) {
		if inner, ok := p.unwrap(h); ok {
			return p.inside(inner)
		}
	}
	if h.at.size == 0 && peek(text, h.body) == '{' && p.scanJSON(text[h.body:]) && (h.body == 0 || p.fields.isRecord() || p.fields.isDocker()) {
		return p.object(wraps)
	}
	return p.text(h)
}

// object reads a line that is a JSON object, whose fields have been collected.
func (p *Parser) object(wraps bool) bool {
	p.line.literal = true
	switch {
	case wraps && p.fields.isDocker():
		return p.docker()
	case wraps && p.fields.isJournal():
		return p.inside(p.journal())
	case wraps && p.fields.isCarrier():
		return p.inside(p.carried())
	case p.fields.has(batchField):
		p.otlp()
	default:
		p.structured(jsonFormat)
	}
	return true
}

// inside reads what a wrapper holds. Of several lines the first is the record, and they all are its stack.
func (p *Parser) inside(text []byte) bool {
	p.line.depth++
	if len(p.scratch) == 0 || bytes.IndexByte(text, '\n') < 0 {
		return p.read(text)
	}
	text = p.withoutColour(bytes.Trim(text, "\r\n"))
	first, rest, _ := bytes.Cut(text, newline)
	first = bytes.TrimSuffix(first, []byte("\r"))
	ok := p.read(first)
	if len(rest) > 0 && p.rec.Stack == nil {
		if p.rec.Stack = rest; bytes.HasSuffix(first, p.rec.Message) {
			p.rec.Stack = text[len(first)-len(p.rec.Message):]
		}
	}
	return ok
}

// setTime gives the record a time. An inner time replaces its wrapper's, unless only the wrapper's names a zone.
func (p *Parser) setTime(at *stamp) {
	if at.unix != 0 && (at.zoned || !p.line.zoned) {
		p.rec.Time, p.line.zoned, p.line.probe = time.Unix(at.unix, int64(at.nanos)).UTC(), at.zoned, at.probe
	}
}

// setKind names the line's format. The outermost one counts.
func (p *Parser) setKind(kind format) {
	if p.line.kind == textFormat {
		p.line.kind = kind
	}
}

// setProgram names the record's writer, unless a wrapper has.
func (p *Parser) setProgram(name []byte) {
	if len(p.rec.Program) == 0 {
		p.rec.Program = name
	}
}

// concat joins texts in the line's scratch space.
func (p *Parser) concat(parts ...[]byte) []byte {
	start := len(p.scratch)
	for _, part := range parts {
		p.scratch = append(p.scratch, part...)
	}
	return p.scratch[start:]
}
