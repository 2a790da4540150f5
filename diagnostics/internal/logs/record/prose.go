package record

// Prose is what is known about a wrapped message that has no header of its own, as most in a syslog have none. One that
// comes again is neither parsed nor searched a second time.
type Prose struct {
	// Harmless is the crash finder's to set, once it has seen that the message can open no trace.
	Harmless bool

	// searched says that the message holds no failed request, and that grade is set.
	known, searched bool
	grade           grade
}

// readTagged reads the text of a wrapper that has named its program.
func (p *Parser) readTagged(text []byte) bool {
	prose := p.prose.At(text)
	if prose.known {
		p.rec.Text, p.rec.Message, p.rec.Prose = text, text, prose
		return true
	}
	line, minutes := p.line, p.Dates.minutesRead
	ok := p.read(text)
	// The reading must have changed nothing, and have rested on no earlier line, as that of a date or a bare level does.
	if ok && p.line == line && p.Dates.minutesRead == minutes && len(p.scratch) == 0 &&
		!p.rec.Headed && p.rec.Level == None && len(p.rec.Message) == len(text) {
		prose.known, p.rec.Prose = true, prose
	}
	return ok
}

// grade returns the highest grade of the words in the record's message.
func (rec *Record) grade() grade {
	prose := rec.Prose
	if prose == nil {
		return gradeOf(rec.Message)
	}
	if !prose.searched {
		prose.searched, prose.grade = true, gradeOf(rec.Message)
	}
	return prose.grade
}
