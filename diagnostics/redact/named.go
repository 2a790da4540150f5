package redact

import "strings"

// reach is how far a rule looks back for the command or the name that a value belongs to.
const reach = 200

// assignment handles the = or : at i, which may follow a secret's name.
func (sc *scanner) assignment(i int) int {
	s := sc.s
	end := skipBack(s, i, blank)
	if at(s, end-1) == ']' && !closesMask(s, end) {
		end--
	}
	quoted := is(at(s, end-1), quote)
	if quoted {
		for end--; at(s, end-1) == '\\'; {
			end--
		}
	}
	if is(at(s, end-1), digit) && !is(at(s, skipBack(s, end, digit|dot|dash)-1), letter|underscore) {
		return 0 // a time or an address
	}
	if !mayNameSecret(s, end) {
		return 0
	}
	name := nameBefore(s, end)
	level := secrecyOf(name)
	if level == plainName && siblingWords.has(lastWord(name)) {
		level = pairedLevel(s, end-len(name))
	}
	if level == plainName || s[i] == ':' && at(s, i+1) == ':' || strings.HasPrefix(s[i:], "== ") || at(s, i-1) == '=' {
		return 0
	}
	start := end - len(name)
	if level == doubtfulName {
		level = keyLevel(s, start, name)
	}
	if level == plainName || quoted && at(s, start-1) == '/' && strings.Contains(s[max(start-reach, 0):start], "://") {
		return 0 // as in Post "https://host/token": dial tcp
	}
	f := form{secrecy: level, name: name, prose: s[i] == ':' && !quoted}
	f.queried = at(s, start-1) == '?' || at(s, start-1) == '&'
	f.leads = startsAfter(s, skipBack(s, start, blank|dash), ^class(0)&^newline) && !is(at(s, start-1), quote)
	if f.prose && (at(s, start-1) == '/' || name == "pass" && !f.leads && is(at(s, i+1), blank)) {
		f.secrecy = doubtfulName // a file and a message about it, or "the tests pass: ..."
	}
	if i++; at(s, i) == '>' || s[i-1] == ':' && at(s, i) == '=' {
		i++
	}
	from := skip(s, i, blank)
	if from > i && s[i-1] == '=' && !is(at(s, i-2), blank) && at(s, skip(s, from, dotted)) == '=' {
		return 0 // an empty value, and then the next pair
	}
	return sc.value(from, f)
}

func closesMask(s string, end int) bool { return maskStart(s, end-1) < end-1 }

// pairedLevel weighs the name that goes with the word "value" at i, as in {"name": "DB_PASSWORD", "value": ...}. That is
// the value of a field such as "name" or "key" in the same object, on either side.
func pairedLevel(s string, i int) secrecy {
	const edges = "{}<>\n"
	from, to := max(i-reach, 0), min(i+reach, len(s))
	from += strings.LastIndexAny(s[from:i], edges) + 1
	if n := strings.IndexAny(s[i:to], edges); n >= 0 {
		to = i + n
	}
	label := ""
	for p := nextPiece(s, from, to); p.start < p.end; p = nextPiece(s, p.end, to) {
		if namingWords.has(lastWord(label)) {
			if level := secrecyOf(nameBefore(s, p.end)); level != plainName {
				return level
			}
		}
		label = nameBefore(s, p.start+len(strings.TrimSuffix(s[p.start:p.end], ":")))
	}
	return plainName
}

// flag handles the dash at i, which may open an option whose value is the next argument.
func (sc *scanner) flag(i int) int {
	s := sc.s
	if at(s, i-1) == '-' || !is(at(s, skip(s, i, dash)), letter) {
		return 0
	}
	end := skip(s, i, base64URL)
	name, from := s[i:end], skip(s, end, blank)
	if after := skipBackslashes(s, end); is(at(s, after), quote) && at(s, after+1) == ',' {
		from = skip(s, after+2, blank) // a list of arguments
	}
	switch {
	case name == "-u" || name == "-U" || name == "--user" || name == "--proxy-user":
		return sc.userPassword(skip(s, from, equals))
	case from == end || at(s, from) == '-' || at(s, from) == '=' || len(name) > maxName:
		return 0
	case name == "-b" && commandIs(s, i, "curl"):
		return sc.value(from, form{secrecy: cookieName})
	case name == "-p" || name == "-P" || name == "-w" || name == "-k":
		// Many a command that is in no list takes its password so.
		if p := nextPiece(s, from, min(len(s), from+4)); oddsOf(s[p.start:p.end]) == secretWord && !strings.ContainsAny(s[p.start:p.end], "/.") {
			sc.mark(p.start, p.end, maskSecret)
		}
		return 0
	case strings.HasPrefix(name, "--no-") || strings.HasPrefix(name, "--with-") || strings.HasPrefix(name, "--ask-"):
		return 0
	}
	if level := secrecyOf(name); level != plainName {
		return sc.value(from, form{secrecy: level, name: name, prose: true, leads: true})
	}
	return 0
}

// commandIs reports whether one of the commands stands shortly before i, in the same shell command.
func commandIs(s string, i int, commands ...string) bool {
	before := s[max(i-reach, 0):i]
	before = before[strings.LastIndexAny(before, "\n;|&")+1:]
	for _, command := range commands {
		if strings.Contains(before, command) {
			return true
		}
	}
	return false
}

// userPassword masks the second half of the user:password at i, unless it is a user and group such as 1000:1000.
func (sc *scanner) userPassword(i int) int {
	s := sc.s
	start := skip(s, skipBackslashes(s, i), quote)
	colon := start + maskLen(s[start:])
	for is(at(s, colon), dotted|plus) || at(s, colon) == '@' {
		colon++
	}
	if at(s, colon) != ':' || strings.HasPrefix(s[colon:], "://") {
		return 0
	}
	end := bareEnd(s, colon+1)
	if start > i {
		end = max(quotedEnd(s, start, start-i-1), colon+1)
	}
	user, password := s[start:colon], s[colon+1:end]
	if placeholder(password) || !commandIs(s, i, "curl") && (all(user, digit) || user == password) {
		return 0
	}
	sc.mark(colon+1, end, maskSecret)
	return end
}

// element handles the > at i, which may end a tag such as <password>.
func (sc *scanner) element(i int) int {
	s := sc.s
	if !mayNameSecret(s, i) {
		return 0
	}
	name := nameBefore(s, i)
	if at(s, i-len(name)-1) != '<' || secrecyOf(name) < secretName {
		return 0
	}
	rest := s[i+1 : min(len(s), i+1+headGuard/2)]
	n := strings.IndexByte(rest, '<')
	if n < 0 && len(rest) == headGuard/2 && all(rest, runChar|equals) {
		n = skip(s, i+1, runChar|equals) - i - 1
	} else if n < 0 || !strings.HasPrefix(s[i+1+n:], "</") || placeholder(rest[:n]) {
		return 0
	}
	sc.mark(i+1, i+1+n, maskSecret)
	return i + 1 + n
}

// sqlPassword handles the quote at i, which may follow PASSWORD or IDENTIFIED BY.
func (sc *scanner) sqlPassword(i int) int {
	for _, keyword := range [...]string{"password ", "identified by "} {
		if i >= len(keyword) && strings.EqualFold(sc.s[i-len(keyword):i], keyword) {
			return sc.value(i, form{secrecy: passwordName})
		}
	}
	return 0
}
