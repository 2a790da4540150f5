package redact

import "strings"

// A cue is a secret's name or a command that takes credentials, wherever it stands. No grammar is assumed after one: each
// of the next words is masked unless it is plainly part of the message.

const (
	// cueWords is how many words after a name are judged, and cueBytes how far they are looked for.
	cueWords, cueBytes = 10, 400
	// minLooseToken is the length of the shortest token that is found with no = or : before it.
	minLooseToken = 8
)

var (
	// linkWords lead from a name to its value.
	linkWords = setOf(`is was to as be now become becomes provided given supplied entered used using value val values string str text body
		data default new old current got here follows following some plaintext sz`)
	// labelWords are followed by something other than the secret.
	labelWords = setOf(`user username users login account for from of on at in host server port id ids uid pid job pod node role
		client tenant request session version line code status error errno name named file type sha256 fingerprint`)
	// siblingWords are the names of fields that hold the value of a name in another field.
	siblingWords = setOf("value default got given actual")
	// namingWords are the names of fields that hold such a name.
	namingWords = setOf("name key id field setting property parameter param variable option header attribute")
	// loginCalls are functions that take a user and then a password.
	loginCalls = setOf("login auth authenticate")
)

// cueStarts has, by the first three bytes of each cue, a bit for each byte that may come fourth. Five bits of each count.
var cueStarts = func() (set [1 << 15]uint32) {
	for _, list := range stems {
		for _, st := range list {
			if st.secrecy >= secretName && st.secrecy != cookieName || st.text == "key" || st.text == "auth" || st.text == "code" {
				addStart(&set, st.text)
			}
		}
	}
	for name := range commands {
		addStart(&set, name+" "[:max(3-len(name), 0)])
	}
	addStart(&set, "npg_")
	addStart(&set, "identified")
	addStart(&set, cardWord)
	return set
}()

// cues applies the rules that hang on a word.
func (sc *scanner) cues() {
	s := sc.s
	var last uint32
	for i := 0; i <= len(s); i++ {
		i, last = skipCueless(s, i, last)
		first := cueStarts[last&(1<<15-1)]
		c := uint32(at(s, i) & 31)
		if last = last<<5 | c; first>>c&1 != 0 && i >= 3 && is(s[i-2], dotted) {
			i, last = sc.cueAt(i-2), 0
		}
	}
}

// skipCueless skips the places at which no cue's fourth byte stands, four at a time. Last holds the bytes before i, five
// bits of each.
func skipCueless(s string, i int, last uint32) (int, uint32) {
	const mask = 1<<15 - 1
	for ; i+4 <= len(s); i += 4 {
		b := s[i : i+4]
		first, second, third, fourth := uint32(b[0]&31), uint32(b[1]&31), uint32(b[2]&31), uint32(b[3]&31)
		all := (last&mask)<<15 | first<<10 | second<<5 | third
		if (cueStarts[all>>15&mask]>>first|cueStarts[all>>10&mask]>>second|cueStarts[all>>5&mask]>>third|cueStarts[all&mask]>>fourth)&1 != 0 {
			break
		}
		last = all<<5 | fourth
	}
	return i, last
}

// cueAt reads the name around i, and returns its end.
func (sc *scanner) cueAt(i int) int {
	s := sc.s
	after := skip(s, i, dotted)
	end := skipBack(s, after, dot)
	if end <= i {
		return after
	}
	name := nameBefore(s, end)
	if body, ok := strings.CutPrefix(name, "npg_"); ok && len(body) >= 12 && oddsOf(body) != plainWord {
		sc.mark(end-len(name), end, maskSecret) // Neon's passwords are too short for a shape.
	}
	if program := strings.TrimSuffix(name, ".exe"); commandNames.has(program) && strings.IndexByte(" \t\"'\\", at(s, end)) >= 0 {
		if c := commands[program]; c != nil {
			sc.command = c
			sc.arguments(c, end)
		}
	}
	sc.cardNumber(end, name)
	if strings.EqualFold(name, "identified") {
		sc.identifiedBy(end, name)
	}
	if at(s, end) == '(' && loginCalls.has(lastWord(name)) {
		sc.loginCall(end + 1)
	}
	if level := cueLevel(s, end-len(name), name); level != plainName && after == end {
		sc.cued = true
		sc.near(end, name, level)
		sc.ahead(end-len(name), level)
	}
	return after
}

// identifiedBy masks the password in SQL's IDENTIFIED BY, where Oracle needs no quotes. The first word ends at end. In
// small letters it may be prose, so it counts only in a statement about a user.
func (sc *scanner) identifiedBy(end int, name string) {
	const by = " by "
	s := sc.s
	if !strings.EqualFold(s[end:min(end+len(by), len(s))], by) || !all(name, upper) && !commandIs(s, end, "alter user ", "create user ") {
		return
	}
	if p := nextPiece(s, end+len(by), min(end+cueBytes, len(s))); couldBePassword(s[p.start:p.end]) {
		sc.mark(p.start, p.end, maskSecret)
	}
}

// loginCall masks the second argument of a call such as login("bob", "VALUE"), whose arguments start at i.
func (sc *scanner) loginCall(i int) {
	s := sc.s[:min(len(sc.s), i+cueBytes)]
	comma := indexFrom(s, ",", i)
	if comma < 0 || strings.ContainsAny(s[i:comma], "()\n") {
		return
	}
	if p := nextPiece(s, comma, len(s)); p.quoted && couldBePassword(s[p.start:p.end]) {
		sc.mark(p.start, p.end, maskSecret)
	}
}

// cueLevel is secrecyOf for a name in a sentence or a call.
func cueLevel(s string, start int, name string) secrecy {
	level := secrecyOf(name)
	if level == plainName && name != "PASS" {
		return plainName
	}
	last := lastWord(name)
	switch {
	case strings.EqualFold(last, "id") || strings.EqualFold(last, "ids"):
		return plainName // A session's id is all over ordinary code and messages, and is masked only where it is assigned.
	case level == cookieName || at(s, start-1) == ':' && strings.HasSuffix(s[:start], maskOpen):
		return plainName
	case name == "PASS" && at(s, start+len(name)) == ' ':
		return secretName // FTP's, or a test runner's verdict, after which a path follows
	case level != doubtfulName:
		return level
	case strings.EqualFold(last, "auth") && (at(s, start+len(name)) != ' ' || name == "AUTH"):
		return secretName
	case strings.EqualFold(last, "key"), strings.EqualFold(name, "code"):
		return keyLevel(s, start, name)
	}
	return plainName
}

// keyKinds and codeKinds make a secret of the word "key" or "code" after them.
var (
	keyKinds  = setOf("api access secret license licence private master encryption signing account subscription recovery unseal")
	codeKinds = setOf("verification security confirmation recovery access login backup one-time 2fa mfa")
)

// keyLevel weighs the word before a doubtful name.
func keyLevel(s string, start int, name string) secrecy {
	before := nameBefore(s, max(start-1, 0))
	switch {
	case strings.EqualFold(name, "code") && codeKinds.has(before):
		return passwordName
	case !strings.EqualFold(name, "key") || at(s, start-1) != ' ':
		return doubtfulName
	case keyKinds.has(before):
		return secretName
	case publicKind.has(before):
		return plainName
	}
	return doubtfulName
}

// piece is a word after a cue, or all that a pair of quotes holds.
type piece struct {
	start, end int
	quoted     bool
}

var endsPiece = func() (table [256]bool) {
	for _, c := range " \t\n\"'`,;()[]{}<>|\\" {
		table[c] = true
	}
	return table
}()

// nextPiece returns the first piece in the line from i to limit, or an empty one.
func nextPiece(s string, i, limit int) piece {
	for ; i < limit && s[i] != '\n' && (at(s, i-1) != '\\' || s[i] != 'n' && s[i] != 'r'); i++ {
		if n := maskLen(s[i:]); n > 0 {
			return piece{start: i, end: i + n}
		}
		if endsPiece[s[i]] || s[i] == ':' || s[i] == '=' || s[i] == '*' {
			continue
		}
		i = afterEscape(s, i)
		if opener := at(s, i-1); is(opener, quote) && !is(at(s, i-2), alnum&^lower) {
			end := i
			for end < len(s) && s[end] != opener && s[end] != '\\' && !is(s[end], space) && end < i+cueBytes {
				end++
			}
			if end > i && at(s, skipBackslashes(s, end)) == opener {
				return piece{i, end, true}
			}
		}
		end := i
		for end < len(s) && !endsPiece[s[end]] && (s[end] != '=' || is(at(s, end+1), equals|space|quote) && end-i > minSecret) {
			end++
		}
		if end > i {
			return piece{start: i, end: end}
		}
	}
	return piece{}
}

// near masks the words after the name that ends at end, unless they are plain or have a name of their own.
func (sc *scanner) near(end int, name string, level secrecy) {
	s, limit := sc.s, min(len(sc.s), end+cueBytes)
	if at(s, end) == '/' || at(s, end) == '@' || strings.HasPrefix(s[end:], "::") {
		return
	}
	c := clause{name: name, nameEnd: end, level: level, led: true}
	isPIN := pinNames.has(lastWord(name))
	for i := end; c.words < cueWords; {
		p := nextPiece(s, i, limit)
		if p.start == p.end || c.words > 0 && strings.Contains(s[i:p.start], "}") {
			return
		}
		w := s[p.start:p.end]
		if !p.quoted {
			w = withoutEnding(w)
		}
		if isPIN && !all(w, digit) && !linkWords.has(w) {
			return
		}
		if c.hides(sc, p, w) {
			sc.markCredential(p.start, p.start+len(w))
		}
		c.pass(s, p, w)
		i = p.end
	}
}

// withoutEnding is strings.TrimRight(w, ".:*"), which would build its set of characters for each word.
func withoutEnding(w string) string {
	for last := at(w, len(w)-1); last == '.' || last == ':' || last == '*'; last = at(w, len(w)-1) {
		w = w[:len(w)-1]
	}
	return w
}

// clause is what the words so far after a secret's name say of the next. Its methods take that as a piece, and as the
// word w without the punctuation that ends it.
type clause struct {
	name           string
	nameEnd, words int
	level          secrecy
	// led says that the value is due, and labelled that something else is. Listed is set among quoted words or a call's
	// arguments, and inserted among the values of an SQL statement.
	led, labelled, listed, inserted bool
}

// hides reports whether the next word is to be masked.
func (c *clause) hides(sc *scanner, p piece, w string) bool {
	s := sc.s
	if afterPiece(s, p) == '=' {
		return false
	}
	if c.labelled {
		if _, password, _ := cutUser(w); oddsOf(password) != secretWord {
			return false
		}
	}
	if likelySecret(w, c.level, c.led || p.quoted && c.listed) {
		return true
	}
	if c.level != passwordName {
		return false
	}
	if c.words < 2 && c.led && sc.states(c.nameEnd, c.name, p) {
		return true
	}
	// A host's name may follow a word such as "to", but then the message goes on.
	closes := p.quoted || !is(at(s, skip(s, p.end, blank)), alnum)
	due := c.inserted && !all(w, digit) && !uuid(w) || c.led && (c.words == 0 || closes)
	return due && !namesField(s, p, w) && couldBePassword(w)
}

// pass moves on behind a word.
func (c *clause) pass(s string, p piece, w string) {
	link := linkWords.has(lastWord(w)) || count(w, alnum) == 0
	if c.words == 0 && len(w) == 1 && is(w[0], digit) && (c.name == "secret" || c.name == "password") {
		link, c.level = true, passwordName // A router's configuration gives the kind of encoding first.
	}
	switch isName, colon := namesField(s, p, w), s[p.end-1] == ':'; {
	case isName && !link && colon && !labelWords.has(w):
		c.led, c.labelled = c.labelled, false // "password for admin: VALUE"
	case isName:
		c.led, c.labelled = link, !link
	default:
		c.led, c.labelled = link || c.labelled && colon, labelWords.has(w)
	}
	c.listed = c.listed || p.quoted || at(s, c.nameEnd) == '('
	c.inserted = c.inserted || strings.EqualFold(w, "values") && at(s, skip(s, p.end, blank)) == '('
	c.words++
}

// afterPiece returns the byte after a piece and its closing quote.
func afterPiece(s string, p piece) byte { return at(s, skip(s, skipBackslashes(s, p.end), quote)) }

// namesField reports whether a piece has a value of its own after it.
func namesField(s string, p piece, w string) bool {
	after := afterPiece(s, p)
	return after == '=' || after == ':' || !p.quoted && s[p.end-1] == ':' && all(w, letter|underscore|dash)
}

// ahead masks the value in "using VALUE as the admin password", where the name starts at start.
func (sc *scanner) ahead(start int, level secrecy) {
	const longestPhrase = len(" as the new database ")
	from := max(start-longestPhrase, 0)
	for _, link := range [...]string{" as ", " is "} {
		if i := strings.LastIndex(sc.s[from:start], link); i >= 0 && all(sc.s[from+i:start], letter|blank) {
			end := skipBack(sc.s, from+i, quote)
			first := end
			for first > 0 && end-first < cueBytes && !is(sc.s[first-1], space|quote) {
				first--
			}
			if first = afterEscape(sc.s, first); first < end && likelySecret(sc.s[first:end], level, false) {
				sc.mark(first, end, maskSecret)
			}
		}
	}
}

// listedArguments masks a quoted word that looks like a secret and follows another, as in connect('db', 'root', 'VALUE').
func (sc *scanner) listedArguments() {
	s := sc.s
	for i := strings.IndexByte(s, ','); i >= 0; i = indexFrom(s, ",", i+1) {
		if !is(at(s, i-1), quote) || at(s, i+1) != ' ' && at(s, i+1) != '\'' {
			continue
		}
		open := skipBackslashes(s, skip(s, i+1, blank))
		if !is(at(s, open), quote) {
			continue
		}
		p := nextPiece(s, open+1, min(open+2, len(s)))
		after := at(s, skipBackslashes(s, p.end)+1)
		if w := s[p.start:p.end]; p.quoted && after != ':' && oddsOf(w) == secretWord && !idPrefixes.has(w[:skip(w, 0, alnum)]) &&
			(count(w, upper) > 0 || numbered(w)) && !strings.ContainsAny(w, "/.=") && !strings.HasPrefix(w, "-") {
			sc.mark(p.start, p.end, maskSecret)
		}
	}
}

// likelySecret judges a word near a name. It is led if only punctuation or a word such as "is" stands before it.
func likelySecret(w string, level secrecy, led bool) bool {
	if user, password, ok := cutUser(w); ok && level != doubtfulName && oddsOf(user) != secretWord {
		w = password
	}
	if !led && isOrdinary(w) {
		return false
	}
	switch o := oddsOf(w); {
	case o == plainWord:
		return false
	case level == doubtfulName:
		return led && len(w) >= minRun && random(w) && !uuid(w)
	case level == passwordName:
		return led || o == secretWord
	default:
		return len(w) >= minLooseToken && !all(w, digit) && (led || o == secretWord)
	}
}

// cutUser takes apart user:password and user/password.
func cutUser(w string) (user, password string, ok bool) {
	i := skip(w, 0, dotted)
	if i == 0 || i > 32 || at(w, i) != ':' && at(w, i) != '/' || located(w) || opaque(w[:min(len(w), minRun+4)]) || all(w[i+1:], digit) {
		return "", "", false
	}
	return w[:i], w[i+1:], true
}

// markCredential masks a word, but for the user's name if it is user:password.
func (sc *scanner) markCredential(start, end int) {
	if user, _, ok := cutUser(sc.s[start:end]); ok && oddsOf(user) != secretWord {
		start += len(user) + 1
	}
	sc.mark(start, end, maskSecret)
}

// states reports whether a password's name and the piece after it state its value, so that even a plain word is one: in
// "ENV DB_PASSWORD swordfish", in .netrc, or in "the password is swordfish".
func (sc *scanner) states(end int, name string, value piece) bool {
	s, w := sc.s, strings.TrimRight(sc.s[value.start:value.end], ".")
	if cause(w) || verbForm(w) || placeholder(w) || located(w) || count(w, alnum) < 4 || strings.ContainsAny(w, ":=_") || linkWords.has(w) {
		return false
	}
	link := strings.Trim(s[end:value.start], " \t\"'`\\")
	if !is(at(s, end), blank) || link != "" && link != "is" && link != "is:" {
		return false
	}
	if value.quoted {
		return true
	}
	if next := at(s, skip(s, value.end, blank)); next != '\n' && next != '\\' && next != '"' {
		return false
	}
	if link != "" {
		return true
	}
	line := s[max(end-len(name)-reach, 0) : end-len(name)]
	before := strings.Fields(line[strings.LastIndexByte(line, '\n')+1:])
	if n := len(before); n > 0 {
		return n > 1 && before[n-2] == "login" || before[n-1] == "ENV" || before[n-1] == "setenv" || before[n-1][0] == '-' && before[0] == "set"
	}
	return !is(name[0], upper) || count(name, lower) == 0
}
