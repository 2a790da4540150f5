package record

import (
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// format is stored by its number, so a new one goes at the end.
type format uint8

const (
	textFormat format = iota
	syslogFormat
	journalFormat
	journalJSONFormat
	logfmtFormat
	jsonFormat
	klogFormat
	accessFormat
	dockerFormat
	criFormat
	patternFormat
	csvFormat
	otlpFormat
)

var formatNames = [...]string{
	"text", "syslog", "journald", "journald-json", "logfmt", "json", "klog", "access", "docker", "cri", "pattern", "csv", "otlp",
}

const (
	// maxLead bounds how many lines it takes for a log's new format to be named in place of its old one.
	maxLead = 100
	// fewMatches is the share of lines, as one in so many, below which a pattern is taken to be wrong. It leaves room
	// for stack traces.
	fewMatches = 5
)

// count notes a line that is not blank. A line with neither header nor wrapper says nothing of the format.
func (p *Parser) count() {
	p.Lines++
	if p.line.matched {
		p.Matched++
	}
	if p.line.undated {
		p.Undated++
	}
	switch kind := p.line.kind; {
	case kind == textFormat && !p.rec.Headed:
	case kind == p.Kind:
		p.Lead = min(p.Lead+1, maxLead)
	case p.Lead > 1:
		p.Lead--
	default:
		p.Kind, p.Lead = kind, 1
	}
}

// Format names the outermost format of most of the recent lines.
func (p *Parser) Format() string {
	if int(p.Kind) >= len(formatNames) {
		return formatNames[textFormat]
	}
	return formatNames[p.Kind]
}

var (
	spreadStart = lazy.MustCompile(`^\x{FEFF}?\s*(?:\[\s*\{|\{[ \t\r]*\n)\s*"`)
	recordKey   = lazy.MustCompile(`(?i)"(?:level|levelname|severity|msg|message|@l|@mt?)"\s*:`)
)

// isSpreadJSON recognises the start of an export that is a list of records, or has them indented over several lines.
func isSpreadJSON(sample []byte) bool { return spreadStart.Match(sample) && recordKey.Match(sample) }

// Notes says where the parser had to guess, and what the user can do about it.
func (p *Parser) Notes() []redact.Text {
	var notes []redact.Text
	if p.Levels.Inferred {
		notes = append(notes, redact.Const(`levels were inferred from failure words such as "failed", for lines that name no level`))
	}
	if p.Levels.Lowest >= risingAfter {
		notes = append(notes, redact.Const("levels 0 and 1 are common in this log, so its numbers were read as rising: 2 is a warning and 3 an error"))
	}
	if p.Dates.Guessed && p.Dates.Order == unknownOrder && !p.Dates.dayFirst {
		notes = append(notes, redact.Const("dates such as 01/02 are ambiguous and were read month first; "+
			"set day_first = true for this source if the day comes first"))
	}
	if p.Undated*2 > p.Lines {
		notes = append(notes, redact.Sprintf("%d of %d lines have a time but no date that could be read, so their times are not used; "+
			"if they hold one, give this source a pattern with a time layout", p.Undated, p.Lines))
	}
	if p.Pattern != 0 && p.Matched*fewMatches < p.Lines {
		notes = append(notes, redact.Sprintf("the pattern matched %d of %d lines, and the others were read by the built-in formats; "+
			"check it against a line of the log", p.Matched, p.Lines))
	}
	if p.Untimed > 0 {
		notes = append(notes, redact.Sprintf("the time could not be read in %d of the %d lines that the pattern matched; "+
			"give a time layout that fits them", p.Untimed, p.Matched))
	}
	return notes
}
