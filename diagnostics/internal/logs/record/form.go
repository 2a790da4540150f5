package record

import (
	"bytes"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
)

// maxProbes is how many searches for a time a line may have had, if its form is to be remembered.
const maxProbes = 4

// Form is what is known about all the lines that differ from one only in the values of their digits. Such a line is
// not parsed again: only its times and its stream are read, from where the first line had them.
type Form struct {
	// Notes are for those who read the records.
	Notes Notes

	// literal says that nothing is known, since such a line must be read each time.
	literal bool
	headed  bool
	level   Level
	// graded says that all the messages have one grade, and pathless that none can be about a request.
	graded, pathless bool
	grade            grade
	probed           uint8
	line             lineState
	// messageForm is the hash of the message's own form, or 0 until it is asked for.
	messageForm uint64
	// stream is that of the records, unless they name a writer.
	stream uint64

	text, message, program, writer span
	// request is nil unless the message is made of a request's parts.
	request *requestSpans
	probes  [maxProbes]probe
}

// Notes is what a reader has found to hold for every record of one form.
type Notes struct {
	// Screened says that Mute is set, which says that such a line tells nothing about secrets in the next.
	Screened, Mute bool
	// Searched says that Signs is what the crash finder sees in such a record of this Level.
	Searched bool
	Level    Level
	Signs    uint8
}

// span is a part of a line.
type span struct{ start, end int32 }

type requestSpans struct{ method, path, status span }

// spanOf returns the place of a slice of line.
func spanOf(part, line []byte) span {
	start, end := memo.Place(part, line)
	return span{int32(start), int32(end)}
}

func (s span) in(line []byte) []byte { return line[s.start:s.end] }

// probe is one search for a time, with all that the parser may have made of it but the time itself.
type probe struct {
	span
	depth uint8
	found outline
}

// outline holds a stamp's size and flags.
type outline uint16

func (at *stamp) outline() outline {
	return outline(at.size)<<6 | flag(at.unix != 0) | flag(at.zoned)<<1 | flag(at.offset)<<2 | flag(at.offset && at.nanos == 0)<<3 |
		flag(at.yearless)<<4 | flag(at.twelveHour)<<5
}

func flag(set bool) outline {
	if set {
		return 1
	}
	return 0
}

// recall reads a line by its form if that is known, and otherwise by [Parser.readLine].
func (p *Parser) recall(line []byte) bool {
	if len(line) == 0 || line[0] == '{' || p.pattern != nil || p.mayBeTable(line) || p.Held[0].open || p.Held[1].open {
		return p.readLine(line)
	}
	hash := memo.Form(line)
	form, key := p.forms.Get(hash, line)
	switch {
	case form != nil && !form.literal && p.readAs(form, line):
		return true
	case form != nil || !p.forms.Again(key):
		return p.readLine(line)
	}
	p.Dates.probed, p.Dates.probes = line, p.Dates.probes[:0]
	ok := p.readLine(line)
	p.Dates.probed = nil
	learned := p.formOf(line)
	var pins memo.Pins
	if !learned.literal {
		status := spanOf(p.asked.status, line)
		pins.Add(line, int(status.start), int(status.end))
	}
	form, _ = p.forms.Put(hash, line, pins, learned)
	if !form.literal {
		p.rec.Form = form
	}
	return ok
}

// readAs makes the record of a line with a known form. It fails if the line's times read unlike those of the first.
func (p *Parser) readAs(form *Form, line []byte) bool {
	var at, own stamp
	for i := range form.probed {
		search, into := &form.probes[i], &at
		if i+1 == form.line.probe {
			into = &own
		}
		p.Dates.read(search.in(line), search.depth, into)
		if into.outline() != search.found {
			return false
		}
	}
	p.setTime(&own)
	p.line = form.line
	rec := &p.rec
	rec.Text, rec.Message, rec.Level, rec.Headed, rec.Form = form.text.in(line), form.message.in(line), form.level, form.headed, form
	if parts := form.request; parts != nil {
		p.request(parts.method.in(line), parts.path.in(line), parts.status.in(line))
	}
	if form.program.end > 0 {
		rec.Program = form.program.in(line)
	}
	rec.Stream = form.stream
	if form.writer.end > 0 {
		rec.Stream = xxhash.Sum64(form.writer.in(line))
	}
	return true
}

// formOf returns the form of the line that has just been read. The reading must have decoded nothing, and have rested
// on no earlier line and on no digit outside a time or a request's status.
func (p *Parser) formOf(line []byte) Form {
	rec := &p.rec
	isRequest := len(p.asked.path) > 0 && len(p.scratch) == len(rec.Message)
	if p.line.literal || len(p.scratch) > 0 && !isRequest || len(p.Dates.probes) > maxProbes || len(rec.Message) == 0 ||
		len(p.writer) > 0 && rec.Stream != xxhash.Sum64(p.writer) {
		return Form{literal: true}
	}
	if bytes.IndexByte(line, '#') >= 0 && bytes.Contains(memo.WithDigits(line, '0'), []byte("#000")) {
		return Form{literal: true} // It may be one of rsyslog's escapes.
	}
	form := Form{
		headed: rec.Headed, level: rec.Level, line: p.line, stream: rec.Stream, pathless: bytes.IndexByte(rec.Message, '/') < 0,
		text: spanOf(rec.Text, line), program: spanOf(rec.Program, line), writer: spanOf(p.writer, line),
	}
	form.probed = uint8(copy(form.probes[:], p.Dates.probes))
	if isRequest {
		form.request = &requestSpans{spanOf(p.asked.method, line), spanOf(p.asked.path, line), spanOf(p.asked.status, line)}
		return form
	}
	form.message = spanOf(rec.Message, line)
	if rec.Level != Routine && rec.Level < Error {
		form.grade, form.graded = gradeOfForm(p.concat(trimRight(rec.Message)))
		p.scratch = p.scratch[:0]
	}
	return form
}

// MessageForm returns [memo.Form] of the record's message.
func (rec *Record) MessageForm() uint64 {
	if rec.Form == nil {
		return memo.Form(rec.Message)
	}
	if rec.Form.messageForm == 0 {
		rec.Form.messageForm = memo.Form(rec.Message)
	}
	return rec.Form.messageForm
}

// grade returns the highest grade of the words in the record's message.
func (rec *Record) grade() grade {
	if rec.Form != nil && rec.Form.graded {
		return rec.Form.grade
	}
	return gradeOf(rec.Message)
}
