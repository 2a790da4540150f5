package crash

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	sanitizerSignal state = "signal" // AddressSanitizer:DEADLYSIGNAL
	sanitizerReport state = "report" // ==2326==ERROR: AddressSanitizer: heap-use-after-free on address 0x6030
	sanitizerEnded  state = "ended"  // ==2326==ABORTING
)

var (
	sanitizerHead = lazy.MustCompile(`(?:==(\d+)== ?(?:ERROR|WARNING)|WARNING): (\w+)Sanitizer: (?:attempting |detected )?(.+?)(?: on .*| \(.*|:.*| 0x.*| in thread.*)?$`)
	// "#0 0x55 in total /srv/cart.c:11:3", "#0 total cart.c:11 (shop+0x12)" or "#0 0x55 in total (/lib/libz.so.1+0x12)"
	nativeFrame = lazy.MustCompile(`^#(\d+) +(?:0x[0-9a-f]+ +)?(?:in )?(.*?)(?: (\S+?):(\d+)(?::\d+)?| (\S*/\S+\.\w+)| <null>)?(?: ?\(([^()]+?) ?\+ ?0x[0-9a-f]+\))?(?: \(BuildId: \w+\))?$`)
	// The other lines of a report start with one of these, or are indented.
	sanitizerLine = lazy.MustCompile(`^(?:==\d+==|={18,}$|=>0x|0x[0-9a-f]+ is located|(?:READ|WRITE) of size|(?:previously )?(?:allocated|freed) by|Thread T\d+|Address 0x|HINT: |Shadow byte|(?:Direct|Indirect) leak of|\w+Sanitizer(?: can not|: reported|:DEADLY)|SUMMARY: \w+Sanitizer)`)
	raceSide      = lazy.MustCompile(`^(?:Previous )?(?i:(?:atomic )?(?:read|write)) of size`)

	systemLibrary = lazy.MustCompile(`(?:^|/)(?:lib(?:c|m|dl|rt|pthread|stdc\+\+|c\+\+|c\+\+abi|gcc_s|[almt]san|ubsan|clang_rt|system_\w+)|ld-linux[\w-]*|ld-musl[\w-]*|ntdll)[.-]`)
	systemSource  = lazy.MustCompile(`libsanitizer/|compiler-rt/|sysdeps/|^(?:\.\.?/)?(?:nptl|csu|stdlib|string|malloc|libio|stdio-common|assert|signal)/|^/usr/(?:include|lib)|/include/c\+\+/|/(?:third_party|vendor|_deps)/`)
)

var sanitizers = runtime{openers: sanitizerOpeners, machines: map[string]step{"sanitizer": stepSanitizer}}

var sanitizerOpeners = []opener{
	{clues: []string{"Sanitizer: "}, pattern: sanitizerHead, begin: (*trace).sanitizerReport},
	{clues: []string{"DEADLYSIGNAL"}, alone: true, pattern: lazy.MustCompile(`\w+Sanitizer:DEADLYSIGNAL$`),
		begin: func(t *trace, _ row, _ []string) { t.Runtime, t.State, t.Uncaught = "sanitizer", sanitizerSignal, true }},
	// UndefinedBehaviorSanitizer lets the program go on, and prints a stack only when asked to.
	{clues: []string{": runtime error: "}, pattern: lazy.MustCompile(`(\S+\.(?:[ch](?:c|h|pp|xx)?|mm?)):(\d+):\d+: runtime error: (.+)`), begin: func(t *trace, r row, m []string) {
		kind, _, _ := strings.Cut(m[3], ": ")
		kind, _, _ = strings.Cut(kind, " of type")
		kind, _, _ = strings.Cut(kind, " for type")
		t.Runtime, t.State, t.Sure, t.Uncaught = "sanitizer", sanitizerReport, true, true
		t.Type = r.name(strings.Join(strings.Fields(strings.ReplaceAll(shape(kind), "*", "")), " "))
		t.Outer = []finding.Location{r.location("", m[1], number(m[2]))}
	}},
}

func (t *trace) sanitizerReport(r row, m []string) {
	kind := m[3]
	switch {
	case kind == "memory leaks":
		kind = "memory leak"
	case hasPrefix(kind, "requested allocation size", "allocator is out of memory"):
		kind = "out of memory"
	}
	t.Runtime, t.State, t.Type, t.Racing = "sanitizer", sanitizerReport, r.name(shape(kind)), kind == "data race"
	t.Sure, t.Uncaught, t.Fatal = true, true, m[2] != "Thread" && m[2] != "Leak"
	t.quote(r)
}

// stepSanitizer reads a report. Its first stack is the fault; later ones tell where the memory or thread came from.
func stepSanitizer(t *trace, r row) bool {
	if m := r.match(sanitizerHead); m != nil {
		if t.State != sanitizerSignal {
			return false
		}
		t.sanitizerReport(r, m)
		return true
	}
	switch {
	case t.State == sanitizerEnded, t.Sure && t.Gap > 0 && strings.HasSuffix(r.text, "DEADLYSIGNAL"):
		return false
	case t.Racing && r.is(raceSide):
		t.nextRacer(r)
	case t.nativeFrame(r):
	case r.starts("==") && strings.HasSuffix(r.text, "==ABORTING"):
		t.State, t.Fatal = sanitizerEnded, true
	case r.is(sanitizerLine), r.indent > 0 && r.own && t.Gap == 0 && !r.starts(`File "`):
		if !t.Top.IsZero() {
			t.settle()
			t.Pending = r.name(strings.TrimSuffix(r.text, ":"))
		}
		if r.starts("READ", "WRITE", "SUMMARY", "freed by") || strings.Contains(r.text, " is located ") {
			t.quote(r)
		}
	default:
		return false
	}
	return true
}

// nativeFrame takes a frame as the sanitizers and systemd-coredump print it.
func (t *trace) nativeFrame(r row) bool {
	m := r.match(nativeFrame)
	if m == nil {
		return false
	}
	function, file, module := nativeFunction(m[2]), m[3]+m[5], m[6]
	if c := t.current(); r.isZero(m[1]) && (c == nil || len(c.Frames) > 0) { // Pending is the line that heads this stack.
		t.aside(r, finding.Related, t.Pending.String(), "")
	}
	inApp := function != "" && r.matchPart(systemSource, file) == nil && r.matchPart(systemLibrary, module) == nil &&
		!hasPrefix(function, "__", "_start", "std::", "operator new", "operator delete", "start_thread", "clone") &&
		(file != "" || !isLibcFunction(function))
	if file == "" {
		file = module
	}
	if function == "" {
		function = baseName(module)
	}
	t.frame(r, function, file, number(m[4]), inApp)
	return true
}

// isLibcFunction knows the functions that clang's sanitizers replace inside the program's own binary.
func isLibcFunction(name string) bool {
	return strings.Contains(" malloc calloc realloc free memcpy memmove memset memcmp strcpy strncpy strcat strlen strcmp strdup printf sprintf ", " "+name+" ")
}

// nativeFunction returns a C or C++ function's name without its return type and parameters.
func nativeFunction(signature string) string {
	name := strings.ReplaceAll(signature, "(anonymous namespace)::", "")
	if name == "n/a" || name == "<null>" || hasPrefix(name, "0x") {
		return ""
	}
	if hasPrefix(name, "operator") {
		return name
	}
	var plain []byte
	depth := 0
	for _, c := range []byte(name) {
		switch {
		case c == '<':
			depth++
		case c == '>' && depth > 0:
			depth--
		case depth > 0:
		case c == '(':
			return strings.TrimLeft(string(plain), "*&")
		case c == ' ':
			plain = plain[:0]
		default:
			plain = append(plain, c)
		}
	}
	return string(plain)
}
