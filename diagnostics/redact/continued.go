package redact

import "strings"

// These are what [Lines] can have open. The takes method of each marks the secrets in the next line.

// blockKind says what is secret in a block. The numbers are saved.
type blockKind uint8

const (
	noBlock   blockKind = iota
	allLines            // under "password: |"
	allValues           // under "stringData:"
	oddValues           // under "data:" or "passwords:"
)

// block is the lines that are indented under a name.
type block struct {
	Kind blockKind `json:"kind"`
	// Column is where the name stood. Prefixed says that text stood before it, such as a time, which the block's lines
	// may or may not have too.
	Column   int  `json:"column,omitempty"`
	Prefixed bool `json:"prefixed,omitempty"`
}

func blockUnder(s string, name int, kind blockKind) block {
	name = skipBack(s, name, quote)
	return block{Kind: kind, Column: name, Prefixed: skip(s, 0, blank|dash) < name}
}

// takes reports whether all of the line is the block's.
func (b *block) takes(sc *scanner) bool {
	s := sc.s
	if b.Kind == noBlock {
		return false
	}
	start := skip(s, 0, blank)
	switch {
	case b.Prefixed && b.Column < len(s) && is(s[b.Column], blank) && start < b.Column && (b.Kind == allLines || is(at(s, b.Column+1), blank)):
		start = skip(s, b.Column, blank)
	case b.Prefixed && start > 0:
		b.Column, b.Prefixed = start-1, false
	case b.Prefixed || start <= b.Column:
		*b = block{}
		return false
	}
	if b.Kind == allLines {
		sc.mark(start, len(s), maskSecret)
		return true
	}
	start = skip(s, start, blank|dash)
	if colon := skip(s, start, dotted|quote); at(s, colon) == ':' && is(at(s, colon+1), blank) {
		if name := strings.Trim(s[start:colon], `"'`); aboutThing.has(lastWord(name)) && b.Kind == oddValues && !opaque(s[colon:]) || labelWords.has(name) {
			return false
		}
		start = colon + 1
	}
	if value, ok := loneValue(s, start); ok && (b.Kind == allValues || oddsOf(s[value.start:value.end]) == secretWord || encoded(s[value.start:value.end])) {
		sc.mark(value.start, value.end, maskSecret)
	}
	return false
}

// encoded reports whether w is base64 with its padding.
func encoded(w string) bool {
	return len(w)%4 == 0 && strings.HasSuffix(w, "=") && all(w, base64Std|equals)
}

// loneValue returns the one word or quoted string that the line has from i on, if it has no more.
func loneValue(s string, i int) (value piece, ok bool) {
	i = skip(s, i, blank)
	for at(s, i) == '\\' && at(s, skipBackslashes(s, i)) == 't' {
		i = skip(s, skipBackslashes(s, i)+1, blank)
	}
	if strings.HasPrefix(s[i:], "- ") {
		i = skip(s, i+1, blank)
	}
	if strings.HasPrefix(s[i:], "string(") { // PHP's var_dump
		i = skip(s, skip(s, i+len("string("), digit)+1, blank)
	}
	end := len(strings.TrimRight(strings.TrimSuffix(s, `\r`), " \t,;\\"))
	if i >= end {
		return piece{}, false
	}
	if open := skipBackslashes(s, i); is(at(s, open), quote) {
		value = piece{open + 1, quotedEnd(s, open+1, open-i), true}
		ok = strings.Trim(s[value.end:], "\\\"'` \t,;)]}") == ""
	} else {
		value = piece{start: i, end: end}
		ok = !strings.ContainsAny(s[i:end], " \t\\\"") && s[end-1] != ':' && strings.IndexByte("-<{[(#*", s[i]) < 0 && !strings.Contains(s[i:end], "=<")
	}
	return value, ok && count(s[value.start:value.end], alnum) > 0 && !placeholder(s[value.start:value.end])
}

// siblingLines is how many lines after a name its "value" field is looked for.
const siblingLines = 4

// openName is a secret's name that ended its line.
type openName struct {
	Level secrecy `json:"level"`
	// Left is how many more lines may hold its value, and Fresh says that none has come yet.
	Left  int  `json:"left"`
	Fresh bool `json:"fresh,omitempty"`
	// Assigned says that a value was due, as after "password:" or "--password".
	Assigned bool `json:"assigned,omitempty"`
	// Argument says that the name was an option, so that more arguments may follow its value.
	Argument bool `json:"argument,omitempty"`
	// Bound says that the name was in an SQL statement with placeholders, whose parameters may be logged next.
	Bound bool `json:"bound,omitempty"`
}

func (n *openName) takes(sc *scanner) {
	s, was := sc.s, *n
	if was.Left == 0 {
		return
	}
	if n.Left, n.Fresh = n.Left-1, false; n.Left == 0 {
		*n = openName{}
	}
	if was.Bound {
		if sc.boundParameters() {
			*n = was // Hibernate logs one to a line.
		}
		return
	}
	if first := skip(s, 0, blank); was.Argument && was.Fresh && first > 0 {
		if p := nextPiece(s, first, len(s)); couldBePassword(s[p.start:p.end]) {
			sc.mark(p.start, p.end, maskSecret)
		}
	}
	if value, ok := loneValue(s, 0); ok && (was.Fresh || was.Left == 1 && !was.Assigned) {
		w := s[value.start:value.end]
		due := was.Assigned && (value.quoted || is(s[0], blank)) && !cause(w) && !demand(w) && !located(w) && !strings.ContainsAny(w, "(=")
		if due && (was.Level == passwordName || value.quoted) || likelySecret(w, was.Level, true) {
			sc.mark(value.start, value.end, maskSecret)
		}
		return
	}
	// The field's name is the last word before the line's last value, whatever prefix the line has.
	for _, separator := range [...]string{`": `, `":`, ": ", " = ", ">", "="} {
		i := strings.Index(s, separator)
		for ; i >= 0; i = indexFrom(s, separator, i+1) {
			switch last := lastWord(nameBefore(s, skipBack(s, len(strings.TrimRight(s[:i], `\`)), blank))); {
			case (siblingWords.has(last) || last == "string") && separator == ">":
				sc.mark(i+1, i+1+max(strings.IndexByte(s[i+1:], '<'), 0), maskSecret)
				return
			case siblingWords.has(last):
				sc.value(skip(s, i+len(separator), blank), form{secrecy: was.Level, prose: separator == ": ", leads: true})
				return
			case strings.EqualFold(last, "name") || strings.EqualFold(last, "key"):
				*n = openName{}
				return
			}
		}
	}
}

// boundParameters masks what could be a password in a line that lists a statement's parameters, and reports whether it is one.
func (sc *scanner) boundParameters() bool {
	s := sc.s
	for _, label := range [...]string{"parameters:", "Parameters:", "binding parameter", "params:", "bindings:", "args:", "args="} {
		i := strings.Index(s, label)
		if i < 0 {
			continue
		}
		for p := nextPiece(s, i+len(label), len(s)); p.start < p.end; p = nextPiece(s, p.end, len(s)) {
			if w := s[p.start:p.end]; couldBePassword(w) && !all(w, digit) && !uuid(w) {
				sc.mark(p.start, p.end, maskSecret)
			}
		}
		return true
	}
	return false
}

// table is one whose header named a secret. Its columns count from the right, since a prefix may stand on the left.
type table struct {
	Separator string `json:"separator"`
	// Secret has a bit for each column of secrets, and Columns is how many there are of all kinds.
	Secret  uint32 `json:"secret"`
	Columns int    `json:"columns"`
}

const maxColumns = 32

// headerBytes has 1 for a byte that a table's header may hold, and 2 for one that may part its columns.
var headerBytes = func() (table [256]uint8) {
	for _, c := range []byte(letters + " _-\"") {
		table[c] = 1
	}
	table[','], table['|'], table['\t'], table[';'] = 2, 2, 2, 2
	return table
}()

// tableUnder returns the table of which a line, or its end, is the header.
func tableUnder(s string) (t table) {
	start := len(s)
	for ; start > 0 && headerBytes[s[start-1]] != 0; start-- {
		if c := s[start-1]; headerBytes[c] == 2 && (c == '|' || !is(at(s, start), space)) {
			t.Separator = s[start-1 : start]
		} else if c == ' ' && at(s, start) == ' ' && t.Separator == "" {
			t.Separator = "  "
		}
	}
	if t.Separator == "" {
		return table{}
	}
	var room [maxColumns]piece
	for _, cell := range cells(s[start:], t.Separator, room[:0]) {
		name := s[start:][cell.start:cell.end]
		if spaced(t.Separator) && !is(at(name, 0), upper) {
			return table{} // such as a struct's field and its type
		}
		if len(name) <= maxName && strings.Count(name, " ") < 3 && cueLevel("", 0, strings.ReplaceAll(name, " ", "_")) >= secretName {
			t.Secret |= 1 << t.Columns
		}
		t.Columns++
	}
	if t.Secret == 0 || t.Columns < 2 {
		return table{}
	}
	t.Separator = strings.Clone(t.Separator)
	return t
}

func spaced(separator string) bool { return separator == "  " }

// cells appends a row's cells from right to left, without their padding and quotes.
func cells(s, separator string, all []piece) []piece {
	end := len(strings.TrimRight(s, " |"))
	for first := len(s) - len(strings.TrimLeft(s, " |")); end > first && len(all) < cap(all); {
		cut := strings.LastIndex(s[first:end], separator)
		start := first
		if cut >= 0 {
			start += cut + len(separator)
		}
		start = skip(s[:end], start, blank|quote)
		all = append(all, piece{start: start, end: max(skipBack(s, end, blank|quote), start)})
		if end = first + cut; spaced(separator) {
			end = skipBack(s, max(end, 0), blank)
		}
	}
	return all
}

// takes reports whether the line is a row or a rule of the table.
func (t *table) takes(sc *scanner) bool {
	if t.Separator == "" {
		return false
	}
	if count(sc.s, alnum) == 0 {
		return true
	}
	var room [maxColumns]piece
	row := cells(sc.s, t.Separator, room[:0])
	if len(row) < t.Columns || len(row) > t.Columns+1 {
		*t = table{}
		return false
	}
	for i, cell := range row {
		value := sc.s[cell.start:cell.end]
		if t.Secret>>i&1 == 0 || placeholder(value) || cause(value) || strings.ContainsAny(value, ` \`) || count(value, alnum) < 4 {
			continue
		}
		if t.Separator == "," || oddsOf(value) != plainWord {
			sc.mark(cell.start, cell.end, maskSecret)
		}
	}
	return true
}
