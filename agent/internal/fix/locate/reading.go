package locate

import (
	"path"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// How many lines are shown on each side of a place: at least, and of a function of ordinary and of great length.
const (
	windowReach   = 6
	functionReach = 50
	farReach      = 250
)

const (
	// leadPlaces come before all else in a prompt, and the definitions that they use are shown.
	leadPlaces = 3
	// headLines is the start of a class or of a file's imports, and definitionLines that of a definition which is used.
	headLines       = 40
	definitionLines = 70
	// smallFileLines is the longest file that is shown whole, and instructionLines the start of a project's instructions.
	smallFileLines   = 200
	instructionLines = 120
	// maxNames bounds the names that are looked up for one purpose, and maxHomonyms the definitions of one of them.
	maxNames    = 16
	maxHomonyms = 2
	// maxCallers bounds the lines that are shown for naming the innermost function.
	maxCallers = 8
	// maxCoveringTests are shown, out of the nearest maxTestFiles.
	maxCoveringTests = 4
	maxTestFiles     = 200
	// maxQuotedBytes bounds a line, a name or a path that is quoted in a sentence.
	maxQuotedBytes = 160
)

var (
	// instructionFiles tell a contributor how to work in a folder and below it.
	instructionFiles = []string{
		"AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md", "CONTRIBUTING.md", "CONTRIBUTING.rst", ".github/CONTRIBUTING.md",
	}
	notCode      = lazy.MustCompile(`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?m:(?:^|\s)(?:#|//|\* ).*)`)
	docstring    = lazy.MustCompile(`(?s)""".*?"""`)
	called       = lazy.MustCompile(`([A-Za-z_]\w*)\(`)
	severalWords = lazy.MustCompile(`[a-z\d](_[A-Za-z]|[A-Z])`)
	typeName     = lazy.MustCompile(`\b_?[A-Z]\w*`)
)

// reading gathers excerpts, the most useful first. A later one may widen an earlier one.
type reading struct {
	*Repo
	places   []Place
	excerpts []prompts.Excerpt
	// noted holds the definitions that have been shown.
	noted map[*definition]bool
}

// Excerpts returns what an engineer would open to understand a finding with these places, the most useful first. lead
// is the least that is worth showing, and rest is for as much room as there is.
func (r *Repo) Excerpts(f finding.Finding, places []Place) (lead, rest []prompts.Excerpt) {
	g := &reading{Repo: r, places: places, noted: map[*definition]bool{}}
	top, leading := places[0], first(places, leadPlaces)
	for i, p := range leading {
		g.window(i, p)
	}
	g.function(top, functionReach)
	lead, g.excerpts = g.excerpts, nil

	g.imports(top.Path)
	for i, p := range places[len(leading):] {
		g.window(len(leading)+i, p)
	}
	for _, p := range leading {
		g.function(p, functionReach)
	}
	g.function(top, farReach)
	g.used(top)
	for _, p := range places {
		g.function(p, functionReach)
	}
	g.namedTypes(f)
	g.coveringTests()
	g.instructions(top.Path)
	for _, p := range leading {
		g.class(p)
		g.imports(p.Path)
		g.used(p)
	}
	for _, p := range places {
		g.function(p, farReach)
	}
	for _, p := range places {
		g.class(p)
		g.imports(p.Path)
	}
	for _, p := range leading {
		g.callees(p)
	}
	g.surroundings(leading, functionReach)
	for _, p := range first(places, maxNames) {
		g.used(p)
	}
	g.namesakes(top)
	g.surroundings(leading, 2*functionReach)
	for _, p := range first(places, 2*leadPlaces) {
		g.callees(p)
	}
	g.callers(top)
	g.surroundings(places, functionReach)
	g.surroundings(leading, farReach)
	return lead, g.excerpts
}

// Excerpt returns some lines of a file that may be shown. They may reach past its ends.
func (r *Repo) Excerpt(name string, from, to int, note redact.Text) prompts.Excerpt {
	shown := r.Shown(name)
	return prompts.Excerpt{File: shown, From: max(from, 1), To: min(to, shown.Lines), Note: note}
}

func (g *reading) add(name string, from, to int, note redact.Text) {
	g.excerpts = append(g.excerpts, g.Excerpt(name, from, to, note))
}

func (r *Repo) quoted(text string) redact.Text {
	return r.redactor.Text(text).OneLine().Clip(maxQuotedBytes)
}

func (g *reading) window(rank int, p Place) {
	g.add(p.Path, p.Line-windowReach, p.Line+windowReach, g.Describe(rank, p))
}

// Describe says what a place has to do with its finding, and how certain that is. Rank is its index among the places.
func (r *Repo) Describe(rank int, p Place) redact.Text {
	line := r.Shown(p.Path).Text.Lines(p.Line, p.Line).OneLine().Clip(maxQuotedBytes)
	who := redact.Const("The innermost frame here")
	if rank > 0 {
		who = redact.Sprintf("Frame %d here", rank+1)
	}
	if p.frame.function != "" {
		who = redact.Sprintf("%s, %s,", who, r.quoted(p.frame.function))
	}
	switch p.Certainty {
	case Confirmed:
		return redact.Sprintf("%s is line %d, which the trace quotes: %s", who, p.Line, line)
	case Moved:
		return redact.Sprintf("%s ran as line %d, and its text is now line %d: %s", who, p.frame.line, p.Line, line)
	case InFunction:
		return redact.Sprintf("%s names line %d. That is in the function, but the trace quotes no text to confirm it: %s", who, p.Line, line)
	case Similar:
		return redact.Sprintf("%s quotes a line that has changed since. It is probably line %d: %s", who, p.Line, line)
	case ByFunction:
		return redact.Sprintf("%s is in the function at line %d. This is not the code that ran, so the line is not known.", who, p.Line)
	case ByName:
		return redact.Sprintf("%s is in a file that the repository lacks. Only the name of the function at line %d matches it.", who, p.Line)
	case ByMessage:
		return redact.Sprintf("The message's words are in line %d, which probably writes it: %s", p.Line, line)
	case Guessed:
		return redact.Sprintf("A guess, since no frame is in this repository. The trace shares a rare word with line %d: %s", p.Line, line)
	}
	return redact.Sprintf("%s may be at line %d, which neither its function nor its text confirms: %s", who, p.Line, line)
}

// function shows the function that holds a place, and any function round that, up to reach lines on each side.
func (g *reading) function(p Place, reach int) {
	d := g.file(p.Path).around(p.Line)
	if d == nil {
		g.add(p.Path, p.Line-functionReach/2, p.Line+functionReach/2, redact.Text{})
	}
	for inner := true; d != nil && (inner || d.kind == isFunction); d, inner = d.parent, false {
		g.noted[d] = true
		to := p.Line + reach
		if p.Line == d.line { // any of its lines may be the one
			to += reach
		}
		g.add(p.Path, d.line, d.line, redact.Text{})
		g.add(p.Path, max(d.from, p.Line-reach), min(d.to, to), redact.Text{})
	}
}

// class shows the start and the constructor of each class round a place.
func (g *reading) class(p Place) {
	f := g.file(p.Path)
	for class := f.around(p.Line); class != nil; class = class.parent {
		if class.kind != isClass {
			continue
		}
		g.add(p.Path, class.line, min(class.to, class.line+headLines/2), redact.Text{})
		for _, d := range f.definitions() {
			if d.parent == class && slices.Contains([]string{"__init__", "__new__", "constructor", "initialize", "new", class.name}, d.name) {
				g.add(p.Path, d.line, min(d.to, d.line+headLines), redact.Text{})
			}
		}
	}
	// Go and Rust declare a method's type apart from it.
	for d := f.around(p.Line); d != nil && (f.language == golang || f.language == rust); d = d.parent {
		g.define(f, identifier.FindAllString(f.lines()[d.line-1], -1), true, redact.Const("a frame's function is declared with"))
	}
}

func (g *reading) imports(name string) {
	if from, to := g.file(name).imports(); from > 0 {
		g.add(name, from, min(to, from+headLines), redact.Text{})
	}
}

// used shows the definitions of the names in the statement at a place.
func (g *reading) used(p Place) {
	const longestStatement = 5
	f, statement := g.file(p.Path), ""
	for _, line := range first(f.lines()[p.Line-1:], longestStatement) {
		statement += notCode.ReplaceAllString(line, " ") + " "
		if strings.Count(statement, "(") <= strings.Count(statement, ")") {
			break
		}
	}
	why := redact.Const("a frame's line uses")
	if p.Certainty < Similar {
		why = redact.Const("a line noted above uses")
	}
	g.define(f, identifier.FindAllString(statement, -1), false, why)
}

// callees shows the definitions of what a place's function calls, those nearest before the place first.
func (g *reading) callees(p Place) {
	f := g.file(p.Path)
	d := f.around(p.Line)
	if d == nil {
		return
	}
	calls := func(from, to int) (names []string) {
		code := notCode.ReplaceAllString(docstring.ReplaceAllString(strings.Join(f.lines()[from:max(from, to)], "\n"), ""), " ")
		for _, match := range called.FindAllStringSubmatch(code, -1) {
			names = append(names, match[1])
		}
		return names
	}
	before := calls(d.line, p.Line)
	slices.Reverse(before)
	g.define(f, append(before, calls(p.Line, d.to)...), false, redact.Const("a frame's function calls"))
}

// namedTypes shows the types that a finding's message names.
func (g *reading) namedTypes(f finding.Finding) {
	message := f.Title.String()
	if f.Trace != nil {
		message = ""
		for _, cause := range f.Trace.Causes {
			message += cause.Message.String() + " " + cause.Type.String() + " "
		}
	}
	g.define(g.file(g.places[0].Path), typeName.FindAllString(message, -1), true, redact.Const("the message names"))
}

// define shows the likely definitions of names as seen from a file.
func (g *reading) define(from *file, names []string, onlyTypes bool, why redact.Text) {
	var tried []string
	for _, name := range names {
		if len(name) < 2 || keyword.MatchString(name) || slices.Contains(tried, name) || len(tried) == maxNames {
			continue
		}
		tried = append(tried, name)
		for _, d := range g.resolve(from, name, onlyTypes) {
			g.show(d, why)
		}
	}
}

// show adds the start of a definition, once. why ends the sentence "a name that ...".
func (g *reading) show(d *definition, why redact.Text) {
	if g.noted[d] {
		return
	}
	g.noted[d] = true
	note := redact.Sprintf("Line %d defines a name that %s: %s", d.line, why, g.quoted(d.name))
	g.add(d.file.path, max(d.from, d.line-windowReach), min(d.to, d.line+definitionLines), note)
}

// resolve returns the definitions that a name in a file is likeliest to mean: those in the file, else in the files
// that it can see or the trace passes, else anywhere if the name is telling. A name with many equal definitions has none.
func (g *reading) resolve(from *file, name string, onlyTypes bool) []*definition {
	var here, near, far []*definition
	start, end := from.imports()
	imports := strings.Join(from.lines()[max(start-1, 0):end], "\n")
	for _, d := range g.definitionsOf(name, from.path) {
		local := d.parent != nil && d.parent.kind == isFunction
		inTrace := slices.ContainsFunc(g.places, func(p Place) bool { return p.Path == d.file.path })
		samePackage := path.Dir(d.file.path) == path.Dir(from.path) && (from.language == golang || from.language == jvm)
		switch {
		case d.file.language != from.language, onlyTypes && d.kind != isClass, local && !g.noted[d.parent]:
		case d.file == from:
			here = append(here, d)
		case inTrace, samePackage, hasWord(imports, withoutExtension(path.Base(d.file.path))):
			near = append(near, d)
		case hasWord(imports, name), onlyTypes, d.kind != isValue && isDistinctive(name):
			far = append(far, d)
		}
	}
	for _, found := range [][]*definition{here, near, far} {
		if len(found) > maxHomonyms {
			// Of many methods, the one that is meant may be in the class of a frame.
			return first(slices.DeleteFunc(found, func(d *definition) bool { return !g.holdsPlace(d.parent) }), maxHomonyms)
		} else if len(found) > 0 {
			return found
		}
	}
	return nil
}

func (g *reading) holdsPlace(d *definition) bool {
	return d != nil && slices.ContainsFunc(g.places, func(p Place) bool { return p.Path == d.file.path && d.has(p.Line) })
}

// definitionsOf returns the sources' definitions of a name, those nearest to a path first.
func (r *Repo) definitionsOf(name, near string) []*definition {
	var all []*definition
	for _, f := range r.containing(Nearest(r.Sources, near), name) {
		if hasWord(f.text, name) {
			all = append(all, f.named(name)...)
		}
	}
	return all
}

// coveringTests shows tests that name the frames' functions, those of the innermost first.
func (g *reading) coveringTests() {
	left := maxCoveringTests
	for _, p := range first(g.places, maxNames) {
		source := g.file(p.Path)
		d := source.around(p.Line)
		// A test reaches an inner function or a special method through what holds it.
		for d != nil && d.parent != nil && (d.parent.kind == isFunction || strings.HasPrefix(d.name, "__") || d.name == "constructor") {
			d = d.parent
		}
		if d == nil || left == 0 {
			continue
		}
		for _, test := range first(g.testsOf(d), min(left, maxCoveringTests/2)) {
			left--
			g.noted[test] = true
			note := redact.Sprintf("The existing test at line %d names %s.", test.line, g.quoted(d.name))
			g.add(test.file.path, test.from, min(test.to, test.line+headLines), note)
			g.imports(test.file.path)
		}
	}
}

// testsOf returns tests that name a definition and are not yet shown. Those in a file named after its own come first.
func (g *reading) testsOf(d *definition) []*definition {
	var named, others []string
	squeezed := func(name string) string { return strings.ReplaceAll(packageKey(name), "_", "") }
	stem := squeezed(withoutExtension(path.Base(d.file.path)))
	for _, name := range Nearest(g.Tests, d.file.path) {
		base := squeezed(path.Base(name))
		switch {
		case languageOf(name) != d.file.language:
		case strings.Contains(base, stem) || strings.Contains(base, squeezed(d.name)):
			named = append(named, name)
		default:
			others = append(others, name)
		}
	}
	var tests []*definition
	for _, f := range g.containing(first(slices.Concat([]string{d.file.path}, named, others), maxTestFiles), d.name) {
		for _, line := range f.mentions(d.name) {
			test := f.around(line)
			for test != nil && test.parent != nil && test.parent.kind == isFunction {
				test = test.parent
			}
			// Rust keeps tests in a module of the source itself.
			if test == nil || test.kind != isFunction || f == d.file && (test.parent == nil || test.parent.name != "tests") {
				continue
			}
			if !g.noted[test] && !slices.Contains(tests, test) {
				tests = append(tests, test)
			}
		}
		if len(tests) >= maxCoveringTests {
			break
		}
	}
	return tests
}

// instructions shows the first file of instructions in each folder above a source.
func (g *reading) instructions(source string) {
	for dir := source; dir != "."; {
		dir = path.Dir(dir)
		for _, name := range instructionFiles {
			// A file of one line only refers to another.
			if f := g.file(path.Join(dir, name)); f != nil && len(f.lines()) > 1 {
				g.add(f.path, 1, headLines, redact.Const("The project's instructions for contributors."))
				g.add(f.path, 1, instructionLines, redact.Text{})
				break
			}
		}
	}
}

// surroundings shows more of the files round some places, and small files whole.
func (g *reading) surroundings(places []Place, reach int) {
	for _, p := range places {
		g.add(p.Path, p.Line-reach, p.Line+reach, redact.Text{})
		if len(g.file(p.Path).lines()) <= smallFileLines {
			g.add(p.Path, 1, smallFileLines, redact.Text{})
		}
	}
}

// namesakes shows how other classes define the method at a place, since one may have the same fault, or avoid it.
func (g *reading) namesakes(p Place) {
	d := g.file(p.Path).around(p.Line)
	if d == nil || !isDistinctive(d.name) {
		return
	}
	others := slices.DeleteFunc(g.definitionsOf(d.name, p.Path), func(other *definition) bool { return g.noted[other] })
	for _, other := range first(others, maxHomonyms) {
		g.show(other, redact.Const("the innermost frame's function has too"))
	}
}

// callers shows where else the function at a place is named, since a change to it must suit those too.
func (g *reading) callers(p Place) {
	d := g.file(p.Path).around(p.Line)
	if d == nil || !isDistinctive(d.name) {
		return
	}
	var found prompts.Found
	g.lookUpLines(&found, Nearest(g.Sources, p.Path), d.name, hasWord)
	for _, e := range first(found.Excerpts, maxCallers) {
		e.Note = redact.Sprintf("This file names %s.", g.quoted(d.name))
		g.excerpts = append(g.excerpts, e)
	}
}

// isDistinctive reports whether a name has several words, and so is unlikely to be that of a library's function too.
func isDistinctive(name string) bool {
	return !strings.HasPrefix(name, "__") && severalWords.MatchString(name)
}
