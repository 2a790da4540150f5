package template

import "strings"

const (
	// Placeholder stands for a value.
	Placeholder = "<*>"
	maxGap      = 8 // bytes of punctuation that are kept between two tokens
)

// page is a template's text while it is written.
type page struct {
	out []byte
	// open holds the brackets and quotes that have not closed. One that opened inside a variable closes unseen.
	open []opening
}

type opening struct {
	closer byte
	shown  bool
}

// render writes the lexer's message with a placeholder for each token of s that is not a word.
func (l *lexer) render(s shape, spans []span) []byte {
	if len(s) == 0 {
		return []byte(Placeholder)
	}
	var p page
	at := spans[0].start
	switch {
	case at > 0 && strings.IndexByte(`[("'<`, l.b[at-1]) >= 0:
		at--
	case !s[0].isWord() || l.lead.end == 0 || l.lead.end > at:
	case string(l.b[l.lead.end:at]) == " ":
		p.out = append(p.out, Placeholder+" "...)
	case string(l.b[l.lead.end:at]) == `" `:
		p.out = append(p.out, `"`+Placeholder+`" `...)
	}
	for i, c := range s {
		p.gap(l.b[at:spans[i].start])
		text := l.b[spans[i].start:spans[i].end]
		if at = spans[i].end; c.isWord() {
			p.out = append(p.out, text...)
		} else {
			p.hide(text)
		}
	}
	end := at
	for end < len(l.b) && !is(l.b, end, core) {
		end++
	}
	if end < len(l.b) {
		return append(p.out, " …"...)
	}
	p.gap(l.b[at:])
	return []byte(strings.TrimSpace(string(p.out)))
}

// gap writes the punctuation between two tokens.
func (p *page) gap(text []byte) {
	start := len(p.out)
	for i, c := range text {
		switch {
		case is(text, i, space):
			if byteAt(p.out, len(p.out)-1) != ' ' {
				p.out = append(p.out, ' ')
			}
		case p.track(c, true) && len(p.out)-start < maxGap && !is(text, i, core):
			p.out = append(p.out, c)
		}
	}
}

// hide writes a placeholder, and then closes what was open before it and closed within it.
func (p *page) hide(text []byte) {
	// A sign belongs to its number.
	if n := len(p.out); byteAt(p.out, n-1) == '-' && is(text, 0, digit) && !is(p.out, n-2, core) {
		p.out = p.out[:n-1]
	}
	p.out = append(p.out, Placeholder...)
	for _, c := range text {
		if p.track(c, false) {
			p.out = append(p.out, c)
		}
	}
}

// track follows the nesting of brackets and quotes, and reports whether to write c.
func (p *page) track(c byte, shown bool) bool {
	if last := len(p.open) - 1; last >= 0 && p.open[last].closer == c {
		shown = p.open[last].shown
		p.open = p.open[:last]
	} else if i := strings.IndexByte(`([{"`, c); i >= 0 {
		p.open = append(p.open, opening{`)]}"`[i], shown})
	}
	return shown
}
