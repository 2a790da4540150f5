package redact

import "strings"

// cardWord is the cue for a payment card's number, and cardReach is how far after it that may start. With no cue, one in
// ten of all long ids would pass for one.
const cardWord, cardReach = "card", 40

// otherCards removes the words that only happen to hold the cue.
var otherCards = strings.NewReplacer("discard", "", "wildcard", "", "cardinal", "")

// cardNumber masks the first number after the name that ends at end, if that name is about a card and the number could be
// one's: 13 to 19 digits, perhaps in groups, that start as a bank's do and pass Luhn's check.
func (sc *scanner) cardNumber(end int, name string) {
	s := sc.s
	if name = strings.ToLower(name); !strings.Contains(name, cardWord) || !strings.Contains(otherCards.Replace(name), cardWord) {
		return
	}
	for start := end; start < min(end+cardReach, len(s)) && s[start] != '\n'; start++ {
		if s[start] < '2' || s[start] > '6' || is(s[start-1], alnum) {
			continue
		}
		var digits []byte
		for i := start; len(digits) < 19 && is(at(s, i), digit); i++ {
			digits = append(digits, s[i]-'0')
			if len(digits) >= 13 && !is(at(s, i+1), alnum) && passesLuhn(digits) {
				sc.mark(start, i+1, maskSecret)
				return
			}
			if next := at(s, i+1); next == ' ' || next == '-' {
				i++
			}
		}
	}
}

func passesLuhn(digits []byte) bool {
	sum := 0
	for i, d := range digits {
		if (len(digits)-i)%2 == 0 {
			d = d*2%10 + d/5
		}
		sum += int(d)
	}
	return sum%10 == 0
}
