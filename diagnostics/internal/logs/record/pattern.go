package record

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/cespare/xxhash/v2"
)

// Pattern is a user's description of a home-made format.
type Pattern struct {
	expression *regexp.Regexp
	layout     string
}

// Compile checks a regular expression with the named groups message, and optionally time, level and program. The time
// layout is Go's. Without one, the time may have any of the built-in spellings.
func Compile(expression, timeLayout string) (*Pattern, error) {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, fmt.Errorf("the pattern is not a regular expression in RE2 syntax: %w", err)
	}
	for _, name := range compiled.SubexpNames() {
		switch name {
		case "", "message", "time", "level", "program":
		default:
			return nil, fmt.Errorf("the pattern has a group named %q: name it message, time, level or program, or leave it unnamed", name)
		}
	}
	if compiled.SubexpIndex("message") < 0 {
		return nil, errors.New("the pattern has no group named message: add one, such as (?P<message>.*)")
	}
	if timeLayout != "" {
		if compiled.SubexpIndex("time") < 0 {
			return nil, errors.New("there is a time layout, but the pattern has no group named time: add (?P<time>...) or drop the layout")
		}
		probe := time.Date(2031, 11, 23, 10, 47, 58, 0, time.UTC)
		read, err := time.Parse(timeLayout, probe.Format(timeLayout))
		if err != nil || read.Month() != probe.Month() || read.Day() != probe.Day() {
			return nil, fmt.Errorf("the time layout %q gives no month and day: write how the log would show "+
				"2 January 2006 at 15:04:05, such as \"02.01.2006 15:04:05\"", timeLayout)
		}
	}
	return &Pattern{compiled, timeLayout}, nil
}

// id is 0 for no pattern.
func (t *Pattern) id() uint64 {
	if t == nil {
		return 0
	}
	return xxhash.Sum64String(t.expression.String()+"\n"+t.layout) | 1
}

// byPattern reads a line that the user's pattern matches.
func (p *Parser) byPattern(text []byte) bool {
	match := p.pattern.expression.FindSubmatchIndex(text)
	if match == nil {
		return false
	}
	p.setKind(patternFormat)
	p.line.matched = true
	for i, name := range p.pattern.expression.SubexpNames() {
		if match[2*i] < 0 {
			continue
		}
		switch group := bytes.TrimSpace(text[match[2*i]:match[2*i+1]]); {
		case name == "message":
			p.rec.Message = group
		case len(group) == 0:
		case name == "program":
			p.rec.Program, p.rec.Stream = group, p.rec.Stream*31+xxhash.Sum64(group)
		case name == "level":
			if level := levelOfValue(group); level != None {
				p.setLevel(level)
			} else {
				p.rec.Headed, p.line.suspect = true, true
			}
		case name == "time":
			p.rec.Headed = true
			p.patternTime(group)
		}
	}
	return true
}

func (p *Parser) patternTime(text []byte) {
	var at stamp
	if p.pattern.layout == "" {
		p.Dates.scan(text, p.line.depth, &at)
	} else if t, err := time.ParseInLocation(p.pattern.layout, string(text), p.Dates.zone); err == nil {
		if t.Year() == 0 {
			d := p.Dates.withYear(date{0, int(t.Month()), t.Day()})
			t = time.Date(d.year, t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), t.Location())
		}
		at = stamp{unix: p.Dates.believed(t.Unix()), nanos: t.Nanosecond(), zoned: true}
	}
	if p.setTime(&at); at.unix == 0 {
		p.Untimed++
	}
}
