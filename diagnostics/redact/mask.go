package redact

import (
	"cmp"
	"slices"
	"strings"
)

const (
	maskOpen   = "[redacted:"
	maskSecret = maskOpen + "secret]"
	maskCookie = maskOpen + "cookie]"
	maskEmail  = maskOpen + "email]"
	maskUser   = maskOpen + "user]"
	maskKey    = maskOpen + "private-key]"
	maskValue  = maskOpen + "value]"
	maskCustom = maskOpen + "custom]"
	maskText   = maskOpen + "text]"
	maskHome   = "~"
	// slot stands for what varies in a log's template.
	slot = "<*>"
	// maxMask is the length that no mask exceeds.
	maxMask = 48
)

// maskEndings close the names of all masks. With few of them, a secret can hardly pass by dressing as a mask.
var maskEndings = setOf("secret cookie email user key value custom text token webhook jwt")

// span is a range of bytes and what replaces it.
type span struct {
	start, end int
	mask       string
}

// maskLen returns the length of the mask that s starts with, or 0.
func maskLen(s string) int {
	if !strings.HasPrefix(s, maskOpen) {
		return 0
	}
	end := skip(s[:min(len(s), maxMask-1)], len(maskOpen), lower|digit|dash)
	name := s[len(maskOpen):end]
	if at(s, end) == ']' && count(name, digit) <= 2 && maskEndings.words[name[strings.LastIndexByte(name, '-')+1:]] {
		return end + 1
	}
	return 0
}

// maskStart returns the start of the mask that a cut at i would split, or else i.
func maskStart(s string, i int) int {
	from := max(i-maxMask, 0)
	if at := from + strings.LastIndexByte(s[from:i], '['); at >= from && at+maskLen(s[at:]) > i {
		return at
	}
	return i
}

// apply replaces the spans. Those that overlap become one, and masks that are already in s stay.
func apply(s string, found []span) string {
	if len(found) == 0 {
		return s
	}
	slices.SortStableFunc(found, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out strings.Builder
	out.Grow(len(s) + maxMask)
	done := 0
	for i := 0; i < len(found); {
		sp := found[i]
		for i++; i < len(found) && found[i].start < sp.end; i++ {
			if sp.mask == maskHome && found[i].end > sp.end {
				sp.mask = found[i].mask
			}
			sp.end = max(sp.end, found[i].end)
		}
		start, end := max(maskStart(s, sp.start), done), sp.end
		if at := maskStart(s, end); at < end {
			end = at + maskLen(s[at:])
		}
		if start < end {
			out.WriteString(s[done:start])
			writeMasked(&out, s[start:end], sp.mask)
			done = end
		}
	}
	out.WriteString(s[done:])
	return out.String()
}

// writeMasked writes the mask in place of s, unless s holds nothing but masks and punctuation.
func writeMasked(out *strings.Builder, s, mask string) {
	masked := false
	for i := 0; i < len(s); i++ {
		if n := maskLen(s[i:]); n > 0 {
			masked, i = true, i+n-1
		} else if strings.HasPrefix(s[i:], ellipsis) {
			i += len(ellipsis) - 1
		} else if is(s[i], alnum) || s[i] >= 0x80 {
			masked = false
			break
		}
	}
	if masked {
		mask = s
	}
	out.WriteString(mask)
}
