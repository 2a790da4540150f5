package crash

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// keyFrames is how many distinct in-app functions a key holds.
	keyFrames = 3
	// callerFrames is how many more tell the callers of those apart.
	callerFrames = 3
	// shapeWords is how much of a message stands in for a function's name where there is none.
	shapeWords = 8
	// maxKnown bounds the crashes that are remembered for traces that were cut short. The longest unseen is forgotten.
	maxKnown = 64
)

var (
	// Compilers number closures in the order of the source: "main.func2", "lambda$main$0", "Cart$1".
	closureMarks  = []string{".func", ".gowrap", ".deferwrap", "$", ".lambda", "{closure#"}
	closureNumber = lazy.MustCompile(`(` + strings.ReplaceAll(regexp.QuoteMeta(strings.Join(closureMarks, " ")), " ", "|") + `)[\d._]+`)
	messageValue  = lazy.MustCompile(`"[^"]*"|\B'[^']*'|\S*[\d/\\@=]\S*`)
)

// fingerprint is a crash's key. Its parts are hashes, so that it can be saved.
type fingerprint struct {
	Type  string   `json:"type,omitempty"`
	Chain []string `json:"chain,omitempty"`
	// Vague says that Chain does not start with a named function, and that Top and Shape are part of the key.
	Vague bool   `json:"vague,omitempty"`
	Top   string `json:"top,omitempty"`
	Shape string `json:"shape,omitempty"`
	// Callers, if the program raised the error itself, stands for the in-app functions beyond Chain. Chain may then be
	// only the helpers that raise many errors, so Shape is part of the key.
	Callers string `json:"callers,omitempty"`
}

func digest(s string) string {
	if s == "" {
		return ""
	}
	return finding.ID(finding.Crash, s)[:16]
}

// shape is the start of a message without its values.
func shape(message string) string {
	words := strings.Fields(messageValue.ReplaceAllString(message, "*"))
	return strings.Join(words[:min(len(words), shapeWords)], " ")
}

func byFunction(a, b finding.Location) int {
	return cmp.Compare(a.Function.String(), b.Function.String())
}

// culprits returns the distinct frames that identify the crash, its location first. For a data race they are the top one
// of each side, in either order, and for a stack overflow those that repeat.
func (c identity) culprits() []finding.Location {
	frames := c.frames
	if len(frames) == 0 {
		frames = c.outer
	}
	if c.racing {
		frames = slices.SortedStableFunc(slices.Values(frames[:min(len(frames), 2)]), byFunction)
	} else if cycle := recursion(frames); len(cycle) > 0 && sortOf(c.kind.String()) == overflow {
		frames = cycle
	}
	var distinct []finding.Location
	names := make([]string, 0, keyFrames+callerFrames)
	for _, frame := range frames {
		if len(distinct) == keyFrames+callerFrames {
			break
		}
		if name := frameName(frame); !slices.Contains(names, name) {
			distinct, names = append(distinct, frame), append(names, name)
		}
	}
	return distinct
}

// recursion returns the frames that repeat, by name, because a stack can run out anywhere in the cycle.
func recursion(frames []finding.Location) []finding.Location {
	var cycle []finding.Location
	for i, frame := range frames {
		if slices.ContainsFunc(frames[:i], func(above finding.Location) bool { return above.Function == frame.Function }) {
			cycle = append(cycle, frame)
		}
	}
	slices.SortStableFunc(cycle, byFunction)
	return cycle
}

func anonymous(frame finding.Location) bool {
	name := frame.Function.String()
	return name == "" || contains(name, "<anonymous>", "<module>", "<lambda>", "<main>", "<top (required)>") || hasPrefix(name, "{main}", "{closure}")
}

// frameName names a frame without its folder or line. A bare function's name needs its file to be distinct.
func frameName(frame finding.Location) string {
	name := frame.Function.String()
	if anonymous(frame) || !contains(name, ".", "::") {
		return baseName(frame.File.String()) + " " + name
	}
	return name
}

func (c identity) fingerprint() fingerprint {
	frames := c.culprits()
	message := firstLine(c.message.String())
	isRust := c.runtime == "rust" || c.runtime == "eyre"
	if isRust {
		message, _, _ = strings.Cut(message, ": ") // What follows is the value that was unwrapped.
	}
	p := fingerprint{Type: digest(c.kind.String()), Top: digest(c.top.String()), Shape: digest(shape(message))}
	p.Vague = len(frames) == 0 || anonymous(frames[0])
	if isRust && len(c.frames) > 0 && len(c.outer) > 0 {
		// With the file first, the same panic without a backtrace reads as this one cut short.
		p.Chain = append(p.Chain, digest(frameName(c.outer[0])))
	}
	var callers []string
	for i, frame := range frames {
		name := frameName(frame)
		if i > 0 && contains(name, closureMarks...) { // On top, the number is all that tells two handlers in one function apart.
			name = closureNumber.ReplaceAllString(name, "$1")
		}
		if i < keyFrames {
			p.Chain = append(p.Chain, digest(name))
		} else {
			callers = append(callers, name)
		}
	}
	if !p.Vague && message != "" && len(callers) > 0 && !isCodeFault(c.kind.String()) {
		p.Callers = digest(strings.Join(callers, "\n"))
	}
	return p
}

func (p fingerprint) byShape() bool { return p.Vague || p.Callers != "" }

// sameKey reports whether two fingerprints with one type and chain have one id.
func (p fingerprint) sameKey(other fingerprint) bool {
	return p.byShape() == other.byShape() && (!p.byShape() || p.Shape == other.Shape) && (len(p.Chain) > 0 || p.Top == other.Top)
}

func (p fingerprint) id() string {
	key := append([]string{p.Type}, p.Chain...)
	if p.byShape() {
		key = append(key, p.Shape)
	}
	if len(p.Chain) == 0 {
		key = append(key, p.Top)
	}
	return finding.ID(finding.Crash, key...)
}

// partOf reports whether p is what is left of full when its trace is cut short.
func (p fingerprint) partOf(full fingerprint) bool {
	if p.Type == "" { // Python names the type last.
		return full.Type != "" && len(p.Chain) > 0 && slices.Equal(p.Chain, full.Chain)
	}
	shorter := len(p.Chain) < len(full.Chain) ||
		len(p.Chain) == len(full.Chain) && p.Callers == "" && full.Callers != "" && p.Shape == full.Shape
	return p.Type == full.Type && shorter && slices.Equal(p.Chain, full.Chain[:len(p.Chain)]) &&
		(!p.Vague || p.Shape == full.Shape && (p.Top == "" || p.Top == full.Top))
}

// known is a crash that this log has had, as its fullest trace showed it.
type known struct {
	Print    fingerprint       `json:"print"`
	ID       string            `json:"id"`
	Title    redact.Text       `json:"title"`
	Remedy   redact.Text       `json:"remedy"`
	Location *finding.Location `json:"location,omitempty"`

	// run is nil unless it has occurred in this batch.
	run *run
}

// memory lets a trace that was cut short and a whole one be one finding, under the id of whichever came first.
type memory []known

// place returns a trace as one occurrence of its finding, and remembers it. A crash that is new to the log takes over
// from the findings that it may have been stored as.
func (m *memory) place(env *fold.Env, t *trace) finding.Finding {
	f, p := t.occurrence(env.Redactor)
	entry := known{Print: p, ID: p.id(), Title: f.Title, Remedy: f.Remedy, Location: f.Location}
	i := m.find(p)
	if i >= 0 {
		entry.ID = (*m)[i].ID
	}
	m.settle(env, entry.ID)
	if i >= 0 {
		if old := (*m)[i]; p.partOf(old.Print) {
			entry, f.Trace = old, nil
		}
		*m = slices.Delete(*m, i, i+1)
	} else if f.Trace != nil {
		for _, former := range t.formerIDs(entry.ID) {
			env.Regroup(finding.Rename{From: former, To: entry.ID, Title: f.Title, Regrouped: f.Trace})
		}
	}
	if len(*m) >= maxKnown {
		(*m)[0].settle(env)
	}
	*m = append((*m)[max(len(*m)-maxKnown+1, 0):], entry)
	f.ID, f.Title, f.Remedy, f.Location = entry.ID, entry.Title, entry.Remedy, entry.Location
	return f
}

// find returns the crash with the same key; or else the one with the same callers, whose message differs in a value that
// its shape did not mask; or else the only one that differs by a cut; or else -1.
func (m memory) find(p fingerprint) int {
	twin, match, matches := -1, -1, 0
	for i, k := range m {
		switch sameChain := k.Print.Type == p.Type && slices.Equal(k.Print.Chain, p.Chain); {
		case sameChain && k.Print.sameKey(p):
			return i
		case sameChain && p.Callers != "" && k.Print.Callers == p.Callers:
			twin = i
		case p.partOf(k.Print) || k.Print.partOf(p):
			match, matches = i, matches+1
		}
	}
	if twin < 0 && matches == 1 {
		return match
	}
	return twin
}
