package redact

import "strings"

// form is how a value was introduced.
type form struct {
	secrecy
	name string
	// prose is set where a sentence could follow as well as a value, and leads where the name opens its line.
	prose, leads bool
	// queried is set for a parameter of a URL.
	queried bool
}

var schemes = setOf("bearer basic token digest negotiate ntlm apikey api-key key bot oauth ssws splunk aws4-hmac-sha256")

// value masks the value at i, if there is one, and returns its end.
func (sc *scanner) value(i int, f form) int {
	s := sc.s
	if at(s, i) == '[' && maskLen(s[i:]) == 0 {
		return sc.list(i+1, f)
	}
	if c := at(s, i); (c == 'b' || c == 'u' || c == 'r' || c == 'N') && is(at(s, i+1), quote) {
		i++ // a literal of Python or SQL
	}
	if open := skipBackslashes(s, i); is(at(s, open), quote) {
		return sc.quoted(open+1, open-i, f)
	}
	if f.secrecy == doubtfulName {
		return sc.doubtful(i, f)
	}
	if c := at(s, i); f.prose && (c == '|' || c == '>') && !is(at(s, skip(s, i+1, dash|plus)), alnum) {
		return 0 // A block follows, which is for [Lines].
	}
	if f.secrecy == cookieName {
		if sc.cookies(i, len(s)) {
			return 0
		}
		if f.prose {
			return sc.doubtful(i, f)
		}
	}
	if end := skip(s, i, base64URL); at(s, end) == ' ' && schemes.has(s[i:end]) {
		return sc.credentials(skip(s, end, blank), f)
	}
	return sc.bare(i, f)
}

// doubtful masks the word at i if it looks generated.
func (sc *scanner) doubtful(i int, f form) int {
	const least = 16
	s, end := sc.s, i
	if (form{}).code(s, i) {
		return 0
	}
	for is(at(s, end), runChar) || at(s, end) == '%' || at(s, end) == '~' {
		end++
	}
	value := s[i:end]
	mixed := len(value) >= 20 && count(value, upper)*5 >= len(value) && count(value, lower)*5 >= len(value)
	if uuid(value) && strings.EqualFold(lastWord(f.name), "key") && (count(f.name, lower) == 0 || f.queried) {
		mixed = true // Some services' keys are UUIDs, but so are most keys of rows.
	}
	if len(value) < least || ownID(value) || hasFileKind(value) || !mixed && (!random(value) || value[0] == '/' || uuid(value)) {
		return 0
	}
	end = skip(s, end, equals)
	sc.mark(i, end, maskSecret)
	return end
}

const uuidLen = 36

func uuid(s string) bool {
	return len(s) >= uuidLen && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-'
}

// list masks the values of a list. It leaves quoted ones to the other rules too, since some may have stayed.
func (sc *scanner) list(i int, f form) int {
	s := sc.s
	if first := skipBackslashes(s, skip(s, i, space)); !is(at(s, first), quote) {
		if at(s, i) == '[' || at(s, i) == ']' || at(s, i) == '{' || f.prose && at(s, i-2) == ' ' && !f.leads {
			return 0
		}
		return sc.value(i, f)
	}
	for {
		i = skip(s, i, space)
		open := skipBackslashes(s, i)
		if !is(at(s, open), quote) {
			return 0
		}
		sc.quoted(open+1, open-i, f)
		if i = skipBackslashes(s, quotedEnd(s, open+1, open-i)) + 1; at(s, i) != ',' {
			return 0
		}
		i++
	}
}

// quoted masks a value whose opening quote, escaped by depth backslashes, is just before start.
func (sc *scanner) quoted(start, depth int, f form) int {
	s := sc.s
	if f.secrecy == doubtfulName {
		return sc.doubtful(start, f)
	}
	if strings.IndexByte(",})] ", at(s, start)) >= 0 && !is(at(s, start+1), alnum) {
		return 0 // The quote closes a string that ended in the name.
	}
	end := quotedEnd(s, start, depth)
	if f.secrecy == cookieName && sc.cookies(start, end) {
		return 0
	}
	if scheme := skip(s, start, base64URL); scheme < end && s[scheme] == ' ' && schemes.has(s[start:scheme]) {
		start = scheme + 1
	}
	if value := s[start:end]; f.harmless(value) || demand(value) || siblingWords.has(f.name) && causeWords.has(value) || len(value) <= 2 && count(value, alnum) == 0 {
		return 0
	}
	sc.mark(start, end, maskSecret)
	return end
}

// quotedEnd finds the end of a string at its depth of nesting. One that is never closed ends with its line.
func quotedEnd(s string, start, depth int) int {
	for i := start; i < len(s); i++ {
		next := skipBackslashes(s, i)
		escapes := next - i
		if at(s, next) == '\n' {
			return next
		}
		if s[next] == s[start-1] && (escapes < depth || escapes%(2*depth+2) == depth) {
			return next - min(escapes, depth)
		}
		i = next
	}
	return len(s)
}

// credentials masks what follows a scheme such as Bearer: one word, or a list of parameters.
func (sc *scanner) credentials(i int, f form) int {
	s := sc.s
	end := skip(s, i, letter)
	if at(s, end) == '=' && !is(at(s, end+1), equals|space) && end-i <= len("credential") && f.secrecy == authorization {
		end = len(s)
		if n := strings.IndexByte(s[i:], '\n'); n >= 0 {
			end = i + n
		}
		sc.mark(i, end, maskSecret)
		return end
	}
	if is(at(s, skipBackslashes(s, i)), quote) {
		return sc.value(i, f)
	}
	f.prose = true
	return sc.bare(i, f)
}

// wrappers are the types that languages print around a value.
var wrappers = [...]string{
	"Some(", "Just ", "Secret(", "SecretStr(", "Optional(", "Optional[", "Optional.of(", "Str(", "String(", "<<",
	"str = ", "string = ", "String = ",
}

func (sc *scanner) bare(i int, f form) int {
	s := sc.s
	if c := at(s, i); c == '{' || c == '<' && at(s, skip(s, i+1, base64URL|blank)) == '>' {
		return 0 // a nested object, or a blank to fill in
	}
	for _, wrapper := range wrappers {
		if !strings.HasPrefix(s[i:], wrapper) {
			continue
		}
		inner := i + len(wrapper)
		if is(at(s, skipBackslashes(s, inner)), quote) || couldBePassword(s[inner:bareEnd(s, inner)]) {
			return sc.value(inner, f)
		}
	}
	if f.code(s, i) {
		return 0
	}
	end := bareEnd(s, i)
	if f.harmless(s[i:end]) || f.prose && f.sentence(s[i:end], s[end:]) {
		return 0
	}
	// A YAML passphrase may be several words.
	for f.prose && f.secrecy == passwordName && at(f.name, 0) != '-' && at(s, end) == ' ' && is(at(s, end+1), alnum) {
		next := s[end:bareEnd(s, end+1)]
		if strings.ContainsAny(next, "=:") || !f.leads && !random(next) {
			break
		}
		end += len(next)
	}
	sc.mark(i, end, maskSecret)
	return end
}

// bareEnd finds the end of a value without quotes. A password can hold any punctuation, so a separator ends it only
// if the next pair, or no more of a word, follows.
func bareEnd(s string, start int) int {
	end := start
	for ; end < len(s) && !is(s[end], space); end++ {
		c, next := s[end], at(s, end+1)
		if c == '\\' {
			after := skipBackslashes(s, end)
			if is(at(s, after), quote|space) || afterEscape(s, after) == after+1 {
				break
			}
			end = after - 1
		} else if is(c, quote) && !is(next, alnum) || c == '<' && next == '/' {
			break
		} else if c == '&' || c == ';' || c == ',' {
			if after := at(s, skip(s, end+1, dotted|blank)); is(next, space|quote) || next == '\\' || after == '=' || after == ':' {
				break
			}
		}
	}
	for end > start && strings.IndexByte(")]}.", s[end-1]) >= 0 && !closesMask(s, end) {
		end--
	}
	return end
}
