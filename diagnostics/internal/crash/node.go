package crash

import (
	"bytes"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// After these, a trace goes through thrownAwaited (the line of carets), thrownHead and thrownFrames.
const (
	nodePlace   state = "place"   // /srv/app/server.js:5
	nodeSource  state = "source"  //   return session.user.name;
	nodeFields  state = "fields"  //     at handle (/srv/app/server.js:26:11) {
	nodeMembers state = "members" //   [errors]: [
	nodeEnded   state = "ended"   // Node.js v20.20.2
)

var (
	nodeFrame  = lazy.MustCompile(`^at (?:async )?(?:(?:new )?(.+?)(?: \[as .+?\])? \((?:(.+):(\d+):\d+|<anonymous>|native|index \d+|node:\S+)\)|(\S.*):(\d+):\d+)(?: \{|,)?$`)
	nodeScript = lazy.MustCompile(`^(node:.+|\[(?:eval|stdin)\]|.+\.[cm]?[jt]sx?|/\S+/[\w-]+):(\d+)$`)
	nodeCarets = lazy.MustCompile(`^\^+$`)
	// nextSource matches a line of the excerpt that Next.js prints under the frames, and the carets in it.
	nextSource = lazy.MustCompile(`^(?:(?:> +)?\d+ \|(?: |$)|\|\s+\^)`)
	// nodeScheme matches what Node and webpack put before a file's path.
	nodeScheme = lazy.MustCompile(`^(?:file://|webpack-internal:///(?:\([\w-]+\)/)?(?:\./)?)?(.*)`)
	v8Noise    = lazy.MustCompile(`^\d+: (?:0x|0000)[0-9A-Fa-f]+|^\[\d+:(?:0x)?[0-9A-Fa-f]+\] +\d+ ms: |^<--- JS stacktrace|^-+ (?:Native|JavaScript) stack trace`)
	v8Fatal    = lazy.MustCompile(`FATAL ERROR: .*(?:heap|process) out of memory`)
)

var node = runtime{
	openers: nodeOpeners, machines: map[string]step{"node": stepNode, "v8": stepV8}, name: "node",
	afterThrown: nodeFrame, thrownClues: []string{"at "},
}

var nodeOpeners = []opener{
	{clues: []string{"<--- Last few GCs"}, alone: true, pattern: lazy.MustCompile(`<--- Last few GCs --->`),
		begin: func(t *trace, _ row, _ []string) { t.Runtime, t.Uncaught = "v8", true }},
	{clues: []string{"FATAL ERROR: "}, pattern: v8Fatal, begin: func(t *trace, r row, _ []string) {
		t.Runtime = "v8"
		stepV8(t, r)
	}},
	{hint: isScriptPlace, bare: true, pattern: nodeScript, begin: beginNodeSource},
	{hint: isIndentedAt, bare: true, pattern: nodeFrame, begin: func(t *trace, r row, _ []string) {
		if t.headless(r, "node") {
			stepNode(t, r)
		}
	}},
}

// isScriptPlace reports cheaply whether a line may be the "path:line" with which Node starts on an uncaught error.
func isScriptPlace(text []byte) bool {
	if len(text) < 4 || text[len(text)-1] < '0' || text[len(text)-1] > '9' {
		return false
	}
	return text[0] == '/' || text[2] == '\\' || bytes.HasPrefix(text, []byte("file:")) ||
		bytes.HasPrefix(text, []byte("node:")) || bytes.HasPrefix(text, []byte("[eval]")) || bytes.HasPrefix(text, []byte("[stdin]"))
}

func isIndentedAt(text []byte) bool {
	return text[0] == ' ' && bytes.HasPrefix(bytes.TrimLeft(text, " "), []byte("at "))
}

func beginNodeSource(t *trace, r row, m []string) {
	t.Runtime, t.State, t.Uncaught = "node", nodePlace, true
	file := strings.TrimPrefix(m[1], "file://")
	if place := r.frame("", file, number(m[2]), nodeInApp(file)); !place.Library {
		t.Outer = []finding.Location{place.Location}
	}
}

func nodeInApp(file string) bool {
	imported := hasPrefix(file, "https://") && contains(file, "@") // Deno's packages have a version or a scope.
	return file != "" && file != "native" && !hasPrefix(file, "node:", "internal/", "wasm:", "eval at ", "bun:", "ext:", "deno:") &&
		!contains(file, "node_modules", "/.yarn/") && !isPseudoFile(file) && !imported
}

func stepNode(t *trace, r row) bool {
	switch t.State {
	case nodePlace, nodeSource:
		return t.nodeExcerpt(r)
	case thrownAwaited:
		if !r.own && !r.is(thrownLine) {
			return false
		}
		t.thrown(r)
		return true
	case nodeEnded:
		return false
	}
	if m := r.match(nodeFrame); m != nil {
		file := r.matchPart(nodeScheme, m[2]+m[4])[1]
		t.Sure = true
		t.frame(r, m[1], file, number(m[3]+m[5]), nodeInApp(file))
		if t.State == thrownHead {
			t.State = thrownFrames
		}
		if strings.HasSuffix(r.text, "{") {
			t.State = nodeFields
		}
		return true
	}
	return t.nodeTail(r)
}

// nodeExcerpt takes the line of source and the carets under it.
func (t *trace) nodeExcerpt(r row) bool {
	switch {
	case r.is(nodeCarets):
		t.State = thrownAwaited
		t.dies()
	case t.State == nodePlace && r.own && !r.is(nodeScript):
		t.State = nodeSource
		t.quote(r)
	default:
		return false
	}
	return true
}

// nodeTail takes what follows an error's frames: its fields, among which are its cause and its members.
func (t *trace) nodeTail(r row) bool {
	nested := r.indent > t.Depth && !t.Settled
	label, text, _ := strings.Cut(r.text, ": ")
	switch {
	case r.starts("Node.js v"), r.starts("Bun v") && strings.HasSuffix(r.text, ")"):
		t.enter(nodeEnded)
		t.dies()
	case label == "caused by" || label == "Caused by" || label == "[cause]" && nested && thrownLine.MatchString(text):
		t.Depth = r.indent
		t.causedBy(r, text)
		t.Wordy = t.State != nodeFields
	case label == "[errors]" && nested:
		t.enter(nodeMembers)
	case t.State == nodeMembers && r.indent > 0:
		if t.State = nodeFields; r.is(thrownLine) {
			t.Depth = r.indent
			t.causedBy(r, r.text)
			t.Wordy = false
		}
	case r.starts("Emitted 'error' event", "(Use `node --trace-", "... ") && r.own:
		t.Wordy = false
	case t.State == thrownFrames && t.Gap == 0 && r.own && r.starts("digest: "):
	case t.State == thrownFrames && t.Gap == 0 && (r.indent > 1 || r.starts(">")) && r.is(nextSource): // Bun's has no margin.
		if r.starts(">") {
			t.quote(r)
		}
	case t.State == nodeFields && r.own && (r.indent > 0 || r.text == "}"):
		// A line no deeper than the cause's own closes it, and what follows belongs to the next member.
		if t.Settled && r.indent > 0 && isClassName([]byte(r.text)) {
			t.besides(r, finding.Related, r.text)
		} else if r.indent <= t.Depth {
			t.settle()
		}
		if r.indent == 0 {
			t.State = thrownFrames
		}
	default:
		return false
	}
	return true
}

// stepV8 reads the report of a full heap, which has no JavaScript frames.
func stepV8(t *trace, r row) bool {
	if !t.Sure && r.is(v8Fatal) {
		t.Type = r.name("JavaScript heap out of memory")
		t.dies()
		t.quote(r)
		return true
	}
	return r.is(v8Noise)
}
