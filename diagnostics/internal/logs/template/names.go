package template

// A template hides two sorts of value. A name says which thing failed: a unit, host, route, file, job or error number.
// An id says only which time: a number, hash, address or person. This file finds the names.

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
)

const (
	// maxNameDigits is how many digits may end a name, as in "db02" or "sda1".
	maxNameDigits = 2
	// firstClientPort is where the ports start that a system hands out at random.
	firstClientPort = 32768
)

// Name is a piece of a raw message. Its slices are valid as long as the message is.
type Name struct {
	// After is the template's word before it, or empty. With Part it names the slot.
	After []byte
	// Part is "path" for a URL's, "port" for an address's, and otherwise empty.
	Part string
	Text []byte
}

// names yields the names in the values of the lexer's message, and its loose words that the template t lacks. A name
// may still hold ids: see [WithoutIDs].
func (l *lexer) names(t shape, yield func(Name) bool) {
	lead := l.b
	if l.n > 0 {
		lead = l.b[:l.spans[0].start]
	}
	if bytes.HasSuffix(lead, []byte(".")) { // a logger's package
		lead = lead[:bytes.LastIndexByte(lead, ' ')+1]
	}
	// A header's groups hold threads and request ids.
	if !l.namesIn(lead[bytes.LastIndexByte(lead, ']')+1:], nil, 0, yield) {
		return
	}
	var before, after []byte
	for i, c := range l.shape() {
		text := l.b[l.spans[i].start:l.spans[i].end]
		switch {
		case !c.isWord():
			if !l.namesIn(text, after, roleAfter(before, after), yield) {
				return
			}
		case c&loose != 0 && !slices.Contains(t, c):
			if roleOf(scan(after, 0).hash)&personal == 0 && !yield(Name{After: after, Text: text}) {
				return
			}
		default:
			before, after = after, text
		}
	}
}

// roleAfter returns what a word and the one before it say about the values that follow.
func roleAfter(before, word []byte) role {
	own := roleOf(scan(word, 0).hash)
	switch {
	case isIDKey(word), own&serving != 0 && endsWith(before, "from"): // the latter as in "from 10.0.0.1 port 4022"
		return personal
	case endsWith(before, "error") && (endsWith(word, "number") || endsWith(word, "no")):
		return errorNumber
	}
	return own
}

func isIDKey(word []byte) bool {
	if byteAt(word, len(word)-2)|0x20 != 'i' {
		return false
	}
	return endsWith(word, "_id") || endsWith(word, ".id") || endsWith(word, "-id") || endsWith(word, "_ip") ||
		bytes.HasSuffix(word, []byte("Id")) || bytes.HasSuffix(word, []byte("ID"))
}

// namesIn yields the names in a run of values, and reports whether more are wanted.
func (l *lexer) namesIn(run, after []byte, r role, yield func(Name) bool) bool {
	for at := 0; at < len(run); r &^= personal | errorNumber | serving {
		for at < len(run) && !is(run, at, core|slash) {
			at++
		}
		if bytes.HasPrefix(run[at:], []byte("redacted:")) {
			at = valueEnd(run, at)
			continue
		}
		end := valueEnd(run, at)
		value := run[at:end]
		at = max(end, at+1)
		if len(value) > 0 && r&personal == 0 && !l.namesOf(value, after, r, yield) {
			return false
		}
	}
	return true
}

// namesOf yields the names in one value.
func (l *lexer) namesOf(value, after []byte, r role, yield func(Name) bool) bool {
	var has class
	var hasSign bool
	for _, c := range value {
		has, hasSign = has|classes[c], hasSign || classes[c]&(letter|digit) == 0
	}
	switch {
	case has == digit && !hasSign:
		isName := r&errorNumber != 0 && len(value) <= len("65535") || r&serving != 0 && l.isServerPort(value)
		return !isName || yield(Name{After: after, Text: value})
	case is(value, 0, digit) && !hasSign: // an amount or a hash
		return true
	case has&(letter|slash) == 0:
		return l.addressNames(value, after, yield)
	}
	value, _, _ = bytes.Cut(value, []byte("?"))
	if _, address, isURL := bytes.Cut(value, []byte("://")); isURL {
		end := bytes.IndexByte(address, '/')
		if end < 0 {
			end = len(address)
		}
		host, path := address[bytes.LastIndexByte(address[:end], '@')+1:end], address[end:]
		return l.addressNames(host, after, yield) && (len(path) < 2 || yield(Name{After: after, Part: "path", Text: path}))
	}
	switch {
	case bytes.HasPrefix(value, []byte("HTTP/")), isMailAddress(value), roleOf(scan(value, 0).hash)&(unit|calendar|constant) != 0 && !bytes.ContainsAny(value, ":/"):
		return true
	case !bytes.ContainsAny(value, `/\`):
		return l.addressNames(value, after, yield)
	}
	return yield(Name{After: after, Text: value})
}

// addressNames yields a name, or else the port of an address, which is all that says what service it is.
func (l *lexer) addressNames(value, after []byte, yield func(Name) bool) bool {
	if bytes.Count(value, []byte(":")) > 1 && !bytes.Contains(value, []byte(".")) { // a time, or an address in hexadecimal
		return true
	}
	host, port, _ := bytes.Cut(value, []byte(":"))
	if string(host) == "localhost" || bytes.Count(host, []byte(".")) == 3 && memo.CountDigits(host) == len(host)-3 {
		return !l.isServerPort(port) || yield(Name{After: after, Part: "port", Text: port})
	}
	if !bytes.ContainsFunc(host, isLetter) {
		return true
	}
	return yield(Name{After: after, Text: host})
}

func (l *lexer) isServerPort(text []byte) bool {
	port, err := strconv.Atoi(string(text))
	switch {
	case len(text) < len("32768"):
	case len(text) == len("32768") && text[0] != '0'+firstClientPort/10000:
		l.pin(text[:1])
	default:
		l.pin(text)
	}
	return err == nil && port < firstClientPort
}

// isMailAddress tells one from an instance of a systemd unit, such as "backup@home.service".
func isMailAddress(value []byte) bool {
	return bytes.IndexByte(value, '@') > 0 && !bytes.ContainsAny(value, `/\`) &&
		!endsWith(value, ".service") && !endsWith(value, ".timer") && !endsWith(value, ".socket")
}

// WithoutIDs appends a name to dst, with a placeholder for each id in it. It appends nothing if only ids are left. A
// name that is just a number stays, since the lexer takes one for a name only where it says what failed.
func WithoutIDs(dst, name []byte) []byte {
	if memo.CountDigits(name) == len(name) {
		return append(dst, name...)
	}
	start, named := len(dst), false
	for at := 0; at < len(name); {
		end := at
		for is(name, end, core) || byteAt(name, end) == '-' {
			end++
		}
		if end == at {
			dst = append(dst, name[at])
			at++
			continue
		}
		kept := idStart(name[at:end])
		named = named || bytes.ContainsFunc(name[at:at+kept], isLetter) && kept > 1
		dst = append(dst, name[at:at+kept]...)
		if at+kept < end {
			dst = append(bytes.TrimSuffix(dst, []byte(Placeholder+".")), Placeholder...)
		}
		at = end
	}
	if !named {
		return dst[:start]
	}
	return dst
}

// idStart returns where an id starts in letters and digits that dashes and underscores join, or their length if none does.
// All that follows it is taken for a part of it, as in the name of the pod "api-7d9f8b6c5-xkqzp".
func idStart(group []byte) int {
	sure := 0 // the end of the last part that could not be a piece of a hash
	for at := 0; at < len(group); {
		end := at
		var has class
		for ; is(group, end, letter|digit); end++ {
			has |= classes[group[end]]
		}
		part := group[at:end]
		letters := bytes.TrimRight(part, "0123456789")
		if memo.CountDigits(letters) > 0 || len(part)-len(letters) > maxNameDigits || has&digit != 0 && len(letters) < 2 && string(letters) != "v" ||
			has&notHex == 0 && len(part) >= 8 {
			return sure
		}
		at = end + 1
		if has&notHex != 0 {
			sure = min(at, len(group))
		}
	}
	return len(group)
}
