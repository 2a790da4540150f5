package redact

import (
	"iter"
	"strings"
)

// odds is how much a word looks like a secret, with nothing known of what stands around it.
type odds uint8

const (
	// plainWord is a word, a name made of words, a path, an address, a version or an amount.
	plainWord odds = iota
	// oddWord is what a host or an id could be too: hunter2, 482913, a UUID, letters that spell nothing.
	oddWord
	// secretWord mixes both cases with digits or signs, or is long and generated.
	secretWord
)

// minSecret is the length below which a word with no name before it is never taken for a secret.
const minSecret = 6

var (
	// technicalTerms are the words with a digit that stand near secrets without being one.
	technicalTerms = strings.Fields(`oauth2 oauth1 auth0 base64 base32 x509 x25519 ed25519 sha1 sha2 sha256 sha384 sha512 md5 aes128
		aes256 rs256 hs256 es256 pkcs1 pkcs7 pkcs8 pkcs12 argon2 pbkdf2 krb5 saml2 fido2 utf8 utf16 http2 http1 tlsv1 ipv4 ipv6 int32 int64
		win32 win64 amd64 arm64 log4j slf4j neo4j psycopg2 boto3 urllib3 sqlite3 python3 mysql2 route53 rfc3339 iso8601 k8s ec2 s3 2fa`)
	// fileKinds end the names of files and hosts.
	fileKinds = setOf(`go py js mjs ts rs rb cs java kt scala swift c cc cpp h php tsx jsx ex exs erl sh ps1 sql json jsonl yaml yml toml
		xml ini conf cfg env properties log txt md csv html css map pem crt key pub jks p12 pfx db zip gz tgz tar jar whl so dll exe
		png jpg jpeg gif svg webp pdf mp4 woff2 wasm tmp lock sock service com org net io dev ai app co local internal`)
	units = setOf("ns us ms s m h d b kb mb gb kib mib gib st nd rd th x bit bits sec min")
)

// oddsOf judges one word, which has no blanks and no quotes around it.
func oddsOf(w string) odds {
	switch { // Most words of a message are of these kinds, which few of the rules can apply to.
	case len(w) < minSecret:
		return plainWord
	case all(w, digit|dot):
		if all(w, digit) && !placeholder(w) {
			return oddWord
		}
		return plainWord
	case isOrdinary(w):
		if spelled(w) || placeholder(w) {
			return plainWord
		}
		return oddWord
	}
	return oddsOfAny(w)
}

// isOrdinary reports whether w is letters of which only the first may be a capital. It is then no [secretWord].
func isOrdinary(w string) bool { return is(at(w, 0), letter) && all(w[1:], lower) }

func oddsOfAny(w string) odds {
	if len(w) < minSecret || count(w, alnum) < minSecret-2 || strings.Contains(w, maskOpen) || strings.Contains(w, slot) || placeholder(w) {
		return plainWord
	}
	switch number := skip(w, 0, digit|dot); {
	case uuid(w) && len(w) == uuidLen, all(w, digit):
		return oddWord
	case count(w, letter) == 0, number > 0 && units.has(w[number:]), dated(w), located(w), strings.HasPrefix(w, "0x"), ownID(w):
		return plainWord
	case random(w) && !technical(w) && wordShare(w) < 50, opaque(w):
		return secretWord
	}
	signs := strings.ContainsAny(strings.Trim(w, "!?%&*()"), "!@#%^&*~") || count(w, digit) > 0 && strings.ContainsAny(w, "$+?!*")
	if count(w, digit) == 0 && !signs {
		if !all(w, letter) || spelled(w) {
			return plainWord
		}
		return oddWord
	}
	switch bothCases := count(w, upper) > 0 && count(w, lower) > 0; {
	case technical(w), !signs && is(at(w, strings.IndexByte(w, '.')+1), letter) && strings.Contains(w, "."):
		return plainWord // such as client2.Close
	case !signs && !bothCases && strings.ContainsAny(w, "-_.:/"):
		return plainWord // such as worker-2 and ERR_HTTP2_ERROR
	case bothCases, numbered(w):
		return secretWord
	}
	return oddWord
}

// couldBePassword reports whether w is no word of a message. It also takes what oddsOf leaves for a host's name, such as
// blue-fox-42, so it is for places where a password is due.
func couldBePassword(w string) bool {
	if oddsOf(w) != plainWord {
		return true
	}
	return len(w) >= minSecret && is(w[0], letter) && all(w, base64URL) && count(w, digit) > 0 && count(w, lower) > 0 &&
		!technical(w) && !ownID(w) && !cause(w)
}

// numbered reports whether w is many letters and then a number, as the passwords that people make up are.
func numbered(w string) bool {
	letters := skip(w, 0, letter)
	return letters >= 8 && skip(w, letters, digit)-letters >= 3
}

// dated reports whether w opens with a date such as 2026-03-01.
func dated(w string) bool { return skip(w, 0, digit) == 4 && at(w, 4) == '-' && at(w, 7) == '-' }

// located reports whether w is a path, a URL, a host or a file, with or without a port or a line.
func located(w string) bool {
	if strings.IndexByte(`/~.\`, w[0]) >= 0 || strings.Contains(w, "://") || strings.Contains(w, `:\`) || strings.Contains(w, "::") {
		return true
	}
	name, _, _ := strings.Cut(w, ":")
	return hasFileKind(name) || strings.Count(w, "/")+strings.Count(w, ".") > 1 && !opaque(w)
}

func hasFileKind(name string) bool {
	last := strings.LastIndexByte(name, '.')
	return last >= 0 && fileKinds.has(name[last+1:])
}

// technical reports whether w has digits, and each is part of a technical term or of a version such as V2.
func technical(w string) bool {
	rest := strings.ToLower(w)
	if count(rest, digit) == 0 {
		return false
	}
	for i := len(technicalTerms) - 1; i >= 0 && count(rest, digit) > 0; i-- {
		rest = strings.ReplaceAll(rest, technicalTerms[i], " ")
	}
	first := strings.IndexAny(rest, digits)
	versioned := count(rest, digit) == 1 && (at(rest, first-1) == 'v' || first == len(rest)-1 && strings.Contains(rest, " "))
	return (first < 0 || versioned) && (len(w) < 12 || wordShare(w) >= 30)
}

// wordsOf yields the runs of letters in s, and splits them where a capital opens a word, as in newHTTPClient.
func wordsOf(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start := 0; start < len(s); {
			end := start + 1
			for !wordBreak(s, end) {
				end++
			}
			if is(s[start], letter) && !yield(s[start:end]) {
				return
			}
			start = end
		}
	}
}

// spelled reports whether the letters of s could all be words. Short ones pass as abbreviations, if they are few.
func spelled(s string) bool {
	const longestAbbreviation, mostAbbreviations = 7, 2
	if len(s) <= longestAbbreviation && isOrdinary(s) {
		return true
	}
	abbreviations := 0
	for w := range wordsOf(s) {
		if len(w) > 2 && pronounceable(w) {
			continue
		}
		if len(w) > longestAbbreviation && !causeWords.has(w) && !errno(w) {
			return false
		}
		abbreviations++
	}
	return abbreviations <= mostAbbreviations || wordShare(s) >= 50
}

// wordShare returns the percentage of the letters and digits of s that are in words of three letters or more.
func wordShare(s string) int {
	inWords := 0
	for w := range wordsOf(s) {
		if len(w) > 2 && is(w[1], lower) && pronounceable(w) {
			inWords += len(w)
		}
	}
	return 100 * inWords / max(count(s, alnum), 1)
}

// consonantPairs has, for each consonant, those that follow it in English words.
var consonantPairs = [26]string{
	'b' - 'a': "bjlmrst", 'c' - 'a': "chklqrst", 'd' - 'a': "bdgjlmprs", 'f' - 'a': "flrst", 'g' - 'a': "ghlmnrst",
	'h' - 'a': "mnrst", 'k' - 'a': "flnst", 'l' - 'a': "bcdfklmprstv", 'm' - 'a': "bmnps", 'n' - 'a': "bcdfghjklmnprstv",
	'p' - 'a': "dghlprst", 'r' - 'a': "bcdfgklmnprstvw", 's' - 'a': "cfhklmnpqstw", 't' - 'a': "cfhlmprstw", 'w' - 'a': "hlnrs",
	'x' - 'a': "chpt",
}

// pronounceable reports whether letters could be a word, or two that were joined. About two in a hundred draws of twelve
// random letters passes.
func pronounceable(w string) bool {
	vowels, rare, strangeness := 0, 0, 0
	for i := range len(w) {
		c, next := w[i]|0x20, at(w, i+1)|0x20
		switch {
		case vowel(c):
			vowels++
			if i+1 < len(w) && (c == next && c != 'e' && c != 'o' || strings.Contains("iy ao uy yu ae", string([]byte{c, next}))) {
				strangeness += 2
			}
		case c == 'q' && next != 'u':
			strangeness += 3
		case i+1 < len(w) && !vowel(next) && strings.IndexByte(consonantPairs[c-'a'], next) < 0:
			strangeness += 2
		}
		if strings.IndexByte("jqxz", c) >= 0 {
			strangeness++
		}
		if strings.IndexByte("bfgjkqvwxyz", c) >= 0 {
			rare++
		}
	}
	return vowels*6 >= len(w) && rare <= len(w)/5+2 && strangeness <= min(len(w)/4, 2)+len(w)/14
}

func vowel(c byte) bool { return strings.IndexByte("aeiouy", c) >= 0 }

// opaque reports whether s is long, and its letters of both cases are mostly in no word, as in a key or in base64.
func opaque(s string) bool {
	s = s[:min(len(s), probeLen)]
	n := count(s, alnum)
	if n < minRun || count(s, upper)*10 < n || count(s, lower)*10 < n {
		return false
	}
	changes := 0
	for i := 1; i < len(s); i++ {
		if is(s[i], alnum) && is(s[i-1], alnum) && classes[s[i]] != classes[s[i-1]] {
			changes++
		}
	}
	return changes*10 >= n*3 && wordShare(s) < 45
}
