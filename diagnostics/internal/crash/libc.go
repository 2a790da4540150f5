package crash

import (
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const assertion = "assertion failure"

var libc = runtime{openers: libcOpeners, machines: map[string]step{"libc": stepLibc}}

// The C and C++ libraries print one line and abort.
var libcOpeners = []opener{
	{clues: []string{": Assertion "}, pattern: lazy.MustCompile("([^\\s:]+):(\\d+): (.+?): Assertion [`'‘](.*)['’] failed\\.$"),
		begin: func(t *trace, r row, m []string) { t.asserted(r, m[4], m[3], m[1], m[2]) }},
	// musl, then macOS and the BSDs.
	{clues: []string{"Assertion failed: "}, alone: true, pattern: lazy.MustCompile(`Assertion failed: (.*) \((\S+): (\S+): (\d+)\)$`),
		begin: func(t *trace, r row, m []string) { t.asserted(r, m[1], m[3], m[2], m[4]) }},
	{clues: []string{"Assertion failed: "}, alone: true, pattern: lazy.MustCompile(`Assertion failed: \((.*)\), function (.+), file (.+), line (\d+)\.$`),
		begin: func(t *trace, r row, m []string) { t.asserted(r, m[1], m[2], m[3], m[4]) }},
	{clues: []string{"free(): ", "alloc(): ", "_chunk(): ", "consolidate(): ", "double free or ", "corrupted size", "corrupted double"}, alone: true, pattern: lazy.MustCompile(`(?:free|malloc|realloc|munmap_chunk|mremap_chunk|malloc_consolidate)\(\): (?:invalid|double|corrupt|unaligned|unsorted|mismatch|smallbin|largebin|memory corr|too many).*|double free or corruption \(.*\)$|corrupted (?:size vs\. prev_size|double-linked list).*`),
		begin: func(t *trace, r row, m []string) { t.aborted(r, "heap corruption", m[0]) }},
	{clues: []string{" detected ***"}, alone: true, pattern: lazy.MustCompile(`\*\*\* (stack smashing|buffer overflow) detected \*\*\*`),
		begin: func(t *trace, r row, m []string) { t.aborted(r, m[1], "") }},
	{clues: []string{"terminate called "}, alone: true, pattern: lazy.MustCompile(`terminate called (?:after throwing an instance of '(.+)'|without an active exception)$`),
		begin: func(t *trace, r row, m []string) {
			if m[1] == "" {
				t.aborted(r, "std::terminate", "no active exception")
			} else {
				t.aborted(r, m[1], "")
			}
		}},
	{clues: []string{"libc++abi"}, alone: true, pattern: lazy.MustCompile(`libc\+\+abi(?:\.dylib)?: terminating (?:due to|with) uncaught exception of type (\S+?)(?:: (.*))?$`),
		begin: func(t *trace, r row, m []string) { t.aborted(r, m[1], m[2]) }},
}

func (t *trace) aborted(r row, kind, message string) {
	t.Runtime, t.Type, t.Message = "libc", r.name(kind), r.message(message)
	t.dies()
}

func (t *trace) asserted(r row, condition, function, file, line string) {
	t.aborted(r, assertion, condition)
	t.Frames = []frame{r.frame(nativeFunction(function), file, number(line), true)}
}

var libcWhat = lazy.MustCompile(`^what\(\):\s*(.*)`)

func stepLibc(t *trace, r row) bool {
	m := r.match(libcWhat)
	if m == nil || !t.Message.IsZero() {
		return false
	}
	t.Message = r.message(m[1])
	t.quote(r)
	return true
}
