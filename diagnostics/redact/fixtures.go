package redact

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// shortValue is the length up to which plain words in a test need no stock word in order to count as made up.
const shortValue = 4

// stockWords are what the authors of tests build their values from.
var stockWords = strings.Fields(`test example dummy fake mock sample demo foo bar baz pass pwd secret key token user admin
	wrong invalid valid old new other abc 1234 alice bob john jane localhost`)

var testPath = lazy.MustCompile(`(^|[/_.-])(tests?|spec|testdata)[/_.-]|Tests?\.\w+$`)

// isFixture reports whether a span of a test is a value that was plainly made up for it.
func isFixture(s string, sp span) bool {
	value := s[sp.start:sp.end]
	switch sp.mask {
	case maskEmail:
		_, domain, _ := strings.Cut(strings.ToLower(value), "@")
		for label := range strings.SplitSeq(domain, ".") {
			if placeholderDomains.has(label) {
				return true
			}
		}
	case maskSecret, maskCookie, maskUser:
		return plainWords(value) && (len(value) <= shortValue || hasStockWord(value))
	}
	return false
}

var placeholderDomains = setOf("example test invalid localhost foo bar domain")

func hasStockWord(value string) bool {
	value = strings.ToLower(value)
	for _, word := range stockWords {
		if strings.Contains(value, word) {
			return true
		}
	}
	return false
}

// plainWords reports whether a value is one line of words, each of letters and then a few digits, and none generated.
func plainWords(value string) bool {
	const mostDigits, longestWord, longest = 9, 8, 80
	for i := 0; i < len(value); i++ {
		letters := skip(value, i, letter)
		end := skip(value, letters, digit)
		if is(at(value, end), letter) || end-letters > mostDigits || letters-i > longestWord && random(value[i:letters]) {
			return false
		}
		i = end
	}
	return len(value) <= longest && !strings.Contains(value, "\n")
}
