package redact

import "strings"

// minRun is the length of the shortest token, prefix included.
const minRun = 20

// scanner holds one text and what the built-in rules have marked in it.
type scanner struct {
	s     string
	users []string
	found []span
	// cookiesEnd is how far cookies have been masked, so that a list of them is walked once.
	cookiesEnd int
}

func (sc *scanner) mark(start, end int, mask string) {
	if start < end {
		sc.found = append(sc.found, span{start, end, mask})
	}
}

// longRuns applies the rules that need a long unbroken word.
func (sc *scanner) longRuns() {
	s, done := sc.s, 0
	for start, end := nextRun(s, 0); start < end; start, end = nextRun(s, end) {
		for i := max(start, done); i+minRun <= end; i++ {
			if openingIndex[pair(s, i)] == 0 {
				continue
			}
			if t, ok := tokenAt(s, i); ok {
				if t.traits&address != 0 {
					i = t.body
				}
				sc.mark(i, t.end, t.mask)
				i, done = t.end-1, t.end
			}
		}
		sc.keyBody(afterEscape(s, start), end)
		sc.botToken(start, end)
		sc.namedInProse(start, end)
	}
	const bearer = "earer "
	for i := indexCommon(s, bearer, 0); i >= 0; i = indexCommon(s, bearer, i+1) {
		start := skip(s, i+len(bearer), blank)
		end := skipBack(s, skip(s, start, runChar|equals), dot)
		if value := s[start:end]; at(s, i-1)|0x20 == 'b' && len(value) >= 8 && (count(value, digit) > 0 || random(value)) {
			sc.mark(start, end, maskSecret)
		}
	}
}

// botToken masks Telegram's form: a number, a colon and 35 characters.
func (sc *scanner) botToken(start, end int) {
	s := sc.s
	if at(s, start-1) == ':' && strings.HasPrefix(s[start:], "AA") && end-start >= 34 && start-skipBack(s, start-1, digit) > 8 {
		sc.mark(start, skip(s, start, base64URL), maskSecret)
	}
}

// namedInProse masks a generated word after a name and a space, as in .netrc or "the password is ...".
func (sc *scanner) namedInProse(start, end int) {
	s := sc.s
	if !is(at(s, start-1), blank) {
		return
	}
	nameEnd := len(strings.TrimSuffix(s[:skipBack(s, start, blank)], " is"))
	name, value := nameBefore(s, nameEnd), s[start:end]
	if name == "Basic" && random(value) ||
		secrecyOf(name) >= secretName && !strings.Contains(value, ".") && value[0] != '/' && random(value) {
		sc.mark(start, skip(s, end, equals), maskSecret)
	}
}

// punctuation applies the rules that hang on one character.
func (sc *scanner) punctuation() {
	for i := nextMark(sc.s, 0); i < len(sc.s); {
		i = nextMark(sc.s, max(i+1, sc.punctuationAt(i)))
	}
}

// punctuationAt returns, as each of its rules does, where to go on from, or 0. No other such rule sees what is skipped, so
// a rule must not skip text that it leaves and that could hold a secret. A new rule needs a place in settings.
func (sc *scanner) punctuationAt(i int) int {
	switch s := sc.s; s[i] {
	case ':':
		if strings.HasPrefix(s[i:], "://") {
			return sc.userinfo(i + len("://"))
		}
		return sc.assignment(i)
	case '=':
		return sc.assignment(i)
	case '@':
		sc.address(i)
	case '/', '\\':
		sc.userFolder(i)
	case '-':
		if startsAfter(s, i, alnum) {
			sc.dashedFolder(i)
			return sc.flag(i)
		}
	case '>':
		return sc.element(i)
	case '\'':
		return sc.sqlPassword(i)
	}
	return 0
}
