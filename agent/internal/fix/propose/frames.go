package propose

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	// maxFrames bounds the frames of a trace that are looked up, and maxNamesakes the files read to tell one apart.
	maxFrames    = finding.MaxTraceFrames + 1
	maxNamesakes = 32
)

// frame is a place as a trace names it. The function may be empty.
type frame struct {
	function, file string
	line           int
}

var (
	pythonFrame = lazy.MustCompile(`File "(?P<file>[^"\n]+)", line (?P<line>\d+)(?:, in (?P<function>\S+))?`)
	// otherFrame has, in turn: Go; the JVM and Node; .NET; PHP; and any FILE:LINE.
	otherFrame = lazy.MustCompile(`(?m)(?P<function>\S+)\([^()\n]*\)\n\s+(?P<file>\S+\.go):(?P<line>\d+)` +
		`|\bat (?:async |new )?(?P<function>[^\s(]+) ?\((?P<file>[^()\n]+\.\w+):(?P<line>\d+)` +
		`|\bat (?P<function>[^\s(]+)\(.*\) in (?P<file>.+\.\w+):line (?P<line>\d+)` +
		`|(?P<file>[^\s"'(]+\.php)(?:\(| on line )(?P<line>\d+)` +
		`|(?P<file>[^\s"'()\[=]+\.\w+):(?P<line>\d+)`)

	// installed matches a path up to where a package manager's or a runtime's own files begin.
	installed = lazy.MustCompile(`^.*(/(site|dist)-packages/|node_modules/(@[^/]+/)?[^/]+/|@v\d[^/]*/|/gems/[^/]+/|/registry/src/[^/]+/[^/]+/|/vendor/)`)
	ofRuntime = lazy.MustCompile(`^node:|^internal/.*\.js$|^/rustc/|/lib(64)?/(python|ruby)[\d./]|^/usr/(local/|lib/)?go[^/]*/src/|/toolchain@|^runtime/`)
	jvmFile   = lazy.MustCompile(`^\w+\.(java|kt|scala|groovy)$`)
	// unnamed matches the parts of a function's name that a compiler makes up.
	unnamed    = lazy.MustCompile(`<\w+>$|\{.*\}|\[.*\]|\b(func|gowrap|deferwrap)\d+|\blambda\b|\$.*|\bh[0-9a-f]{16}$|\.c?ctor$|\b[db]__\w+|\bMoveNext$`)
	identifier = lazy.MustCompile(`[A-Za-z_]\w*`)
)

// byFrames maps the finding's location, and then the frames of its trace from the innermost out.
func (t *tree) byFrames(f finding.Finding) []spot {
	var frames []frame
	if at := f.Location; at != nil {
		frames = append(frames, frame{at.Function.String(), at.File.String(), at.Line})
	}
	for _, at := range f.Trace.Frames() {
		if at.InApp || isPackaged(at.File.String()) {
			frames = append(frames, frame{at.Function.String(), at.File.String(), at.Line})
		}
	}
	if f.Trace == nil && len(f.Evidence) > 0 {
		trace := f.Evidence[0].Text.String()
		python := framesIn(pythonFrame, trace)
		slices.Reverse(python)
		frames = slices.Concat(frames, python, framesIn(otherFrame, trace))
	}
	var spots []spot
	var foreign []string
	for _, fr := range frames[:min(len(frames), maxFrames)] {
		if len(spots) == maxSpots || slices.ContainsFunc(foreign, func(file string) bool { return strings.HasSuffix("/"+fr.file, "/"+file) }) {
			continue
		}
		// Once a file has proved to be another's, its "main" is not ours either.
		if s, ok := t.place(fr); !ok {
			foreign = append(foreign, fr.file)
		} else if !slices.Contains(spots, s) {
			spots = append(spots, s)
		}
	}
	return spots
}

// isPackaged reports whether a library's file could also be the repository's: a package manager installed it, or it is
// known only by its JVM package.
func isPackaged(file string) bool {
	return installed.MatchString(strings.ReplaceAll(file, `\`, "/")) || jvmFile.MatchString(file)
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

// place finds the one tracked file that shares the longest suffix with a frame's path, and has the frame's function.
func (t *tree) place(fr frame) (spot, bool) {
	var found []spot
	candidates := t.bySuffix(fr)
	for _, name := range candidates[:min(len(candidates), maxNamesakes)] {
		if text, ok := t.handWritten(name); ok {
			if line := lineOf(fr, text); line > 0 {
				found = append(found, spot{path: name, line: line})
			}
		}
	}
	if len(found) != 1 || len(candidates) > maxNamesakes {
		return spot{}, false
	}
	return found[0], true
}

// bySuffix returns the sources that share the longest suffix with a frame's path.
func (t *tree) bySuffix(fr frame) []string {
	file, least := strings.ReplaceAll(fr.file, `\`, "/"), 1
	switch own := installed.ReplaceAllString(file, ""); {
	case jvmFile.MatchString(file):
		// The package gives the folders. Kotlin may leave out those that all packages share.
		folders := strings.Split(fr.function[strings.LastIndex(fr.function, "/")+1:], ".")
		folders = folders[:max(len(folders)-2, 0)]
		least = len(folders) + 1
		if !strings.HasSuffix(file, ".java") {
			least = 1
		}
		file = path.Join(append(folders, file)...)
	case own != file && !strings.Contains(file, "/toolchain@"):
		// The program may itself be installed as a package, but then all of the path within it must match.
		least = strings.Count(own, "/") + 1
		if least == 1 && fr.function == "" || !t.isPackage(strings.TrimSuffix(file, own)) {
			return nil
		}
	case ofRuntime.MatchString(file):
		return nil
	}
	var best []string
	parts := strings.Split(file, "/")
	for _, name := range t.sources {
		if path.Base(name) != parts[len(parts)-1] {
			continue
		}
		if shared := sharedSuffix(parts, strings.Split(name, "/")); shared > least {
			best, least = []string{name}, shared
		} else if shared == least {
			best = append(best, name)
		}
	}
	return best
}

var (
	nodePackage = lazy.MustCompile(`node_modules/((?:@[^/]+/)?[^/]+)/$`)
	goPackage   = lazy.MustCompile(`([^/]+/[^/]+)@v\d[^/]*/$`)
	rubyPackage = lazy.MustCompile(`/gems/([^/]+?)-\d[^/]*/$`)
	rustPackage = lazy.MustCompile(`/registry/src/[^/]+/([^/]+?)-\d[^/]*/$`)
)

// isPackage reports whether an install folder may be this repository's. Those of Node, Go, Ruby and Rust name their package, which
// the manifest must then name as its own. In Python's, the path within it begins with the package.
func (t *tree) isPackage(folder string) bool {
	manifest, declares := "", ""
	if match := nodePackage.FindStringSubmatch(folder); match != nil {
		manifest, declares = "package.json", `"name"\s*:\s*"`+regexp.QuoteMeta(match[1])+`"`
	} else if match := goPackage.FindStringSubmatch(strings.ReplaceAll(folder, "!", "")); match != nil {
		manifest, declares = "go.mod", `(?im)^module .*`+regexp.QuoteMeta(match[1])+`\s*$`
	} else if match := rubyPackage.FindStringSubmatch(folder); match != nil {
		manifest, declares = match[1]+".gemspec", `Gem::Specification`
	} else if match := rustPackage.FindStringSubmatch(folder); match != nil {
		manifest, declares = "Cargo.toml", `(?m)^name\s*=\s*"`+regexp.QuoteMeta(match[1])+`"`
	} else {
		return strings.HasSuffix(folder, "-packages/")
	}
	text, _ := t.handWritten(manifest)
	matched, _ := regexp.MatchString(declares, text)
	return matched
}

func sharedSuffix(a, b []string) int {
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

// lineOf returns the frame's line in a file, or 0 if the file cannot be the frame's. The program that ran may be older
// than the base, so where there is no such line the function's first mention stands in.
func lineOf(fr frame, text string) int {
	mention := 0
	function := strings.TrimPrefix(unnamed.ReplaceAllString(fr.function, ""), "Object.")
	if names := identifier.FindAllString(function, -1); len(names) > 0 {
		at := regexp.MustCompile(`\b` + names[len(names)-1] + `\b`).FindStringIndex(text)
		if at == nil {
			return 0
		}
		mention = strings.Count(text[:at[0]], "\n") + 1
	}
	if fr.line >= 1 && fr.line <= len(splitLines(text)) {
		return fr.line
	}
	return mention
}

func splitLines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }
