package redact

import "strings"

// secrecy is what a name says about its value.
type secrecy uint8

const (
	plainName     secrecy = iota
	doubtfulName          // masked if the value looks generated
	secretName            // masked unless the value is a small number, a placeholder or prose
	passwordName          // as secretName, and numbers too
	authorization         // a scheme, and then credentials
	cookieName            // a list of pairs
)

// maxName is how much of the end of a name is read.
const maxName = 64

type stem struct {
	text string
	secrecy
	// whole is set for a stem that other words contain, such as "pass" in "bypass".
	whole bool
}

// stems are listed by their first three letters.
var stems, stemIndex = func() ([][]stem, *[1 << 15]uint8) {
	lists, index := make([][]stem, 1), new([1 << 15]uint8)
	add := func(level secrecy, whole bool, texts string) {
		for text := range strings.FieldsSeq(texts) {
			slot := &index[trigram(text[0], text[1], text[2])]
			if *slot == 0 {
				*slot, lists = uint8(len(lists)), append(lists, nil)
			}
			lists[*slot] = append(lists[*slot], stem{text, level, whole})
		}
	}
	add(cookieName, false, "cookie")
	add(authorization, false, "authorization")
	add(passwordName, false, "password passwd passphrase passcode pwd sessionid sessid requirepass mnemonic")
	add(passwordName, false, "masterauth storepass keypass rootpw bindpw adminpw passwort kennwort contrasena wachtwoord motdepasse")
	add(passwordName, true, "pass pswd otp totp pin cvv cvc senha")
	add(secretName, false, `secret token credential apikey accesskey privatekey privkey secretkey signingkey masterkey
		encryptionkey accountkey authkey sessionkey licensekey subscriptionkey appkey clientkey sharedkey hmackey`)
	add(secretName, true, "jwt bearer creds psk")
	add(doubtfulName, false, "key signature session csrf xsrf webhook")
	add(doubtfulName, true, "auth oauth sig sid salt pat code hmac appid")
	return lists, index
}()

func trigram(a, b, c byte) int { return int(a&31)<<10 | int(b&31)<<5 | int(c&31) }

var (
	// sameThing are words after a stem that leave it naming the secret itself.
	sameThing = setOf(`s value values val hash str string text raw plain data base b hex enc encoded encrypted old new
		prod production dev test staging live confirm confirmation header entifier entifiers v key`)
	// aboutThing are last words that make a name describe a secret, and not hold one.
	aboutThing = setOf(`env var file path dir name names type kind field count limit length len size max min ms sec seconds
		ttl timeout expiry expires expiration at time url uri endpoint id ids usage used budget enabled required policy
		mode method source provider error status version arn ref fingerprint commit sha digest
		go py js ts rs rb cs java kt c cc cpp h php tsx jsx json yaml yml toml log txt md`)
	// publicKind are words before a doubtful stem that make it no secret.
	publicKind = setOf(`public pub cache idempotency primary foreign partition sort row object routing dedup host
		error exit status source`)
)

// stemStarts has, by the first three letters of each stem and of each of siblingWords, a bit for each letter that may come fourth.
var stemStarts = func() (set [1 << 15]uint32) {
	for _, list := range stems {
		for _, st := range list {
			addStart(&set, st.text)
		}
	}
	for word := range siblingWords.words {
		addStart(&set, word)
	}
	return set
}()

func addStart(set *[1 << 15]uint32, text string) {
	fourth := ^uint32(0)
	if len(text) > 3 {
		fourth = 1 << (text[3] & 31)
	}
	set[trigram(text[0], text[1], text[2])] |= fourth
}

// endsInPW reports whether the name that ends at end is like DB_PW or adminPw. Those two letters are too few for a stem.
func endsInPW(s string, end int) bool {
	return at(s, end-1)|0x20 == 'w' && at(s, end-2)|0x20 == 'p' && (wordBreak(s, end-2) || startsAfter(s, end-2, letter))
}

// mayNameSecret turns away, in one pass backwards, the names in which no stem begins. Most are such.
func mayNameSecret(s string, end int) bool {
	var last, found uint32 // last has the letters passed, five bits each, with the newest highest
	for i, first := end-1, max(end-maxName, 0); i >= first && is(s[i], dotted); i-- {
		next := last>>5 | uint32(s[i]&31)<<15
		if !is(s[i], letter) { // This is no branch once compiled, which matters in a hexadecimal id.
			next = last
		}
		last = next
		found |= stemStarts[last>>5&(1<<15-1)] >> (last & 31)
	}
	return found&1 != 0 || endsInPW(s, end)
}

// nameBefore returns the name that ends at end.
func nameBefore(s string, end int) string {
	start := end
	for start > 0 && end-start < maxName && is(s[start-1], dotted) {
		start--
	}
	return s[min(afterEscape(s, start), end):end]
}

// NamesSecret reports whether a field of this name holds a secret.
func NamesSecret(name string) bool { return secrecyOf(name[max(len(name)-maxName, 0):]) >= secretName }

// secrecyOf reads a name in any style: DB_PASSWORD, clientSecret, x-api-key, session.id.
func secrecyOf(name string) secrecy {
	if endsInPW(name, len(name)) {
		return passwordName
	}
	var letters, places [maxName]byte
	n, level := 0, plainName
	for i := range len(name) {
		if is(name[i], letter) {
			letters[n], places[n] = name[i]|0x20, byte(i)
			n++
		}
	}
	for i := 0; i+3 <= n; i++ {
		slot := stemIndex[trigram(letters[i], letters[i+1], letters[i+2])]
		if slot == 0 {
			continue
		}
		for _, st := range stems[slot] {
			if end := i + len(st.text); end <= n && string(letters[i:end]) == st.text {
				level = max(level, st.within(name, int(places[i]), int(places[end-1])+1))
			}
		}
	}
	return level
}

// within weighs the words around a stem that stands at name[start:end].
func (st stem) within(name string, start, end int) secrecy {
	if st.whole && (!wordBreak(name, start) || !wordBreak(name, end)) {
		return plainName
	}
	if st.secrecy == doubtfulName && publicKind.has(lastWord(name[:start])) {
		return plainName
	}
	tail := name[end:]
	if st.text == "sessionid" && at(tail, 0)|0x20 == 'l' && !wordBreak(name, end) {
		return plainName // "idle" and "idling"
	}
	if aboutThing.has(lastWord(tail)) {
		return plainName
	}
	for rest := tail; ; {
		rest = rest[:skipBack(rest, len(rest), digit|underscore|dash|dot)]
		last := lastWord(rest)
		if last == "" {
			break
		}
		if !sameThing.has(last) {
			if st.secrecy == passwordName && !st.whole && tail[0] == '_' {
				return secretName // as in DB_PASSWORD_REPLICA
			}
			return doubtfulName
		}
		rest = rest[:len(rest)-len(last)]
	}
	switch {
	case st.text == "token" && at(tail, 0)|0x20 == 's' && wordBreak(name, end+1):
		return doubtfulName // "tokens" is nearly always a count
	case name == "PASS":
		return plainName // a test runner's verdict
	case st.text == "pass" && start == 0, st.text == "auth" && tail == "" && start > 0:
		return secretName
	}
	return st.secrecy
}

func wordBreak(name string, i int) bool {
	before, here := at(name, i-1), at(name, i)
	return !is(before, letter) || !is(here, letter) || is(here, upper) && (is(before, lower) || is(at(name, i+1), lower))
}

func lastWord(name string) string {
	end := skipBack(name, len(name), digit|underscore|dash|dot)
	start := max(end-1, 0)
	for !wordBreak(name, start) {
		start--
	}
	return name[start:end]
}
