package crash

import (
	"encoding/json"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// structlog reads the tracebacks that structlog's dict_tracebacks turns into data. Its other forms are Python's or Rich's.
var structlog = runtime{name: "python", marker: `"exc_type":`, fromFields: readStructlog}

// structlogStack is one exception. The last that was raised comes first.
type structlogStack struct {
	Type  string `json:"exc_type"`
	Value string `json:"exc_value"`
	// IsCause says that it caused the one before it in the list, and was not merely being handled.
	IsCause bool `json:"is_cause"`
	Frames  []struct {
		Filename, Name string
		Lineno         int
	}
}

func readStructlog(t *trace, r row, text []byte) {
	var fields struct{ Exception []structlogStack }
	_ = json.Unmarshal(text, &fields) // What has the expected types is still filled in.
	for i, stack := range fields.Exception {
		r.text = stack.Type + ": " + firstLine(stack.Value)
		if i == 0 || stack.IsCause && !t.Settled {
			t.because(r, stack.Type, firstLine(stack.Value))
		} else {
			t.aside(r, finding.Handled, stack.Type, firstLine(stack.Value))
		}
		for _, f := range slices.Backward(stack.Frames) {
			t.Sure = true
			t.dataFrame(r, f.Name, f.Filename, f.Lineno, f.Filename != "" && pythonInApp(r, f.Filename))
		}
	}
	t.enter(pyRaised)
}
