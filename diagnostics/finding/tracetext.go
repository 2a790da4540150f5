package finding

import "github.com/snagwatch/snagwatch/diagnostics/redact"

// TraceLine is one line of a trace as it is shown. Library says that it is not about the program's own code.
type TraceLine struct {
	Text    redact.Text
	Library bool
	// Frame is nil for a line that is none.
	Frame *Frame
}

var roleLabels = map[Role]redact.Text{
	Wrapper: redact.Const("Wrapped by"), Handled: redact.Const("While handling"), Related: redact.Const("Also"),
}

// Lines words the trace in the same way for every runtime. A star marks each in-app frame. A nil Trace has no lines.
func (t *Trace) Lines() []TraceLine {
	if t == nil {
		return nil
	}
	var lines []TraceLine
	for _, c := range t.Causes {
		lines = append(lines, TraceLine{Text: redact.Join([]redact.Text{roleLabels[c.Role], c.Type, c.Message}, ": ")})
		for _, f := range c.Frames {
			if f.OmittedAbove > 0 {
				lines = append(lines, TraceLine{Text: redact.Sprintf("    … frames left out: %d", f.OmittedAbove), Library: true})
			}
			lines = append(lines, TraceLine{f.text(), !f.InApp, &f})
		}
	}
	if t.OmittedCauses > 0 {
		lines = append(lines, TraceLine{Text: redact.Sprintf("… other exceptions or threads left out: %d", t.OmittedCauses), Library: true})
	}
	return lines
}

// Text returns Lines as one text.
func (t *Trace) Text() redact.Text {
	var lines []redact.Text
	for _, line := range t.Lines() {
		lines = append(lines, line.Text)
	}
	return redact.Join(lines, "\n")
}

func (f Frame) text() redact.Text {
	file := f.File
	if !file.IsZero() && f.Line > 0 {
		file = redact.Sprintf("%s:%d", file, f.Line)
	}
	call := redact.Join([]redact.Text{f.Function, file}, " at ")
	if call.IsZero() {
		call = redact.Const("(unknown)")
	}
	if f.InApp {
		return redact.Sprintf("  * %s", call)
	}
	return redact.Sprintf("    %s", call)
}
