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
	// command is the last that was met, and cued says that a secret's name was.
	command *command
	cued    bool
}

func (sc *scanner) mark(start, end int, mask string) {
	if start < end {
		sc.found = append(sc.found, span{start, end, mask})
	}
}

// longRuns applies the rules that need a long unbroken word.
func (sc *scanner) longRuns() {
	s := sc.s
	for start, end := nextRun(s, 0); start < end; start, end = nextRun(s, end) {
		first := afterEscape(s, start)
		if _, escape := hexAt(s, start, 2); escape && at(s, start-1) == '%' {
			first += 2
		}
		sc.tokens(ownShapes, start, end)
		if stretch := longestStretch(s[first:end]); stretch > len("426614174000") || stretch > 4 && opaque(s[first:end]) {
			sc.tokens(providers(), beforeTildes(s, start), end)
			sc.keyBody(first, end)
			sc.generated(first, end)
		}
		sc.urlPath(first, end)
		sc.botToken(start, end)
		sc.basic(start, end)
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

// beforeTildes returns where the word of the run at start may begin, since Azure's secrets have tildes in them.
func beforeTildes(s string, start int) int {
	const longest = 40
	if at(s, start-1) == '~' {
		return max(start-longest, 0)
	}
	return start
}

// tokens masks the tokens of known shapes in a run.
func (sc *scanner) tokens(known *shapeIndex, start, end int) {
	for i := start; i+minRun <= end; i++ {
		if known.places[pair(sc.s, i)] == 0 {
			continue
		}
		if t, ok := known.tokenAt(sc.s, i); ok {
			if t.traits&address != 0 {
				t.start = t.body
			}
			sc.mark(t.start, t.end, t.mask)
			i = t.end - 1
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

// basic masks the credentials after "Basic", where no header's name stands before it.
func (sc *scanner) basic(start, end int) {
	if strings.HasSuffix(sc.s[:start], "Basic ") && random(sc.s[start:end]) {
		sc.mark(start, skip(sc.s, end, equals), maskSecret)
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
		sc.pgpass(i)
		return sc.assignment(i)
	case '=':
		sc.queryValue(i)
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
