package finding

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func sampleTrace() *Trace {
	library := Frame{Location: Location{Function: redact.Const("parse"), File: redact.Const("json.py"), Line: 9}}
	own := Frame{Location: Location{Function: redact.Const("load"), File: redact.Const("cart.py")}, InApp: true, OmittedAbove: 2}
	return &Trace{OmittedCauses: 3, Causes: []Cause{
		{Role: Root, Type: redact.Const("ValueError"), Message: redact.Const("bad"), Frames: []Frame{library, library, own}},
		{Role: Handled, Type: redact.Const("KeyError"), Frames: []Frame{{}}},
	}}
}

func TestATraceSaysWhatIsLeftOut(t *testing.T) {
	const tail = "  * load at cart.py\nWhile handling: KeyError\n    (unknown)\n… other exceptions or threads left out: 3"
	trace := sampleTrace()
	assert.Equal(t, "ValueError: bad\n    parse at json.py:9\n    … frames left out: 3\n"+tail, trace.Brief(5).Text().String())
	assert.Equal(t, "ValueError: bad\n    parse at json.py:9\n    parse at json.py:9\n    … frames left out: 2\n"+tail, trace.Text().String())
	assert.Len(t, trace.Frames(), 3, "what was being handled is no part of the failure")
}

func TestAFindingKeepsItsNewestTrace(t *testing.T) {
	at := func(hour int64, trace *Trace) Finding {
		return Finding{Count: 1, FirstSeen: time.Unix(hour*3600, 0), LastSeen: time.Unix(hour*3600, 0), Trace: trace}
	}
	older, newer := sampleTrace(), sampleTrace()
	f := at(3, nil)
	f.Merge(at(1, older))
	assert.Same(t, older, f.Trace)
	f.Merge(at(4, newer))
	f.Merge(at(2, older))
	f.Merge(at(5, nil))
	assert.Same(t, newer, f.Trace)
}
