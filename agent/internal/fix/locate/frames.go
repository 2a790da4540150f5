package locate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// frame is a place as a trace names it, with slashes in its path. Any part may be unknown.
type frame struct {
	function, file string
	line, column   int
	// quote is the source line that the trace prints for it.
	quote string
}

var (
	pythonFrame = lazy.MustCompile(`File "(?P<file>[^"\n]+)", line (?P<line>\d+)(?:, in (?P<function>\S+))?`)
	// otherFrame has, in turn: Go; the JVM and Node; .NET; PHP; and any FILE:LINE.
	otherFrame = lazy.MustCompile(`(?m)(?P<function>\S+)\([^()\n]*\)\n\s+(?P<file>\S+\.go):(?P<line>\d+)` +
		`|\bat (?:async |new )?(?P<function>[^\s(]+) ?\((?P<file>[^()\n]+\.\w+):(?P<line>\d+)` +
		`|\bat (?P<function>[^\s(]+)\(.*\) in (?P<file>.+\.\w+):line (?P<line>\d+)` +
		`|(?P<file>[^\s"'(]+\.php)(?:\(| on line )(?P<line>\d+)` +
		`|(?P<file>[^\s"'()\[=]+\.\w+):(?P<line>\d+)`)

	// unnamed matches the name of code that is in no function of its own, such as <module> or Object.<anonymous>.
	unnamed = lazy.MustCompile(`(^|[. ])<(module|anonymous|lambda|genexpr|\w+comp|main|computed|top \(required\))>$|^\{main\}$`)
	// wrapped matches a name inside one that a compiler made up, in Java and C#.
	wrapped = lazy.MustCompile(`lambda\$(\w+)\$\d+|<(\w+)>[db]__\w+(?:\.MoveNext)?`)
	// madeUp matches the other parts of a function's name that a compiler adds.
	madeUp = lazy.MustCompile(`<[^<>]*>$|\{.*\}|\[.*\]|\.(func|gowrap|deferwrap)\d+|-(fm|range\d+)|::h[0-9a-f]{16}$|\.c?ctor$|` +
		`\$\d+\.\w+$|\$default$|^Object\.`)
	identifier = lazy.MustCompile(`[A-Za-z_]\w*`)
)

// framesOf returns the frames that may be a repository's, from the innermost out. printed is the trace as the log has it.
func framesOf(f finding.Finding, printed string) []frame {
	var frames []frame
	if f.Trace != nil {
		for _, cause := range f.Trace.Causes {
			for _, at := range cause.Frames {
				if at.InApp || isPackaged(at.File.String()) {
					frames = append(frames, frame{function: at.Function.String(), file: at.File.String(), line: at.Line})
				}
			}
		}
	} else if len(f.Evidence) > 0 {
		trace := f.Evidence[0].Text.String()
		frames = framesIn(pythonFrame, trace)
		slices.Reverse(frames)
		frames = append(frames, framesIn(otherFrame, trace)...)
	}
	if at := f.Location; at != nil {
		own := frame{function: at.Function.String(), file: at.File.String(), line: at.Line}
		if f.Trace == nil || !slices.Contains(frames, own) {
			frames = slices.Insert(frames, 0, own)
		}
	}
	frames = first(frames, finding.MaxTraceFrames+1)
	lines := strings.Split(printed, "\n")
	for i := range frames {
		frames[i].complete(lines)
		frames[i].file = strings.ReplaceAll(frames[i].file, `\`, "/")
	}
	return frames
}

// printedTrace returns a finding's trace as its log has it, followed by what is stored of it.
func printedTrace(f finding.Finding, around diagnostics.Context) string {
	var parts []string
	for _, line := range around.Trace {
		parts = append(parts, line.Text.String())
	}
	for _, e := range f.Evidence {
		parts = append(parts, e.Text.String())
	}
	return strings.Join(parts, "\n")
}

// complete takes a frame's column and source line from the lines of its trace. Python prints the source below each
// frame, and Node below the place that threw.
func (fr *frame) complete(lines []string) {
	number := strconv.Itoa(fr.line)
	inPython, inNode := `"`+fr.file+`", line `+number+",", fr.file+":"+number
	for i, line := range lines {
		if _, rest, found := strings.Cut(line, inNode+":"); found && fr.column == 0 {
			fr.column, _ = strconv.Atoi(strings.TrimRight(rest, ") {"))
		}
		if fr.quote != "" || i+1 == len(lines) {
			continue
		}
		below := strings.TrimLeft(lines[i+1], " \t|")
		pythonQuotes := strings.Contains(line, inPython) && below != lines[i+1] && !strings.HasPrefix(below, `File "`) && !strings.HasPrefix(below, "[Previous line")
		nodeQuotes := strings.HasSuffix(line, inNode) && i+2 < len(lines) && strings.HasPrefix(strings.TrimSpace(lines[i+2]), "^")
		// A line that was masked or cut would match no source.
		if (pythonQuotes || nodeQuotes) && !strings.Contains(below, "[redacted") && !strings.HasSuffix(below, "…") {
			fr.quote = below
		}
	}
}

func framesIn(pattern *lazy.Regexp, trace string) []frame {
	var frames []frame
	for _, match := range pattern.FindAllStringSubmatch(trace, -1) {
		var fr frame
		for i, group := range pattern.Compiled().SubexpNames() {
			switch {
			case match[i] == "":
			case group == "function":
				fr.function = match[i]
			case group == "file":
				fr.file = match[i]
			case group == "line":
				fr.line, _ = strconv.Atoi(match[i])
			}
		}
		frames = append(frames, fr)
	}
	return frames
}

// names returns the name of the frame's function as its source has it, or "", and the names of what it is in.
func (fr frame) names() (name string, qualifiers []string) {
	if unnamed.MatchString(fr.function) {
		return "", nil
	}
	words := identifier.FindAllString(madeUp.ReplaceAllString(wrapped.ReplaceAllString(fr.function, "$1$2"), ""), -1)
	if len(words) == 0 {
		return "", nil
	}
	return words[len(words)-1], words[:len(words)-1]
}
