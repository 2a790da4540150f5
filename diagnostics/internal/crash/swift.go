package crash

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	swiftSaid     state = "said"     // Shop/Cart.swift:41: Fatal error: Index out of range
	swiftSignal   state = "signal"   // *** Signal 4: Backtracing from 0x55aa10c06a32... done ***
	swiftFrames   state = "frames"   // Thread 9 "NIO-ELT-0-#2" crashed:
	swiftAppendix state = "appendix" // Registers:

	swiftFailure = `(Fatal error|Precondition failed|Assertion failed)`
)

var (
	swiftCrashed = lazy.MustCompile(`(?:\*\*\*|💣) (Program crashed|Swift runtime failure): (.+?)(?: at 0x\w+)?(?: \*\*\*)?$`)
	swiftThread  = lazy.MustCompile(`^Thread \d+(?: ".*")?( crashed)?:$`)
	// "1 [ra] 0x000055aa10c13398 closure #1 in routes(_:) + 95 in Shop at /build/Sources/routes.swift:12:20"
	swiftFrame = lazy.MustCompile(`^\d+ +((?:\[\w+\] +)*)(?:0x[0-9a-f]+ ?)?(.*?)(?: \+ \d+)?(?: ?\bin ([\w.+-]+))?(?: at (.+?)(?::(\d+)(?::\d+)?)?)?$`)
	// Before Swift 5.9: "0    libswiftCore.so    0x00007f2c _swift_stdlib_reportFatalError + 112"
	swiftOldFrame = lazy.MustCompile(`^\d+ +(\S+) +0x[0-9a-f]+ (.+?) \+ \d+$`)
	swiftFunction = lazy.MustCompile(`^(?:.* in |.* for |static |specialized |merged |@objc )*([^\s(]*)`)
	swiftExtra    = lazy.MustCompile(`^(?:0x[0-9a-f]+|[a-z]\w{1,5} +0x[0-9a-f]+|\d+│|│|\.\.\.$|Platform: |Images |Registers:|Backtrace took|Current stack trace:|Press space|done \*\*\*)`)

	swiftFaults = [][2]string{
		{"Unexpectedly found nil", "unwrap of nil"}, {"Index out of range", "index out of range"}, {"Division by zero", "division by zero"},
		{"arithmetic overflow", "arithmetic overflow"}, {"Bad pointer dereference", "SIGSEGV"}, {"Illegal instruction", "SIGILL"},
		{"System trap", "SIGTRAP"}, {"Aborted", "SIGABRT"},
	}
)

var swift = runtime{
	machines: map[string]step{"swift": stepSwift},
	openers: []opener{
		{clues: []string{".swift:"}, pattern: lazy.MustCompile(`(\S+\.swift):(\d+): ` + swiftFailure + `(?:: (.*))?$`),
			begin: func(t *trace, r row, m []string) { t.swiftSays(r, m[3], m[4], m[1], m[2]) }},
		// Before Swift 5.4.
		{clues: []string{".swift, line "}, pattern: lazy.MustCompile(swiftFailure + `: (?:(.*): )?file (.+\.swift), line (\d+)$`),
			begin: func(t *trace, r row, m []string) { t.swiftSays(r, m[1], m[2], m[3], m[4]) }},
		{clues: []string{": Backtracing from "}, pattern: lazy.MustCompile(`\*\*\* Signal (\d+): Backtracing from `), begin: func(t *trace, r row, m []string) {
			t.Runtime, t.State, t.Type = "swift", swiftSignal, r.name(signalName(m[1]))
			t.dies()
		}},
		{clues: []string{"Program crashed: ", "Swift runtime failure: "}, pattern: swiftCrashed, begin: func(t *trace, r row, m []string) {
			t.swiftSays(r, "fatal error", m[2], "", "")
			t.State, t.Depth = swiftSignal, 1
		}},
	},
}

// swiftSays takes the words with which the program stops. Depth is 1 once a signal's report has said them.
func (t *trace) swiftSays(r row, kind, message, file, line string) {
	if kind == "Fatal error" || kind == "fatal error" {
		kind = "fatal error"
	} else {
		kind = assertion
	}
	for _, fault := range swiftFaults {
		if strings.Contains(message, fault[0]) {
			kind, message = fault[1], ""
		}
	}
	t.Runtime, t.State, t.Type, t.Message = "swift", swiftSaid, r.name(kind), r.message(message)
	t.dies()
	if swiftInApp(file) {
		t.Outer = []finding.Location{r.location("", file, number(line))}
	}
}

func swiftInApp(file string) bool {
	return strings.HasSuffix(file, ".swift") && !hasPrefix(file, "Swift/", "Foundation", "_Concurrency/", "NIO", "Vapor/") &&
		!contains(file, "/checkouts/", "/stdlib/public/", "/swift-corelibs-")
}

func stepSwift(t *trace, r row) bool {
	switch crashed, thread := r.match(swiftCrashed), r.match(swiftThread); {
	case contains(r.text, ": Backtracing from "):
		if t.State != swiftSaid || t.Gap > nearLines {
			return false
		}
		t.State, t.Depth = swiftSignal, 2 // The signal says less than the program did.
	case crashed != nil:
		if t.State != swiftSaid && t.State != swiftSignal || t.Depth == 1 {
			return false
		}
		if t.State == swiftSignal && t.Depth == 0 {
			t.swiftSays(r, "fatal error", crashed[2], "", "")
		}
		t.State, t.Depth = swiftSignal, 1
		t.quote(r)
	case thread != nil:
		t.State, t.Settled = swiftFrames, thread[1] == ""
		if t.Settled {
			t.Dropped++
		}
	case r.starts("Registers:", "Images "):
		t.State = swiftAppendix
	case r.is(swiftExtra):
	case t.State == swiftSaid && r.is(swiftOldFrame): // Its names are mangled, so the place that the program named says more.
		m := r.match(swiftOldFrame)
		t.frame(r, m[2], m[1], 0, false)
	case t.State == swiftFrames && r.own && r.is(swiftFrame):
		m := r.match(swiftFrame)
		inApp := swiftInApp(m[4]) && !contains(m[1], "[system]", "[thunk]")
		t.frame(r, r.matchPart(swiftFunction, m[2])[1], m[4], number(m[5]), inApp)
	default:
		return false
	}
	return true
}
