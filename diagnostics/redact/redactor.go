// Package redact is the one door through which watched text reaches the store, prompts, reports and logs.
//
// Text is first made inert (inert.go). The rules then mark spans of it, also through its escapes (view.go), and the
// spans become masks (mask.go). This repeats until nothing changes, so redacting twice is the same as once.
package redact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

const (
	// maxRounds bounds the search for a stable result. Text that is still changing then is withheld whole.
	maxRounds = 8
	// headGuard is how much of the end of a cut window is never shown, since a secret may be half there. Every
	// built-in rule recognises a secret from less than this.
	headGuard = 2048
	// headSlack is extra input for Head, because masks and dropped colour codes shorten the text.
	headSlack = 2048
	// escapeWidth is the most bytes that one character takes in a JSON string.
	escapeWidth = len(`\u0000`)
)

// Options adds to the built-in rules.
type Options struct {
	// Homes are home folders, which are written as "~".
	Homes []string
	// Values are exact strings to mask, such as the model's key.
	Values []string
	// Patterns are regular expressions to mask; one with capture groups masks only those. Keep are ones to leave
	// although a rule matches, and must cover the whole of what the rule would mask.
	Patterns, Keep []string
}

// Redactor masks secrets. It is safe for concurrent use.
type Redactor struct {
	homes, users, values []string
	patterns, keep       []*regexp.Regexp
	longestValue         int
	fingerprint          [8]byte
	// code says that the text is a program's, and test that it is a test's. See [Redactor.ForFile].
	code, test bool
	decoding   json.Options
}

// New returns a redactor, or says which pattern is wrong.
func New(options Options) (*Redactor, error) {
	r := &Redactor{fingerprint: options.fingerprint()}
	r.decoding = r.newDecoding()
	r.homes, r.users = homeSpellings(options.Homes)
	for _, value := range options.Values {
		// A value is matched by line, because Filter never sees more than one.
		for line := range strings.Lines(inert(value)) {
			if line = strings.TrimSpace(line); line != "" {
				escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(line)
				r.values = append(r.values, slices.Compact([]string{line, escaped})...)
				r.longestValue = max(r.longestValue, len(line))
			}
		}
	}
	var err error
	if r.patterns, err = compile("redaction", options.Patterns); err != nil {
		return nil, err
	}
	if r.keep, err = compile("keep", options.Keep); err != nil {
		return nil, err
	}
	return r, nil
}

func compile(role string, patterns []string) ([]*regexp.Regexp, error) {
	compiled := make([]*regexp.Regexp, len(patterns))
	for i, pattern := range patterns {
		var err error
		if compiled[i], err = regexp.Compile(pattern); err != nil {
			return nil, fmt.Errorf("%s pattern `%s` is not a regular expression in RE2 syntax: %w", role, pattern, err)
		}
	}
	return compiled, nil
}

// Text redacts s.
func (r *Redactor) Text(s string) Text { return r.settle(inert(s)) }

// settle masks inert text until nothing changes.
func (r *Redactor) settle(s string) Text {
	for range maxRounds {
		next := apply(s, r.find(s))
		if next == s {
			return Text{s}
		}
		s = inert(next)
	}
	return Text{maskText}
}

// Head returns the first limit bytes of the redaction of b, at a cost that does not depend on the length of b.
// It returns less when masks or colour codes take up most of what it reads.
func (r *Redactor) Head(b []byte, limit int) Text {
	limit = max(limit, 0)
	guard := r.guard()
	var text Text
	if len(b)-guard-headSlack <= limit {
		text = r.Text(string(b))
	} else {
		text = r.cutWindow(string(b[:limit+guard+headSlack]), guard)
	}
	// A cut can leave something that reads as a secret. Settle that now, so that loading it later changes nothing.
	for range maxRounds {
		if len(text.s) <= limit || limit < len(ellipsis) {
			break
		}
		text = r.Text(text.Clip(limit).s)
	}
	return text.Clip(limit)
}

// HeadInput returns how many bytes of a text decide its [Redactor.Head] of that limit.
func (r *Redactor) HeadInput(limit int) int { return limit + r.guard() + headSlack + 1 }

func (r *Redactor) guard() int { return headGuard + escapeWidth*r.longestValue }

// cutWindow redacts the start of a longer text. The last guard bytes inform the rules but are not shown.
func (r *Redactor) cutWindow(window string, guard int) Text {
	s := inert(window)
	end := runeStart(s, max(len(s)-guard, 0))
	if len(r.patterns) > 0 && !strings.ContainsAny(s[end:], " \t\n") {
		// A user's pattern may need the end of this word to match.
		end = strings.LastIndexAny(s[:end], " \t\n") + 1
	}
	found := slices.DeleteFunc(r.find(s), func(sp span) bool { return sp.start >= end })
	for i := range found {
		found[i].end = min(found[i].end, end)
	}
	return r.Text(apply(s[:end], found) + ellipsis)
}

// find returns what to mask in inert text.
func (r *Redactor) find(s string) []span {
	var found []span
	if v, ok := decodeJSON(s); ok {
		found = v.locate(r.match(v.text))
		found = append(found, r.matchUser(s, nil)...)
	} else {
		found = r.match(s)
	}
	if v, ok := decodePercent(s); ok {
		found = append(found, v.locate(r.match(v.text))...)
	}
	if r.code {
		found = withoutCode(s, append(found, typedLiterals(s)...))
	}
	if r.test {
		found = slices.DeleteFunc(found, func(sp span) bool { return isFixture(s, sp) })
	}
	if len(found) == 0 {
		return nil
	}
	for _, keep := range r.keep {
		for _, at := range keep.FindAllStringIndex(s, -1) {
			found = slices.DeleteFunc(found, func(sp span) bool {
				return sp.mask != maskValue && at[0] <= sp.start && sp.end <= at[1]
			})
		}
	}
	return found
}

// match runs every rule. Where two mark the same text, the earlier names the mask.
func (r *Redactor) match(s string) []span {
	sc := scanner{s: s, users: r.users}
	sc.keyBlocks(0)
	sc.longRuns()
	sc.homeFolders(r.homes)
	sc.punctuation()
	sc.cues()
	sc.listedArguments()
	sc.lines()
	return r.matchUser(s, sc.found)
}

func (r *Redactor) matchUser(s string, found []span) []span {
	for _, value := range r.values {
		for at := indexFrom(s, value, 0); at >= 0; at = indexFrom(s, value, at+len(value)) {
			found = append(found, span{at, at + len(value), maskValue})
		}
	}
	for _, pattern := range r.patterns {
		for _, groups := range pattern.FindAllStringSubmatchIndex(s, -1) {
			// When no group took part, as in the other branch of an alternation, the whole match goes.
			if slices.Max(append([]int{-1}, groups[2:]...)) >= 0 {
				groups = groups[2:]
			}
			for group := range slices.Chunk(groups, 2) {
				if group[0] < group[1] {
					found = append(found, span{group[0], group[1], maskCustom})
				}
			}
		}
	}
	return found
}
