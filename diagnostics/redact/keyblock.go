package redact

import "strings"

const (
	keyBegins, keyLabel = "BEGIN ", "PRIVATE KEY"
	// keyPatience is how many lines that are not part of a key end a block that has no END line.
	keyPatience = 4
	// minKeyRun is the least base64 that counts as a line of a key wherever it stands in the block.
	minKeyRun = 16
)

// armour is a BEGIN or END line of a private key.
type armour struct {
	start, end int
	begins     bool
}

// nextKeyLabel searches from the label's rarest letter, since a search stops at each copy of its first.
func nextKeyLabel(s string, from int) int {
	const rarest = len("PRI")
	for ; from+rarest < len(s); from++ {
		if from = indexFrom(s, keyLabel[rarest:], from+rarest) - rarest; from < 0 {
			break
		}
		if strings.HasPrefix(s[from:], keyLabel) {
			return from
		}
	}
	return -1
}

func nextArmour(s string, from int) (armour, bool) {
	for i := nextKeyLabel(s, from); i >= 0; i = nextKeyLabel(s, i+1) {
		lead := max(i-len("BEGIN SSH2 ENCRYPTED "), from)
		begin, finish := strings.LastIndex(s[lead:i], keyBegins), strings.LastIndex(s[lead:i], "END ")
		end := len(s) - len(strings.TrimPrefix(strings.TrimPrefix(s[i+len(keyLabel):], " BLOCK"), " "))
		if max(begin, finish) >= 0 && at(s, end) == '-' {
			return armour{max(skipBack(s, lead+max(begin, finish), dash), from), skip(s, end, dash), begin > finish}, true
		}
	}
	return armour{}, false
}

// keyBlocks masks the bodies of private keys. The patience is above 0 if the text starts inside one, and the
// result is the same for the text that follows.
func (sc *scanner) keyBlocks(patience int) int {
	for from := 0; ; {
		next, ok := nextArmour(sc.s, from)
		if !ok {
			return sc.keyLines(from, len(sc.s), patience)
		}
		sc.keyLines(from, next.start, patience)
		if from, patience = next.end, 0; next.begins {
			patience = keyPatience
		}
	}
}

// keyLines goes through s[from:to] by real or escaped lines, which may carry a prefix such as a timestamp.
func (sc *scanner) keyLines(from, to, patience int) int {
	s := sc.s[:to]
	for from < to && patience > 0 {
		end := from
		for end < to && s[end] != '\n' && (s[end] != 'n' || at(s, end-1) != '\\') {
			end++
		}
		if end < to && s[end] == 'n' {
			end = max(end-1, from)
			patience = sc.keyLine(from, end, patience)
			from = end + len(`\n`)
		} else {
			patience = sc.keyLine(from, end, patience)
			from = end + 1
		}
	}
	return patience
}

// keyLine masks the base64 in one line. A patience above keyPatience says that the line before was a full one, and
// so this one may be the key's short last line.
func (sc *scanner) keyLine(from, to, patience int) int {
	s, full := sc.s[:to], false
	var last span
	for i := from; i < to; i++ {
		if n := maskLen(s[i:]); n > 0 {
			i += n - 1
			patience = min(patience, keyPatience)
			continue
		}
		start := afterEscape(s, i)
		if i = skip(s, start, base64Std|equals); i == start {
			continue
		}
		last = span{start: start, end: i}
		if run := s[start:i]; len(run) >= minKeyRun && count(run, upper)*8 >= len(run) {
			sc.mark(start, i, maskKey)
			full, last = true, span{}
		}
	}
	run := s[last.start:last.end]
	padded := strings.HasSuffix(run, "=") || strings.HasPrefix(run, "=")
	if len(run)%4 == 0 && patience > keyPatience && count(run, upper) > 0 || padded && len(run) > 1 && (full || patience > keyPatience) {
		sc.mark(last.start, last.end, maskKey)
	}
	switch {
	case full:
		return keyPatience + 1
	case run == "" && !strings.Contains(s[from:], maskOpen):
		return patience
	}
	return min(patience, keyPatience) - 1
}

// keyBody masks a run that is recognisable as part of a key with no armour in sight: the start of an RSA key, or
// base64 that ends a line and is as wide as PEM or OpenSSH makes it.
func (sc *scanner) keyBody(start, end int) {
	s := sc.s
	run := s[start:end]
	if len(run) < 32 {
		return
	}
	if strings.HasPrefix(run, "MII") && (run[6:10] == "IBAA" || run[6:10] == "IBAD") {
		sc.mark(start, skip(s, end, equals), maskKey)
		return
	}
	if len(run)%2 == 1 && is(run[0], plus|dash) {
		run, start = run[1:], start+1 // a line of a diff
	}
	endsLine := at(s, end) == '\n' || at(s, end) == '\\' && afterEscape(s, skipBackslashes(s, end)) > skipBackslashes(s, end)
	if (len(run) == 64 || len(run) == 70) && endsLine && at(s, start-1) != '=' && all(run, base64Std) &&
		count(run, upper) >= 12 && count(run, lower) >= 12 {
		sc.mark(start, end, maskKey)
	}
}
