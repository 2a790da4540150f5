package redact

import (
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// In a log, the word after "token:" is a value. In a program it is a type or a variable, and a secret can stand only in
// a string or a comment.

var (
	// codeExtensions are those of the languages in which a bare word is a name. In a shell script it is a value.
	codeExtensions = setOf(`.go .py .pyi .js .jsx .mjs .cjs .ts .tsx .mts .cts .java .kt .scala .groovy .cs .rs .rb .php
		.c .h .cc .cpp .cxx .hpp .swift .dart`)

	// literal matches a string or a comment, or the start of a here-document. One of several lines must be closed,
	// since a part of a file may begin inside one.
	literal = lazy.MustCompile(`(?s:""".*?"""|'''.*?'''|/\*.*?\*/|r#".*?"#|` + "`.*?`)" +
		`|"(?:\\(?s:.)|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|(?://|#).*|<<[<~-]?['"]?([A-Z_]{2,})['"]?`)
	// typedAssignment matches up to the quote in `password: Optional[str] = "`, and captures the name.
	typedAssignment = lazy.MustCompile(`(\w+)(?:\??: *[\w&][\w.&'|?<>\[\] ]*| string) *= *["']`)
	codeWord        = lazy.MustCompile(`\w+`)

	// madeUp matches a value of stock words, of which one says that it is not real.
	madeUp = lazy.MustCompile(`(?i)^(` + stockWord + `)*(test(ing)?|fake|dummy|example|sample|mock|invalid|wrong)[-_ .]?(` + stockWord + `)*\d{0,3}$`)
	// reservedAddress matches an address at a domain that RFC 2606 keeps for examples.
	reservedAddress = lazy.MustCompile(`(?i)[@.](example\.(com|org|net)|example|test|invalid)$`)

	// diffPart matches the line that starts a file, whose path it captures, or a hunk.
	diffPart = lazy.MustCompile(`(?m)^(?:diff --git a/.* b/(.*)|@@ .*)$`)
)

const stockWord = `(a|my|the|some|new|old|other|user|admin|api|auth|access|refresh|client|pass(word|wd)?|pwd?|secret|token|key|value|test)[-_ .]?`

// ForFile returns the redactor for the text, or a part of the text, of a repository's file. If that is program text, it
// leaves names such as the type in "token: str", addresses at example.com, and values such as "test_password". In a
// test it leaves more of the values that are plainly made up. For any other file it does as r does.
func (r *Redactor) ForFile(name string) *Redactor {
	forFile := *r
	forFile.code, forFile.test = codeExtensions.has(path.Ext(name)), testPath.MatchString(name)
	forFile.decoding = forFile.newDecoding()
	return &forFile
}

// Diff redacts a diff in git's format, each hunk as [Redactor.ForFile] does its file.
func (r *Redactor) Diff(diff string) Text {
	var out strings.Builder
	current, done := r, 0
	for _, match := range diffPart.FindAllStringSubmatchIndex(diff, -1) {
		out.WriteString(current.Text(diff[done:match[0]]).s)
		done = match[0]
		if match[2] >= 0 {
			current = r.ForFile(diff[match[2]:match[3]])
		}
	}
	out.WriteString(current.Text(diff[done:]).s)
	return Text{out.String()}
}

// withoutCode drops the spans of program text that are no secrets there.
func withoutCode(s string, found []span) []span {
	literals := literalsIn(s)
	return slices.DeleteFunc(found, func(sp span) bool {
		if sp.mask != maskSecret && sp.mask != maskCookie && sp.mask != maskEmail {
			return false
		}
		value := s[sp.start:sp.end]
		next := sort.Search(len(literals), func(i int) bool { return literals[i].end > sp.start })
		switch {
		case next == len(literals) || literals[next].start >= sp.end:
			return !slices.ContainsFunc(codeWord.FindAllString(value, -1), unlikeName)
		case sp.mask == maskEmail:
			return reservedAddress.MatchString(value)
		}
		return madeUp.MatchString(value)
	})
}

// typedLiterals finds the strings that are assigned to a secret's name with a type between them.
func typedLiterals(s string) []span {
	sc := scanner{s: s}
	for _, match := range typedAssignment.FindAllStringSubmatchIndex(s, -1) {
		name := s[match[2]:match[3]]
		if level := secrecyOf(name); level != plainName {
			sc.value(match[1]-1, form{secrecy: level, name: name})
		}
	}
	return sc.found
}

// unlikeName reports whether a word is a long number or looks generated. It stays masked, in case a string was missed.
func unlikeName(w string) bool {
	const longestIndex = 2
	if is(w[0], digit) {
		return len(w) > longestIndex
	}
	return opaque(w) || count(w, digit) > 0 && oddsOf(w) == secretWord
}

// literalsIn returns the strings and comments of program text, in order.
func literalsIn(s string) []span {
	var all []span
	for from := 0; from < len(s); {
		match := literal.FindStringSubmatchIndex(s[from:])
		if match == nil {
			break
		}
		end := from + match[1]
		if match[2] >= 0 {
			end = max(end, indexFrom(s, s[from+match[2]:from+match[3]], end))
		}
		all = append(all, span{start: from + match[0], end: end})
		from = end
	}
	return all
}
