package record

import "bytes"

const (
	// maxContinued is how many lines with no header may be more of the warning or error above them.
	maxContinued = 8
	// maxMargin is how far a tool indents a line of its own. One that is indented further is part of something else.
	maxMargin = 2
)

// above is the last record that had a level, if that was a warning or worse.
type above struct {
	Level  Level  `json:"level,omitempty"`
	Stream uint64 `json:"stream,omitempty"`
	// Lines counts the lines since.
	Lines int `json:"lines,omitempty"`
}

// note takes in the next record.
func (a *above) note(rec *Record) {
	switch {
	case rec.Level >= Warning && !rec.Inferred:
		*a = above{Level: rec.Level, Stream: rec.Stream}
	case a.Level == None:
	case rec.Headed && rec.Stream == a.Stream, a.Lines == maxContinued:
		*a = above{}
	default:
		a.Lines++
	}
}

// continuedBy reports whether a line with no level is more of this record: any line after an error, and an exception's
// after a warning. What a shell or a tool says under its own name never is.
func (a *above) continuedBy(rec *Record) bool {
	if a.Level == None || a.Stream != rec.Stream || rec.Headed {
		return false
	}
	return isThrown(rec.Message) || a.Level >= Error && !isFromTool(rec.Message)
}

// isFromTool recognises "cp: text", "/opt/run.sh: text", "exec /app: text" and "Killed".
func isFromTool(message []byte) bool {
	name := message[:skipToken(message, 0)]
	if has(name, len(name)-1, ":") {
		return !isUpper(name[0])
	}
	return string(name) == "exec" || string(message) == "Killed"
}

// review corrects a record's level by what its message says. Need is the grade of words that makes it an error.
func (p *Parser) review(need grade) {
	rec := &p.rec
	margin := skipSpaces(rec.Message, 0)
	if margin > maxMargin || margin > 0 && rec.Message[0] == '\t' {
		return
	}
	message := rec.Message[margin:]
	if (peek(message, 0) == '[' || specialIndex.rows(message, 0, false) != 0) && p.bySpecial(message) {
		return
	}
	if rec.Level >= Error {
		p.trailingFields()
		return
	}
	if (rec.Form == nil || !rec.Form.pathless) && p.byFailedAnswer(message) {
		return
	}
	if margin > 0 && !rec.Headed {
		if count := skipDigits(message, 0); count > 0 && message[0] != '0' && string(message[count:]) == " failing" { // Mocha's tally
			rec.Level, rec.Inferred = Error, true
		}
		return
	}
	if need == harmless || rec.grade() < need || isUnitNotice(rec) || need == sure && p.Above.continuedBy(rec) {
		return
	}
	p.Levels.Inferred = p.Levels.Inferred || need != grave
	rec.Level, rec.Inferred = Error, true
}

// isThrown recognises "TypeError: text" and "java.io.IOException: text", and Ruby's "a.rb:3:in 'f': text (NameError)".
func isThrown(message []byte) bool {
	if has(message, len(message)-len("Error)"), "Error)") && bytes.Contains(message, []byte(":in ")) {
		return true
	}
	end := 0
	for end < len(message) && (isWord(message[end]) || message[end] == '.') {
		end++
	}
	name := message[:end]
	return has(message, end, ": ") && (len(name) > len("Error") && bytes.HasSuffix(name, []byte("Error")) || bytes.HasSuffix(name, []byte("Exception")))
}

// isKilledJob recognises bash's "run.sh: line 4: 4100 Killed   command", given where its "Killed" starts.
func isKilledJob(b []byte, i int) bool {
	pid, start := wordBefore(b, i)
	return has(b, i, "Killed  ") && len(pid) > 0 && skipDigits(pid, 0) == len(pid) && bytes.HasSuffix(trimRight(b[:start]), []byte(":"))
}
