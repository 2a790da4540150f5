package redact

import "strings"

// An error's cause often follows a secret's name, as in "read password: EOF". These rules tell it from a value.

var (
	// grammarWords hold a sentence together.
	grammarWords = setOf(`a an the is was are were has have had must should can cannot could does did not no to for of in on and or if
		it this that with from at as be been will you your please see run use set check too instead when while after before`)
	// causeWords say what went wrong, or how it went.
	causeWords = setOf(`expired invalid missing incorrect wrong failed failure fail error err exception denied permission authentication
		access unauthorized unauthenticated forbidden unknown unexpected unable bad ok success accepted rejected changed updated revoked
		valid found command connection context timeout option flag argument requires required refused unavailable unreachable
		unsupported malformed mismatch exceeded canceled cancelled eof empty exists exist blank illegal inappropriate disabled locked
		closed reset broken corrupt limit throttling throttled short long weak match aborted interrupted deadline status dial lookup
		unset undefined notfound conflict duplicate correct mandatory necessary present absent set same different insecure secure
		strong old stale obsolete compromised unchanged here there below above`)
	// demandWords are in a form's complaint about a password, and hardly in a passphrase.
	demandWords = setOf(`blank required least short long match invalid incorrect characters empty missing weak common contain expired
		wrong similar`)
)

// errno reports whether w is like ENOENT or ECONNRESET.
func errno(w string) bool {
	return len(w) >= len("EIO") && len(w) <= len("EPROTONOSUPPORT") && w[0] == 'E' && all(w, upper) &&
		(!vowel(w[1]|0x20) || strings.HasPrefix(w, "EA") || strings.HasPrefix(w, "EI") || strings.HasPrefix(w, "EE"))
}

// cause reports whether one word names a failure: EOF, ENOENT, invalid_grant, AccessDeniedException.
func cause(w string) bool {
	if grammarWords.has(w) || errno(w) {
		return true
	}
	if !all(w, dotted|slash) || count(w, digit) > 0 && oddsOf(w) != plainWord {
		return false
	}
	for part := range wordsOf(w) {
		if causeWords.has(part) {
			return true
		}
	}
	return false
}

// sentence reports whether value, with rest after it, opens a message.
func (f form) sentence(value, rest string) bool {
	trimmed := strings.TrimRight(value, ":!?")
	chained := strings.HasSuffix(value, ":") && at(rest, 0) == ' '
	value, cut := strings.CutSuffix(trimmed, ellipsis)
	switch {
	case value == "":
		return false
	case f.leads && f.secrecy == passwordName && !chained && !is(at(rest, 0), blank):
		// A line of settings has no message, so "password: my-invalid-pw" is a value.
		return grammarWords.has(value) || causeWords.has(value) || strings.HasSuffix(value, "Exception") || strings.HasSuffix(value, "Error")
	case cause(value):
		return true
	case !all(value, dotted|slash) || oddsOf(value) != plainWord || count(value, digit) > 0 && !httpStatus(value) && !technical(value) && !strings.Contains(value, "-"):
		return false
	case chained || complains(rest):
		return true
	}
	continues := cut || at(rest, 0) == ' ' && !is(at(rest, 1), space)
	return !f.leads && f.secrecy != passwordName && all(value, letter) && (continues && !opensAside(rest) || verbForm(value))
}

func httpStatus(w string) bool { return len(w) == 3 && all(w, digit) && w[0] >= '2' && w[0] <= '5' }

func verbForm(w string) bool {
	return strings.HasSuffix(w, "ed") || strings.HasSuffix(w, "ing") || strings.HasSuffix(w, "able")
}

// opensAside reports whether rest goes on as it would after a value, as in " for user bob".
func opensAside(rest string) bool {
	next := rest[min(1, len(rest)):skip(rest, min(1, len(rest)), letter)]
	return asideWords.has(next)
}

var asideWords = setOf("for from on at in and with to is was")

// complains reports whether one of the next few words says what went wrong.
func complains(rest string) bool {
	const window = 60
	rest, _, _ = strings.Cut(rest[:min(len(rest), window)], "\n")
	if at(rest, 0) != ' ' || opensAside(rest) && !strings.HasPrefix(rest, " is ") {
		return false
	}
	for w := range strings.FieldsSeq(rest) {
		if w = strings.TrimRight(w, ".,:;"); causeWords.has(w) || w == "not" || w == "no" {
			return true
		} else if !all(w, letter) {
			break
		}
	}
	return false
}

// demand reports whether a quoted value is a form's complaint, such as "can't be blank".
func demand(value string) bool {
	words, telling := 0, false
	for w := range strings.FieldsSeq(value) {
		w = strings.Trim(w, ".,()")
		if oddsOf(w) != plainWord || count(w, digit) > 0 && !all(w, digit) {
			return false
		}
		words, telling = words+1, telling || demandWords.has(w)
	}
	return words > 1 && telling
}
