package crash

import (
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

var zerolog = runtime{name: "go", marker: `"stack":[{"func":"`, fromFields: readZerolog}

var (
	zerologFrame = lazy.MustCompile(`\{"func":"([^"]*)","line":"(\d+)","source":"([^"]*)"\}`)
	// zerolog gives no package or folder, so the runtime's frames are known by their files' names alone.
	goRuntimeFile = lazy.MustCompile(`^(?:proc|panic|signal_\w+)\.go$|\.s$`)
)

// readZerolog reads a stack that is a list of objects. It is a crash by the rule of openGoField.
func readZerolog(t *trace, r row, text []byte) {
	t.Sure = r.in.line.Level == record.Fatal
	t.goFailure(r, "panic", r.text)
	t.enter(goFrames)
	frames := zerologFrame.FindAllStringSubmatch(string(text), -1)
	for i, m := range frames {
		if m[1] == "gopanic" {
			t.Sure, frames = true, frames[i+1:]
			break
		}
	}
	for _, m := range frames {
		t.dataFrame(r, m[1], m[3], number(m[2]), !goRuntimeFile.MatchString(m[3]))
	}
}
