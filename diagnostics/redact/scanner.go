package redact

import "strings"

// minRun is the length of the shortest token, prefix included.
const minRun = 20

// scanner holds one text and what the built-in rules have marked in it.
type scanner struct {
	s     string
	users []string
	found []span
}

func (sc *scanner) mark(start, end int, mask string) {
	if start < end {
		sc.found = append(sc.found, span{start, end, mask})
	}
}

// nextRun finds the next run of at least minRun token characters. It reads each window from its far end, so most of
// the bytes of ordinary text are never looked at.
func nextRun(s string, from int) (start, end int) {
	for start = from; start+minRun <= len(s); {
		i := start + minRun
		for i > start && is(s[i-1], runChar) {
			i--
		}
		if i == start {
			return start, runEnd(s, start+minRun)
		}
		start = i
	}
	return len(s), len(s)
}

var inRun = func() (table [256]uint8) {
	for c := range table {
		if is(byte(c), runChar) {
			table[c] = 1
		}
	}
	return table
}()

func runEnd(s string, i int) int {
	for ; i+8 <= len(s); i += 8 {
		b := s[i : i+8]
		if inRun[b[0]]&inRun[b[1]]&inRun[b[2]]&inRun[b[3]]&inRun[b[4]]&inRun[b[5]]&inRun[b[6]]&inRun[b[7]] == 0 {
			break
		}
	}
	return skip(s, i, runChar)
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
	for i := strings.Index(s, bearer); i >= 0; i = indexFrom(s, bearer, i+1) {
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

// punctuation applies the rules that hang on one character. Each returns where to go on from, or 0.
func (sc *scanner) punctuation() {
	s := sc.s
	for i := 0; i < len(s); i++ {
		if !is(s[i], trigger) {
			continue
		}
		next := 0
		switch s[i] {
		case ':':
			if strings.HasPrefix(s[i:], "://") {
				next = sc.userinfo(i + len("://"))
			} else {
				next = sc.assignment(i)
			}
		case '=':
			next = sc.assignment(i)
		case '@':
			sc.address(i)
		case '/', '\\':
			sc.userFolder(i)
		case '-':
			if !is(at(s, i-1), alnum) || startsAfter(s, i, alnum) {
				sc.dashedFolder(i)
				next = sc.flag(i)
			}
		case '>':
			next = sc.element(i)
		case '\'':
			next = sc.sqlPassword(i)
		}
		i = max(i, next-1)
	}
}
