package locate

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// maxPlaces bounds the places of one finding, and maxNamesakes the files that are read to tell one apart.
	maxPlaces    = 24
	maxNamesakes = 32
	// minDistinctBytes is the length of the shortest line that is known by its text alone.
	minDistinctBytes = 20
)

// Certainty says what a [Place] rests on. A greater one is surer.
type Certainty int

// The certainties.
const (
	unplaced Certainty = iota
	// Guessed is a definition whose name shares a rare word with a trace that has no frame in the repository.
	Guessed
	// Unconfirmed is the file and line that a frame names, with nothing to confirm them by.
	Unconfirmed
	// ByMessage is a line with a string that holds the words of the finding's message.
	ByMessage
	// ByName is a function that has the name of a frame's, in another file than the frame names.
	ByName
	// ByFunction is the start of the frame's function. The code differs from what ran, so the line is not known.
	ByFunction
	// Similar is the line of that function which is most like the one that the trace quotes.
	Similar
	// InFunction is the line that the frame names, which lies in the frame's function.
	InFunction
	// Moved is the line that the trace quotes, at another number or in another file. Confirmed is at the same place.
	Moved
	Confirmed
)

// Place is a line of a source that a finding points to.
type Place struct {
	Path      string
	Line      int
	Certainty Certainty
	// frame is zero for a place that comes from no frame.
	frame frame
}

// Maps reports whether a finding points to the repository's own code, by more than a guess. It asks no model. A base
// that cannot be listed maps nothing.
func Maps(base fs.FS, f finding.Finding) bool {
	if !f.Kind.Is(finding.Fixable) {
		return false
	}
	r, err := Open(base, nil)
	return err == nil && slices.ContainsFunc(r.Places(f, diagnostics.Context{}), func(p Place) bool { return p.Certainty > Guessed })
}

// Best returns the index of the repository that a finding points to most surely: the one with the surest place, then
// with the most places, and then the first. A nil repository holds nothing.
func Best(repos []*Repo, f finding.Finding) (best int) {
	if len(repos) == 1 {
		return 0
	}
	surest, most := unplaced, 0
	for i, r := range repos {
		if r == nil {
			continue
		}
		places, certainty := r.Places(f, diagnostics.Context{}), unplaced
		for _, p := range places {
			certainty = max(certainty, p.Certainty)
		}
		if certainty > surest || certainty == surest && len(places) > most {
			best, surest, most = i, certainty, len(places)
		}
	}
	return best
}

// Places returns where a finding points to, from the innermost frame out. around may be empty.
func (r *Repo) Places(f finding.Finding, around diagnostics.Context) []Place {
	if !f.Kind.Is(finding.Fixable) {
		return nil
	}
	frames := framesOf(f, printedTrace(f, around))
	if places := r.byFrames(frames); len(places) > 0 {
		return places
	}
	related := slices.ContainsFunc(frames, r.isOurs)
	if f.Location != nil && !related {
		// The frames are another program's, and its message may well be a common one.
		return nil
	}
	if places := r.byMessage(f); len(places) > 0 || !related {
		return places
	}
	return r.byRareWords(f, frames)
}

func (r *Repo) byFrames(frames []frame) []Place {
	var places []Place
	var foreign []string
	for i, fr := range frames {
		if len(places) == maxPlaces || slices.Contains(frames[:i], fr) {
			continue
		}
		p := r.place(fr)
		// Once a file has proved to be another's, its "main" is not ours either.
		disowned := slices.ContainsFunc(foreign, func(file string) bool { return strings.HasSuffix("/"+fr.file, "/"+file) })
		switch {
		case p.Certainty == unplaced:
			foreign = append(foreign, fr.file)
		case disowned && p.Certainty < Moved && fr.file != "" && !r.isOurs(fr) && !builtScript.MatchString(fr.file):
		case !slices.ContainsFunc(places, func(known Place) bool { return known.Path == p.Path && known.Line == p.Line }):
			places = append(places, p)
		}
	}
	return places
}

// place finds a frame by its source map, else by its path, else by its function's name.
func (r *Repo) place(fr frame) Place {
	_, installed := installOf(fr.file)
	if installed && languageOf(fr.file) == script && !r.isOurs(fr) {
		return Place{}
	}
	if mapped, ok := r.original(fr); ok {
		if p := r.byPath(mapped); p.Certainty != unplaced {
			return p
		}
		// A minifier has renamed the function.
		mapped.function = ""
		return r.byPath(mapped)
	}
	p := r.byPath(fr)
	if p.Certainty <= Unconfirmed && (builtScript.MatchString(fr.file) || r.isOurs(fr)) {
		if elsewhere := r.byFunction(fr); elsewhere.Certainty >= Moved || p.Certainty == unplaced {
			return elsewhere
		}
	}
	return p
}

// byPath returns the frame's place in the source that fits its path best.
func (r *Repo) byPath(fr frame) Place {
	names, shared := r.candidates(fr)
	if len(names) > maxNamesakes {
		return Place{}
	}
	var found []Place
	for _, name := range names {
		f := r.file(name)
		if f == nil || f.generated {
			continue
		}
		built := fr.isBuiltFrom(name)
		p := f.place(fr, !built)
		if p.Certainty <= ByFunction && r.isOfAnotherCrate(fr, name) {
			continue
		}
		// A file that has only its name in common, and not the line that ran, is another file.
		if p.Certainty > Unconfirmed || p.Certainty == Unconfirmed && !built && (fr.quote == "" || shared > 1) {
			found = append(found, p)
		}
	}
	return r.surest(found)
}

// byFunction looks for a frame's function in all the sources, as when a file was renamed or bundled.
func (r *Repo) byFunction(fr frame) Place {
	name, _ := fr.names()
	if name == "" {
		return Place{}
	}
	var found []Place
	for _, f := range r.containing(r.Sources, name) {
		if fr.file != "" && f.language != languageOf(fr.file) {
			continue
		}
		p := f.place(fr, false)
		if p.Certainty == ByFunction {
			p.Certainty = ByName
		}
		if p.Certainty >= ByName {
			found = append(found, p)
		}
	}
	return r.surest(found)
}

// surest returns the place that is surer than all the others or, among equals, fits the frame's other names best.
func (r *Repo) surest(places []Place) Place {
	fit := func(p Place) int {
		_, qualifiers := p.frame.names()
		words := identifier.FindAllString(packageKey(p.Path), -1)
		for d := r.file(p.Path).around(p.Line); d != nil; d = d.parent {
			words = append(words, strings.ToLower(d.name))
		}
		return len(slices.DeleteFunc(qualifiers, func(q string) bool { return !slices.Contains(words, strings.ToLower(q)) }))
	}
	order := func(a, b Place) int { return cmp.Or(cmp.Compare(b.Certainty, a.Certainty), fit(b)-fit(a)) }
	slices.SortStableFunc(places, order)
	if len(places) == 0 || len(places) > 1 && order(places[0], places[1]) == 0 {
		return Place{}
	}
	return places[0]
}

// place finds a frame in a file. With numbered, the frame's line number is one of this file, though perhaps of an
// older version.
func (f *file) place(fr frame, numbered bool) Place {
	at := func(line int, c Certainty) Place { return Place{Path: f.path, Line: line, Certainty: c, frame: fr} }
	name, _ := fr.names()
	functions := f.functionsOf(fr)
	if line := f.quotedLine(fr, functions); line > 0 {
		if numbered && line == fr.line {
			return at(line, Confirmed)
		}
		return at(line, Moved)
	}
	if line := f.similarLine(fr.quote, functions); line > 0 {
		return at(line, Similar)
	}
	switch {
	case numbered && fr.quote == "" && slices.ContainsFunc(functions, func(d *definition) bool { return d.has(fr.line) }):
		return at(fr.line, InFunction)
	case len(functions) > 0:
		return at(functions[0].line, ByFunction)
	}
	mentions := f.mentions(name)
	switch {
	case name != "" && len(mentions) == 0:
		return Place{}
	case 1 <= fr.line && fr.line <= len(f.lines()):
		return at(fr.line, Unconfirmed)
	case len(mentions) > 0:
		return at(mentions[0], Unconfirmed)
	}
	return Place{}
}

// functionsOf returns the definitions that may be a frame's function: first those of its class, and then the nearest.
func (f *file) functionsOf(fr frame) []*definition {
	name, qualifiers := fr.names()
	if name == "" {
		return nil
	}
	unqualified := func(d *definition) int {
		// Go names the type in the function's own line.
		named := func(q string) bool { return d.parent != nil && d.parent.name == q || hasWord(f.lines()[d.line-1], q) }
		if slices.ContainsFunc(qualifiers, named) {
			return 0
		}
		return 1
	}
	distance := func(d *definition) int { return max(d.from-fr.line, fr.line-d.to, 0) }
	return slices.SortedStableFunc(slices.Values(f.named(name)), func(a, b *definition) int {
		return cmp.Or(unqualified(a)-unqualified(b), distance(a)-distance(b))
	})
}

// bare leaves out of a line what formatters and compilers change.
var bare = strings.NewReplacer(" ", "", "\t", "", "\r", "", ";", "", `"`, "'")

// quotedLine returns the line that the trace quotes, or 0. It is the nearest one in the frame's function, or else one
// that cannot be mistaken.
func (f *file) quotedLine(fr frame, functions []*definition) int {
	quote := bare.Replace(fr.quote)
	if quote == "" {
		return 0
	}
	var all, inside []int
	for i, line := range f.lines() {
		if len(line) < len(quote) || bare.Replace(line) != quote {
			continue
		}
		all = append(all, i+1)
		if slices.ContainsFunc(functions, func(d *definition) bool { return d.has(i + 1) }) {
			inside = append(inside, i+1)
		}
	}
	name, _ := fr.names()
	switch {
	case len(inside) > 0:
		return slices.MinFunc(inside, func(a, b int) int { return max(a-fr.line, fr.line-a) - max(b-fr.line, fr.line-b) })
	case name == "" && slices.Contains(all, fr.line):
		return fr.line
	case len(all) == 1 && len(quote) >= minDistinctBytes:
		return all[0]
	}
	return 0
}

// similarLine returns the line of the functions that has most words in common with a quote, if that is over half of
// the words of both, or 0.
func (f *file) similarLine(quote string, functions []*definition) (best int) {
	wordsOf := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(identifier.FindAllString(text, -1))))
	}
	quoted, most := wordsOf(quote), 0.5
	for _, d := range functions {
		for line := d.line; line <= d.to && len(quoted) > 1; line++ {
			words := wordsOf(f.lines()[line-1])
			all := len(words) + len(quoted)
			common := len(slices.DeleteFunc(words, func(w string) bool { return !slices.Contains(quoted, w) }))
			if share := float64(common) / float64(all-common); share > most {
				best, most = line, share
			}
		}
	}
	return best
}

const (
	// A rare word has at least minRareBytes, and is in at most maxRareFiles sources. At most maxRareWords are tried.
	minRareBytes = 5
	maxRareFiles = 3
	maxRareWords = 30
	// maxGuesses bounds the places that come from no frame.
	maxGuesses = 3
)

// byRareWords guesses at the definitions that a crash is about when it happened in code that only calls the repository's.
func (r *Repo) byRareWords(f finding.Finding, frames []frame) []Place {
	texts := []string{f.Title.String()}
	for _, fr := range frames {
		texts = append(texts, fr.function, fr.quote, path.Base(fr.file))
	}
	var words []string
	for _, name := range identifier.FindAllString(strings.Join(texts, " "), -1) {
		for _, word := range append([]string{name}, strings.Split(name, "_")...) {
			if len(word) >= minRareBytes && !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	var places []Place
	for _, word := range first(words, maxRareWords) {
		files := r.containing(r.Sources, word)
		if len(files) > maxRareFiles {
			continue
		}
		for _, source := range files {
			for _, d := range source.definitions() {
				guess := Place{Path: source.path, Line: d.line, Certainty: Guessed}
				if (d.name == word || slices.Contains(strings.Split(d.name, "_"), word)) && !slices.Contains(places, guess) {
					places = append(places, guess)
				}
			}
		}
	}
	return first(places, maxGuesses)
}
