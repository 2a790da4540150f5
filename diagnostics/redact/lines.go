package redact

import (
	"slices"
	"strings"
	"unsafe"
)

// Lines follows a text line by line, and finds the secrets that only an earlier line gives away: the body of a private
// key, a YAML block, a value below its name, a column of a table, the rest of a command. It holds nothing of the text, so
// it can be saved. The zero Lines is at the start of a text.
type Lines struct {
	// Key is above 0 inside a private key. See keyPatience.
	Key int `json:"key,omitempty"`
	// Block is the indented block that is open, if one is.
	Block block `json:"block,omitzero"`
	// Name is the secret's name that ended a recent line, if one did.
	Name openName `json:"name,omitzero"`
	// Table is the table with a column of secrets that is open, if one is.
	Table table `json:"table,omitzero"`
	// Command is the name of a command that takes credentials, whose last line ended in a backslash.
	Command string `json:"command,omitempty"`
}

// Mask takes the next line, and returns it with those secrets masked, or nil if it has none. The result is not yet
// redacted: what the line gives away by itself is still in it. A torn line goes on from the middle of the last, so its
// first word may be half of a secret.
func (l *Lines) Mask(line []byte, torn bool) []byte {
	// No part of the string outlives this call.
	sc := scanner{s: unsafe.String(unsafe.SliceData(line), len(line))}
	l.Key = sc.keyBlocks(l.Key)
	l.next(&sc)
	if torn {
		sc.mark(0, bareEnd(sc.s, 0), maskSecret)
	}
	if len(sc.found) == 0 {
		return nil
	}
	return []byte(apply(sc.s, sc.found))
}

// IsIdle reports whether no earlier line says anything about the next.
func (l *Lines) IsIdle() bool { return l.Key == 0 && !l.isOpen() }

func (l *Lines) isOpen() bool {
	return l.Block.Kind != noBlock || l.Name.Left > 0 || l.Table.Separator != "" || l.Command != ""
}

// IsMute reports whether idle [Lines] mask nothing in a line and stay idle, whatever the values of the line's digits.
func IsMute(line []byte) bool {
	s := unsafe.String(unsafe.SliceData(line), len(line)) // No part of it outlives this call.
	var l Lines
	weighed := l.open(s)
	return l.IsIdle() && nextKeyLabel(s, 0) < 0 && (!weighed || count(s, digit) == 0)
}

// lines does what [Lines] does within one text, whose lines may be real or escaped.
func (sc *scanner) lines() {
	var l Lines
	s := sc.s
	for from, escapes, realEnd := 0, 0, -1; from < len(s); {
		if from > realEnd {
			realEnd = indexFrom(s, "\n", from)
		}
		if realEnd < 0 {
			realEnd = len(s)
		}
		end, next, endEscapes := lineEnd(s, from, realEnd)
		if from == 0 && end == len(s) {
			return
		}
		line := scanner{s: s[from:end]}
		closer := stringEnd(line.s, escapes)
		if closer >= 0 {
			line.s = line.s[:closer]
		}
		l.next(&line)
		if closer >= 0 {
			l = Lines{}
			l.open(s[from+closer : end])
		}
		for _, sp := range line.found {
			sc.mark(from+sp.start, from+sp.end, sp.mask)
		}
		from, escapes = next, endEscapes
	}
}

// lineEnd finds the end of the line at from, the start of the next, and how many backslashes escape the break. The next
// break that is not escaped is at realEnd.
func lineEnd(s string, from, realEnd int) (end, next, escapes int) {
	if i := nextEscapedBreak(s[:realEnd], from); i >= 0 {
		end, next = i, i+len(`\n`)
		for end > from && s[end-1] == '\\' {
			end--
		}
		return end, next, i + 1 - end
	}
	return realEnd, realEnd + 1, 0
}

// stringEnd returns where a line that followed an escaped break leaves the JSON string that it is in, or -1.
func stringEnd(line string, escapes int) int {
	for i := strings.IndexByte(line, '"'); escapes > 0 && i >= 0; i = indexFrom(line, `"`, i+1) {
		if start := len(strings.TrimRight(line[:i], `\`)); i-start < escapes {
			return start
		}
	}
	return -1
}

// next marks what earlier lines give away in the scanner's text, which is one line, and notes what it opens.
func (l *Lines) next(sc *scanner) {
	if l.isOpen() {
		if all(sc.s, blank) {
			return
		}
		if l.Block.takes(sc) {
			l.Name = openName{}
			return
		}
		l.Name.takes(sc)
		if c := commands[l.Command]; c != nil {
			sc.arguments(c, 0)
		}
		if l.Table.takes(sc) {
			return
		}
	}
	l.open(sc.s)
}

// open notes what a line says of the next ones, and reports whether it has weighed words in which a digit may count.
// Every line of every log comes here, so it reads only the line's end.
func (l *Lines) open(s string) (weighed bool) {
	s = s[:skipBack(s, len(s), blank)]
	s = strings.TrimSuffix(s, `\r`)
	continued := at(s, len(s)-1) == '\\'
	if !continued {
		l.Command = ""
	} else if c := lastCommand(s); c != nil {
		l.Command = c.name
	}
	l.Table = tableUnder(s)
	end := len(s)
	for end > 0 && len(s)-end < 12 && !is(s[end-1], alnum) {
		end--
	}
	mark := withoutQuotes(s[end:])
	if strings.HasSuffix(s[:end], "</key") || strings.HasSuffix(s[:end], "</name") {
		end, mark = strings.LastIndexByte(s[:end], '<'), "" // <key>Password</key>
	}
	if mark == ":" && (strings.HasSuffix(s[:end], "data") || strings.HasSuffix(s[:end], "stringData")) {
		if name := nameBefore(s, end); l.Block.Kind == noBlock && (name == "data" || name == "stringData") {
			l.Block = blockUnder(s, end-len(name), map[string]blockKind{"data": oddValues, "stringData": allValues}[name])
		}
		return true
	}
	bound := endsInPlaceholder(s)
	if bound && mentionsSecret(s) {
		l.Name = openName{Level: passwordName, Left: 1, Bound: true}
		return true
	}
	if mayNameSecret(s, end) {
		name := nameBefore(s, end)
		weighed = strings.EqualFold(name, "code") // as in "2fa code"
		if level := cueLevel(s, end-len(name), name); level >= secretName {
			l.named(s, end-len(name), level, mark)
			return true
		}
	}
	announces := strings.HasSuffix(mark, ":")
	if announces && mentionsSecret(s) {
		l.Name = openName{Level: secretName, Left: 1}
	}
	return weighed || continued || bound || announces
}

// withoutQuotes trims spaces, quotes and backslashes. A call of strings.Trim would build its set of characters for each line.
func withoutQuotes(s string) string {
	trimmed := func(c byte) bool { return c == ' ' || c == '"' || c == '\'' || c == '\\' }
	for trimmed(at(s, 0)) {
		s = s[1:]
	}
	for trimmed(at(s, len(s)-1)) {
		s = s[:len(s)-1]
	}
	return s
}

// endsInPlaceholder reports whether a line ends as a prepared statement does: in ?, $1, %s or %(name)s, and brackets.
func endsInPlaceholder(s string) bool {
	end := len(s)
	for at(s, end-1) == ')' || at(s, end-1) == ']' || at(s, end-1) == ';' {
		end--
	}
	switch last, before := at(s, end-1), at(s, end-2); last {
	case '?':
		return !is(before, alnum)
	case 's':
		return before == '%' || before == ')'
	default:
		return is(last, digit) && (before == '$' || is(before, digit) && at(s, end-3) == '$')
	}
}

// named notes a line that ends in a secret's name at start, and then in the punctuation mark.
func (l *Lines) named(s string, start int, level secrecy, mark string) {
	scalar := strings.TrimRight(mark, "+-")
	if scalar == ": |" || scalar == ": >" {
		l.Block = blockUnder(s, start, allLines)
		return
	}
	if mark == ":" && l.Block.Kind == noBlock {
		l.Block = blockUnder(s, start, oddValues)
	}
	assigned := slices.Contains([]string{":", "=", ":=", "=>", "]=>", "] =>", ": [", "= [", "= ("}, strings.ReplaceAll(mark, `"`, "")) || mark == ">" && at(s, start-1) == '<' || at(s, start) == '-'
	l.Name = openName{Level: level, Left: siblingLines, Assigned: assigned, Argument: at(s, start) == '-', Fresh: true}
	if mark != "" && !assigned && mark != "," && mark != "{" {
		l.Name.Left = 1
	}
}

func lastCommand(line string) *command {
	sc := scanner{s: line}
	sc.cues()
	return sc.command
}

func mentionsSecret(line string) bool {
	sc := scanner{s: line[max(len(line)-reach, 0):]}
	sc.cues()
	return sc.cued
}
