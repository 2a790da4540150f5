package redact

import (
	"strings"
	"unicode/utf8"
)

// maxUserinfo is how far a URL is searched for the @ that ends its credentials. A password that runs on beyond it is
// masked without one.
const maxUserinfo = 256

var (
	// notDomains end names that have an @ but are not addresses: systemd units and image files.
	notDomains = setOf(`service socket target timer mount slice scope path device swap automount
		png jpg jpeg gif svg webp js json ts css tgz patch`)
	// notPeople are the folders beside home folders, and a web site's front page.
	notPeople = setOf("shared public default linuxbrew index")
	// homeParents are folders in which a "home" or "Users" still holds home folders.
	homeParents = setOf("var usr export mnt media data host nfs net private backup rootfs")
)

// userinfo masks the password, or the lone token, in the URL whose authority starts at start.
func (sc *scanner) userinfo(start int) int {
	s := sc.s
	colon, sign, i := -1, -1, start
	for ; i < len(s) && !is(s[i], space) && s[i] != '"' && (colon >= 0 || i-start < maxUserinfo); i++ {
		c := s[i]
		if n := maskLen(s[i:]); n > 0 {
			i += n - 1
		} else if c == '@' {
			sign = i
		} else if c == ':' && colon < 0 && sign < 0 {
			colon = i
		} else if c == '[' && colon < 0 || strings.HasPrefix(s[i:], "://") {
			break
		} else if endsHost(s, i) && (sign >= 0 || colon < 0 || all(s[colon+1:i], digit) && !passwordGoesOn(s, start, i)) {
			break
		}
	}
	switch {
	case sign < 0 && (colon >= 0 && i-colon > maxUserinfo || i-start >= maxUserinfo):
		i = max(i, skip(s, i, dotted))
		sc.mark(max(colon+1, start), i, maskSecret)
		return i
	case sign < 0:
		return 0
	case colon < 0:
		colon = sign
	case !placeholder(s[colon+1 : sign]):
		sc.mark(colon+1, sign, maskSecret)
	}
	if random(s[start:colon]) {
		sc.mark(start, colon, maskSecret)
	}
	return sign + 1
}

// passwordGoesOn reports whether what reads as a port up to i is the start of a password, because an @ and a host follow.
// An @ in a path, a query or a JDBC property is told apart by what stands before it.
func passwordGoesOn(s string, start, i int) bool {
	end := i
	for end < len(s) && end-i < maxUserinfo && !is(s[end], space|quote) && s[end] != '@' {
		end++
	}
	if at(s, end) != '@' || at(s, end-1) == '/' || !is(at(s, end+1), alnum) {
		return false
	}
	between, scheme := s[i:end], nameBefore(s, start-len("://"))
	if strings.HasPrefix(scheme, "http") || strings.HasPrefix(scheme, "ws") {
		return !strings.ContainsAny(between[1:], "/=") && !version(s[end+1:skip(s, end+1, dotted)]) && oddsOf(between[1:]) != plainWord
	}
	return !strings.Contains(between, "=") || between[0] != '/' && at(s, start-len("://")-len(scheme)-1) != ':'
}

// endsHost reports whether the byte at i may follow a URL's host, as a path does, or the ;name=value of a JDBC address.
func endsHost(s string, i int) bool {
	return strings.IndexByte(`/?#,\`, s[i]) >= 0 || s[i] == ';' && at(s, skip(s, i+1, dotted)) == '='
}

// address handles the @ at i, which may be in an e-mail address or in a Go MySQL data source name.
func (sc *scanner) address(i int) {
	s := sc.s
	if strings.HasPrefix(s[i:], "@tcp(") || strings.HasPrefix(s[i:], "@unix(") {
		from := max(i-maxUserinfo, 0)
		from += strings.LastIndexAny(s[from:i], " \t\n\"") + 1
		if colon := strings.IndexByte(s[from:i], ':'); colon >= 0 {
			sc.mark(from+colon+1, i, maskSecret)
		}
		return
	}
	if sc.credentialsBefore(i) {
		return
	}
	start, end := i, i+1
	for start > 0 && (is(s[start-1], dotted|plus) || s[start-1] == '%' || alphabetic(s, runeStart(s, start-1))) {
		start--
	}
	for end < len(s) && (is(s[end], alnum|dash|dot) || alphabetic(s, runeStart(s, end))) {
		end++
	}
	start, end = min(afterEscape(s, start), i), skipBack(s, end, dot|dash)
	local, domain := s[start:i], s[i+1:end]
	last := strings.LastIndexByte(domain, '.')
	if strings.Trim(local, "+-") == "" || local == "git" || last < 1 || version(domain) { // a sign alone is a diff's, before a decorator
		return
	}
	if top := domain[last+1:]; len(top) >= 2 && count(top, digit|dash) == 0 && !notDomains.has(top) {
		sc.mark(start, end, maskEmail)
	}
}

// credentialsBefore masks the password in user:password@host or user/password@host with no scheme, whose @ is at i.
func (sc *scanner) credentialsBefore(i int) bool {
	s, start := sc.s, i
	if host := s[i+1 : skip(s, i+1, dotted)]; all(host, digit) && at(s, i+1) != '/' && at(s, i+1) != '(' {
		return false // a logger's Class@line
	}
	for start > 0 && i-start < maxName && !is(s[start-1], space|quote) && strings.IndexByte(`:/\`, s[start-1]) < 0 {
		start--
	}
	user := nameBefore(s, max(start-1, 0))
	lead := s[:max(start-1, 0)-len(user)]
	if c := at(s, start-1); c != ':' && c != '/' || user == "" || user == "mailto" || strings.HasSuffix(lead, "/") {
		return false
	}
	if !strings.HasSuffix(lead, "oracle:thin:") && !strings.HasSuffix(lead, "oracle:oci:") && oddsOf(s[start:i]) != secretWord {
		return false
	}
	sc.mark(start, i, maskSecret)
	return true
}

// alphabetic reports whether a letter of a script that puts spaces between words, such as é or ж, starts at i.
func alphabetic(s string, i int) bool {
	c, n := utf8.DecodeRuneInString(s[i:])
	return n == 2 && c >= 'À'
}

// version reports whether what follows an @ is a number such as 1.2.3 or 1000.serv…, and not a domain such as 163.com.
func version(s string) bool {
	s = strings.TrimPrefix(s, "v")
	end := skip(s, 0, digit)
	return end > 0 && at(s, end) == '.' && (is(at(s, end+1), digit) || strings.HasPrefix("service", s[end+1:]))
}

// homeSpellings returns each home folder as it may be written, and its owner as Claude Code's project folders spell it.
func homeSpellings(homes []string) (spellings, users []string) {
	for _, home := range homes {
		home = strings.TrimRight(home, `/\`)
		last := strings.LastIndexAny(home, `/\`)
		if last < 0 || strings.Trim(home, `./\~`) == "" {
			continue
		}
		spellings = append(spellings, home)
		if strings.Contains(home, `\`) {
			for _, separator := range []string{`/`, `\\`, `\\\\`} {
				spellings = append(spellings, strings.ReplaceAll(home, `\`, separator))
			}
		}
		users = append(users, home[last+1:], strings.NewReplacer(".", "-", "_", "-", " ", "-").Replace(home[last+1:]))
	}
	return spellings, users
}

func (sc *scanner) homeFolders(homes []string) {
	s := sc.s
	for _, home := range homes {
		for i := indexCommon(s, home, 0); i >= 0; i = indexCommon(s, home, i+1) {
			end := i + len(home)
			opens := startsAfter(s, i, dotted) && at(s, i-1) != '~' && (i == 0 || !closesMask(s, i))
			if opens && !is(at(s, skip(s, end, dot)), base64URL) && !alphabetic(s, end) {
				sc.mark(i, end, maskHome)
			}
		}
	}
}

// userFolder handles the path separator at i, which may open /home/NAME or \Users\NAME.
func (sc *scanner) userFolder(i int) {
	s := sc.s
	drive := at(s, i-1) == ':' || s[i] == '\\'
	start := i + 1
	switch rest := s[start:]; {
	case strings.HasPrefix(rest, "home"):
		start += len("home")
	case strings.HasPrefix(rest, "Users"), drive && strings.HasPrefix(rest, "users"):
		start += len("Users")
	default:
		return
	}
	if at(s, start) != s[i] {
		return
	}
	parent := nameBefore(s, i)
	if len(parent) > 1 && parent[0] != '-' && !homeParents.has(parent) || parent == "." || at(s, i-1) == '~' {
		return
	}
	start = max(start+1, skipBackslashes(s, start))
	end := personEnd(s, start)
	if drive && at(s, end) == ' ' {
		if surname := personEnd(s, end+1); surname > end+1 && at(s, surname) == s[i] {
			end = surname
		}
	}
	if !notPeople.has(s[start:end]) && at(s, start) != '.' && !hasFileKind(s[start:end]) && !requested(s, i) {
		sc.mark(start, end, maskUser)
	}
}

// requested reports whether the path at i follows a method such as GET, and so is a route.
func requested(s string, i int) bool {
	method := nameBefore(s, skipBack(s, i, blank|quote))
	return all(method, upper) && methods.has(method) && method != "PATH"
}

func personEnd(s string, start int) int {
	end := start
	for end < len(s) && (is(s[end], dotted) || s[end] >= utf8.RuneSelf && !strings.HasPrefix(s[end:], ellipsis)) {
		end++
	}
	return max(skipBack(s, end, dot), start)
}

// dashedFolder handles the dash at i, which may open -home-NAME or C--Users-NAME. Where a name with a dash of its own
// ends is known only for the configured homes.
func (sc *scanner) dashedFolder(i int) {
	s := sc.s
	rest, ok := strings.CutPrefix(s[i:], "-Users-")
	if !ok && at(s, i-1) != '-' {
		rest, ok = strings.CutPrefix(s[i:], "-home-")
	}
	if !ok {
		return
	}
	n := skip(rest, 0, word|dot)
	for _, user := range sc.users {
		if strings.HasPrefix(rest, user) && !is(at(rest, len(user)), alnum) {
			n = max(n, len(user))
		}
	}
	sc.mark(len(s)-len(rest), len(s)-len(rest)+n, maskUser)
}
