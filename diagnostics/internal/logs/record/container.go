package record

import (
	"bytes"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxJoined is how much of a split line is kept. The record ends there.
	maxJoined = 1 << 20
	// maxSaved is how much of a split line is kept from one cycle to the next.
	maxSaved = 4 << 10
)

var dockerStart = []byte(`{"log":`)

// piece is the start of a line that a container runtime split.
type piece struct {
	// Head is the redacted start of the line, in whole words, since half a secret cannot be recognised.
	Head redact.Text `json:"head,omitzero"`
	// Full says that text is missing after Head, so that nothing more can be joined to it.
	Full bool `json:"full,omitempty"`
	// Torn says that a word was split, whose other half is to be dropped too.
	Torn bool `json:"torn,omitempty"`

	text             []byte
	open, full, torn bool
}

func (h *piece) add(text []byte) {
	if !h.open {
		h.text, h.open, h.full, h.torn = h.text[:0], true, false, false
	}
	if h.torn {
		text = text[skipToken(text, 0):]
		h.torn = len(text) == 0
		text = trimLeft(text)
	}
	if h.full {
		return
	}
	if room := maxJoined - len(h.text); len(text) > room {
		text, h.full = text[:room], true
	}
	h.text = append(h.text, text...)
}

func (h *piece) save(r *redact.Redactor) {
	if !h.open {
		*h = piece{}
		return
	}
	whole := h.text[:bytes.LastIndexAny(h.text, " \t")+1]
	if len(h.text)-len(whole) > maxSaved {
		whole = h.text // The head ends long before the split.
	}
	h.Head, h.Full, h.Torn = r.Head(whole, maxSaved), h.full || len(whole) > maxSaved, h.torn || len(whole) < len(h.text)
}

func (h *piece) resume() {
	if !h.open && (!h.Head.IsZero() || h.Full || h.Torn) {
		h.text, h.open, h.full, h.torn = []byte(h.Head.String()), true, h.Full, h.Torn
	}
}

// join reads a container's line once its last piece has come. Which stream it came on says nothing of its level.
func (p *Parser) join(text []byte, stderr, last bool) bool {
	p.line.literal = p.line.literal || !last
	held := &p.Held[0]
	if p.rec.Stream = p.rec.Stream*31 + 1; stderr {
		held = &p.Held[1]
		p.rec.Stream++
	}
	if held.open || !last {
		if held.add(text); !last {
			return false
		}
		start := len(p.scratch)
		p.scratch = append(p.scratch, held.text...)
		text, *held = p.scratch[start:], piece{text: held.text}
	}
	return p.inside(bytes.TrimSuffix(text, []byte("\r")))
}

// isCRI recognises what follows the time in "TIME stdout F text".
func isCRI(rest []byte) bool {
	if !has(rest, 0, " stdout ") && !has(rest, 0, " stderr ") {
		return false
	}
	tag, next := peek(rest, 8), peek(rest, 9)
	return (tag == 'F' || tag == 'P') && (next == ' ' || next == ':' || next == 0)
}

func (p *Parser) cri(at *stamp, rest []byte) bool {
	p.setKind(criFormat)
	p.setTime(at)
	return p.join(rest[min(skipToken(rest, 8)+1, len(rest)):], rest[4] == 'e', rest[8] == 'F')
}

func (f *fields) isDocker() bool { return f.has(logField) && f.has(streamField) }

// docker reads a record of the json-file driver, where only a line's last piece ends in a line break.
func (p *Parser) docker() bool {
	p.setKind(dockerFormat)
	p.timeFromField()
	text, last := bytes.CutSuffix(p.value(logField), newline)
	return p.join(text, string(p.value(streamField)) == "stderr", last || p.fields.torn)
}

// isCarrier recognises a record that only carries a program's line, as those of pm2 and CloudWatch do.
func (f *fields) isCarrier() bool {
	return f.has(carrierField) && f.has(messageField) && !f.namesLevel() && !f.has(errorField) && !f.has(stackField) && !f.has(statusField)
}

// carried returns the line that a carrier holds.
func (p *Parser) carried() []byte {
	p.setKind(jsonFormat)
	p.timeFromField()
	if name := p.value(programField); len(name) > 0 {
		p.setWriter(name, name)
	}
	return bytes.TrimRight(p.value(messageField), "\r\n")
}
