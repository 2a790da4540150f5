package polypilot

import (
	"bytes"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	// maxOverflowBytes is how far past its first line a record is taken to reach.
	maxOverflowBytes = 16 << 10
	// maxDenialBytes covers a denial's two excerpts of tool output: 150 characters each, of up to three bytes.
	maxDenialBytes = 1000
	// maxLeap is how far beyond both the clock and the previous record a real record may be dated.
	maxLeap = 24 * time.Hour
)

// closesDenial matches the closing quote, at the end of a line or before the app's own details.
var closesDenial = lazy.MustCompile(`'$|' hasError=`)

// overflow follows a record that quotes outside text, which is not escaped and so can imitate whole records. A line
// with a time belongs to the quote if the record's closing mark is still to come, or if that time is out of order.
type overflow struct {
	// Left is how many more bytes may belong to the record, so that a torn record cannot hide the rest of the log.
	Left int `json:"left,omitempty"`
	// Depth counts the open parentheses of "(error=...)". Paused says that the last line ended as if it closed them.
	Depth  int  `json:"depth,omitempty"`
	Paused bool `json:"paused,omitempty"`
	// Denial says that "error='...' result='...'" is still open, and Result that its second value has begun.
	Denial bool `json:"denial,omitempty"`
	Result bool `json:"result,omitempty"`
}

// newOverflow starts on the first line of a record. It is empty for a routine record.
func newOverflow(m message, p phrase, line []byte) overflow {
	switch {
	case m.tag == "PERMISSION-DENY" && strings.Contains(m.text, "error='"):
		o := overflow{Left: maxDenialBytes, Denial: true}
		o.follow(line)
		return o
	case p.class == routine:
		return overflow{}
	}
	o := overflow{Left: maxOverflowBytes}
	if i := bytes.Index(line, []byte("(error=")); i >= 0 {
		o.Depth = 1
		o.follow(line[i+1:])
	}
	return o
}

// holds reports whether a line that starts with a time is part of the record.
func (o *overflow) holds(inOrder bool) bool {
	return o.Left > 0 && (o.Denial || o.Depth > 0 && !o.Paused || !inOrder)
}

// take adds a line to the record.
func (o *overflow) take(line []byte) {
	if *o == (overflow{}) {
		o.Left = maxOverflowBytes
	}
	if o.Left -= len(line) + 1; o.Left <= 0 {
		*o = overflow{Left: -1}
	}
	o.follow(line)
}

func (o *overflow) follow(line []byte) {
	if o.Denial {
		if _, result, ok := bytes.Cut(line, []byte("' result='")); ok {
			o.Result, line = true, result
		}
		o.Denial = !o.Result || !closesDenial.Match(line)
	}
	if o.Depth > 0 {
		o.Paused = bytes.HasSuffix(line, []byte(")"))
		o.Depth += bytes.Count(line, []byte("(")) - bytes.Count(line, []byte(")"))
		if !o.Paused {
			o.Depth = max(o.Depth, 1)
		}
	}
}
