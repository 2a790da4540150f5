package crash

import (
	"bytes"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

var (
	zerologStack = []byte(`"stack":[{"func":"`)
	zerologFrame = lazy.MustCompile(`\{"func":"([^"]*)","line":"(\d+)","source":"([^"]*)"\}`)
	// zerolog gives no package or folder, so the runtime's frames are known by their files' names alone.
	goRuntimeFile = lazy.MustCompile(`^(?:proc|panic|signal_\w+)\.go$|\.s$`)
)

func hasZerologStack(line *Line) bool {
	return line.Level >= record.Error && len(line.Stack) == 0 && bytes.Contains(line.Record.Text, zerologStack)
}

// zerolog reads a stack that is a list of objects, and reports whether it is a crash by the rule of openGoField.
func (f *Finder) zerolog(in *input) bool {
	in.text = in.line.Message
	t, r := &trace{Sure: in.line.Level == record.Fatal}, in.row(in.text, true)
	t.goFailure(r, "panic", r.text)
	t.enter(goFrames)
	frames := zerologFrame.FindAllStringSubmatch(in.row(in.line.Record.Text, true).text, -1)
	for i, m := range frames {
		if m[1] == "gopanic" {
			t.Sure, frames = true, frames[i+1:]
			break
		}
	}
	if !t.Sure {
		return false
	}
	f.add(in, t)
	for _, m := range frames {
		r.text, r.indent = m[1]+" "+m[3]+":"+m[2], 1
		t.frame(r, m[1], m[3], number(m[2]), !goRuntimeFile.MatchString(m[3]))
	}
	f.took(in, t)
	return true
}
