package locate

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// maxDefinitionBytes is the length of the longest line that can start a definition.
const maxDefinitionBytes = 300

var (
	// continuing matches a line that belongs to the definition before it, although it is indented no further.
	continuing = lazy.MustCompile(`^(?:[)\]{}>]|where\b|throws\b|end\b)`)
	// preamble matches a comment, a decorator or an attribute.
	preamble = lazy.MustCompile(`^(?://|#|/\*|\*(?:\s|/|$)|@)`)
)

type kind int

const (
	isFunction kind = iota
	isClass
	isValue
)

// definition is a function, a type or a value at the top of a file. Its lines count from 1: it is named on line, and
// runs from the comments and decorators above that to its last line.
type definition struct {
	file           *file
	name           string
	kind           kind
	parent         *definition
	from, line, to int
	indent         int
}

func (d *definition) has(line int) bool { return d.from <= line && line <= d.to }

// definitions returns the file's definitions in order, each before those inside it.
func (f *file) definitions() []*definition {
	if f.outline != nil {
		return f.outline
	}
	f.outline = []*definition{}
	var open *definition
	// quote is the mark that will close the open string, and above is the first line of the preamble so far.
	quote, above := "", 0
	for i, line := range f.lines() {
		number, text, inString := i+1, strings.TrimSpace(line), quote != ""
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		switch {
		case text == "":
			above = 0
			continue
		case inString:
		case preamble.MatchString(text):
			if above == 0 {
				above = number
			}
			continue
		default:
			open = stillOpen(open, indent, text)
			if d := f.definitionAt(line, open); d != nil {
				d.from, d.line, d.indent = number, number, indent
				if above > 0 {
					d.from = above
				}
				f.outline = append(f.outline, d)
				open = d
			}
		}
		above = 0
		quote = f.language.openQuote(quote, text)
		for d := open; d != nil; d = d.parent {
			d.to = number
		}
	}
	return f.outline
}

// stillOpen returns the innermost of the open definitions to which a line belongs.
func stillOpen(open *definition, indent int, text string) *definition {
	isLabel := strings.HasSuffix(text, ":") && !strings.ContainsAny(text, " (") && open != nil && open.file.language != python
	for open != nil && !isLabel && (indent < open.indent || indent == open.indent && !continuing.MatchString(text)) {
		open = open.parent
	}
	return open
}

// openQuote returns the mark of the string that is open after a line, given that before it.
func (l *language) openQuote(open, text string) string {
	for _, quote := range l.quotes {
		marks := strings.Count(text, quote) - strings.Count(text, "'"+quote+"'") - strings.Count(text, `"`+quote+`"`) - strings.Count(text, `\`+quote)
		switch {
		case marks%2 == 0:
		case open == quote:
			return ""
		case open == "":
			return quote
		}
	}
	return open
}

// definitionAt returns what a line defines, or nil.
func (f *file) definitionAt(line string, parent *definition) *definition {
	if len(line) > maxDefinitionBytes {
		return nil
	}
	line = strings.TrimRight(line, " \t\r")
	inBody := parent != nil && parent.kind == isFunction
	for _, form := range []struct {
		pattern *lazy.Regexp
		kind    kind
		applies bool
	}{
		{f.language.class, isClass, true},
		{f.language.function, isFunction, true},
		{f.language.value, isValue, !inBody},
		{f.language.member, isFunction, parent != nil && !inBody},
	} {
		if !form.applies {
			continue
		}
		name := nameIn(form.pattern, line)
		// Only a pattern with no keyword of its own can take a statement for a definition.
		if name != "" && (!keyword.MatchString(name) || form.pattern != f.language.member && f.language != other) {
			return &definition{file: f, name: name, kind: form.kind, parent: parent}
		}
	}
	return nil
}

// named returns the file's definitions of a name. In JavaScript, a function may also have a name of its own beside
// the one that it is assigned to.
func (f *file) named(name string) []*definition {
	return slices.DeleteFunc(slices.Clone(f.definitions()), func(d *definition) bool {
		return d.name != name && (f.language != script || !strings.Contains(f.lines()[d.line-1], "function "+name+"("))
	})
}

// around returns the innermost definition that holds a line, or nil.
func (f *file) around(line int) *definition {
	for _, d := range slices.Backward(f.definitions()) {
		if d.has(line) {
			return d
		}
	}
	return nil
}

// imports returns the first and last line of the imports above the first function, or zeros.
func (f *file) imports() (from, to int) {
	lines := f.lines()
	if i := slices.IndexFunc(f.definitions(), func(d *definition) bool { return d.kind == isFunction }); i >= 0 {
		lines = lines[:f.definitions()[i].from-1]
	}
	for i, line := range lines {
		goesOn := to == i && to > 0 && (strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t") || continuing.MatchString(line) || line == "")
		if !goesOn && !importLine.MatchString(line) {
			continue
		}
		if from == 0 {
			from = i + 1
		}
		to = i + 1
	}
	return from, to
}

// mentions returns the lines that hold a name as a whole word.
func (f *file) mentions(name string) []int {
	var found []int
	for i, line := range f.lines() {
		if hasWord(line, name) {
			found = append(found, i+1)
		}
	}
	return found
}

func hasWord(text, word string) bool {
	inWord := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i]
		return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	for from := 0; word != ""; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		from += at + 1
		if !inWord(from-2) && !inWord(from-1+len(word)) {
			return true
		}
	}
	return false
}
