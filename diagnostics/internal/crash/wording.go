package crash

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/template"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const titleBytes = 160

// sort is a family of crashes that share a remedy.
type sort struct {
	// words are in the lower-case names of its types.
	words  []string
	remedy redact.Text
}

var overflow = &sort{
	[]string{"stack overflow", "stackoverflow", "stack-overflow", "recursionerror", "systemstackerror"},
	redact.Const("The stack ran out. Look for a recursion with no end, or input that nests too deeply."),
}

// The first sort that fits wins.
var sorts = []*sort{
	overflow,
	{[]string{"out of memory", "outofmemory", "memoryerror", "bad_alloc", "out-of-memory"},
		redact.Const("Memory ran out. If its use climbs steadily, take a heap profile and find the leak; if not, raise the limit or work in smaller pieces.")},
	{[]string{"nil pointer", "nullpointer", "nullreference", "nil map", "null pointer", "unwrap of nil"},
		redact.Const("A value was missing. Find the path that leaves it unset, and set it or check for it.")},
	{[]string{"out of range", "outofrange", "out of bounds", "outofbounds", "indexerror"},
		redact.Const("An index was outside its range. Check the length first, and test with empty input.")},
	{[]string{"keyerror", "keynotfound", "nosuchelement"},
		redact.Const("A key or element was not there. Validate the input, or give the lookup a default.")},
	{[]string{"unwrap"}, redact.Const("Handle the None or Err, or pass it up with `?`.")},
	{[]string{"by zero", "byzero", "zerodivision", "sigfpe"}, redact.Const("A divisor was zero. Handle the empty case before dividing.")},
	{[]string{"data race", "concurrent map"},
		redact.Const("Two threads used the same data at once. Guard every access with one lock, and test under a race detector.")},
	{[]string{"concurrentmodification"}, redact.Const("A collection changed while it was iterated. Iterate over a copy, or remove through the iterator.")},
	{[]string{"deadlock", "lock-order"}, redact.Const("Threads wait for each other. Find who was to send or unlock, and take locks in one order.")},
	{[]string{"closed channel"}, redact.Const("Let only the sender close the channel, once, after its last send.")},
	{[]string{"use-after", "double-free"}, redact.Const("Memory was used after its end. Compare the stack that used it with the one that freed it, and give it one owner.")},
	{[]string{"buffer-overflow", "buffer overflow", "stack smashing"}, redact.Const("An access went past the end of a buffer. Compare its length with the size that was allocated.")},
	{[]string{"memory leak"}, redact.Const("Memory that was allocated here is never freed. Free it on every path.")},
	{[]string{"heap corruption"}, redact.Const("The heap was damaged earlier than this. Build with -fsanitize=address and run it again to see where.")},
	{[]string{"assert"}, redact.Const("Something that the code takes for granted was false. Find the caller that breaks it.")},
	{[]string{"modulenotfound", "importerror", "classnotfound", "noclassdef", "nosuchmethod"},
		redact.Const("Code that it needs is missing or of another version. Compare what is installed with what it was built for.")},
	{[]string{"syntaxerror", "parseerror", "indentationerror"}, redact.Const("Text could not be parsed. Correct it, or validate it first if it is input.")},
	{[]string{"filenotfound", "nosuchfile", "directorynotfound", "permissionerror", "accessdenied", "unauthorizedaccess"},
		redact.Const("A file could not be opened. Check its path and permissions, and report that without crashing.")},
	{[]string{"timeout", "connect", "socket"}, redact.Const("Another service did not answer. Check it, and retry or fail the one request.")},
	{[]string{unexpectedExit}, redact.Const("The program ended, and its supervisor did not ask it to. Read the program's own log at that time.")},
	{[]string{"failed to start"}, redact.Const("Do what the evidence says under Action.")},
	{[]string{"sigkill"}, redact.Const("Something killed it. Look in the kernel's log (`journalctl -k`) for an out-of-memory kill at that time.")},
	{[]string{"sigsegv", "segv", "sigabrt", "sigbus", "sigill", "sigtrap", "sigsys"},
		redact.Const("Native code failed. Open the core dump (`coredumpctl debug`), or run it under a debugger or AddressSanitizer.")},
}

func sortOf(kind string) *sort {
	kind = strings.ToLower(kind)
	for _, s := range sorts {
		if contains(kind, s.words...) {
			return s
		}
	}
	return nil
}

// codeFaults are in the lower-case names of the types with which a runtime stops faulty code. Such a bug is in the top
// frames, whoever called them.
var codeFaults = []string{
	"nil ", "null", "out of ", "outof", "indexerror", "keyerror", "keynotfound", "unwrap", "zero", "overflow", "recursion",
	"typeerror", "attributeerror", "referenceerror", "nameerror", "nomethoderror", "cast", "concurrent", "stackerror",
}

func isCodeFault(kind string) bool { return contains(strings.ToLower(kind), codeFaults...) }

// blandTypes say so little that a title needs the message too.
var blandTypes = []string{"panic", "Error", "error", "Exception", "exit", "fatal error", "ErrorException", assertion}

// occurrence returns the trace as one occurrence of a finding, without an id, and its key.
func (t *trace) occurrence(r *redact.Redactor) (finding.Finding, fingerprint) {
	id := t.identity(isOwn)
	p := id.fingerprint()
	evidence := t.evidence()
	f := finding.Finding{
		Kind: finding.Crash, Severity: t.severity(), Count: 1, FirstSeen: evidence.Time, LastSeen: evidence.Time,
		Evidence: []finding.Evidence{evidence}, Trace: t.data(),
	}
	var where redact.Text
	if frames := id.culprits(); len(frames) > 0 {
		f.Location, where = &frames[0], r.Text(shortName(frames[0]))
	}
	f.AddWords(t.words(r)...)
	f.Title, f.Remedy = t.title(r, where, p.Callers != ""), t.remedy(where)
	return f, p
}

func (t *trace) severity() finding.Severity {
	if t.Fatal || t.Lead == lastWords && !t.Recovered {
		return finding.Critical
	}
	return finding.Warning
}

func (t *trace) words(r *redact.Redactor) []finding.Word {
	return template.Describe(r, finding.MessageSlot, t.Message)
}

// title words the trace. ByMessage says that the message is part of its key.
func (t *trace) title(r *redact.Redactor, where redact.Text, byMessage bool) redact.Text {
	kind := t.Type.String()
	if kind == "" {
		kind = "trace cut short"
	} else if short := kind[strings.LastIndexAny(kind, `.$+\`)+1:]; !strings.Contains(kind, " ") && short != strings.ToLower(short) {
		kind = short
	}
	title := r.Text(kind)
	if t.Runtime == "death" || t.Runtime == "oom" {
		return redact.Join([]redact.Text{title, t.Top}, " in ").Clip(titleBytes)
	}
	title = redact.Join([]redact.Text{title, where}, " in ")
	bland := byMessage || slices.Contains(blandTypes, kind)
	if message := firstLine(t.Message.String()); (where.IsZero() || bland) && !strings.Contains(kind, message) {
		title = redact.Join([]redact.Text{title, r.Text(message).OneLine()}, ": ")
	}
	return title.Clip(titleBytes)
}

func (t *trace) remedy(where redact.Text) redact.Text {
	var advice, start redact.Text
	switch s := sortOf(t.Type.String()); {
	case s != nil:
		advice = s.remedy
	case where.IsZero():
		advice = redact.Const("The trace has no frame of the program's own. Read what it logged just before, and update the library on top.")
	default:
		advice = redact.Const("Find out how it can meet this case, and handle it there.")
	}
	if !where.IsZero() {
		start = redact.Sprintf("Look first at %s.", where)
	}
	if (t.Runtime == "rust" || t.Runtime == "eyre") && t.Top.IsZero() && !where.IsZero() {
		advice = redact.Sprintf("%s Set RUST_BACKTRACE=1 to see the function.", advice)
	}
	return redact.Join([]redact.Text{start, advice}, " ")
}

// lastName matches a function's own name, with the one before it if that alone says nothing.
var lastName = lazy.MustCompile(`[\pL\d_$~]+[?!]?(?:\.func[\d.]+|\.lambda[\d_]*|\.<\w+>|\.\.c?ctor|(?:::\{[^:]+\})+|\[\.\.\.\])?$`)

func shortName(frame finding.Location) string {
	if anonymous(frame) {
		return baseName(frame.File.String())
	}
	if name := lastName.FindString(frame.Function.String()); name != "" {
		return name
	}
	return frame.Function.String()
}
