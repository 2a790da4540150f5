package redact

import "strings"

// cookieAttributes are the parts of Set-Cookie that are not cookies.
var cookieAttributes = setOf("path domain expires max-age samesite priority")

// cookies masks the value of each name=value pair from i on, and reports whether there was one. A comma parts them too,
// since clients join repeated headers with it. The other rules must still read the pairs, which may not all be cookies.
func (sc *scanner) cookies(i, limit int) (found bool) {
	if i < sc.cookiesEnd {
		return true
	}
	s := sc.s[:limit]
	for {
		name := i
		for i < len(s) && !is(s[i], space|equals|quote) && s[i] != ';' && s[i] != ':' {
			i++
		}
		if at(s, i) == '=' {
			if !found && is(at(s, skip(s, i, equals)), space) {
				return false // one value in base64
			}
			found, i = true, sc.cookie(s, s[name:i], i+1)
		}
		if found && at(s, i-1) == ',' && is(at(s, i), blank) {
			i--
		} else if at(s, i) != ';' {
			return found
		}
		i = skip(s, i+1, blank)
	}
}

// cookie masks the value at start, unless it is an attribute's, and returns where its pair ends.
func (sc *scanner) cookie(s, name string, start int) int {
	open := skipBackslashes(s, start)
	quoted := at(s, open) == '"' && is(at(s, open+1), runChar)
	if quoted {
		start = open + 1
	}
	end := start
	if strings.EqualFold(name, "expires") {
		const longestDate = len("Wednesday, 21-Oct-2026 07:28:00 GMT")
		end += max(strings.Index(s[start:min(start+longestDate, len(s))], "GMT"), 0)
	}
	for end < len(s) && !is(s[end], space|quote) && s[end] != ';' && s[end] != '\\' {
		end++
	}
	if !cookieAttributes.has(name) {
		sc.mark(start, start+len(strings.TrimSuffix(s[start:end], ",")), maskCookie)
	}
	sc.cookiesEnd = end
	if end = skip(s, skipBackslashes(s, end), quote); quoted && at(s, end) == ',' {
		end++
	}
	return end
}
